"""Drag a reflection across the artist's model, and so move the light that makes it."""

from dataclasses import replace

import bpy

from ...core.spheredrag.data.edit import Drag
from ...core.spheredrag.errors import SphereDragError
from ..session import applying, notices, previews
from ..session.gesture import Grip
from ..session.options import options
from ..viewport import reflection
from ..viewport.overlay import Scene
from ..viewport.projection import mouse
from ..world import draft
from ..world.state import state_of
from . import shapes
from .base import Result, reporting
from .modal import ENDINGS, GestureOperator


class SPHEREDRAG_OT_drag_highlight(GestureOperator):
    """Drag a reflection on your model. Its light moves so that the reflection lands there"""

    bl_idname = "spheredrag.drag_highlight"
    bl_label = "Drag Highlight"

    @reporting
    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        scene, picture = Scene.of(context), previews.known.picture
        if options().view == "GLOBE":
            options().view = "INSIDE"
            return {"CANCELLED"}
        if picture is None or previews.known.is_outdated:
            self.report({"WARNING"}, "SphereDrag is still reading the HDRI")
            return {"CANCELLED"}
        if (mirrored := reflection.mirrored(context, mouse(event))) is None:
            self.report({"WARNING"}, "Press on a reflection on one of your objects")
            return {"CANCELLED"}
        seen = scene.projection.mapping.to_picture(mirrored)
        light = draft.storable(reflection.nearest_light(picture.luminance, seen))
        self.is_alone, self.first_pixel = not scene.edit.drags, mouse(event)
        edit = shapes.added(scene.edit, "drags", Drag(light, light))
        return self.begin(
            context, replace(edit, subject="light") if self.is_alone else edit, ENDINGS
        )

    def follow(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        if (mirrored := reflection.mirrored(context, mouse(event))) is None:
            return  # Beside the model, the highlight stays where it last was on it.
        target = draft.storable(Scene.of(context).projection.mapping.to_picture(mirrored))
        grip = Grip("target", len(self.gesture.start.drags) - 1)
        self.gesture.edit = shapes.moved(self.gesture.start, grip, target)
        self.gesture.trail = self.first_pixel, mouse(event)

    def conclude(self, context: bpy.types.Context) -> None:
        world = context.scene.world
        super().conclude(context)
        state_of(world).subject = self.gesture.edit.subject.upper()
        if self.is_alone and options().apply_highlight and self.gesture.trail:
            try:
                applying.apply(world, draft.read(world))
            except SphereDragError as error:
                notices.post(str(error), is_error=True)


CLASSES = (SPHEREDRAG_OT_drag_highlight,)
