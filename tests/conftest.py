import os
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """Keep the developer's model and caches out of the tests, before any library reads them."""
    assets = tempfile.TemporaryDirectory()
    config.add_cleanup(assets.cleanup)
    os.environ["HF_ASSETS_CACHE"] = assets.name
    os.environ.pop("SPHEREDRAG_MODEL", None)
    # The miniature gains nothing from threads, and on a busy machine they spin for minutes.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")
