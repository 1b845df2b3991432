"""Brush strokes as a raster, drawn piece by piece with the core's own measure of distance."""

import math
import time
from functools import cache
from itertools import pairwise

import numpy as np

from ...core.spheredrag.data.area import Stroke
from ...core.spheredrag.geometry.sphere import (
    Array,
    Direction,
    angle_between,
    distance_to_arc,
    unit,
)
from ...core.spheredrag.geometry.views import Equirect
from .layers import NOWHERE, Raster

_GRID = Equirect.whole(1024, 512)
_SECONDS_PER_FRAME = 0.003

Segment = tuple[Direction, Direction, float, bool]


class Painting:
    def __init__(self) -> None:
        self.raster = NOWHERE
        """+1 where the last stroke painted, -1 where it erased."""
        self._drawn: list[Segment] = []

    def catch_up(self, strokes: tuple[Stroke, ...]) -> bool:
        """Draw for a frame's share of time. Returns whether all is drawn."""
        wanted = [
            (start, end, stroke.radius_deg, stroke.erase)
            for stroke in strokes
            for start, end in pairwise([stroke.points[0], *stroke.points])
        ]
        if wanted[: len(self._drawn)] != self._drawn:
            self.raster, self._drawn = NOWHERE, []
        if len(wanted) > len(self._drawn):
            # A new view, for a raster is known by its identity. A copy would take longer.
            values = self.raster.values.view() if self._drawn else np.zeros(_GRID.shape, np.float32)
            deadline = time.perf_counter() + _SECONDS_PER_FRAME
            for segment in wanted[len(self._drawn) :]:
                _draw(values, *segment)
                self._drawn.append(segment)
                if time.perf_counter() > deadline:
                    break
            self.raster = Raster(values)
        return len(wanted) == len(self._drawn)


def _draw(values: Array, start: Direction, end: Direction, radius_deg: float, erase: bool) -> None:
    radius, edge = math.radians(radius_deg), 2 * _GRID.pixel_angle
    box = _GRID.around(
        unit(np.add(start, end)), radius + edge + float(angle_between(start, end)) / 2
    )
    rows = slice(box.top, box.top + box.height)
    columns = np.arange(box.left, box.left + box.width) % _GRID.width
    distance = distance_to_arc(_directions()[rows].take(columns, axis=1), start, end)
    # A soft edge, at half height where the stroke ends, gives the shader a smooth outline.
    cover = np.clip((radius - distance) / edge + 0.5, 0, 1)
    sign = -1 if erase else 1
    below = sign * values[rows, columns]
    values[rows, columns] = sign * np.maximum(below, np.where(below < 0, 2 * cover - 1, cover))


@cache
def _directions() -> Array:
    return _GRID.all_directions()
