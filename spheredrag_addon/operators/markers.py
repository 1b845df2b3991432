# mypy: disable-error-code="valid-type"
"""Add, hover, pin and delete markers."""

import math

import bpy
from bpy.props import EnumProperty, FloatVectorProperty

from ...core.spheredrag.data.edit import Drag
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.geometry.sphere import Direction
from ..session import gesture, notices
from ..viewport import markers, status
from ..viewport.overlay import Scene
from ..viewport.projection import mouse
from ..world import draft, textures
from ..world.state import state_of
from . import shapes
from .base import OnWorld, Result, reporting

_OVER_A_MARKER: status.Hints = (
    ("MOUSE_LMB_DRAG", "Move"),
    ("EVENT_G", "Move or Type"),
    ("EVENT_P", "Pin"),
    ("EVENT_X", "Delete"),
)


def _in_picture(world: bpy.types.World, direction: Direction) -> Direction:
    if not 0 < math.hypot(*direction) < 1e30:
        raise SphereDragError(
            f"{tuple(direction)} points nowhere on the image. Give a direction with a length."
        )
    return draft.storable(textures.edited(world).mapping.to_picture(tuple(direction)))


class SPHEREDRAG_OT_add_drag(OnWorld):
    """Add a drag between two directions of the world"""

    bl_idname = "spheredrag.add_drag"
    bl_label = "Add Drag"
    bl_options = {"UNDO"}

    handle: FloatVectorProperty(name="Handle", default=(1, 0, 0))
    target: FloatVectorProperty(name="Target", default=(1, 0, 0))

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        world = context.scene.world
        edit = draft.read(world)
        drag = Drag(_in_picture(world, self.handle), _in_picture(world, self.target))
        draft.write_shapes(world, shapes.added(edit, "drags", drag))
        return {"FINISHED"}


class SPHEREDRAG_OT_add_pin(OnWorld):
    """Hold the picture still in a direction of the world"""

    bl_idname = "spheredrag.add_pin"
    bl_label = "Add Pin"
    bl_options = {"UNDO"}

    direction: FloatVectorProperty(name="Direction", default=(1, 0, 0))

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        world = context.scene.world
        edit, pin = draft.read(world), _in_picture(world, self.direction)
        draft.write_shapes(world, shapes.added(edit, "pins", pin))
        return {"FINISHED"}


class SPHEREDRAG_OT_hover(OnWorld):
    """Light up the marker under the mouse"""

    bl_idname = "spheredrag.hover"
    bl_label = "Hover"
    bl_options = {"INTERNAL"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        try:
            scene = Scene.of(context)
        except SphereDragError:
            return {"PASS_THROUGH"}
        grip = markers.grip_at(mouse(event), scene.edit, scene.projection)
        status.show(_OVER_A_MARKER if grip else ())
        if grip != gesture.hovered:
            gesture.hovered = grip
            context.area.tag_redraw()
        return {"PASS_THROUGH"}


class SPHEREDRAG_OT_mark(OnWorld):
    bl_idname = "spheredrag.mark"
    bl_label = "Edit Marker"
    bl_description = "Pin, delete, or add to or take from the selection, under the mouse"
    bl_options = {"UNDO", "INTERNAL"}

    action: EnumProperty(
        items=(
            ("PIN", "Pin", ""),
            ("DELETE", "Delete", ""),
            ("INCLUDE", "Add to Selection", ""),
            ("EXCLUDE", "Take from Selection", ""),
        )
    )

    @reporting
    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        scene, pixel = Scene.of(context), mouse(event)
        edit, grip = scene.edit, markers.grip_at(pixel, scene.edit, scene.projection)
        if self.action == "DELETE":
            if grip is None:
                # Not passed on: X beside a marker would delete the selected objects.
                return {"CANCELLED"}
            edit = shapes.without(edit, grip)
        elif self.action == "PIN" and grip is not None:
            edit = shapes.pin_toggled(edit, grip)
        elif scene.projection.hits(pixel):
            part = "pins" if self.action == "PIN" else self.action.lower()
            point = draft.storable(scene.projection.direction(pixel))
            edit = shapes.added(edit, part, point)
        else:
            return {"CANCELLED"}
        draft.write_shapes(context.scene.world, edit)
        gesture.hovered = None
        notices.clear()
        context.area.tag_redraw()
        return {"FINISHED"}


class SPHEREDRAG_OT_remove_marker(OnWorld):
    """Delete the marker that is chosen in the list"""

    bl_idname = "spheredrag.remove_marker"
    bl_label = "Delete Marker"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> Result:
        state = state_of(context.scene.world)
        state.markers.remove(state.active_marker)
        state.active_marker = max(0, state.active_marker - 1)
        return {"FINISHED"}


class SPHEREDRAG_OT_clear(OnWorld):
    bl_idname = "spheredrag.clear"
    bl_label = "Clear"
    bl_options = {"UNDO"}

    part: EnumProperty(
        items=(
            ("ALL", "All", "Delete all markers and all that is painted"),
            ("SELECTION", "Selection", "Forget the clicks and strokes that refine the selection"),
            ("MASK", "Mask", "Forget the painted mask"),
            ("PARAMETERS", "Parameters", "Return to this engine's own values"),
        ),
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(
        cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties
    ) -> str:
        return properties.bl_rna.properties["part"].enum_items[properties.part].description

    def execute(self, context: bpy.types.Context) -> Result:
        state = state_of(context.scene.world)
        if self.part == "ALL":
            draft.clear(context.scene.world)
        elif self.part == "SELECTION":
            state.selection.clear()
            state.hints.clear()
        elif self.part == "MASK":
            state.mask.clear()
        else:
            state.parameters.store(state.preset, {})
        notices.clear()
        return {"FINISHED"}


CLASSES = (
    SPHEREDRAG_OT_add_drag,
    SPHEREDRAG_OT_add_pin,
    SPHEREDRAG_OT_hover,
    SPHEREDRAG_OT_mark,
    SPHEREDRAG_OT_remove_marker,
    SPHEREDRAG_OT_clear,
)
