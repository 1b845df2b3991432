"""What the viewport shows while one of SphereDrag's tools is in use."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import gpu
import numpy as np

from ...core.spheredrag.data.area import Bitmap, Stroke
from ...core.spheredrag.data.edit import Drag, Edit
from ...core.spheredrag.data.protocol import Thing
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.geometry.anchors import motion
from ...core.spheredrag.geometry.sphere import Array
from ..session import applying, gesture, previews
from ..session.options import active_tool, redraw
from ..world import draft, textures
from . import layers, look, markers, status
from .layers import EVERYWHERE, NOWHERE, Layer, Raster
from .painting import Painting
from .projection import Projection, free_span, ui_scale

_SELECTED = (1, 0.62, 0.16)
_MASKED = (0.3, 0.85, 0.75, 0.025)
_STRETCH_REACH = 2.5
_LEEWAY = 8

_selection, _mask = Painting(), Painting()
_handles: list[Any] = []


@dataclass(frozen=True)
class Scene:
    """What the tools act on in this viewport."""

    edit: Edit
    projection: Projection
    strength: float

    @classmethod
    def of(cls, context: bpy.types.Context) -> "Scene":
        if held := gesture.current:
            return cls(held.edit, Projection.of(context, held.mapping), held.strength)
        world = context.scene.world
        texture = textures.edited(world)
        return cls(draft.read(world), Projection.of(context, texture.mapping), texture.strength)


def register() -> None:
    for function, stage in ((draw_behind, "POST_VIEW"), (draw_in_front, "POST_PIXEL")):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(function, (), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    layers.free()


def draw_behind() -> None:
    if (scene := _visible_scene(bpy.context)) and not scene.projection.is_globe:
        _draw_sphere(bpy.context, scene)


def _draw_sphere(context: bpy.types.Context, scene: Scene) -> None:
    exposure = scene.strength * 2**context.scene.view_settings.exposure
    stack = []
    needs_backdrop = scene.projection.is_globe or not _shows_world(context)
    if not (needs_backdrop or context.space_data.overlay.show_overlays):
        return  # A clean render is wanted, and Cycles then leaves no depth to draw behind.
    if picture := previews.known.picture:
        if needs_backdrop:
            # As bright as it renders, unless that is too dark or too bright to work on.
            comfortable = picture.facts.exposure
            exposure = min(max(exposure, comfortable / _LEEWAY), comfortable * _LEEWAY)
            stack.append(Layer(Raster(picture.texels)))
        stack += _moved_content(scene.edit, picture, needs_backdrop)
    if context.space_data.overlay.show_overlays:
        stack += _areas(scene.edit)
    table = look.neutral() if needs_backdrop or look.table is None else look.table
    layers.draw(stack, scene.projection, exposure, table)


def draw_in_front() -> None:
    context = bpy.context
    if not active_tool(context.workspace, context.mode):
        return
    scene = _visible_scene(context)
    if scene and scene.projection.is_globe:
        _draw_sphere(context, scene)
    if scene and context.space_data.overlay.show_overlays:
        if gesture.current and gesture.current.trail:
            markers.draw_trail(*gesture.current.trail)
        else:
            tracked = applying.current.job.step.handles if applying.current else ()
            markers.draw(scene.edit, scene.projection, gesture.hovered, tracked)
    words, is_error = status.caption(context)
    color = (1, 0.5, 0.45, 1) if is_error else markers.WHITE
    height = 16 * ui_scale()
    markers.text(words, sum(free_span(context)) / 2, height, color, is_centred=True)
    gpu.state.blend_set("NONE")


def _visible_scene(context: bpy.types.Context) -> Scene | None:
    try:
        return Scene.of(context) if active_tool(context.workspace, context.mode) else None
    except SphereDragError:
        return None


def _shows_world(context: bpy.types.Context) -> bool:
    shading, render = context.space_data.shading, context.scene.render
    if render.film_transparent or render.engine == "BLENDER_WORKBENCH":
        return False
    uses_world = {"MATERIAL": shading.use_scene_world, "RENDERED": shading.use_scene_world_render}
    return uses_world.get(shading.type, False)


def _moved_content(edit: Edit, picture: previews.Picture, is_over_backdrop: bool) -> list[Layer]:
    """The worker's preview if it is of this edit. Until then, the things cut out and moved."""
    known = previews.known
    if known.fill and (is_over_backdrop if known.is_outdated else known.fill.edit == edit):
        return [Layer(Raster(known.fill.texels, known.fill.box))]
    if edit.mode == "remove":
        return []
    whole, moved = Raster(picture.texels), []
    for thing, drags in previews.things_of(edit):
        if thing.bitmap and drags:
            moved.append(Layer(whole, _raster(thing.bitmap), backward=_backward(thing, drags)))
            continue
        for drag in (drag for drag in drags if drag.angle):
            backward = motion("sky", drag.target, drag.handle).matrix
            moved.append(
                Layer(whole, backward=backward, reach=(drag.target, _STRETCH_REACH * drag.angle))
            )
    return moved


def _areas(edit: Edit) -> Iterator[Layer]:
    mask = _mask_strokes(edit)
    selection = edit.selection.strokes if edit.selection else ()
    if not all([_mask.catch_up(mask), _selection.catch_up(selection)]):
        bpy.app.timers.register(redraw)
    if mask:
        yield Layer(_mask.raster, EVERYWHERE if mask[0].erase else NOWHERE, _MASKED)
    # Once the gap is filled, only an outline marks it, so that the fill can be judged.
    is_filled = previews.known.fill and previews.known.fill.edit == edit
    tint = (*_SELECTED, 0.0 if is_filled else 0.06)
    mattes = [_raster(thing.bitmap) for thing, _ in previews.things_of(edit) if thing.bitmap]
    for matte in mattes or [NOWHERE] * bool(selection):
        yield Layer(_selection.raster, matte, tint)


def _mask_strokes(edit: Edit) -> tuple[Stroke, ...]:
    if edit.mask:
        return edit.mask.strokes
    if edit.mask_radius_deg is None or gesture.current:
        return ()
    return tuple(Stroke((drag.handle, drag.target), edit.mask_radius_deg) for drag in edit.drags)


def _backward(thing: Thing, drags: list[Drag]) -> Array:
    handles, targets = [drag.handle for drag in drags], [drag.target for drag in drags]
    return np.linalg.inv(motion(thing.anchor, handles, targets, thing.wall_normal).matrix)


def _raster(bitmap: Bitmap) -> Raster:
    across, down = bitmap.sphere_width, bitmap.sphere_height
    box = bitmap.left / across, bitmap.top / down, bitmap.width / across, bitmap.height / down
    return Raster(bitmap.values, box)
