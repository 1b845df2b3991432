"""Paint a cap of the sphere strip by strip, so that memory follows the edited area."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...data.area import Area, occupied_span
from ...geometry.charts import Cap, Chart
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array
from ...geometry.views import Equirect
from ...image import fields, resample
from ...image.canvas import Canvas, Patch
from ...image.compose import store
from ...parallel import each

Shader = Callable[[Equirect, Array], tuple[Array, Array | None]]
"""From a strip and its radiance to its new radiance, and how far each pixel is guessed."""


def paint(canvas: Canvas, cap: Cap, shader: Shader) -> Canvas:
    """The shader is called on several threads."""
    # Half floats are finer than 8 bits, and a sun's glow in full ones would outweigh the photo.
    kept = np.float16 if canvas.panorama.pixels.dtype == np.uint8 else np.float32

    def patch(strip: Equirect) -> Patch | None:
        before = canvas.read(strip)
        after, guessed = shader(strip, before)
        after = np.maximum(after, 0, dtype=np.float32)
        changed = fields.channel_max(after != before)
        if guessed is not None:
            changed |= guessed > 0
        if not changed.any():
            return None
        rows, columns = at = fields.bounds(changed)
        box = strip.crop(columns.start, rows.start, *changed[at].shape[::-1])
        guessed = None if guessed is None else guessed[at].astype(np.float32)
        return Patch(box, store(after[at], np.dtype(kept)), changed[at], guessed)

    return canvas.painted(*filter(None, each(patch, list(strips_of(canvas.grid, cap)))))


def strips_of(grid: Equirect, cap: Cap) -> Iterator[Equirect]:
    """Bands of rows that cover a cap, each no wider than the cap is there."""
    for strip in resample.strips(grid.around(cap.centre, cap.radius)):
        rows = np.linspace(0, strip.height - 1, 5)[:, None]
        nearness = (strip.directions(np.arange(strip.width), rows) @ cap.centre).max(axis=0)
        slack = (strip.height / 8 + 1) * grid.pixel_angle
        if (inside := nearness >= np.cos(cap.grown(slack).radius)).any():
            left, width = occupied_span(inside, strip.wraps)
            yield strip.crop(left, 0, width, strip.height)


def smoothly(function: Callable[[Array], Array], box: Equirect, spacing: float) -> Array:
    """A smooth function of direction at every pixel, from its values `spacing` radians apart."""
    step = int(spacing / box.pixel_angle)
    if step < 2:
        return function(box.all_directions()).astype(np.float32, copy=False)
    # The knots are tied to the sphere's rows, so neighbouring strips agree along their join.
    left, top = box.left % step + step, box.top % step + step
    x, y = (
        np.arange(-start, size + 2 * step, step, dtype=np.float32) + (step - 1) / 2
        for start, size in ((left, box.width), (top, box.height))
    )
    knots = function(box.directions(x, y[:, None])).astype(np.float32)
    return cv2.resize(knots, None, fx=step, fy=step)[
        top : top + box.height, left : left + box.width
    ]


@dataclass(frozen=True, eq=False)
class Room:
    """How far directions in a cap lie inside the edit's mask."""

    chart: Chart
    depths: Array | None
    """None if the mask holds the whole cap."""

    @classmethod
    def of(cls, mask: Area | None, cap: Cap, pixel_angle: float) -> "Room":
        chart = Chart.around(cap.grown(2 * pixel_angle), pixel_angle / 2, 512)
        if mask is None or (inside := mask.coverage(chart.all_directions()) > 0).all():
            return cls(chart, None)
        steps = np.maximum(fields.distance_from(~inside) - 1, 0)
        return cls(chart, (steps * np.sqrt(chart.solid_angles())).astype(np.float32))

    def depth(self, directions: Array) -> Array:
        if self.depths is None:
            return np.full(directions.shape[:-1], np.pi, np.float32)
        return resample.look_up(self.depths, self.chart, directions, smooth=True)

    def fade_width(self, centre: Array) -> float:
        """A glow that a mask cuts short dies away over most of the room that it has."""
        return float(np.clip(0.7 * self.depth(centre[None, None])[0, 0], 1e-4, 0.5))

    def fade(self, directions: Array, width: float) -> Array:
        """0 at the mask's edge, and 1 from `width` radians inside it."""
        return smoothstep(self.depth(directions), 0, width)


def confine(before: Canvas, after: Canvas, mask: Area | None) -> Canvas:
    """Fade the patches that `after` adds to nothing over the last pixels inside the mask."""
    if mask is None:
        return after
    patches = []
    for patch in after.patches[len(before.patches) :]:
        box = patch.box
        inside = mask.coverage(box.crop(-3, -3, box.width + 6, box.height + 6).all_directions()) > 0
        weights = smoothstep(fields.distance_from(~inside)[3:-3, 3:-3], 0, 2.5)
        radiance = fields.mix(before.read(box), patch.radiance, weights)
        patches.append(replace(patch, radiance=radiance, changed=patch.changed & (weights > 0)))
    return before.painted(*patches)
