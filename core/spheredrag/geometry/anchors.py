"""How a drag moves the directions of a thing, once it is known what the thing is anchored to.

The camera is at the origin and the horizon is level. Each anchor puts the thing on a plane and
says where that plane goes, so every motion is one 3×3 matrix on directions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .sphere import UP, Array, facing, from_angles, to_angles, unit

KnownAnchor = Literal["sky", "standing", "flat", "wall"]

MAX_GROWTH = 6.0
"""How many times nearer or farther a drag can bring a thing."""
_GRAZING, _EYE_LEVEL, _STEEP = np.sin(np.radians([1.5, 6, 65])).tolist()


@dataclass(frozen=True, eq=False)
class Motion:
    """A projective map of directions: `after` is `matrix @ before`, scaled to length 1."""

    matrix: Array

    def forward(self, directions: ArrayLike) -> Array:
        return _mapped(directions, self.matrix)

    def backward(self, directions: ArrayLike) -> Array:
        return _mapped(directions, np.linalg.inv(self.matrix))

    def growth(self, directions: ArrayLike) -> Array:
        """The factor on lengths at these directions before the move, averaged over both axes."""
        reach = np.linalg.norm(np.asarray(directions) @ self.matrix.T, axis=-1)
        return np.sqrt(abs(np.linalg.det(self.matrix)) / reach**3)


def motion(
    anchor: KnownAnchor,
    handles: ArrayLike,
    targets: ArrayLike,
    wall_normal: Sequence[float] | None = None,
) -> Motion:
    """The motion that takes a handle exactly to its target.

    Further handles turn and scale the thing about the first: a second is met exactly, more as
    nearly as can be. `wall_normal` is level and points into the wall; by default it faces us.
    """
    starts, ends = (
        unit(np.reshape(points, (-1, 3)).astype(float)) for points in (handles, targets)
    )
    before, after = _planes(anchor, starts[0], ends[0], wall_normal)
    turn = np.eye(3)
    if len(starts) > 1:
        old, new = _on_plane(before, starts[1:]), _on_plane(after, ends[1:])
        if (spread := np.vdot(old, old).real) > 1e-12 and abs(np.vdot(old, new)) > 1e-12:
            factor = np.vdot(old, new) / spread
            turn[1:, 1:] = [[factor.real, -factor.imag], [factor.imag, factor.real]]
    return Motion(after @ turn @ np.linalg.inv(before))


def can_slide(normal: ArrayLike, handle: ArrayLike, target: ArrayLike) -> bool:
    """Whether both directions meet one plane with this normal, at distances that are alike."""
    start, end = float(np.dot(normal, handle)), float(np.dot(normal, target))
    return min(abs(start), abs(end)) > _GRAZING and 1 / MAX_GROWTH <= end / start <= MAX_GROWTH


def _planes(
    anchor: KnownAnchor, handle: Array, target: Array, wall_normal: Sequence[float] | None
) -> tuple[Array, Array]:
    """The thing's plane before and after. The columns are the handle's point and two axes."""
    # From straight above, an upright card is a mere line.
    from_above = anchor == "standing" and max(abs(handle[2]), abs(target[2])) > _STEEP
    if (anchor == "flat" or from_above) and can_slide(UP, handle, target):
        return _sliding(np.array(UP), np.eye(3)[:2], handle, target)
    if anchor == "wall":
        wall = _level_frame(handle if wall_normal is None else wall_normal)
        if can_slide(wall[:, 0], handle, target):
            return _sliding(wall[:, 0], wall.T[1:], handle, target)
    if anchor == "sky":
        return facing(handle), facing(target)
    # A card that stands upright and turns to face us. This also carries a flat or hanging thing
    # to where its own plane does not reach.
    before, after = _level_frame(handle), _level_frame(target)
    before[:, 0], after[:, 0] = handle, target
    if anchor == "standing":
        after[:, 0] /= _standing_growth(handle[2], target[2])
    return before, after


def _sliding(normal: Array, axes: Array, handle: Array, target: Array) -> tuple[Array, Array]:
    moved = target * (normal @ handle) / (normal @ target)
    return np.column_stack([handle, *axes]), np.column_stack([moved, *axes])


def _standing_growth(start: float, end: float) -> float:
    """The handle keeps its height, unless it is so near eye level that this tells no distance."""
    if start * end <= 0:
        return 1.0
    doubt = 4 * max(_EYE_LEVEL - min(abs(start), abs(end)), 0)
    ratio = (abs(end) + doubt) / (abs(start) + doubt)
    return float(np.clip(ratio, 1 / MAX_GROWTH, MAX_GROWTH))


def _level_frame(direction: ArrayLike) -> Array:
    return facing(from_angles(to_angles(direction)[0], 0.0))


def _on_plane(plane: Array, directions: Array) -> Array:
    depth, across, along = np.linalg.solve(plane, directions.T)
    return (across + 1j * along) / np.maximum(depth, 1e-3)


def _mapped(directions: ArrayLike, matrix: Array) -> Array:
    points = np.asarray(directions)
    precise = matrix.T.astype(np.result_type(points.dtype, np.float32))
    return unit((points.reshape(-1, 3) @ precise).reshape(points.shape))
