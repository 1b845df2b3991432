"""Switch to the globe, turn it and zoom it."""

import math

import bpy
from mathutils import Vector

from ...core.spheredrag.geometry.sphere import to_angles
from ..session.options import options
from ..viewport.projection import Projection, shows_globe
from ..world.mapping import Mapping
from .base import Result

_ZOOM_STEP = 1.2


class OnGlobe(bpy.types.Operator):
    """Without the globe, the same buttons navigate the viewport as ever."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.region_data) and shows_globe(context)


class SPHEREDRAG_OT_turn_globe(OnGlobe):
    """Turn the globe"""

    bl_idname = "spheredrag.turn_globe"
    bl_label = "Turn Globe"
    bl_options = {"BLOCKING", "INTERNAL"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        # An orthographic view shows the globe unasked, and orbiting is the way out of it.
        is_beside = not _projection(context).hits((event.mouse_region_x, event.mouse_region_y))
        if is_beside and event.type != "LEFTMOUSE" and options().view != "GLOBE":
            return {"PASS_THROUGH"}
        if event.type == "TRACKPADPAN":
            _turn(context, event.mouse_x - event.mouse_prev_x, event.mouse_y - event.mouse_prev_y)
            return {"FINISHED"}
        self.button, self.last = event.type, (event.mouse_x, event.mouse_y)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        if event.type == "ESC" or (event.type == self.button and event.value == "RELEASE"):
            return {"FINISHED"}
        _turn(context, event.mouse_x - self.last[0], event.mouse_y - self.last[1])
        self.last = event.mouse_x, event.mouse_y
        return {"RUNNING_MODAL"}


class SPHEREDRAG_OT_zoom_globe(OnGlobe):
    """Zoom the globe"""

    bl_idname = "spheredrag.zoom_globe"
    bl_label = "Zoom Globe"
    bl_options = {"INTERNAL"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        wheel = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}
        steps = wheel.get(event.type, (event.mouse_x - event.mouse_prev_x) / 30)
        options().globe_zoom *= _ZOOM_STEP**steps
        context.region.tag_redraw()
        return {"FINISHED"}


class SPHEREDRAG_OT_switch_view(bpy.types.Operator):
    """Switch between the world's background and the globe"""

    bl_idname = "spheredrag.switch_view"
    bl_label = "Inside or Globe"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.space_data) and context.space_data.type == "VIEW_3D"

    def execute(self, context: bpy.types.Context) -> Result:
        ahead = context.space_data.region_3d.view_rotation @ Vector((0, 0, -1))
        options().globe_angles = tuple(map(float, to_angles(ahead)))
        options().view = "GLOBE" if options().view == "INSIDE" else "INSIDE"
        return {"FINISHED"}


def _projection(context: bpy.types.Context) -> Projection:
    return Projection.of(context, Mapping())


def _turn(context: bpy.types.Context, right: float, up: float) -> None:
    """The point in the middle follows the mouse."""
    per_pixel = _projection(context).to_plane[0, 0]
    azimuth, elevation = options().globe_angles
    elevation = max(-math.pi / 2, min(elevation - up * per_pixel, math.pi / 2))
    options().globe_angles = azimuth - right * per_pixel, elevation
    context.region.tag_redraw()


CLASSES = (SPHEREDRAG_OT_turn_globe, SPHEREDRAG_OT_zoom_globe, SPHEREDRAG_OT_switch_view)
