"""Pieces of layout that several panels use."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import blf
import bpy

from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.progress import Step
from ..session import applying, notices, worker
from ..viewport.projection import ui_scale
from ..viewport.status import describe
from ..world import textures

Layout: TypeAlias = bpy.types.UILayout


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "SphereDrag"


class EditingPanel(SidebarPanel):
    """Shown once there is something to edit, and locked while the worker makes the edit."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        try:
            textures.edited(context.scene.world)
        except SphereDragError:
            return False
        return worker.is_set_up()

    def form(self) -> Layout:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.enabled = applying.current is None
        return self.layout


def paragraph(layout: Layout, text: str, icon: str = "NONE") -> None:
    """Blender's labels do not wrap."""
    column = layout.column(align=True)
    column.scale_y = 0.8
    scale = ui_scale()
    margin = 90 if bpy.context.area.type == "PREFERENCES" else 62
    width = bpy.context.region.width - (margin + 22 * (icon != "NONE")) * scale
    blf.size(0, bpy.context.preferences.ui_styles[0].widget.points * scale)
    for line in (line for part in text.split("\n") for line in _wrapped(part, width)):
        column.label(text=line, icon=icon, translate=False)
        icon = icon if icon == "NONE" else "BLANK1"


def progress(layout: Layout, step: Step) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.progress(factor=step.done / max(step.total, 1), text=describe(step))
    row.operator("spheredrag.cancel", text="", icon="X")


def notice(layout: Layout) -> None:
    if latest := notices.latest:
        box = layout.box()
        box.alert = latest.is_error
        paragraph(box, latest.text, "ERROR" if latest.is_error else "INFO")


def size_of(paths: Iterable[Path]) -> str:
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    return f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{megabytes:.1f} MB"


def _wrapped(text: str, width: float) -> Iterator[str]:
    line = ""
    for word in text.split():
        if line and blf.dimensions(0, f"{line} {word}")[0] > width:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line
