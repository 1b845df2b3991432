"""The way from a direction in the world to the direction at which its picture is looked up."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ...core.spheredrag.geometry.sphere import Array, dot, unit


@dataclass(frozen=True, eq=False)
class Mapping:
    """The picture is looked up at `matrix @ direction + offset`."""

    matrix: Array = field(default_factory=lambda: np.eye(3))
    offset: Array = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def of_node(cls, kind: str, location: Array, rotation: Array, scale: Array) -> "Mapping":
        """As Blender's Mapping node computes each of its types."""
        shrink = np.divide(1, scale, out=np.zeros(3), where=scale != 0)
        if kind == "TEXTURE":
            matrix = shrink[:, None] * rotation.T
            return cls(matrix, -matrix @ location)
        if kind == "POINT":
            return cls(rotation * scale, location)
        return cls(rotation * (shrink if kind == "NORMAL" else scale))

    def then(self, other: "Mapping") -> "Mapping":
        return Mapping(other.matrix @ self.matrix, other.matrix @ self.offset + other.offset)

    @property
    def is_reversible(self) -> bool:
        """Whether each part of the picture appears exactly once."""
        if abs(np.linalg.det(self.matrix)) < 1e-9:
            return False
        return bool(np.linalg.norm(np.linalg.solve(self.matrix, self.offset)) < 0.999)

    def to_picture(self, directions: ArrayLike) -> Array:
        return unit(unit(directions) @ self.matrix.T + self.offset)

    def to_world(self, directions: ArrayLike) -> Array:
        # Where a ray from the shifted centre meets the unit sphere.
        inverse = np.linalg.inv(self.matrix)
        ray, shift = unit(np.asarray(directions) @ inverse.T), inverse @ self.offset
        along = dot(ray, shift)
        return ray * (along + np.sqrt(along**2 + 1 - shift @ shift))[..., None] - shift
