"""The toolbar's three tools, and their keys."""

from typing import Any

import bpy

from ..operators import brush
from ..operators.tool import DESCRIPTIONS
from ..session.options import BRUSH_TOOL, DRAG_TOOL, HIGHLIGHT_TOOL, options
from .widgets import Layout

_BRUSH_STEP = 1.25


def _key(operator: str, key: str, modifier: str = "", **properties: Any) -> tuple[Any, ...]:
    is_motion = key.startswith(("MOUSEMOVE", "TRACKPAD"))
    event = {"type": key, "value": "ANY" if is_motion else "PRESS"}
    values = {"properties": list(properties.items())} if properties else None
    name = operator if "." in operator else f"spheredrag.{operator}"
    return name, {**event, modifier: True} if modifier else event, values


def _resize_brush(key: str, factor: float) -> tuple[Any, ...]:
    path = "window_manager.spheredrag.brush_radius"
    return _key("wm.context_scale_float", key, "repeat", data_path=path, value=factor)


_COMMON_KEYS = (
    *(_key("apply", key) for key in ("RET", "NUMPAD_ENTER")),
    _key("cancel", "ESC"),
    _key("switch_view", "V"),
    *(_key("turn_globe", key) for key in ("MIDDLEMOUSE", "TRACKPADPAN")),
    *(_key("zoom_globe", key) for key in ("WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADZOOM")),
)


def draw_view_switch(layout: Layout) -> None:
    row = layout.row(align=True)
    for view, icon in (("INSIDE", "WORLD"), ("GLOBE", "SPHERE")):
        if options().view == view:
            row.prop_enum(options(), "view", view)
        else:
            row.operator("spheredrag.switch_view", text=view.title(), icon=icon)


class Tool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"


class DragTool(Tool):
    bl_idname = DRAG_TOOL
    bl_label = "Drag HDRI"
    bl_description = DESCRIPTIONS[bl_idname]
    bl_icon = "ops.transform.tosphere"
    bl_keymap = (
        _key("drag", "LEFTMOUSE"),
        _key("drag", "G", markers_only=True),
        _key("mark", "LEFTMOUSE", "shift", action="INCLUDE"),
        _key("mark", "LEFTMOUSE", "ctrl", action="EXCLUDE"),
        _key("mark", "P", action="PIN"),
        *(_key("mark", key, action="DELETE") for key in ("X", "DEL")),
        _key("hover", "MOUSEMOVE", "any"),
        *_COMMON_KEYS,
    )

    @staticmethod
    def draw_settings(context: bpy.types.Context, layout: Layout, tool: Any) -> None:
        draw_view_switch(layout)


class HighlightTool(Tool):
    bl_idname = HIGHLIGHT_TOOL
    bl_label = "Drag Highlight"
    bl_description = DESCRIPTIONS[bl_idname]
    bl_icon = "ops.transform.shrink_fatten"
    bl_keymap = (_key("drag_highlight", "LEFTMOUSE"), *_COMMON_KEYS)

    @staticmethod
    def draw_settings(context: bpy.types.Context, layout: Layout, tool: Any) -> None:
        layout.prop(options(), "apply_highlight")


class BrushTool(Tool):
    bl_idname = BRUSH_TOOL
    bl_label = "Paint HDRI Area"
    bl_description = DESCRIPTIONS[bl_idname]
    bl_icon = "ops.generic.select_paint"
    bl_cursor = "PAINT_CROSS"
    bl_keymap = (
        _key("paint", "LEFTMOUSE"),
        _key("paint", "LEFTMOUSE", "ctrl", erase=True),
        _resize_brush("LEFT_BRACKET", 1 / _BRUSH_STEP),
        _resize_brush("RIGHT_BRACKET", _BRUSH_STEP),
        *_COMMON_KEYS,
    )
    draw_cursor = staticmethod(brush.draw_cursor)

    @staticmethod
    def draw_settings(context: bpy.types.Context, layout: Layout, tool: Any) -> None:
        draw_view_switch(layout)
        layout.row().prop(options(), "layer", expand=True)
        layout.prop(options(), "brush_radius")


def register() -> None:
    bpy.utils.register_tool(DragTool, separator=True, group=True)
    bpy.utils.register_tool(HighlightTool, after={DRAG_TOOL})
    bpy.utils.register_tool(BrushTool, after={HIGHLIGHT_TOOL})


def unregister() -> None:
    for tool in (BrushTool, HighlightTool, DragTool):
        bpy.utils.unregister_tool(tool)
