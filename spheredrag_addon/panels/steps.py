"""The sidebar's history."""

from typing import Any

import bpy

from ..world import history, storage, textures
from ..world.state import state_of
from .widgets import EditingPanel, Layout, size_of


class SPHEREDRAG_UL_steps(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Layout, state: Any, step: Any, icon: int, data: Any, name: str
    ) -> None:
        image = step.image
        is_file = image and image.source == "FILE" and not image.packed_file
        if image is None or (is_file and not storage.file_of(image).is_file()):
            layout.label(text=f"{step.name} (file missing)", icon="ERROR")
        elif image == step.original:
            layout.label(text=step.name, icon="IMAGE_DATA")
        else:
            layout.prop(step, "name", text="", emboss=False, icon="DOT")

    def filter_items(self, context: Any, state: Any, name: str) -> tuple[list[int], list[int]]:
        """Only the edited texture's steps."""
        world = state.id_data
        original = textures.original_of(world, textures.edited(world).image)
        return [self.bitflag_filter_item * (step.original == original) for step in state.steps], []

    def draw_filter(self, context: bpy.types.Context, layout: Layout) -> None:
        """There is nothing for the artist to set."""


class SPHEREDRAG_PT_history(EditingPanel):
    bl_label = "History"
    bl_order = 1

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and bool(state_of(context.scene.world).steps)

    def draw(self, context: bpy.types.Context) -> None:
        layout, world = self.form(), context.scene.world
        state, shown = state_of(world), textures.edited(world).image
        step = history.step_of(world, shown)
        layout.template_list("SPHEREDRAG_UL_steps", "", state, "steps", state, "shown_step", rows=3)

        column = layout.column(align=True)
        compare, adjust = (row := column.row(align=True)).row(align=True), row.row(align=True)
        is_before = history.is_showing_before(world, shown)
        compare.enabled = is_before or history.before(world, shown) != shown
        compare.operator("spheredrag.compare", icon="ARROW_LEFTRIGHT", depress=is_before)
        adjust.enabled = bool(step and step.parent)
        adjust.operator("spheredrag.reopen", icon="GREASEPENCIL")
        row = column.row(align=True)
        row.operator("spheredrag.save_result", text="Save…", icon="FILE_TICK")
        row.operator("spheredrag.export_edit", text="Export…", icon="EXPORT")

        row = layout.row()
        row.label(text=f"{size_of(storage.own_results())} on disk")
        row.operator("spheredrag.free_steps", text="", icon="TRASH")


CLASSES = (SPHEREDRAG_UL_steps, SPHEREDRAG_PT_history)
