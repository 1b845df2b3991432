"""Handles, targets, pins and the arcs between them, drawn over everything else."""

from collections.abc import Iterator, Sequence
from functools import cache

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from numpy.typing import ArrayLike

from ...core.spheredrag.data.edit import Edit
from ...core.spheredrag.geometry.sphere import Array, Direction, arc, facing, unit
from ..session.gesture import Grip, Pixel
from .layers import Color
from .projection import Projection, ui_scale

WHITE: Color = (1, 1, 1, 1)
_SHADOW: Color = (0, 0, 0, 0.55)
_COLORS: dict[str, Color] = {
    "handle": (1, 0.55, 0.1, 1),
    "target": (0.25, 0.65, 1, 1),
    "pins": (1, 0.25, 0.3, 1),
    "include": (0.4, 0.95, 0.4, 1),
    "exclude": (1, 0.35, 0.35, 1),
}
_TURN = np.linspace(0, 2 * np.pi, 49)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_DIAMOND = _CIRCLE[::12]
_RADII = {"handle": (0, 4.8), "target": (7, 9.5), "pins": (0, 7)}
_FEATHER = np.array([-0.5, 0.5, -0.5, 0.5])
_GRAB_DISTANCE = 12


def points(edit: Edit) -> Iterator[tuple[Grip, Direction]]:
    """Targets come first, so that a drag without length is taken by its target."""
    for index, drag in enumerate(edit.drags):
        yield Grip("target", index), drag.target
        yield Grip("handle", index), drag.handle
    for part in ("pins", "include", "exclude"):
        for index, point in enumerate(getattr(edit, part)):
            yield Grip(part, index), point


def grip_at(pixel: Pixel, edit: Edit, projection: Projection) -> Grip | None:
    if not (named := list(points(edit))):
        return None
    pixels, is_visible = projection.pixels([point for _, point in named])
    distances = np.where(is_visible, np.linalg.norm(pixels - pixel, axis=1), np.inf)
    nearest = int(distances.argmin())
    return named[nearest][0] if distances[nearest] <= _GRAB_DISTANCE * ui_scale() else None


def draw(
    edit: Edit, projection: Projection, hovered: Grip | None, tracked: Sequence[Direction]
) -> None:
    for drag in edit.drags:
        _draw_arrow(*projection.pixels(arc(drag.handle, drag.target, np.linspace(0, 1, 65))))
    if named := list(points(edit))[::-1]:
        pixels, is_visible = projection.pixels([point for _, point in named])
        for (grip, _), pixel, shows in zip(named, pixels, is_visible, strict=True):
            if shows:
                _draw_marker(grip, pixel, grip == hovered, is_numbered=len(edit.drags) > 1)
    if tracked:
        pixels, is_visible = projection.pixels(tracked)
        for pixel in pixels[is_visible]:
            _ring(pixel, 0, 6, _SHADOW)
            _ring(pixel, 0, 4.8, WHITE)


def draw_trail(start: Pixel, end: Pixel) -> None:
    _draw_arrow(np.linspace(start, end, 33), np.ones(33, bool))
    _draw_marker(Grip("handle", 0), np.array(start), False, False)
    _draw_marker(Grip("target", 0), np.array(end), True, False)


def draw_cap(centre: Array, radius: float, projection: Projection, offset: Pixel) -> None:
    ring = np.column_stack([np.full(len(_CIRCLE), np.cos(radius)), np.sin(radius) * _CIRCLE])
    pixels, is_visible = projection.pixels(ring @ facing(centre).T)
    _outlined(_segments(pixels + offset, is_visible), WHITE, 1.2)


def text(words: str, x: float, y: float, color: Color = WHITE, is_centred: bool = False) -> None:
    blf.size(0, 12 * ui_scale())
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 0.9)
    blf.shadow_offset(0, 0, 0)
    blf.color(0, *color)
    blf.position(0, round(x - is_centred * blf.dimensions(0, words)[0] / 2), round(y), 0)
    blf.draw(0, words)
    blf.disable(0, blf.SHADOW)


def _draw_arrow(pixels: Array, is_visible: Array) -> None:
    segments = _segments(pixels, is_visible)
    gap = np.linalg.norm(pixels - pixels[-1], axis=1)
    if is_visible[-1] and gap[0] > 30 * ui_scale():
        # The shaft ends at the target's ring, which leaves the target itself in sight.
        tail = int(np.flatnonzero(gap > 13 * ui_scale())[-1])
        ahead = unit(pixels[-1] - pixels[tail]) * ui_scale()
        tip, side = pixels[-1] - 11.5 * ahead, ahead[::-1] * (4, -4)
        head = [pixels[tail], tip, tip, tip - 8 * ahead + side, tip, tip - 8 * ahead - side]
        segments = np.concatenate([_segments(pixels[: tail + 1], is_visible[: tail + 1]), head])
    _outlined(segments, WHITE, 1.6)


def _draw_marker(grip: Grip, pixel: Array, is_hovered: bool, is_numbered: bool) -> None:
    color, size = _COLORS[grip.part], 1.2 if is_hovered else 1
    if is_hovered:
        _ring(pixel, 0, 15, (1, 1, 1, 0.3))
    if grip.part in _RADII:
        inner, outer = (radius * size for radius in _RADII[grip.part])
        outline = _DIAMOND if grip.part == "pins" else _CIRCLE
        _ring(pixel, inner - 1, outer + 1.2, _SHADOW, outline)
        _ring(pixel, inner, outer, color, outline)
    else:
        strokes = _DIAMOND[[0, 2, 1, 3] if grip.part == "include" else [0, 2]]
        _outlined(pixel + strokes * 6 * size * ui_scale(), color, 2.4)
    if is_numbered and grip.part == "handle":
        text(str(grip.index + 1), *(pixel + 9 * ui_scale()))


def _ring(
    centre: Array, inner: float, outer: float, color: Color, outline: Array = _CIRCLE
) -> None:
    """A disc if it has no inner radius. Its edges fade out over a pixel, for want of smoothing."""
    radii = np.maximum(np.array([inner, inner, outer, outer]) * ui_scale() + _FEATHER, 0)
    corners = centre + radii[:, None, None] * outline
    colors = np.full((4, len(outline), 4), color, np.float32)
    colors[[0, 3] if inner > 0 else 3, :, 3] = 0
    content = {"pos": _spatial(corners.reshape(-1, 2)), "color": colors.reshape(-1, 4)}
    gpu.state.blend_set("ALPHA")
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    batch_for_shader(shader, "TRIS", content, indices=_bands(len(outline))).draw(shader)


@cache
def _bands(count: int) -> Array:
    """The triangles between four concentric outlines of so many points."""
    first = np.arange(4 * count, dtype=np.int32).reshape(4, count)[:-1, :-1].reshape(-1, 1)
    return (first + np.array([0, 1, count, 1, count + 1, count], np.int32)).reshape(-1, 3)


def _segments(pixels: Array, is_visible: Array | None = None) -> Array:
    pairs = np.stack([pixels[:-1], pixels[1:]], axis=1)
    return (pairs if is_visible is None else pairs[is_visible[:-1] & is_visible[1:]]).reshape(-1, 2)


def _outlined(segments: Array, color: Color, width: float) -> None:
    """On a dark edge, to be seen against the sun as against the night."""
    _lines(segments, _SHADOW, width + 2)
    _lines(segments, color, width)


def _lines(segments: Array, color: Color, width: float) -> None:
    if not len(segments):
        return
    gpu.state.blend_set("ALPHA")
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * ui_scale())
    shader.uniform_float("color", color)
    batch_for_shader(shader, "LINES", {"pos": _spatial(segments)}).draw(shader)


def _spatial(pixels: ArrayLike) -> Array:
    flat = np.asarray(pixels, np.float32)
    return np.column_stack([flat, np.zeros(len(flat), np.float32)])
