# mypy: disable-error-code="valid-type"
"""Press on a thing or a marker, and drag it."""

import math

import bpy
import numpy as np

from ...core.spheredrag.data.edit import Drag, Edit
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.geometry.anchors import motion
from ...core.spheredrag.geometry.sphere import Array
from ..session import gesture, notices, previews
from ..session.gesture import Grip
from ..viewport import markers, status
from ..viewport.overlay import Scene
from ..viewport.projection import mouse
from ..world import draft
from ..world.state import state_of
from . import shapes
from .angles import AngleInput
from .base import Result, reporting
from .modal import ENDINGS, GestureOperator

_HINTS: status.Hints = (
    *ENDINGS,
    ("EVENT_X", "Azimuth Only"),
    ("EVENT_Z", "Elevation Only"),
    ("EVENT_SHIFT", "Precise"),
    ("NONE", "0-9: Type Degrees"),
    ("NONE", "Tab: Other Angle"),
)
_PRECISE = 0.1


class SPHEREDRAG_OT_drag(GestureOperator):
    """Drag a thing of the HDRI, or one of its markers"""

    bl_idname = "spheredrag.drag"
    bl_label = "Drag"

    markers_only: bpy.props.BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    @reporting
    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        scene, pixel = Scene.of(context), mouse(event)
        edit, self.pressed = scene.edit, scene.projection.direction(pixel)
        grip = markers.grip_at(pixel, edit, scene.projection)
        if grip is None and self.markers_only:
            return {"PASS_THROUGH"}
        if grip is None and not scene.projection.hits(pixel):
            bpy.ops.spheredrag.turn_globe("INVOKE_DEFAULT")
            return {"CANCELLED"}
        self.is_on_marker, self.before = grip is not None, edit
        if (grip := grip or _target_of_thing_at(self.pressed, edit)) is None:
            handle = draft.storable(self.pressed)
            grip = Grip("target", len(edit.drags))
            edit = shapes.added(edit, "drags", Drag(handle, handle))
        self.grip = gesture.hovered = grip
        self.first_pixel = self.last_pixel = pixel
        self.pointer = np.array(pixel)
        self.angles, self.has_moved = AngleInput(), False
        return self.begin(context, edit, _HINTS)

    def follow(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        pixel = mouse(event)
        self.pointer += np.subtract(pixel, self.last_pixel) * (_PRECISE if event.shift else 1)
        self.last_pixel = pixel
        if event.type != "MOUSEMOVE":
            self.angles.press(event.type, event.ascii)
        is_far = (
            math.dist(pixel, self.first_pixel) > context.preferences.inputs.drag_threshold_mouse
        )
        self.has_moved |= is_far or any(self.angles.typed)
        if not self.has_moved:
            return
        projection, start = Scene.of(context).projection, self.gesture.start
        origin = np.array(shapes.point(start, self.grip))
        pointed = projection.direction((self.pointer[0], self.pointer[1]))
        # The marker keeps its place relative to where it was taken.
        pointed = motion("sky", self.pressed, pointed).forward(origin)
        # Locks and typed angles are of the world that the artist sees, however it is mapped.
        origin, pointed = projection.mapping.to_world([origin, pointed])
        context.area.header_text_set(self.angles.describe(origin, pointed))
        place = projection.mapping.to_picture(self.angles.constrain(origin, pointed))
        self.gesture.edit = shapes.moved(start, self.grip, draft.storable(place))

    def conclude(self, context: bpy.types.Context) -> None:
        if not (self.has_moved or self.is_on_marker) and _awaits_target(self.before):
            self.grip = Grip("target", len(self.before.drags) - 1)
            try:
                self.gesture.edit = shapes.moved(
                    self.before, self.grip, draft.storable(self.pressed)
                )
            except SphereDragError as error:
                self.gesture.edit = self.before
                notices.post(str(error), is_error=True)
        super().conclude(context)
        if self.grip.part in ("handle", "target", "pins"):
            first = len(self.gesture.edit.drags) if self.grip.part == "pins" else 0
            state_of(context.scene.world).active_marker = first + self.grip.index
        gesture.hovered = None


def _awaits_target(edit: Edit) -> bool:
    """After one click on a thing, the next says where it goes."""
    return bool(edit.drags) and not edit.drags[-1].angle and edit.mode != "remove"


def _target_of_thing_at(direction: Array, edit: Edit) -> Grip | None:
    """A selected thing can be taken anywhere on its body, where it is shown."""
    for thing, drags in previews.things_of(edit):
        if thing.bitmap and len(drags) == 1:
            moved = motion(thing.anchor, drags[0].handle, drags[0].target, thing.wall_normal)
            if thing.bitmap.coverage(moved.backward(direction[None]))[0] > 0.5:
                return Grip("target", edit.drags.index(drags[0]))
    return None


CLASSES = (SPHEREDRAG_OT_drag,)
