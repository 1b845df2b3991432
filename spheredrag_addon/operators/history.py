# mypy: disable-error-code="valid-type"
"""Compare, reopen, save and export steps, and free the disk that they use."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty

from ...core.spheredrag.data.edit import Edit
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.files.atomic import write_text
from ..session import applying
from ..world import draft, history, storage, textures
from ..world.state import HistoryStep, state_of
from .base import OnWorld, Result, outcome, reporting


def _shown_step(context: bpy.types.Context) -> HistoryStep | None:
    return history.step_of(context.scene.world, textures.edited(context.scene.world).image)


class SavesFile(OnWorld):
    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def browse(self, context: bpy.types.Context, suffix: str) -> Result:
        image = textures.edited(context.scene.world).image
        stem = Path(textures.original_of(context.scene.world, image).name).stem
        self.filepath = bpy.path.abspath("//") + f"{bpy.path.clean_name(stem)}_edited{suffix}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def destination(self) -> Path:
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        in_use = (
            storage.file_of(step.image)
            for w in bpy.data.worlds
            for step in state_of(w).steps
            if step.image
        )
        shown = storage.file_of(textures.edited(bpy.context.scene.world).image)
        if path.resolve() in {file.resolve() for file in (*in_use, shown)}:
            raise SphereDragError(
                f"{path.name} is one of this world's own pictures. Choose another name."
            )
        return path


class SPHEREDRAG_OT_compare(OnWorld):
    """Switch between the picture before this step and after it"""

    bl_idname = "spheredrag.compare"
    bl_label = "Before"
    bl_options = {"UNDO"}

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        world = context.scene.world
        state, shown = state_of(world), textures.edited(world).image
        if history.is_showing_before(world, shown):
            history.show(world, state.compared)
        else:
            history.show(world, history.before(world, shown))
            state.compared = shown
        return {"FINISHED"}


class SPHEREDRAG_OT_reopen(OnWorld):
    """Go back to before this step, with its markers and settings ready to be adjusted"""

    bl_idname = "spheredrag.reopen"
    bl_label = "Adjust"
    bl_options = {"UNDO"}

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        step = _shown_step(context)
        if step is None or step.parent is None:
            raise SphereDragError("Choose a step in the history whose earlier picture is kept.")
        edit = Edit.from_json(step.edit, "The step")
        history.show(context.scene.world, step.parent)
        draft.write(context.scene.world, edit)
        return {"FINISHED"}


class SPHEREDRAG_OT_save_result(SavesFile):
    """Save the shown picture anywhere. The extension decides the format"""

    bl_idname = "spheredrag.save_result"
    bl_label = "Save HDRI"

    from_browser: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        self.from_browser = True
        image = textures.edited(context.scene.world).image
        return self.browse(context, storage.file_of(image).suffix or ".exr")

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        path = self.destination()
        if not path.suffix:
            raise SphereDragError(f"{path.name} names no format. End it with .exr, for example.")
        applying.save_copy(context.scene.world, path)
        if self.from_browser:
            return {"FINISHED"}
        applying.wait()
        return outcome(self)


class SPHEREDRAG_OT_export_edit(SavesFile):
    """Save the drags that are waiting, or else the shown step's, for the command line"""

    bl_idname = "spheredrag.export_edit"
    bl_label = "Export Edit"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        return self.browse(context, ".json")

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        waiting, step = draft.read(context.scene.world), _shown_step(context)
        text = waiting.to_json() if draft.changes_anything(waiting) else step and step.edit
        if not text:
            raise SphereDragError("There is no edit to export. Drag something, or choose a step.")
        write_text(text, self.destination())
        return {"FINISHED"}


class SPHEREDRAG_OT_free_steps(OnWorld):
    """Delete the files of all steps but the original and the one that is shown"""

    bl_idname = "spheredrag.free_steps"
    bl_label = "Delete Other Steps"
    bl_options = {"UNDO"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        message = "Their files are deleted, and Undo cannot bring them back."
        return context.window_manager.invoke_confirm(
            self, event, message=message, confirm_text="Delete", icon="WARNING"
        )

    def execute(self, context: bpy.types.Context) -> Result:
        history.forget_hidden_steps(context.scene.world)
        return {"FINISHED"}


CLASSES = (
    SPHEREDRAG_OT_compare,
    SPHEREDRAG_OT_reopen,
    SPHEREDRAG_OT_save_result,
    SPHEREDRAG_OT_export_edit,
    SPHEREDRAG_OT_free_steps,
)
