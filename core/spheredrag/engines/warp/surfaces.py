"""Choose how to look at the surroundings of a hole.

Seen square on, paving and wallpaper repeat by plain shifts.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.charts import Chart
from ...geometry.sphere import UP, Array, Direction, facing, from_angles, to_angles, unit
from ...image.canvas import Canvas
from ...image.sheet import Sheet

_SMALL_PIXELS = 144**2, 170**2
"""The size of the picture that is searched. Within these bounds, it follows the hole's."""
_COARSENESS = 4
_OVERSAMPLING = 1.5
"""A fill is resampled twice, and a finer grid in between keeps its grain."""
_MOST_PIXELS = 8_000_000


@dataclass(frozen=True, eq=False)
class Surface:
    chart: Chart
    """A small picture of the hole and what surrounds it."""
    scale: int
    """How many times finer a chart must be to hold the panorama's detail."""
    is_distant: bool
    """No one plane: a view towards the horizon, where only things at one height are alike."""

    @classmethod
    def around(cls, canvas: Canvas, hole: Sheet, wall_normal: Direction | None) -> "Surface":
        unit_chart, is_distant = _projection(canvas, hole, wall_normal)
        points = np.stack(unit_chart.pixels(hole.outline), axis=-1).clip(-8, 8)
        low, high = points.min(axis=0), points.max(axis=0)
        finest, coarsest = np.sort(np.linalg.norm(unit_chart.jacobian(*(low + high) / 2), axis=0))
        pixel, extent = hole.box.pixel_angle / coarsest, high - low
        # A floor at a slant is oversampled along one axis as it is.
        density = max(_OVERSAMPLING * np.sqrt(finest / coarsest), 1.15) / pixel
        margin = max(min(0.9 * np.sqrt(extent.prod()), 0.4 * extent.max() + 0.3), 24 * pixel)
        size = extent + 2 * margin
        fine_focal = min(density, np.sqrt(_MOST_PIXELS / (extent + pixel).prod()))
        coarse_focal = np.clip(fine_focal / _COARSENESS, *np.sqrt(_SMALL_PIXELS / size.prod()))
        focal = min(fine_focal, coarse_focal)
        left, top = (low - margin) * focal
        width, height = np.ceil(size * focal).astype(int).tolist()
        chart = replace(unit_chart, width=width, height=height, focal=focal, axis=(-left, -top))
        return cls(chart, int(np.ceil(fine_focal / focal - 0.15)), is_distant)

    def remoteness(self, row: int, column: int) -> Array:
        """A factor on the cost of each source for a pixel. Those seen from afar are blurred."""
        rows, columns = (np.arange(side, dtype=np.float32) for side in self.chart.shape)
        row_cost, cost = 16 if self.is_distant else 1, 2 / max(self.chart.shape) ** 2
        afar = (1 + cost * row_cost * (rows[:, None] - row) ** 2) + cost * (columns - column) ** 2
        loss = self._sharpness[row, column] - self._sharpness
        return afar + np.maximum(1.2 * loss, -0.35 * loss)

    @cached_property
    def _sharpness(self) -> Array:
        return np.log(self.chart.solid_angles(), dtype=np.float32)


def _projection(canvas: Canvas, hole: Sheet, wall_normal: Direction | None) -> tuple[Chart, bool]:
    outline = hole.outline
    longitude, latitude = to_angles(hole.cap.centre)
    level, sign = from_angles(longitude, 0.0), np.sign(latitude)
    heights = sign * outline[:, 2]

    def chart(rotation: Array, stereographic: bool = False) -> Chart:
        return Chart(1, 1, 1.0, (0, 0), stereographic, rotation=rotation)

    if wall_normal is not None and (outline @ wall_normal).min() > 0.35:
        return chart(facing(wall_normal)), False
    # A floor begins just below the horizon, but walls reach far above it.
    if heights.min() > max(0.2 if sign < 0 else 0.5, 0.33 * heights.max()) and (
        heights.min() > 0.45 or has_one_backdrop(canvas, hole)
    ):
        forward, up = sign * np.array(UP), -sign * level
        return chart(np.column_stack([forward, np.cross(up, forward), up])), False
    if (outline @ level).min() > 0.6:
        return chart(facing(level)), True
    return chart(facing(hole.cap.centre), stereographic=True), bool(abs(latitude) < 1)


def has_one_backdrop(canvas: Canvas, hole: Sheet) -> bool:
    """Behind a chair there may be floor all round, or floor below and a wall above."""
    outline = hole.outline[:: 1 + len(hole.outline) // 100]
    rim = unit(outline + 0.1 * (outline - hole.cap.centre))
    logs = np.log(canvas.sample(rim, 0.05 * hole.cap.radius) + 1e-6)
    return bool(np.quantile(np.abs(logs - np.median(logs, axis=0)).max(axis=1), 0.75) < 0.5)
