# mypy: disable-error-code="valid-type"
"""What belongs to this computer. None of it is in a .blend, and no path is relative to one."""

import os
from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty

from ..core.spheredrag.data.protocol import Machine
from .backend.environment import Environment, default_home
from .backend.installer import Sources

EXTENSION = __name__.rsplit(".", 2)[0]


class Settings:
    """The preferences' values. `panels/preferences.py` draws them."""

    python: StringProperty(
        name="Python",
        description="An interpreter that already has SphereDrag's libraries, used in place of "
        "the set-up. SPHEREDRAG_PYTHON does the same",
        subtype="FILE_PATH",
    )
    model: StringProperty(
        name="Own Model",
        description="A Stable Diffusion 1.5 model that you already have: a .safetensors "
        "checkpoint, a folder or a hub id. SPHEREDRAG_MODEL does the same",
        subtype="FILE_PATH",
    )
    folder: StringProperty(
        name="Install In",
        description="Where the libraries and the results of unsaved files are kept. "
        "Leave it empty for your user's data folder",
        subtype="DIR_PATH",
    )
    mirror: StringProperty(
        name="Package Mirror",
        description="The address of your studio's Python package index. It must offer the "
        "build of torch that you want",
    )
    wheels: StringProperty(
        name="Folder of Wheels",
        description="Downloaded packages to install from, also while Blender is offline",
        subtype="DIR_PATH",
    )
    cpu_only: BoolProperty(
        name="CPU Only",
        description="Ignore the graphics card. The download is far smaller, and Warp needs no card",
    )
    has_model: BoolProperty(description="The diffusion model has been downloaded")

    @property
    def environment(self) -> Environment:
        return Environment(Path(self.folder).expanduser() if self.folder else default_home())

    @property
    def own_python(self) -> Path | None:
        chosen = self.python or os.environ.get("SPHEREDRAG_PYTHON")
        return Path(chosen).expanduser() if chosen else None

    @property
    def machine(self) -> Machine:
        return Machine(self.model or None, "cpu" if self.cpu_only else "auto")

    @property
    def sources(self) -> Sources:
        mirror = self.mirror or os.environ.get("PIP_INDEX_URL", "")
        return Sources(bpy.app.online_access, mirror.strip(), self.wheels)


def settings() -> Settings:
    return bpy.context.preferences.addons[EXTENSION].preferences
