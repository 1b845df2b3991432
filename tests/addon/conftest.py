import blenders
import build_extension
import pytest

from support import worlds
from support.extension import require
from support.miniature import MODEL

# These run inside Blender, started by test_in_blender.py.
collect_ignore = ["window", "windowless"]


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    require(blenders.bpy_python(blenders.MAIN_BPY), "bpy")
    return build_extension.build(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="session")
def equip(archive):
    """Put what Blender's tests need into a folder, and return the variables that name it."""

    def equip(folder):
        (folder / archive.name).write_bytes(archive.read_bytes())
        return {
            "EXTENSION_ZIP": str(folder / archive.name),
            "TEST_WORLDS": str(worlds.write_all(folder / "worlds")),
            "SPHEREDRAG_MODEL": str(MODEL),
        }

    return equip
