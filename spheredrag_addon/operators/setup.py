"""Set up, repair and remove the worker's environment, and download the diffusion model."""

import bpy

from ..backend.installer import Task
from ..session import setup
from ..session.options import redraw
from ..world import storage
from .base import Result, WhenIdle, outcome, reporting


class Chore(WhenIdle):
    """From a button it runs in the background. From a script it blocks."""

    def task(self) -> Task:
        raise NotImplementedError

    @reporting
    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        setup.begin(self.task())
        redraw()
        return {"FINISHED"}

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        setup.begin(self.task())
        setup.wait()
        return outcome(self)


class SPHEREDRAG_OT_set_up(Chore):
    """Download SphereDrag's libraries into a folder of their own. Blender's are not touched"""

    bl_idname = "spheredrag.set_up"
    bl_label = "Set Up"

    def task(self) -> Task:
        return setup.install()


class SPHEREDRAG_OT_remove_environment(Chore):
    """Delete SphereDrag's libraries. Your HDRIs and results stay"""

    bl_idname = "spheredrag.remove_environment"
    bl_label = "Remove Libraries"

    def task(self) -> Task:
        return setup.remove()


class SPHEREDRAG_OT_download_model(Chore):
    """Download Stable Diffusion 1.5, under the CreativeML OpenRAIL-M licence"""

    bl_idname = "spheredrag.download_model"
    bl_label = "Download Diffusion Model"

    def task(self) -> Task:
        return setup.download_model()


class SPHEREDRAG_OT_copy_diagnostics(Chore):
    """Copy versions, devices and the latest logs to the clipboard, for a bug report"""

    bl_idname = "spheredrag.copy_diagnostics"
    bl_label = "Copy Diagnostics"

    def task(self) -> Task:
        return setup.copy_diagnostics()


class SPHEREDRAG_OT_delete_abandoned(WhenIdle):
    """Delete the results of files that were closed without ever being saved"""

    bl_idname = "spheredrag.delete_abandoned"
    bl_label = "Delete Results of Unsaved Files"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        message = "Autosaves, and unsaved files in other Blenders, lose their edited HDRIs."
        return context.window_manager.invoke_confirm(
            self, event, message=message, confirm_text="Delete", icon="WARNING"
        )

    def execute(self, context: bpy.types.Context) -> Result:
        storage.delete(storage.abandoned_results())
        return {"FINISHED"}


CLASSES = (
    SPHEREDRAG_OT_set_up,
    SPHEREDRAG_OT_remove_environment,
    SPHEREDRAG_OT_download_model,
    SPHEREDRAG_OT_copy_diagnostics,
    SPHEREDRAG_OT_delete_abandoned,
)
