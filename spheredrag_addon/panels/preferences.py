"""The preferences, and the set-up box that the sidebar shows too."""

import bpy

from ...core.spheredrag.errors import SphereDragError
from ..backend.environment import State
from ..session import setup, worker
from ..settings import EXTENSION, Settings, settings
from ..world import storage
from . import widgets
from .widgets import Layout, paragraph

_SELECTION_MODEL_GB, _DIFFUSION_MODEL_GB = 0.15, 2.1
_INVITATIONS = {
    State.MISSING: ("Set Up", "SphereDrag needs libraries of its own, once."),
    State.INCOMPLETE: ("Resume Set-Up", "The set-up has not finished."),
    State.OUTDATED: ("Update Libraries", "This SphereDrag or Blender needs newer libraries."),
}


def draw_set_up(layout: Layout) -> None:
    """Says what will be downloaded, above the button that does it."""
    if setup.current:
        widgets.progress(layout, setup.current.step)
        return
    sources = settings().sources
    label, invitation = _INVITATIONS[settings().environment.state]
    try:
        build = setup.torch_build()
    except SphereDragError as error:
        paragraph(layout, str(error), "ERROR")
        return
    if sources.supply_torch and (sources.online or sources.wheels):
        what = "It installs PyTorch and image libraries from your studio's packages"
        what += ", and downloads a selection model of 150 MB." if sources.online else "."
    else:
        total = build.gigabytes + _SELECTION_MODEL_GB
        what = (
            f"It downloads about {total:.1f} GB: PyTorch for {build.label}, image libraries "
            f"and a selection model. {build.advice}"
        )
    paragraph(layout, f"{invitation} {what}")
    row = layout.row()
    row.scale_y = 1.4
    if sources.online or sources.wheels:
        row.operator("spheredrag.set_up", text=label, icon="IMPORT")
    else:
        button = row.operator("screen.userpref_show", text="Allow Online Access…", icon="INTERNET")
        button.section = "SYSTEM"
        paragraph(layout, "Blender is offline. The switch is under Network.")
    if build.gigabytes > 1 or settings().cpu_only:
        layout.prop(settings(), "cpu_only")


def draw_model_download(layout: Layout) -> None:
    row = layout.row()
    row.enabled = bpy.app.online_access
    label = f"Download Model ({_DIFFUSION_MODEL_GB} GB)"
    row.operator("spheredrag.download_model", text=label, icon="IMPORT")


class Preferences(Settings, bpy.types.AddonPreferences):
    bl_idname = EXTENSION

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        self._draw_libraries(layout.box())
        widgets.notice(layout)

        box = layout.box()
        box.label(text="Diffusion Model (Optional)")
        box.prop(self, "model")
        if worker.is_set_up() and not self.model:
            draw_model_download(box)

        header, body = layout.panel("spheredrag_studio", default_closed=True)
        header.label(text="Folders and Studio Settings")
        if body:
            body.enabled = setup.current is None
            for name in ("folder", "mirror", "wheels", "python", "cpu_only"):
                body.prop(self, name)
        if abandoned := storage.abandoned_results():
            row = layout.row()
            row.label(text=f"Results of files that were never saved: {widgets.size_of(abandoned)}")
            row.operator("spheredrag.delete_abandoned", text="Delete", icon="TRASH")

    def _draw_libraries(self, box: Layout) -> None:
        state = self.environment.state
        if setup.current or not worker.is_set_up():
            draw_set_up(box)
        elif self.own_python:
            box.label(text=f"Using {self.own_python}", icon="CHECKMARK")
        else:
            box.label(text=f"Ready: {self.environment.receipt()['device']}", icon="CHECKMARK")
        row = box.row()
        if state is State.READY:
            row.operator("spheredrag.set_up", text="Repair", icon="FILE_REFRESH")
        if state is not State.MISSING:
            row.operator("spheredrag.remove_environment", text="Remove", icon="TRASH")
        row.operator("spheredrag.copy_diagnostics", icon="COPYDOWN")


CLASSES = (Preferences,)
