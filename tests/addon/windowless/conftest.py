"""These tests run in the bpy module's own environment, on the installed zip."""

import os
from pathlib import Path

import bpy
import pytest
from in_blender import stage

bpy.context.preferences.system.use_online_access = True
stage.install(os.environ["EXTENSION_ZIP"])


@pytest.fixture(autouse=True)
def new_file():
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture
def worlds():
    return Path(os.environ["TEST_WORLDS"])


@pytest.fixture
def sky(worlds):
    """A turned world with a sun."""
    stage.open_world(worlds / "sky.exr", turn_deg=70)
    return bpy.context.scene.world


def pytest_unconfigure():
    bpy.ops.preferences.addon_disable(module=stage.PACKAGE)
