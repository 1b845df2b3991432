import os

import pytest

from spheredrag.selection import sam


@pytest.fixture(autouse=True)
def without_sam(request, monkeypatch):
    """Only the tests that ask for the model use it, so the others need no download."""
    if "with_sam" not in request.fixturenames:
        monkeypatch.setattr(sam, "is_available", lambda: False)


@pytest.fixture
def with_sam():
    if not sam.is_available():
        if os.environ.get("CI"):
            pytest.fail(f"{sam.MODEL} is not installed and could not be downloaded")
        pytest.skip("SAM is not installed and could not be downloaded")
