# mypy: disable-error-code="valid-type"
"""How the tools are set. These belong to the window manager, so undo leaves them alone."""

import math

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty

DRAG_TOOL, HIGHLIGHT_TOOL, BRUSH_TOOL = TOOLS = (
    "spheredrag.drag_tool",
    "spheredrag.highlight_tool",
    "spheredrag.brush_tool",
)
_VIEWS = (
    ("INSIDE", "Inside", "Work on the world's background itself", "WORLD", 0),
    ("GLOBE", "Globe", "Work on a globe, which turns with the middle mouse button", "SPHERE", 1),
)
_LAYERS = (
    ("SELECTION", "Selection", "Paint what moves", "RESTRICT_SELECT_OFF", 0),
    ("MASK", "Mask", "Paint what may change", "MOD_MASK", 1),
)


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "PREFERENCES"):
                area.tag_redraw()


class Options(bpy.types.PropertyGroup):
    view: EnumProperty(name="View", items=_VIEWS, update=lambda self, context: redraw())
    globe_angles: FloatVectorProperty(size=2, description="The azimuth and elevation that face us")
    globe_zoom: FloatProperty(default=1, min=0.4, max=12)
    layer: EnumProperty(name="Paint", items=_LAYERS)
    brush_radius: FloatProperty(
        name="Radius",
        description="The brush's size on the sphere. [ and ] change it",
        subtype="ANGLE",
        default=math.radians(3),
        min=math.radians(0.3),
        max=math.radians(30),
        step=20,
        precision=2,
    )
    apply_highlight: BoolProperty(
        name="Apply on Release",
        description="Move the light as soon as you let go, unless other drags are waiting",
        default=True,
    )


def options() -> Options:
    return bpy.context.window_manager.spheredrag


def active_tool(workspace: bpy.types.WorkSpace, mode: str) -> str | None:
    """Which of SphereDrag's tools is in use, if any."""
    tool = workspace.tools.from_space_view3d_mode(mode) if mode == "OBJECT" else None
    return tool.idname if tool and tool.idname in TOOLS else None


CLASSES = (Options,)
