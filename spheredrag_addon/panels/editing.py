"""The sidebar's panels for preparing and applying an edit."""

import math
from typing import Any

import bpy

from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.geometry.sphere import to_angles
from ...core.spheredrag.geometry.views import Equirect
from ..session import applying, previews, setup, worker
from ..session.options import BRUSH_TOOL, DRAG_TOOL, HIGHLIGHT_TOOL, active_tool, options
from ..world import draft, textures
from ..world.state import state_of
from . import preferences, tools, widgets
from .widgets import EditingPanel, Layout, SidebarPanel, paragraph

_TOOLS = (
    (DRAG_TOOL, "Drag", "VIEW_PAN"),
    (HIGHLIGHT_TOOL, "", "SHADING_RENDERED"),
    (BRUSH_TOOL, "", "BRUSH_DATA"),
)
_PARAMETERS = (
    ("lora", "lora_steps", "lora_rank"),
    ("ddim_steps", "strength"),
    ("iterations", "learning_rate", "mask_weight", "patch_radius", "search_radius"),
    ("ar", "full_rotation", "gcta", "ssrt"),
)


class SPHEREDRAG_MT_textures(bpy.types.Menu):
    bl_label = "Texture"

    def draw(self, context: bpy.types.Context) -> None:
        for index, image in enumerate(textures.images(context.scene.world)):
            self.layout.operator("spheredrag.choose_texture", text=image.name).index = index


class SPHEREDRAG_PT_main(SidebarPanel):
    bl_label = "SphereDrag"

    def draw(self, context: bpy.types.Context) -> None:
        if setup.current or not worker.is_set_up():
            preferences.draw_set_up(self.layout)
        else:
            self._draw_world(context)
        widgets.notice(self.layout)

    def _draw_world(self, context: bpy.types.Context) -> None:
        layout, world = self.layout, context.scene.world
        try:
            name = textures.original_of(world, textures.edited(world).image).name
            problem = None
        except SphereDragError as error:
            name, problem = "Choose Texture", error
        if world and len(textures.images(world)) > 1:
            layout.menu("SPHEREDRAG_MT_textures", text=name, icon="IMAGE_DATA", translate=False)
        elif problem is None:
            layout.label(text=name, icon="IMAGE_DATA", translate=False)
        if problem is None:
            self._draw_controls(context)
            return
        is_empty = isinstance(problem, textures.NoHdri)
        paragraph(layout, str(problem), "INFO" if is_empty else "ERROR")
        row = layout.row()
        row.scale_y = 1.4 if is_empty else 1
        row.operator("spheredrag.open_hdri", text="Open HDRI…", icon="FILEBROWSER")

    def _draw_controls(self, context: bpy.types.Context) -> None:
        layout, world = self.layout, context.scene.world
        in_use = active_tool(context.workspace, context.mode)
        row = layout.row(align=True)
        row.scale_x = row.scale_y = 1.4
        for tool, label, icon in _TOOLS:
            button = row.operator(
                "spheredrag.use_tool", text=label, icon=icon, depress=tool == in_use
            )
            button.tool = tool
        if in_use:
            tools.draw_view_switch(layout)
        row = layout.row()
        row.use_property_split, row.use_property_decorate = True, False
        row.enabled = applying.current is None
        row.prop(state_of(world), "engine")
        if applying.current:
            widgets.progress(layout, applying.current.job.step)
            return
        row = layout.row()
        row.scale_y = 1.4
        row.operator("spheredrag.apply", icon="CHECKMARK")
        try:
            row.active = draft.changes_anything(draft.read(world))
        except SphereDragError as error:
            paragraph(layout, str(error), "ERROR")
        if state_of(world).engine in ("DIFFUSION", "PAPER") and setup.lacks_model():
            preferences.draw_model_download(layout)


class SPHEREDRAG_UL_markers(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Layout, state: Any, marker: Any, icon: int, data: Any, name: str
    ) -> None:
        if marker.is_pin:
            layout.label(text=_place(marker.handle), icon="PINNED")
        else:
            layout.label(text=f"{_place(marker.handle)} → {_place(marker.target)}")

    def draw_filter(self, context: bpy.types.Context, layout: Layout) -> None:
        """Markers have no names to filter by."""


class SPHEREDRAG_PT_markers(EditingPanel):
    bl_label = "Drags"

    def draw(self, context: bpy.types.Context) -> None:
        layout, world = self.form(), context.scene.world
        state = state_of(world)
        if state.markers:
            self._draw_list(layout, state)
        try:
            things = [thing for thing, _ in previews.things_of(draft.read(world))]
        except SphereDragError:
            things = []
        for thing in things:
            paragraph(layout, thing.description[:1].upper() + thing.description[1:])
        if state.engine == "PAPER":
            return
        column = layout.column()
        for name in ("mode", "subject", "anchor"):
            column.prop(state, name)
        if state.subject == "LIGHT" or any(thing.kind == "light" for thing in things):
            column = layout.column(align=True)
            for name in ("light_strength", "light_size", "light_color"):
                column.prop(state, name)
            row = layout.row()
            row.use_property_split = False
            row.prop(state, "move_suns")

    def _draw_list(self, layout: Layout, state: Any) -> None:
        row = layout.row()
        row.template_list(
            "SPHEREDRAG_UL_markers", "", state, "markers", state, "active_marker", rows=2
        )
        buttons = row.column(align=True)
        buttons.operator("spheredrag.remove_marker", text="", icon="REMOVE")
        buttons.operator("spheredrag.clear", text="", icon="X")
        marker = state.markers[min(state.active_marker, len(state.markers) - 1)]
        column = layout.column(align=True)
        column.use_property_split = False
        points = {"handle": "Pin"} if marker.is_pin else {"handle": "Handle", "target": "Target"}
        for name, label in points.items():
            split = column.split(factor=0.28, align=True)
            split.label(text=label)
            split.row(align=True).prop(marker, f"{name}_angles", text="")


class SPHEREDRAG_PT_areas(EditingPanel):
    bl_label = "Selection and Mask"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, state = self.form(), state_of(context.scene.world)
        is_painting = active_tool(context.workspace, context.mode) == BRUSH_TOOL
        painted = {"SELECTION": state.selection or state.hints, "MASK": state.mask}
        for layer, has_any in painted.items():
            row = layout.row(align=True)
            is_chosen = is_painting and options().layer == layer
            button = row.operator(
                "spheredrag.use_tool", text=f"Paint {layer.title()}", depress=is_chosen
            )
            button.tool, button.layer = BRUSH_TOOL, layer
            part = row.row(align=True)
            part.enabled = bool(has_any)
            part.operator("spheredrag.clear", text="", icon="X").part = layer
        if is_painting:
            layout.prop(options(), "brush_radius")
        row = layout.row(heading="Mask Size")
        row.active = not state.mask
        row.prop(state, "use_mask_radius", text="")
        part = row.row()
        part.active = state.use_mask_radius
        part.prop(state, "mask_radius", text="")


class SPHEREDRAG_PT_advanced(EditingPanel):
    bl_label = "Advanced"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2

    def draw(self, context: bpy.types.Context) -> None:
        layout, state = self.form(), state_of(context.scene.world)
        layout.active = state.engine != "WARP"
        layout.prop(state, "prompt")
        layout.prop(state, "seed")
        layout.use_property_split = False
        for group in _PARAMETERS:
            column = layout.column(align=True)
            for name in group:
                column.prop(state.parameters, name)
        row = layout.row()
        row.enabled = bool(state.parameters.overrides(state.preset))
        row.operator("spheredrag.clear", text="Reset", icon="LOOP_BACK").part = "PARAMETERS"


def _place(direction: Any) -> str:
    """In the panorama's pixels, as the command line takes them, once its size is known."""
    if size := previews.size_of(textures.edited(bpy.context.scene.world).image):
        x, y = Equirect.whole(*size).pixels(tuple(direction))
        return f"{max(x, 0):.0f}, {max(y, 0):.0f}"
    return ", ".join(f"{math.degrees(angle):.0f}°" for angle in to_angles(tuple(direction)))


CLASSES = (
    SPHEREDRAG_MT_textures,
    SPHEREDRAG_UL_markers,
    SPHEREDRAG_PT_main,
    SPHEREDRAG_PT_markers,
    SPHEREDRAG_PT_areas,
    SPHEREDRAG_PT_advanced,
)
