# mypy: disable-error-code="valid-type"
"""Take up one of the tools from the sidebar."""

import bpy
from bpy.props import EnumProperty, StringProperty

from ..session.options import BRUSH_TOOL, DRAG_TOOL, HIGHLIGHT_TOOL, active_tool, options
from .base import Result

DESCRIPTIONS = {
    DRAG_TOOL: "Press on a thing in the world's HDRI, and drag it to where it belongs",
    HIGHLIGHT_TOOL: "Drag a reflection across your model, and the HDRI's light follows",
    BRUSH_TOOL: "Paint the selection, which moves, or the mask, which may change",
}


class SPHEREDRAG_OT_use_tool(bpy.types.Operator):
    bl_idname = "spheredrag.use_tool"
    bl_label = "Use Tool"
    bl_options = {"INTERNAL"}

    tool: EnumProperty(items=[(name, name, "") for name in DESCRIPTIONS])
    layer: StringProperty(options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    @classmethod
    def description(
        cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties
    ) -> str:
        return DESCRIPTIONS[properties.tool]

    def execute(self, context: bpy.types.Context) -> Result:
        """Pressing the button of the tool in use puts it down."""
        is_in_use = active_tool(context.workspace, context.mode) == self.tool
        is_same = is_in_use and self.layer in ("", options().layer)
        options().layer = self.layer or options().layer
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box" if is_same else self.tool)
        return {"FINISHED"}


CLASSES = (SPHEREDRAG_OT_use_tool,)
