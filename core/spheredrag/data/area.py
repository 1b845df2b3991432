"""Parts of the sphere, as a picture or as brush strokes: the mask and the selection."""

import base64
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SphereDragError
from ..geometry.sphere import Array, Direction, arc, as_direction, distance_to_arc, dot, unit
from ..geometry.views import Equirect
from .checks import check_directions, check_range

MAX_BITMAP_SIDE = 65_536


@dataclass(frozen=True)
class Bitmap:
    """Coverage from 0 to 255 on a rectangle of an equirectangular grid of any size."""

    width: int
    height: int
    sphere_width: int
    sphere_height: int
    left: int
    top: int
    data: str
    """One byte a pixel, row by row, deflated and in base64."""

    def __post_init__(self) -> None:
        check_range("A bitmap's sphere_width", self.sphere_width, 1, MAX_BITMAP_SIDE)
        check_range("A bitmap's sphere_height", self.sphere_height, 1, MAX_BITMAP_SIDE)
        check_range("A bitmap's width", self.width, 1, self.sphere_width)
        check_range("A bitmap's height", self.height, 1, self.sphere_height)
        check_range("A bitmap's left", self.left, -self.sphere_width, 2 * self.sphere_width)
        check_range("A bitmap's top", self.top, 0, self.sphere_height - self.height)

    @classmethod
    def of(cls, values: Array, grid: Equirect) -> "Bitmap":
        """Keep the non-zero part of uint8 `values`, which lie on an unrotated grid."""
        rows = np.flatnonzero(values.any(axis=1))
        if not rows.size:
            return cls._packed(values[:1, :1], grid.crop(0, 0, 1, 1))
        band = values[rows[0] : rows[-1] + 1]
        left, width = occupied_span(band.any(axis=0), grid.wraps)
        band = band.take(np.arange(left, left + width), axis=1, mode="wrap")
        return cls._packed(band, grid.crop(left, int(rows[0]), width, len(band)))

    @classmethod
    def _packed(cls, values: Array, grid: Equirect) -> "Bitmap":
        data = base64.b64encode(zlib.compress(values.tobytes(), 3)).decode("ascii")
        sphere = grid.sphere_width, grid.sphere_height
        return cls(grid.width, grid.height, *sphere, grid.left % sphere[0], grid.top, data)

    @property
    def grid(self) -> Equirect:
        sphere = self.sphere_width, self.sphere_height
        return Equirect(self.width, self.height, *sphere, self.left, self.top)

    @cached_property
    def values(self) -> Array:
        try:
            size = self.width * self.height
            raw = zlib.decompressobj().decompress(base64.b64decode(self.data), size)
            return np.frombuffer(raw, np.uint8).reshape(self.height, self.width)
        except (ValueError, zlib.error) as error:
            raise SphereDragError("A bitmap in the edit is damaged. Export it again.") from error

    def coverage(self, directions: Array) -> Array:
        """The nearest pixel's value, so that nothing leaks past the edge that the user drew."""
        # A coarser grid's centres fall on this one's pixel edges. Noise must not pick the side.
        x, y = (axis + 0.52 for axis in self.grid.pixels(directions))
        columns = np.floor(x).astype(np.intp) % self.sphere_width
        rows = np.clip(np.floor(y), -self.top, self.sphere_height - self.top - 1)
        inside = (columns < self.width) & (rows >= 0) & (rows < self.height)
        values = self.values[rows.astype(np.intp) * inside, columns * inside]
        return (values * inside).astype(np.float32) / 255


@dataclass(frozen=True)
class Stroke:
    """A round brush drawn along great circles through its points."""

    points: tuple[Direction, ...]
    radius_deg: float
    erase: bool = False

    def __post_init__(self) -> None:
        check_directions("A stroke", self.points)
        check_range("A stroke's number of points", len(self.points), 1, 100_000)
        check_range("A stroke's radius_deg", self.radius_deg, 0, 180)

    def covers(self, directions: Array) -> Array:
        radius = np.radians(self.radius_deg)
        covered = np.zeros(directions.shape[:-1], bool)
        for start, end in pairwise(unit([self.points[0], *self.points])):
            # A dot product rules out most directions far more cheaply than their distance does.
            middle = as_direction(arc(start, end, 0.5))
            reach = min(np.pi, np.arccos(np.clip(dot(middle, end), -1, 1)) + radius + 1e-3)
            near = directions @ np.array(middle, directions.dtype) >= np.cos(reach) - 1e-6
            covered[near] |= distance_to_arc(directions[near], start, end) <= radius
        return covered


@dataclass(frozen=True)
class Area:
    """A bitmap, strokes, or strokes on top of a bitmap."""

    bitmap: Bitmap | None = None
    strokes: tuple[Stroke, ...] = ()

    def coverage(self, directions: Array, default: Array | None = None) -> Array:
        """From 0 to 1, in float32. Without a bitmap the strokes are drawn on `default`.

        That is nothing unless given, or everything if the first stroke erases.
        """
        if self.bitmap is not None:
            values = self.bitmap.coverage(directions)
        elif default is not None:
            values = default.astype(np.float32)
        else:
            erases_first = bool(self.strokes) and self.strokes[0].erase
            values = np.full(directions.shape[:-1], erases_first, np.float32)
        for stroke in self.strokes:
            values[stroke.covers(directions)] = not stroke.erase
        return values


def occupied_span(occupied: ArrayLike, wraps: bool) -> tuple[int, int]:
    """The start and length of the shortest run that holds every true entry."""
    indices, size = np.flatnonzero(occupied), np.size(occupied)
    if not wraps or len(indices) == size:
        return int(indices[0]), int(indices[-1] - indices[0] + 1)
    gaps = np.diff(indices, prepend=indices[-1] - size)
    widest = int(np.argmax(gaps))
    return int(indices[widest]), int(size - gaps[widest] + 1)
