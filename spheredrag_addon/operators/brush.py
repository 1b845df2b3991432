# mypy: disable-error-code="valid-type"
"""Paint the selection or the mask on the sphere."""

import math
from dataclasses import replace
from typing import Any

import bpy

from ...core.spheredrag.data.area import Area, Stroke
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.geometry.sphere import angle_between
from ..session.gesture import Pixel
from ..session.options import options
from ..viewport import markers
from ..viewport.overlay import Scene
from ..viewport.projection import mouse
from ..world import draft
from .base import Result, reporting
from .modal import ENDINGS, GestureOperator

_SPACING = 0.25
"""The least distance between a stroke's points, in brush radii."""


class SPHEREDRAG_OT_paint(GestureOperator):
    """Paint the selection or the mask"""

    bl_idname = "spheredrag.paint"
    bl_label = "Paint"

    erase: bpy.props.BoolProperty(name="Erase", options={"SKIP_SAVE"})

    @reporting
    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        scene = Scene.of(context)
        if not scene.projection.hits(mouse(event)):
            bpy.ops.spheredrag.turn_globe("INVOKE_DEFAULT")
            return {"CANCELLED"}
        self.points: list[Any] = []
        result = self.begin(context, scene.edit, ENDINGS)
        self.follow(context, event)
        return result

    def follow(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        radius, layer = options().brush_radius, options().layer.lower()
        point = draft.storable(Scene.of(context).projection.direction(mouse(event)))
        if self.points and angle_between(point, self.points[-1]) < _SPACING * radius:
            return
        self.points.append(point)
        stroke = Stroke(tuple(self.points), math.degrees(radius), self.erase)
        earlier = getattr(self.gesture.start, layer) or Area()
        changes: dict[str, Any] = {layer: Area(strokes=(*earlier.strokes, stroke))}
        self.gesture.edit = replace(self.gesture.start, **changes)


def draw_cursor(context: bpy.types.Context, tool: Any, position: Pixel) -> None:
    """The brush's true outline on the sphere. `position` is in the window's pixels."""
    try:
        projection = Scene.of(context).projection
    except SphereDragError:
        return
    corner = context.region.x, context.region.y
    pixel = position[0] - corner[0], position[1] - corner[1]
    if projection.hits(pixel):
        markers.draw_cap(projection.direction(pixel), options().brush_radius, projection, corner)


CLASSES = (SPHEREDRAG_OT_paint,)
