"""Views: maps between directions and the pixels of an image.

Pixel coordinates are (x, y) from the top left, with whole numbers at pixel centres.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from .sphere import Array, from_angles, to_angles


@dataclass(frozen=True, eq=False)
class View(ABC):
    width: int
    height: int
    rotation: Array = field(default_factory=lambda: np.eye(3), kw_only=True)
    """From the view's own axes, in which it faces +X, to the world's."""

    @property
    @abstractmethod
    def pixel_angle(self) -> float:
        """The height of a pixel at the centre of projection, in radians."""

    @abstractmethod
    def solid_angles(self) -> Array:
        """What each pixel covers, in steradians. Broadcasts to (height, width)."""

    @abstractmethod
    def _unproject(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def _project(self, local: Array) -> tuple[Array, Array]: ...

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def wraps(self) -> bool:
        """Whether the last column is the first one's neighbour."""
        return False

    def directions(self, x: ArrayLike, y: ArrayLike) -> Array:
        """The unit directions of pixels, in the precision of the coordinates."""
        return _rotate(self._unproject(np.asarray(x), np.asarray(y)), self.rotation.T)

    def pixels(self, directions: ArrayLike) -> tuple[Array, Array]:
        """Where directions fall, which may be outside the image."""
        return self._project(_rotate(np.asarray(directions), self.rotation))

    def all_directions(self) -> Array:
        """The direction of every pixel: (height, width, 3) in float32."""
        columns, rows = (np.arange(size, dtype=np.float32) for size in (self.width, self.height))
        return self.directions(columns, rows[:, None])

    def contains(self, x: ArrayLike, y: ArrayLike) -> Array:
        across = np.abs(np.asarray(x) - (self.width - 1) / 2) <= self.width / 2
        return across & (np.abs(np.asarray(y) - (self.height - 1) / 2) <= self.height / 2)

    def jacobian(self, x: float, y: float) -> Array:
        """The local scale: how the direction changes per pixel along x and along y, as 3×2."""
        step = 1e-3
        ahead = self.directions([x + step, x], [y, y + step])
        behind = self.directions([x - step, x], [y, y - step])
        return (ahead - behind).T / (2 * step)


@dataclass(frozen=True, eq=False)
class Equirect(View):
    """A whole equirectangular image of the sphere, or a rectangle of one.

    The rectangle may cross the seam, and its rows may run on over a pole.
    """

    sphere_width: int
    sphere_height: int
    left: int = 0
    top: int = 0

    @classmethod
    def whole(cls, width: int, height: int, rotation: Array | None = None) -> "Equirect":
        return cls(
            width, height, width, height, rotation=np.eye(3) if rotation is None else rotation
        )

    @property
    def pixel_angle(self) -> float:
        return np.pi / self.sphere_height

    @property
    def wraps(self) -> bool:
        return self.width == self.sphere_width

    def solid_angles(self) -> Array:
        edges = np.cos((self.top + np.arange(self.height + 1)) * self.pixel_angle)
        return (np.abs(np.diff(edges)) * 2 * np.pi / self.sphere_width)[:, None]

    def crop(self, left: int, top: int, width: int, height: int) -> "Equirect":
        """A rectangle given in this view's pixels. It need not lie inside the view."""
        return replace(self, left=self.left + left, top=self.top + top, width=width, height=height)

    def rows_in(self, other: "Equirect") -> slice:
        """Which of another rectangle's rows are this one's."""
        return slice(self.top - other.top, self.top - other.top + self.height)

    def around(self, centre: ArrayLike, radius: float) -> "Equirect":
        """The least rectangle that holds a cap: whole rows, if the cap holds a pole."""
        local = _rotate(np.asarray(centre, dtype=np.float64), self.rotation)
        longitude, latitude = to_angles(local)
        top = max(0, int((np.pi / 2 - latitude - radius) / self.pixel_angle))
        bottom = int(np.ceil((np.pi / 2 - latitude + radius) / self.pixel_angle))
        rows = replace(self, top=top, height=max(1, min(bottom, self.sphere_height) - top))
        if abs(latitude) + radius >= np.pi / 2:
            return replace(rows, left=0, width=self.sphere_width)
        per_radian = self.sphere_width / (2 * np.pi)
        half = np.arcsin(np.sin(radius) / np.cos(latitude))
        left = int(np.floor((longitude + np.pi - half) * per_radian))
        right = int(np.ceil((longitude + np.pi + half) * per_radian))
        return replace(rows, left=left, width=max(1, min(right - left, self.sphere_width)))

    def _unproject(self, x: Array, y: Array) -> Array:
        longitude = (x + (self.left + 0.5)) * (2 * np.pi / self.sphere_width) - np.pi
        return from_angles(longitude, np.pi / 2 - (y + (self.top + 0.5)) * self.pixel_angle)

    def _project(self, local: Array) -> tuple[Array, Array]:
        longitude, latitude = to_angles(local)
        x = (longitude + np.pi) * (self.sphere_width / (2 * np.pi)) - (self.left + 0.5)
        # Of the many columns at one longitude, take the nearest to the rectangle's middle.
        turns = np.floor((x - (self.width - 1) / 2) / self.sphere_width + 0.5)
        y = (np.pi / 2 - latitude) / self.pixel_angle - (self.top + 0.5)
        return x - turns * self.sphere_width, y


def pixel_grid(shape: tuple[int, ...], dtype: type = np.float32) -> Array:
    """(height, width, 2), holding each pixel's own x and y."""
    return np.dstack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0]))).astype(dtype)


def _rotate(vectors: Array, matrix: Array) -> Array:
    if np.array_equal(matrix, np.eye(3)):
        return vectors
    precision = np.result_type(vectors.dtype, np.float32)
    return (vectors.reshape(-1, 3) @ matrix.astype(precision)).reshape(vectors.shape)
