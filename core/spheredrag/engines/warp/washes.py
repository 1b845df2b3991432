"""Find the pool of light that a lamp throws on the ceiling or wall beside it.

Unlike a glow it is lopsided, so rings round the lamp miss it. It is a hill in log radiance that
rises towards the lamp, and sinks to its surroundings on every other side.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry.charts import Cap, Chart
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import luminance

_SIDE = 160
_REACH, _BESIDE = np.radians([20, 2.5])
_FAINTEST = 0.8
"""The least height of the hill, in log radiance."""


@dataclass(frozen=True, eq=False)
class Wash:
    cap: Cap
    chart: Chart
    shares: Array
    """Of each channel's radiance."""
    radiance: Array

    def share(self, directions: Array) -> Array:
        return resample.look_up(self.shares, self.chart, directions, smooth=True)

    def added(self, directions: Array) -> Array:
        return resample.look_up(self.radiance, self.chart, directions, smooth=True)


def find_wash(canvas: Canvas, lamp: Sheet) -> Wash | None:
    cap = lamp.cap.grown(_REACH)
    chart = Chart.around(cap, canvas.grid.pixel_angle, _SIDE)
    body = fields.grown(lamp.render(chart) > 0.01, 1)
    outside = chart.all_directions() @ cap.centre < np.cos(cap.radius - 2 * chart.pixel_angle)
    radiance = canvas.render(chart)
    logs = np.log(radiance + 1e-3 * np.median(radiance) + 1e-9)
    # A median drops the surface's pattern, and keeps the edge of a beam that cuts the pool off.
    smooth = fields.blur(cv2.medianBlur(fields.spread(logs, ~body), 5), 0.7)
    heights = luminance(smooth)
    hills = heights - fields.flood(heights, outside)
    beside = fields.grown(body, _BESIDE / chart.pixel_angle)
    hill = np.minimum(fields.flood(np.where(beside, hills.max(), hills), body), hills)
    top = float(np.quantile(hill[beside & ~body], 0.9)) if (beside & ~body).any() else 0.0
    # A white panel is a hill too, but its sides are cliffs.
    is_gentle = (hill[~body] > 0.25 * top).sum() > 2 * (hill[~body] > 0.75 * top).sum()
    if top < _FAINTEST or not is_gentle:
        return None
    # What is left takes the colour of the hill's foot, as the lamp's own colour goes with it.
    tint = smooth - heights[..., None]
    tint = (tint - fields.spread(tint, hill == 0)) * smoothstep(hill, 0, _FAINTEST)[..., None]
    shares = -np.expm1(-np.maximum(hill[..., None] + tint * (hill == hills)[..., None], 0))
    moved = fields.blur(np.exp(smooth) * shares, 1.0) * ~outside[..., None]
    return Wash(cap, chart, shares, moved)
