"""Tell whether a handle is on a light, and find the part of it that shines."""

import numpy as np

from ...geometry.charts import Cap, Chart
from ...geometry.sphere import Array, Direction, angle_between
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import luminance
from .burnout import find_disc, has_glow
from .scenery import Scenery

_SIDE = 256
_VIEWS, _OUTDOOR_PHOTO_VIEWS = np.radians([12, 45]), np.radians([12, 45, 75])
_NEAR_MISS, _IN_THE_GLOW = np.radians([1.0, 4.5])
_WHITE = 0.8
"""Where a picture of limited range clips a light."""
_WHITER_THAN_HAZE = 0.9


def find_core(canvas: Canvas, handle: Direction, scenery: Scenery, insist: bool) -> Sheet | None:
    """The shining pixels of the light at a handle. With `insist`, the brightest spot will do."""
    is_outdoor_photo = scenery.sky is not None and not canvas.panorama.is_hdr
    for radius in _OUTDOOR_PHOTO_VIEWS if is_outdoor_photo else _VIEWS:
        cap = Cap(np.array(handle), max(radius, 12 * canvas.grid.pixel_angle))
        chart = Chart.around(cap, canvas.grid.pixel_angle / 1.5, _SIDE)
        directions = chart.all_directions()
        picture = luminance(canvas.sample(directions, chart.pixel_angle))
        surround = float(np.median(picture[fields.border(chart.shape, 3)])) + 1e-9
        summit = _summit(picture, angle_between(directions, cap.centre), surround, canvas)
        peak = float(picture[summit][0])
        between = float(np.sqrt(peak * surround))
        if canvas.panorama.is_hdr:
            stands_out, level = peak > 8 * scenery.brightness, between
        else:
            stands_out, level = peak > _WHITE, max(0.85 * peak, between)
        if not (stands_out or insist):
            return None
        disc = find_disc(chart, picture, summit) if is_outdoor_photo else None
        if disc and peak > _WHITER_THAN_HAZE and has_glow(canvas, disc, scenery):
            return _filling(disc, canvas)
        shining = picture >= min(level, peak)
        core = fields.connected(shining, summit)
        if (core & fields.border(chart.shape)).any() or (not insist and peak < 1.3 * surround):
            continue
        if scenery.sky is None:
            core = _with_twins(core, shining, picture > 0.3 * peak, chart)
        if insist or _shines(
            picture, core, chart, peak / max(surround, scenery.brightness), canvas
        ):
            # The outline of a wide patch is the clouds' and the skyline's, and not the sun's.
            if disc and not _is_small(core, chart):
                return _filling(disc, canvas)
            return _on_the_grid(core, chart, canvas)
        glow_is_in_view = peak > 4 * surround if canvas.panorama.is_hdr else core.mean() < 0.1
        if glow_is_in_view:
            return None
    if not insist:
        return None
    return _filling(disc, canvas) if disc else _on_the_grid(fields.grown(summit, 2), chart, canvas)


def _summit(picture: Array, distances: Array, surround: float, canvas: Canvas) -> Array:
    """The brightest pixel near the handle. From inside a glow, it may be farther away."""
    close = distances <= max(_NEAR_MISS, 1.5 * canvas.grid.pixel_angle)
    wider = close | (distances <= _IN_THE_GLOW)
    glows = np.quantile(picture[wider], 0.7) > 1.2 * surround
    if glows and picture[wider].max() > 2 * picture[close].max():
        close = wider
    summit = np.zeros(picture.shape, bool)
    summit.flat[np.argmax(np.where(close, picture, -1))] = True
    return summit


def _with_twins(core: Array, shining: Array, as_bright: Array, chart: Chart) -> Array:
    """Bulbs of one fitting are alike, and no more than a few of their diameters apart."""
    gap = min(5 * np.sqrt(core.sum()), np.radians(5.5) / chart.pixel_angle)
    small = shining & ~fields.connected(shining, fields.border(shining.shape))
    group = fields.connected(small, as_bright & fields.grown(core, gap)) | core
    return group if group.sum() < 6 * core.sum() else core


def _shines(picture: Array, core: Array, chart: Chart, contrast: float, canvas: Canvas) -> bool:
    """A white thing is bright too. A light is far brighter, or has a glow on every side."""
    radius = np.sqrt(core.sum() / np.pi)
    if canvas.panorama.is_hdr and contrast > (20 if _is_small(core, chart) else 100):
        return True
    distances = fields.distance_from(core)
    start = 1 + canvas.grid.pixel_angle / chart.pixel_angle + 0.15 * radius
    width = max(0.5 * radius, start)
    near, far = (
        picture[(distances > start + k * width) & (distances <= start + (k + 1) * width)]
        for k in (0, 3)
    )
    if not near.size or not far.size or radius * chart.pixel_angle > np.radians(15):
        return False
    return bool(np.quantile(near, 0.25) > 1.1 * np.median(far))


def _is_small(core: Array, chart: Chart) -> bool:
    return bool(np.sqrt(core.sum() / np.pi) * chart.pixel_angle < np.radians(5))


def _filling(disc: Cap, canvas: Canvas) -> Sheet:
    box = canvas.grid.around(disc.centre, disc.radius + canvas.grid.pixel_angle)
    least = np.cos(max(disc.radius, canvas.grid.pixel_angle))
    strips = [strip.all_directions() @ disc.centre >= least for strip in resample.strips(box)]
    return Sheet(box, np.concatenate(strips).astype(np.float32))


def _on_the_grid(core: Array, chart: Chart, canvas: Canvas) -> Sheet:
    cap = Cap.holding(chart.directions(*fields.contour(core).T.astype(float)))
    box = canvas.grid.around(
        cap.centre, cap.radius + 2 * chart.pixel_angle + canvas.grid.pixel_angle
    )
    values = resample.look_up(core.astype(np.float32), chart, box.all_directions(), smooth=True)
    return Sheet(box, (values >= 0.3 * values.max()).astype(np.float32))
