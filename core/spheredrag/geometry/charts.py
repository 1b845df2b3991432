"""Flat pictures fitted round a part of the sphere."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .sphere import Array, enclosing_cap, facing, unit
from .views import View

_WIDEST = np.radians(150)


@dataclass(frozen=True, eq=False)
class Cap:
    """All directions within an angle of a centre."""

    centre: Array
    radius: float

    @classmethod
    def holding(cls, directions: ArrayLike) -> "Cap":
        return cls(*enclosing_cap(directions))

    def grown(self, angle: float) -> "Cap":
        return Cap(self.centre, min(self.radius + angle, np.pi))

    def rim(self, count: int = 64) -> Array:
        return circles(self.centre, [self.radius], count)[0]


def circles(centre: ArrayLike, radii: ArrayLike, count: int) -> Array:
    """Directions on circles round a centre: (radii, count, 3). Each circle starts at its top."""
    forward, left, up = facing(centre).T
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None]
    angles = np.asarray(radii)[:, None, None]
    return np.cos(angles) * forward + np.sin(angles) * (np.cos(turns) * up - np.sin(turns) * left)


@dataclass(frozen=True, eq=False)
class Chart(View):
    """A projection onto the plane across the view's axis. The axis may miss the picture.

    In perspective, a floor or wall that faces the axis is seen square on, so its pattern repeats
    by plain shifts. The stereographic kind bends lines, but keeps shapes and holds any cap.
    """

    focal: float
    axis: tuple[float, float]
    """The pixel that the axis passes through."""
    stereographic: bool = False

    @classmethod
    def around(cls, cap: Cap, pixel_angle: float, max_side: int) -> "Chart":
        """An upright stereographic chart of a cap, no finer than `pixel_angle`."""
        span = 4 * np.tan(min(cap.radius, _WIDEST) / 2)
        side = int(np.clip(np.ceil(span / pixel_angle), 8, max_side))
        middle = (side - 1) / 2
        return cls(side, side, side / span, (middle, middle), True, rotation=facing(cap.centre))

    @property
    def pixel_angle(self) -> float:
        """The longer side of a pixel in the middle of the picture."""
        scale = self.jacobian((self.width - 1) / 2, (self.height - 1) / 2)
        return float(np.linalg.norm(scale, axis=0).max())

    def solid_angles(self) -> Array:
        cosine = self.all_directions() @ self.rotation[:, 0]
        return ((1 + cosine) ** 2 / 4 if self.stereographic else cosine**3) / self.focal**2

    def crop(self, left: int, top: int, width: int, height: int) -> "Chart":
        axis = self.axis[0] - left, self.axis[1] - top
        return Chart(width, height, self.focal, axis, self.stereographic, rotation=self.rotation)

    def scaled(self, factor: float) -> "Chart":
        """The same picture with `factor` times as many pixels along each side."""
        x, y = ((position + 0.5) * factor - 0.5 for position in self.axis)
        width, height = (max(1, round(side * factor)) for side in (self.width, self.height))
        return replace(self, width=width, height=height, focal=self.focal * factor, axis=(x, y))

    def _unproject(self, x: Array, y: Array) -> Array:
        left, up = (
            (float(at) - along) / float(self.focal)
            for at, along in zip(self.axis, (x, y), strict=True)
        )
        forward = 1 - (left * left + up * up) / 4 if self.stereographic else np.ones_like(left)
        return unit(np.stack(np.broadcast_arrays(forward, left, up), axis=-1))

    def _project(self, local: Array) -> tuple[Array, Array]:
        forward, left, up = np.moveaxis(local, -1, 0)
        depth = (1 + forward) / 2 if self.stereographic else forward
        scale = float(self.focal) / np.maximum(depth, 1e-6)
        behind = (depth <= 1e-6) * np.float32(1e9)
        return float(self.axis[0]) - left * scale + behind, float(self.axis[1]) - up * scale


class Window(Chart):
    """A perspective picture whose middle is on its axis, as a camera takes it."""

    @classmethod
    def upright(cls, centre: ArrayLike, fov: float, width: int, height: int = 0) -> Self:
        """With a level horizon and this horizontal field of view. Square by default."""
        height, focal = height or width, float(width / 2 / np.tan(fov / 2))
        return cls(
            width, height, focal, ((width - 1) / 2, (height - 1) / 2), rotation=facing(centre)
        )

    @property
    def pixel_angle(self) -> float:
        return 1 / self.focal
