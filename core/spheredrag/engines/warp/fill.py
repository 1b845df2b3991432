"""Fill a hole with native float pixels from its surroundings.

Pieces are chosen on a small picture, aligned on a medium one and copied at the panorama's
resolution. In log radiance, one smooth correction then takes the steps in tone out of every join.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry.charts import Cap, Chart
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array, Direction
from ...geometry.views import Equirect
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.panorama import Slices
from ...image.sheet import Sheet
from ...parallel import each
from .painting import paint
from .quilting import FEATHER, Pixel, quilt
from .surfaces import Surface

_ALIGNING_SCALE = 3
_SHARPENING = 0.35
"""Gives back the contrast that resampling takes."""
_LAMP = np.log(4)
"""What is this much brighter than nearly all of the hole's rim is never copied."""
_TRUE_EDGE = 1.0
"""A greater step in log radiance at a join is another thing's edge, and must not bleed."""


@dataclass(frozen=True, eq=False)
class _Piece:
    at: Slices
    """Its rectangle in the small picture."""
    weights: Array
    shift: Array
    """To its source, in small pixels: rows, then columns."""
    tone: Array


def fill(
    canvas: Canvas,
    hole: Sheet,
    seed: int = 0,
    wall_normal: Direction | None = None,
    avoid: Sequence[Sheet] = (),
) -> Canvas:
    """Replace every pixel where `hole` is not zero. Nothing is copied from those in `avoid`."""
    surface = Surface.around(canvas, hole, wall_normal)
    chart, scale = surface.chart, surface.scale
    radiance = canvas.render(chart.scaled(min(_ALIGNING_SCALE, scale)))
    floor = 0.06 * float(np.median(radiance[::8, ::8])) + 1e-7
    medium = np.log(radiance + floor)
    small = fields.resized(medium, chart.shape)
    missing = (hole.render(chart) > 0.002) & ~fields.border(chart.shape, FEATHER + 1)
    if not missing.any():
        return canvas
    covered = fields.grown(missing, FEATHER - 0.5)
    usable = ~fields.grown(missing, 1) & ~_lamps(medium, missing)
    usable &= canvas.grid.contains(*canvas.grid.pixels(chart.all_directions()))
    for other in avoid:
        usable &= ~fields.grown(other.render(chart) > 0.01, 2)

    at = fields.bounds(covered, FEATHER + 2)
    plan = quilt(small, missing, covered, usable, surface.remoteness, np.random.default_rng(seed))
    if not plan:
        plain = np.exp(fields.spread(small, ~missing)[at])
        return _lay(
            canvas, _part(chart, at), plain, fields.blur(covered, 0.7)[at], plain * 0, floor
        )
    pieces = list(_pieces(plan, small, medium, ~missing))
    lighting = (
        np.zeros((2, *small.shape), np.float32)
        if surface.is_distant
        else _lighting(small, ~missing)
    )
    cover, correction = _joins(pieces, small, lighting, at)

    def source(rectangle: Slices) -> Array:
        if scale <= _ALIGNING_SCALE:
            return _cut(medium, rectangle)
        return np.log(canvas.render(_part(chart.scaled(scale), rectangle)) + floor)

    fine = np.exp(_assembled(pieces, source, at, scale))
    return _lay(canvas, _part(chart, at), fine, cover, correction, floor)


def _lamps(medium: Array, missing: Array) -> Array:
    grey = fields.channel_max(medium)
    scale = len(grey) // len(missing)
    peaks = cv2.dilate(grey, np.ones((scale, scale), np.uint8), anchor=(0, 0))[::scale, ::scale]
    rim = fields.grown(missing, 4) & ~missing
    return fields.grown(peaks > np.quantile(peaks[rim], 0.95) + _LAMP, 3)


def _lighting(small: Array, known: Array) -> Array:
    """The gentle slopes, down and across, of pools of light, which do not repeat."""
    slopes = np.array(np.gradient(fields.blur_within(small, known, 3.0), axis=(0, 1)))
    steepness = cv2.dilate(np.abs(slopes).sum(axis=0).mean(axis=2), np.ones((17, 17), np.uint8))
    return slopes * fields.blur(smoothstep(steepness, 0.035, 0.015), 2.0)[..., None]


def _pieces(
    plan: list[tuple[Array, Pixel]], small: Array, medium: Array, known: Array
) -> Iterator[_Piece]:
    """Match each piece's tone to what lies beside it, and its exact place to the known pixels."""
    picture, laid = small.copy(), known.copy()
    for own, offset in plan:
        at, around, shift = fields.bounds(own, FEATHER), fields.bounds(own, 6), np.array(offset)
        source, is_real = (_cut(image, _scaled(around, 1, shift)) for image in (small, known))
        beside = laid[around] & is_real & fields.grown(own[around], 4)
        tone = np.zeros(3, np.float32)
        if beside.sum() >= 8:
            steps = (picture[around] - source)[beside]
            # Where an edge is out of line, the steps disagree and tell nothing about exposure.
            lower, upper = np.quantile(steps, [0.3, 0.7], axis=0).astype(np.float32)
            tone = np.clip(0, lower, upper)
            tone /= 1 + (_height(tone) / (1.7 * _TRUE_EDGE)) ** 6
        picture[around][own[around]] = source[own[around]] + tone
        laid |= own
        scale, seen = len(medium) // len(small), known[around] & is_real
        if scale > 1 and seen.sum() >= 12:
            here = medium[_scaled(around, scale, 0 * shift)][..., 1] - float(tone[1])
            there = _cut(medium[..., 1], _scaled(around, scale, shift * scale, margin=scale - 1))
            errors = cv2.matchTemplate(
                there, here, cv2.TM_SQDIFF, mask=fields.resized(seen, here.shape)
            )
            shift = (
                shift
                + (np.array(np.unravel_index(errors.argmin(), errors.shape)) - scale + 1) / scale
            )
        weights = cv2.GaussianBlur(
            own[at].astype(np.float32), (3, 3), 0.7, borderType=cv2.BORDER_CONSTANT
        )
        yield _Piece(at, weights, shift, tone)


def _height(steps: Array) -> Array:
    """Light changes brightness far more than hue, so a step in hue counts for more."""
    red, green, blue = np.moveaxis(steps, -1, 0)
    hue = np.maximum(2.5 * np.abs(red - green), 1.6 * np.abs(blue - green))
    return np.maximum(np.abs(green), hue)


def _joins(pieces: list[_Piece], small: Array, lighting: Array, at: Slices) -> tuple[Array, Array]:
    """How much of each pixel the pieces cover, and what to add so that no join shows a step."""
    cover = np.zeros(small.shape[:2], np.float32)
    steps, slopes = np.zeros((2, 2, *small.shape), np.float32)
    crossing: Array = np.zeros((2, *cover.shape), np.float32)

    def add_joins(place: Slices, weights: Array, values: Array) -> None:
        for axis in (0, 1):
            change = np.diff(weights, axis=axis, append=weights.take([-1], axis))
            steps[axis][place] -= (values + np.roll(values, -1, axis)) / 2 * change[..., None]
            crossing[axis][place] += np.abs(change) / 2

    for piece in pieces:
        source = _scaled(piece.at, 1, np.rint(piece.shift))
        cover[piece.at] += piece.weights
        add_joins(piece.at, piece.weights, _cut(small, source) + piece.tone)
        for axis in (0, 1):
            slopes[axis][piece.at] += _cut(lighting[axis], source) * piece.weights[..., None]
    cover[cover > 0.999] = 1
    add_joins(at, 1 - cover[at], small[at])
    slopes += lighting * (1 - cover[..., None])
    heights = _height(steps) / (crossing + 1e-6)

    # The sources' lighting goes, and the smoothest that fits the rim takes its place.
    own_lighting = np.array([fields.spread(part, cover == 0) for part in lighting])
    along_y, along_x = (
        steps / (1 + (heights / _TRUE_EDGE) ** 6)[..., None]
        + (own_lighting - slopes) * cover[..., None]
    )
    return cover[at], fields.integrate(along_x[at], along_y[at], cover[at] > 0)


def _assembled(
    pieces: list[_Piece], source: Callable[[Slices], Array], at: Slices, scale: int
) -> Array:
    """The pieces' log radiance over a rectangle of the small picture, `scale` times as fine."""
    corner = np.array([span.start for span in at])
    total = np.full([(span.stop - span.start) * scale for span in at], 1e-12, np.float32)
    fine = np.zeros((*total.shape, 3), np.float32)
    rectangles = [_scaled(piece.at, scale, np.rint(piece.shift * scale)) for piece in pieces]
    for piece, values in zip(pieces, each(source, rectangles), strict=True):
        weights = fields.resized(piece.weights, values.shape)
        place = _scaled(piece.at, scale, -corner * scale)
        fine[place] += (values + piece.tone) * weights[..., None]
        total[place] += weights
    fine /= total[..., None]
    blank = total < 1e-6
    fine[blank] = fields.resized(
        fields.spread(fine[::scale, ::scale], ~blank[::scale, ::scale]), total.shape
    )[blank]
    return fine + (_SHARPENING * (fine - fields.blur(fine, 1.0))).clip(-0.15, 0.15)


def _lay(
    canvas: Canvas, chart: Chart, fine: Array, cover: Array, correction: Array, floor: float
) -> Canvas:
    """`fine` is radiance plus `floor`, and the correction is to its logarithm."""
    scale = len(fine) // chart.height
    fine_chart, layers = chart.scaled(scale), np.dstack([cover, correction])
    x, y = fields.contour(fields.grown(cover > 0, 1)).T.astype(np.float64)

    def shader(strip: Equirect, before: Array) -> tuple[Array, Array]:
        x, y = chart.pixels(strip.all_directions())
        looked_up = resample.at_pixels(layers, chart, x, y, smooth=True)
        weights = looked_up[..., 0] * chart.contains(x, y)
        weights[weights > 0.999] = 1
        new = resample.at_pixels(fine, fine_chart, (x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5)
        after = fields.mix(before + floor, new, weights) * np.exp(looked_up[..., 1:]) - floor
        return np.where(weights[..., None] > 0, after, before), weights

    return paint(canvas, Cap.holding(chart.directions(x, y)), shader)


def _scaled(at: Slices, scale: int, shift: Array, margin: int = 0) -> Slices:
    rows, columns = (
        slice(span.start * scale + int(by) - margin, span.stop * scale + int(by) + margin)
        for span, by in zip(at, shift, strict=True)
    )
    return rows, columns


def _cut(image: Array, at: Slices) -> Array:
    """A rectangle of an image, whose border continues outside it."""
    if all(
        span.start >= 0 and span.stop <= side for span, side in zip(at, image.shape, strict=False)
    ):
        return image[at]
    rows, columns = (np.arange(span.start, span.stop) for span in at)
    return image[rows.clip(0, image.shape[0] - 1)[:, None], columns.clip(0, image.shape[1] - 1)]


def _part(chart: Chart, at: Slices) -> Chart:
    rows, columns = at
    return chart.crop(
        columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
    )
