"""Fill a hole with native float pixels from its surroundings.

The surroundings are seen square on, so that paving and wallpaper repeat by plain shifts. Pieces
are chosen on a small copy, aligned on a larger one and copied at the panorama's resolution. In
log radiance, one smooth correction then takes the steps in tone out of every join.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry.charts import Cap, Chart
from ...geometry.sphere import UP, Array, Direction, facing, from_angles, to_angles
from ...geometry.views import Equirect
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from .painting import paint
from .quilting import FEATHER, quilt

_SMALL_PIXELS = 190**2
_ALIGNING_SCALE = 3
_OVERSAMPLING = 1.3
"""The pieces are resampled twice, and a finer grid in between keeps their grain."""
_MOST_PIXELS = 12_000_000
_LAMP = np.log(4)
"""What is this much brighter than nearly all of the hole's rim is never copied."""
_TRUE_EDGE = 0.7
"""A greater step in log radiance at a join is another thing's edge, and must not bleed."""


@dataclass(frozen=True, eq=False)
class _Piece:
    at: tuple[slice, slice]
    """Its rectangle in the small chart."""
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
    """Replace every pixel where `hole` is not zero. Nothing is copied from the sheets in `avoid`."""
    chart, scale, row_cost = _chart(hole, wall_normal)
    medium_chart = chart.scaled(min(_ALIGNING_SCALE, scale))
    radiance, directions = canvas.render(medium_chart), chart.all_directions()
    floor = 0.02 * float(np.median(radiance[::8, ::8])) + 1e-7
    medium = np.log(radiance + floor)
    small = fields.resized(medium, chart.shape)
    missing = fields.grown(_covered(hole, chart, directions), 1)
    covered = fields.grown(missing, FEATHER - 0.5)
    if covered.all():
        covered = missing = ~fields.border(chart.shape)

    usable = (
        ~missing & ~_lamps(medium, missing) & canvas.grid.contains(*canvas.grid.pixels(directions))
    )
    for other in avoid:
        usable &= ~fields.grown(_covered(other, chart, directions), 2)
    plan = quilt(small, covered, usable, row_cost, np.random.default_rng(seed))
    at = fields.bounds(covered, FEATHER + 2)
    backdrop = fields.spread(small, ~missing)
    if plan is None:
        cover, fine = fields.blur(covered, 0.7)[at], backdrop[at]
        return _lay(canvas, _part(chart, at), np.exp(fine) - floor, cover, fine * 0)

    pieces = [
        _piece(plan.labels == label, np.array(shift), backdrop, medium, ~missing)
        for label, shift in enumerate(plan.shifts)
    ]
    cover, correction = _joins(pieces, small, at)
    fine = np.zeros((cover.shape[0] * scale, cover.shape[1] * scale, 3), np.float32)
    total = np.full(fine.shape[:2], 1e-12, np.float32)
    fine_chart = chart.scaled(scale)
    for piece in pieces:
        source = _scaled(piece.at, scale, np.rint(piece.shift * scale))
        if scale <= _ALIGNING_SCALE:
            values = _cut(medium, source)
        else:
            values = np.log(canvas.render(_part(fine_chart, source)) + floor)
        weights = fields.resized(piece.weights, values.shape)
        place = _scaled(piece.at, scale, [-at[0].start * scale, -at[1].start * scale])
        fine[place] += (values + piece.tone) * weights[..., None]
        total[place] += weights
    fine = np.exp(fields.spread(fine / total[..., None], total > 1e-6)) - floor
    return _lay(canvas, _part(chart, at), fine, cover, correction)


def _chart(hole: Sheet, wall_normal: Direction | None) -> tuple[Chart, int, float]:
    """The small chart, how many times finer the panorama is, and the cost of shifting rows."""
    cap, outline = hole.cap, hole.outline
    longitude, latitude = to_angles(cap.centre)
    level = from_angles(longitude, 0.0)
    heights = outline[:, 2] * np.sign(latitude)
    stereographic, row_cost = False, 1.0
    if wall_normal is not None and (outline @ wall_normal).min() > 0.35:
        rotation = facing(wall_normal)
    elif heights.min() > max(0.2, 0.38 * heights.max()):
        forward, up = np.sign(latitude) * np.array(UP), -np.sign(latitude) * level
        rotation = np.column_stack([forward, np.cross(up, forward), up])
        row_cost = 1.0 if heights.min() > 0.7 else 2.0
    elif (outline @ level).min() > 0.6:
        rotation, row_cost = facing(level), 4.0
    else:
        rotation, stereographic = facing(cap.centre), True

    unit_chart = Chart(1, 1, 1.0, (0, 0), stereographic, rotation=rotation)
    points = np.stack(unit_chart.pixels(outline), axis=-1).clip(-8, 8)
    low, high = points.min(axis=0), points.max(axis=0)
    pixel = (
        hole.box.pixel_angle / np.linalg.norm(unit_chart.jacobian(*(low + high) / 2), axis=0).max()
    )
    margin = max(
        min(0.9 * np.sqrt(np.prod(high - low)), 0.4 * (high - low).max() + 0.3), 24 * pixel
    )
    size = high - low + 2 * margin
    fine_focal = min(_OVERSAMPLING / pixel, np.sqrt(_MOST_PIXELS / np.prod(high - low + pixel)))
    focal = min(fine_focal, np.sqrt(_SMALL_PIXELS / np.prod(size)))
    scale = int(np.ceil(fine_focal / focal - 0.15))
    left, top = (low - margin) * focal
    width, height = np.ceil(size * focal).astype(int).tolist()
    return (
        Chart(width, height, focal, (-left, -top), stereographic, rotation=rotation),
        scale,
        row_cost,
    )


def _covered(sheet: Sheet, chart: Chart, directions: Array) -> Array:
    return sheet.sample(directions, chart.pixel_angle) > 0.01


def _lamps(medium: Array, missing: Array) -> Array:
    grey = medium.max(axis=2)
    scale = len(grey) // len(missing)
    peaks = cv2.dilate(grey, np.ones((scale, scale), np.uint8), anchor=(0, 0))[::scale, ::scale]
    rim = fields.grown(missing, 4) & ~missing
    return fields.grown(peaks > np.quantile(peaks[rim], 0.95) + _LAMP, 3)


def _piece(own: Array, shift: Array, backdrop: Array, medium: Array, known: Array) -> _Piece:
    at = fields.bounds(own, FEATHER)
    weights = cv2.GaussianBlur(
        own[at].astype(np.float32), (3, 3), 0.7, borderType=cv2.BORDER_CONSTANT
    )
    scale = len(medium) // len(own)
    around = fields.bounds(own, 6)
    seen = known[around] & _cut(known, _scaled(around, 1, shift))
    if seen.sum() < 12:
        return _Piece(at, weights, shift, np.zeros(3, np.float32))
    steps = backdrop[around] - _cut(backdrop, _scaled(around, 1, shift))
    tone = np.median(steps[seen], axis=0).clip(-_TRUE_EDGE, _TRUE_EDGE)
    if scale > 1:
        here = medium[_scaled(around, scale, [0, 0])][..., 1] - tone[1]
        wider = _scaled(around, scale, shift * scale, margin=scale - 1)
        mask = fields.resized(seen, here.shape) > 0.99
        errors = cv2.matchTemplate(
            _cut(medium, wider)[..., 1], here, cv2.TM_SQDIFF, mask=mask.astype(np.float32)
        )
        if mask.any():
            shift = (
                shift
                + (np.array(np.unravel_index(errors.argmin(), errors.shape)) - scale + 1) / scale
            )
    return _Piece(at, weights, shift, tone)


def _joins(pieces: list[_Piece], small: Array, at: tuple[slice, slice]) -> tuple[Array, Array]:
    """How much of each pixel the pieces cover, and what to add so that no join shows a step."""
    cover = np.zeros(small.shape[:2], np.float32)
    for piece in pieces:
        cover[piece.at] += piece.weights
    cover = np.where(cover > 0.999, 1, cover)
    steps = np.zeros((2, *small.shape), np.float32)
    crossing = np.zeros((2, *cover.shape), np.float32)
    layers = [(at, 1 - cover[at], small[at])]
    for piece in pieces:
        values = _cut(small, _scaled(piece.at, 1, np.rint(piece.shift))) + piece.tone
        layers.append((piece.at, piece.weights, values))
    for place, weights, values in layers:
        for axis in (0, 1):
            change = np.diff(weights, axis=axis, append=weights.take([-1], axis))
            steps[axis][place] -= (values + np.roll(values, -1, axis)) / 2 * change[..., None]
            crossing[axis][place] += np.abs(change) / 2
    heights = np.abs(steps).max(axis=-1) / (crossing + 1e-6)
    along_y, along_x = steps / (1 + (heights / _TRUE_EDGE) ** 6)[..., None]
    return cover[at], fields.integrate(along_x[at], along_y[at], cover[at] > 0)


def _lay(canvas: Canvas, chart: Chart, fine: Array, cover: Array, correction: Array) -> Canvas:
    scale = len(fine) // chart.height
    fine_chart = chart.scaled(scale)
    layers = np.dstack([cover, correction])
    x, y = fields.contour(fields.grown(cover > 0, 1)).T.astype(np.float64)
    cap = Cap.holding(chart.directions(x, y))

    def shader(strip: Equirect, before: Array) -> tuple[Array, Array]:
        x, y = chart.pixels(strip.all_directions())
        looked_up = resample.at_pixels(layers, chart, x, y, smooth=True)
        weights = looked_up[..., 0] * chart.contains(x, y)
        weights = np.where(weights > 0.999, 1, weights)
        new = np.maximum(
            resample.at_pixels(fine, fine_chart, (x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5),
            0,
        )
        gain = np.exp(looked_up[..., 1:] * (weights > 0)[..., None])
        return fields.mix(before, new, weights) * gain, weights

    return paint(canvas, cap, shader)


def _scaled(
    at: tuple[slice, slice], scale: int, shift: Array | list[int], margin: int = 0
) -> tuple[slice, slice]:
    rows, columns = (
        slice(span.start * scale + int(by) - margin, span.stop * scale + int(by) + margin)
        for span, by in zip(at, shift, strict=True)
    )
    return rows, columns


def _cut(image: Array, at: tuple[slice, slice]) -> Array:
    """A rectangle of an image, whose border continues outside it."""
    rows, columns = (np.arange(span.start, span.stop) for span in at)
    return image[rows.clip(0, image.shape[0] - 1)[:, None], columns.clip(0, image.shape[1] - 1)]


def _part(chart: Chart, at: tuple[slice, slice]) -> Chart:
    rows, columns = at
    return chart.crop(
        columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
    )
