# mypy: disable-error-code="valid-type"
"""Make the edit, or stop making it."""

from dataclasses import replace

import bpy
from bpy.props import EnumProperty

from ...core.spheredrag.errors import SphereDragError
from ..session import applying, notices, setup
from ..session.options import redraw
from ..world import draft
from ..world.state import ENGINES, state_of
from .base import OnWorld, Result, outcome, reporting


class SPHEREDRAG_OT_apply(OnWorld):
    """Make the edit at full resolution, save it as a new file and light the world with it"""

    bl_idname = "spheredrag.apply"
    bl_label = "Apply"

    engine: EnumProperty(name="Engine", items=ENGINES[:3], options={"SKIP_SAVE"})
    preset: EnumProperty(
        name="Preset",
        items=(("FAST", "Fast", "Warp, then repaint"), ("PAPER", "Paper", "The paper's loop")),
        options={"SKIP_SAVE"},
    )

    @reporting
    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        self.start(context.scene.world)
        redraw()
        return {"FINISHED"}

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        self.start(context.scene.world)
        applying.wait()
        return outcome(self)

    def start(self, world: bpy.types.World) -> None:
        """What a script does not give is as the panel has it."""
        edit = draft.read(world)
        if not draft.changes_anything(edit):
            raise SphereDragError("Nothing is dragged yet. Press on a thing and drag it first.")
        if self.properties.is_property_set("engine"):
            edit = replace(edit, engine=self.engine.lower())
        if self.properties.is_property_set("preset"):
            overrides = state_of(world).parameters.overrides(self.preset.lower())
            edit = replace(edit, preset=self.preset.lower(), overrides=overrides)
        applying.apply(world, edit)


class SPHEREDRAG_OT_cancel(bpy.types.Operator):
    """Stop. Nothing is changed, and what was downloaded is kept for the next time"""

    bl_idname = "spheredrag.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(applying.current or setup.current)

    def execute(self, context: bpy.types.Context) -> Result:
        applying.cancel()
        setup.cancel()
        notices.post("Cancelled.")
        redraw()
        return {"FINISHED"}


CLASSES = (SPHEREDRAG_OT_apply, SPHEREDRAG_OT_cancel)
