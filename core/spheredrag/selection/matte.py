"""Turn a coarse outline into coverage at the panorama's own resolution."""

import numpy as np

from ..geometry.charts import Cap, Window
from ..geometry.sphere import Array
from ..image import fields, resample
from ..image.canvas import Canvas
from ..image.sheet import Sheet


def refine(canvas: Canvas, window: Window, logits: Array) -> Sheet:
    """Near the outline, a pixel's coverage is where its colour lies between the two sides'."""
    scale = window.width / len(logits)
    outline = window.directions(*(fields.contour(logits > 0).T + 0.5) * scale - 0.5)
    band = float(np.clip(1.2 * scale * window.pixel_angle / canvas.grid.pixel_angle, 1.5, 12))
    cap = Cap.holding(outline).grown(
        scale * window.pixel_angle + (2 * band + 4) * canvas.grid.pixel_angle
    )
    box = canvas.grid.around(cap.centre, cap.radius)
    cells = window.scaled(1 / scale)
    closed = np.where(fields.border(logits.shape), -8, logits.clip(-8, 8)).astype(np.float32)
    levels = np.vstack(
        [
            resample.look_up(closed, cells, strip.all_directions(), smooth=True)
            for strip in resample.strips(box)
        ]
    )
    coarse = levels >= min(1e-6, levels.max())
    at = fields.bounds(coarse, int(2 * band) + 4)
    box = box.crop(at[1].start, at[0].start, *coarse[at].shape[::-1])
    return Sheet(box, _coverage(canvas.read(box), coarse[at], band))


def _coverage(picture: Array, coarse: Array, band: float) -> Array:
    depth = fields.distance_from(~coarse)
    # A part thinner than the band has no sure inside, so its middle line stands for one.
    spine = (
        coarse & (depth >= fields.blur(depth, 1.0) + 0.3) & ~fields.grown(depth > band, band + 1)
    )
    inside, outside = (depth > band) | spine, ~fields.grown(coarse, band)
    front, back = fields.spread(picture, inside), fields.spread(picture, outside)
    contrast = fields.channel_sum((front - back) ** 2)
    by_color = fields.channel_sum((picture - back) * (front - back)) / (contrast + 1e-12)
    # Against a busy background one pixel's colour says little, and the coarse outline says more.
    mottle = fields.channel_sum((picture - fields.blur_within(picture, outside, band + 1)) ** 2)
    noise = fields.spread(fields.blur_within(mottle, outside, band + 1), outside)
    trust = contrast / (contrast + 6 * noise + 1e-3 * fields.channel_sum(back**2) + 1e-12)
    coverage = fields.mix(
        (2 * fields.blur(coarse, 1.1) - 0.5).clip(0, 1), by_color.clip(0, 1), trust
    )
    coverage = np.where(inside, 1, np.where(outside, 0, (coverage * 1.16 - 0.08).clip(0, 1)))
    attached = fields.grown(fields.connected(coverage > 0.5, inside), 1.5)
    return (coverage * attached).astype(np.float32)
