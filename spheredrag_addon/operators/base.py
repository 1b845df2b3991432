"""What the operators share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import bpy

from ...core.spheredrag.errors import SphereDragError
from ..session import applying, notices, setup
from ..world import textures

Result = set[str]


def reporting(method: Callable[..., Result]) -> Callable[..., Result]:
    """Turn a SphereDragError in `execute` or `invoke` into Blender's own error report."""

    def guarded(self: Any, *arguments: Any) -> Result:
        try:
            return method(self, *arguments)
        except SphereDragError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}

    # Blender counts the parameters of what it registers.
    def execute(self: Any, context: bpy.types.Context) -> Result:
        return guarded(self, context)

    def invoke(self: Any, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        return guarded(self, context, event)

    return wraps(method)(execute if method.__name__ == "execute" else invoke)


def outcome(operator: bpy.types.Operator) -> Result:
    """Report how background work ended, for a script that has waited for it."""
    if notices.latest and notices.latest.is_error:
        raise SphereDragError(notices.latest.text)
    if notices.latest:
        operator.report({"INFO"}, notices.latest.text.partition("\n")[0])
    return {"FINISHED"}


class WhenIdle(bpy.types.Operator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if is_busy := bool(applying.current or setup.current):
            cls.poll_message_set("SphereDrag is busy. Wait for it, or cancel")
        return not is_busy


class OnWorld(WhenIdle):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        try:
            textures.edited(context.scene.world)
        except SphereDragError as error:
            cls.poll_message_set(str(error))
            return False
        return super().poll(context)
