"""Cut an object out with its shadow, clear its place, and set it down elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.anchors import Motion
from ...geometry.charts import Cap, Chart
from ...geometry.deformation import Deformation
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array, Direction, unit
from ...geometry.views import Equirect
from ...image import fields
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import luminance
from .fill import fill
from .painting import paint, smoothly
from .shadows import Shadow

_TOO_DEEP = 0.75
"""Dividing out a deeper shadow would leave its noise, its tint and its edge, so it is filled."""


@dataclass(frozen=True, eq=False)
class Carriage:
    """A motion in perspective, and the bend that meets the drags it cannot."""

    motion: Motion
    bend: Deformation | None = None

    def forward(self, directions: Array) -> Array:
        moved = self.motion.forward(directions)
        return self.bend.forward(moved) if self.bend else moved

    def sources(self, box: Equirect) -> Array:
        """Where each pixel of a rectangle comes from."""
        if bend := self.bend:
            return self.motion.backward(smoothly(bend.backward, box, bend.reach / 150))
        return unit(smoothly(self.motion.backward, box, 6 * min(box.pixel_angle, 0.001)))


def cut_out(canvas: Canvas, coverage: Sheet) -> Sheet:
    """The object's radiance times its coverage, and the coverage. Its edge loses its backdrop."""
    box = coverage.box
    radiance, alpha = canvas.read(box), coverage.values
    edge = (alpha > 0) & (alpha < 1)
    if edge.any() and (alpha == 1).any():
        inner = fields.spread(radiance, alpha == 1)[edge]
        behind = fields.spread(radiance, alpha == 0)[edge]
        share = alpha[edge][:, None]
        unmixed = (radiance[edge] + (1 - share) * (inner - behind)).clip(0.5 * inner, 2 * inner)
        radiance[edge] = inner + share * (unmixed - inner)
    return Sheet(box, np.dstack([radiance * alpha[..., None], alpha]))


def clear(
    canvas: Canvas,
    coverage: Sheet,
    shadow: Shadow | None,
    seed: int,
    wall_normal: Direction | None,
    avoid: Sequence[Sheet],
) -> Canvas:
    pixel = canvas.grid.pixel_angle
    # Lenses, sharpening and compression all leave a trace of a thing just outside it.
    fringe = 1.5 * pixel + 0.02 * min(coverage.cap.radius, 0.3)
    cap = coverage.cap
    if shadow is not None:
        cap = Cap.holding([*shadow.outline(), *coverage.outline])

        def lighten(strip: Equirect, before: Array) -> tuple[Array, None]:
            return before * np.exp(smoothly(shadow.at, strip, shadow.chart.pixel_angle)), None

        canvas = paint(canvas, cap, lighten)
    fringe += _halo_width(canvas, coverage)
    box = canvas.grid.around(cap.centre, cap.radius + 2 * fringe)
    hole = coverage.read(box) > 0
    if shadow is not None:
        hole |= smoothly(shadow.at, box, shadow.chart.pixel_angle)[..., 1] > _TOO_DEEP
    hole = fields.grown(hole, fringe / pixel)
    return fill(canvas, Sheet(box, hole.astype(np.float32)), seed, wall_normal, avoid)


def _halo_width(canvas: Canvas, coverage: Sheet) -> float:
    """A frame that the selection missed is a thin ring all round it, and would stain a fill."""
    chart = Chart.around(
        coverage.cap.grown(0.3 * coverage.cap.radius + 0.03), canvas.grid.pixel_angle, 160
    )
    thing = coverage.render(chart) > 0.01
    distances = np.rint(fields.distance_from(thing))
    widest = int(max(4, 0.1 * np.sqrt(thing.sum())))
    if not thing.any() or distances.max() < widest + 3:
        return 0.0
    logs = np.log(luminance(canvas.render(chart)) + 1e-6)
    gaps = logs - fields.spread(logs, distances > widest)
    levels = np.abs([np.median(gaps[distances == ring]) for ring in range(1, widest + 1)])
    return float(np.flatnonzero(levels > 0.1).max(initial=0) * chart.pixel_angle)


def place(
    canvas: Canvas, cutout: Sheet, outline: Array, shadow: Shadow | None, carriage: Carriage
) -> Canvas:
    pixel = canvas.grid.pixel_angle
    growth = float(np.median(carriage.motion.growth(outline)))
    if shadow is not None:
        outline = np.concatenate([outline, shadow.outline()])
    cap = Cap.holding(carriage.forward(outline)).grown(3 * pixel * max(growth, 1))

    def shader(strip: Equirect, before: Array) -> tuple[Array, Array]:
        sources = carriage.sources(strip)
        if shadow is not None:
            before = before * np.exp(-shadow.at(sources, moved=True))
        layer = np.zeros((*strip.shape, 4), np.float32)
        if (near := cutout.box.contains(*cutout.box.pixels(sources))).any():
            layer[near] = cutout.sample(sources[near], pixel / growth)
        alpha = layer[..., 3]
        on_the_edge = smoothstep(np.minimum(alpha, 1 - alpha), 0.01, 0.3)
        return before * (1 - alpha[..., None]) + layer[..., :3], on_the_edge

    return paint(canvas, cap, shader)
