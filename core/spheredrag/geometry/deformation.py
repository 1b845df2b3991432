"""A deformation that carries points to their targets and cannot fold.

It is made of many small steps. Each is too gentle to fold, and so is their succession.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .easing import smoothstep
from .sphere import UP, Array, angle_between, arc, dot, unit

_STEP = 0.12
"""The longest step, as a part of the distance over which the velocity changes."""
_MAX_STEPS = 400


def arcs(starts: Array, ends: Array, steps: int) -> Array:
    """Even steps along the great circle of each pair: (steps + 1, pairs, 3)."""
    fractions = np.linspace(0, 1, steps + 1)
    return np.stack([arc(*pair, fractions) for pair in zip(starts, ends, strict=True)], axis=1)


@dataclass(frozen=True, eq=False)
class Deformation:
    handles: Array
    targets: Array
    """A target that equals its handle is a pin."""
    reach: float
    """Nothing moves that is farther than this from every path."""
    depth: Callable[[Array], Array] | None = None
    """How far directions lie inside the region that may move, which is 0 outside it."""

    def forward(self, directions: Array) -> Array:
        return self._carry(directions, self.paths())

    def backward(self, directions: Array) -> Array:
        return self._carry(directions, self.paths()[::-1])

    def room(self) -> Array:
        """For each handle, the shortest distance over which the velocity round it changes."""
        trial = arcs(self.handles, self.targets, 32)
        room = np.full(len(self.handles), self.reach)
        if self.depth is not None:
            room = np.minimum(room, self.depth(trial).min(axis=0))
        gaps = angle_between(trial[:, :, None], trial[:, None]).min(axis=0)
        np.fill_diagonal(gaps, np.inf)
        return np.maximum(np.minimum(room, gaps.min(axis=1)), 1e-4)

    def paths(self) -> Array:
        """Where each handle is at each step: (steps + 1, handles, 3)."""
        steps = (angle_between(self.handles, self.targets) / self.room()).max() / _STEP
        return arcs(self.handles, self.targets, int(np.clip(np.ceil(steps), 4, _MAX_STEPS)))

    def _carry(self, directions: Array, paths: Array) -> Array:
        moving = angle_between(self.handles, self.targets) > 1e-9
        # Away from the poles "up" means along each point's own meridian, so walls stay upright.
        highest = np.arcsin(np.abs(paths[:, moving, 2]).max(initial=0).clip(0, 1))
        upright = highest + self.reach < np.radians(88)
        points = directions.reshape(-1, 3).astype(np.float32)
        for here, there in pairwise(paths.astype(np.float32)):
            steps = there / dot(here, there)[:, None] - here
            shares = self._shares(points, here, moving)
            if upright:
                east, north = (shares @ dot(steps, axis) for axis in _compass(here))
                eastwards, northwards = _compass(points)
                velocity = east[:, None] * eastwards + north[:, None] * northwards
            else:
                velocity = np.cross(shares @ np.cross(here, steps), points)
            points = np.where(shares.any(axis=1, keepdims=True), unit(points + velocity), points)
        return points.reshape(directions.shape)

    def _shares(self, points: Array, handles: Array, moving: Array) -> Array:
        """How much of each handle's step each point takes: all of it at the handle itself."""
        distances = angle_between(points[:, None], handles)
        pull = smoothstep(distances, self.reach, 0)
        nearness = pull / (distances * distances + 1e-12)
        if self.depth is not None:
            own_depth = np.clip(self.depth(handles[None])[0], 1e-4, self.reach)
            pull = pull * smoothstep(self.depth(points[None])[0][:, None] / own_depth)
        together = 1 - np.prod(1 - pull[:, moving], axis=1, keepdims=True)
        return together * nearness / (nearness.sum(axis=1, keepdims=True) + 1e-20)


def _compass(points: Array) -> tuple[Array, Array]:
    east = unit(np.cross(points, np.array(UP, points.dtype)))
    return east, np.cross(east, points)
