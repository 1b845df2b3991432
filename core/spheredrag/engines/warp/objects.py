"""Cut an object out with its shadow, clear its place, and set it down elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.anchors import Motion
from ...geometry.charts import Cap
from ...geometry.flow import Flow, smoothstep
from ...geometry.sphere import Array, Direction, unit
from ...geometry.views import Equirect
from ...image import fields
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from .fill import fill
from .painting import paint, smoothly
from .shadows import Shadow

_TOO_DEEP = 0.75
"""Dividing out a deeper shadow would leave its noise, its tint and its edge, so it is filled."""


@dataclass(frozen=True, eq=False)
class Carriage:
    """A motion in perspective, and the bend that meets the drags it cannot."""

    motion: Motion
    bend: Flow | None = None

    def forward(self, directions: Array) -> Array:
        moved = self.motion.forward(directions)
        return self.bend.forward(moved) if self.bend else moved

    def sources(self, box: Equirect) -> Array:
        """Where each pixel of a rectangle comes from."""
        directions = box.all_directions()
        if bend := self.bend:
            shift = smoothly(lambda at: bend.backward(at) - at, box, bend.reach / 150)
            directions = unit(directions + shift)
        return self.motion.backward(directions)


def cut_out(canvas: Canvas, coverage: Sheet) -> Sheet:
    """The object's radiance times its coverage, and the coverage. Its edge loses the old backdrop."""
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
            return before * np.exp(shadow.at(strip.all_directions())), None

        canvas = paint(canvas, cap, lighten)
    box = canvas.grid.around(cap.centre, cap.radius + 2 * fringe)
    hole = coverage.read(box) > 0
    if shadow is not None:
        hole |= smoothly(shadow.at, box, shadow.chart.pixel_angle)[..., 1] > _TOO_DEEP
    hole = fields.grown(hole, fringe / pixel)
    return fill(canvas, Sheet(box, hole.astype(np.float32)), seed, wall_normal, avoid)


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
