"""The life of a mouse gesture: it begins, follows the mouse, and is stored or thrown away."""

import bpy

from ...core.spheredrag.data.edit import Edit
from ...core.spheredrag.errors import SphereDragError
from ..session import gesture, notices, previews
from ..session.options import redraw
from ..viewport import status
from ..world import draft, textures
from .base import OnWorld, Result

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "MOUSEROTATE", "NDOF")
ENDINGS: status.Hints = (("MOUSE_LMB", "Confirm"), ("MOUSE_RMB", "Cancel"))


class GestureOperator(OnWorld):
    bl_options = {"UNDO", "BLOCKING"}

    def begin(self, context: bpy.types.Context, edit: Edit, hints: status.Hints) -> Result:
        texture = textures.edited(context.scene.world)
        self.gesture = gesture.Gesture(edit, edit, texture.mapping, texture.strength)
        gesture.current = self.gesture
        notices.clear()
        previews.sync(context.scene.world)
        status.show(hints)
        context.window_manager.modal_handler_add(self)
        context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def follow(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        """Update `self.gesture.edit` for an event."""
        raise NotImplementedError

    def conclude(self, context: bpy.types.Context) -> None:
        draft.write_shapes(context.scene.world, self.gesture.edit)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        is_press = event.value == "PRESS"
        if gesture.current is not self.gesture or (
            is_press and event.type in ("ESC", "RIGHTMOUSE")
        ):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type.startswith(_NAVIGATION):
            return {"PASS_THROUGH"}
        is_released = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        if is_released or (is_press and event.type in ("RET", "NUMPAD_ENTER")):
            self.cancel(context)
            self.conclude(context)
            previews.sync(context.scene.world)
            return {"FINISHED"}
        if event.type == "MOUSEMOVE" or is_press:
            try:
                self.follow(context, event)
            except SphereDragError as error:
                context.area.header_text_set(str(error))
            context.region.tag_redraw()
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        gesture.current = None
        status.clear()
        if context.area:
            context.area.header_text_set(None)
        redraw()
