"""The add-on's bpy-free parts, and the Blenders in which the rest is tested."""

import importlib
import os
import sys
import types
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]

# The add-on imports its core relatively, so the repository must be a package, as it is in Blender.
sys.modules["extension"] = types.ModuleType("extension")
sys.modules["extension"].__path__ = [str(REPOSITORY)]


def backend(name):
    return importlib.import_module(f"extension.spheredrag_addon.backend.{name}")


def bundled(name):
    return importlib.import_module(f"extension.core.spheredrag.{name}")


def require(found, what):
    if not found:
        message = f"{what} is not installed: run scripts/blenders.py"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    return found
