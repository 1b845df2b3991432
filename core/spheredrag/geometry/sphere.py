"""Directions on the unit sphere, in Blender's axes.

+Z is up and the panorama's centre faces +X. Longitude grows to the right in the picture, which is
towards -Y. Angles are in radians. Arrays of directions have any shape that ends in 3.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Direction = tuple[float, float, float]

UP: Direction = (0.0, 0.0, 1.0)


def dot(a: ArrayLike, b: ArrayLike) -> Array:
    return np.einsum("...i,...i->...", np.asarray(a), np.asarray(b))


def unit(vectors: ArrayLike) -> Array:
    """Scale to length 1. A zero vector stays zero."""
    return np.asarray(vectors) / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-30)[..., None]


def as_direction(vector: ArrayLike) -> Direction:
    x, y, z = unit(np.asarray(vector, dtype=np.float64)).tolist()
    return x, y, z


def from_angles(longitude: ArrayLike, latitude: ArrayLike) -> Array:
    longitude, latitude = np.asarray(longitude), np.asarray(latitude)
    ring = np.cos(latitude)
    axes = ring * np.cos(longitude), -ring * np.sin(longitude), np.sin(latitude)
    return np.stack(np.broadcast_arrays(*axes), axis=-1)


def to_angles(directions: ArrayLike) -> tuple[Array, Array]:
    """Longitude in [-π, π] and latitude in [-π/2, π/2]. Any length of vector will do."""
    x, y, z = np.moveaxis(np.asarray(directions), -1, 0)
    return np.arctan2(-y, x), np.arctan2(z, np.sqrt(x * x + y * y))


def angle_between(a: ArrayLike, b: ArrayLike) -> Array:
    """The great-circle distance of unit vectors. Unlike arccos, it is exact for small angles."""
    a, b = np.asarray(a), np.asarray(b)
    gap, middle = a - b, a + b
    return 2 * np.arctan2(np.sqrt(dot(gap, gap)), np.sqrt(dot(middle, middle)))


def tangent_towards(start: ArrayLike, end: ArrayLike) -> Array:
    """The unit tangent at `start` of the short arc to `end`. Zero where they coincide."""
    return unit(np.asarray(end) - dot(start, end)[..., None] * np.asarray(start))


def arc(start: ArrayLike, end: ArrayLike, fractions: ArrayLike) -> Array:
    """The points at these fractions of the way along the short great-circle arc."""
    angles = np.asarray(fractions)[..., None] * angle_between(start, end)
    return np.cos(angles) * np.asarray(start) + np.sin(angles) * tangent_towards(start, end)


def distance_to_arc(directions: Array, start: ArrayLike, end: ArrayLike) -> Array:
    """The angle from each direction to the nearest point of an arc, which may have no length."""
    first, last = (np.asarray(point, dtype=directions.dtype) for point in (start, end))
    to_ends = np.minimum(angle_between(directions, first), angle_between(directions, last))
    normal = unit(np.cross(first, last))
    abreast = (directions @ np.cross(normal, first) > 0) & (directions @ np.cross(last, normal) > 0)
    return np.where(abreast, np.arcsin(np.minimum(np.abs(directions @ normal), 1)), to_ends)


def facing(direction: ArrayLike) -> Array:
    """The rotation that takes +X to a direction with the horizon level: pitch, then yaw.

    Its columns are forward, left and up.
    """
    longitude, latitude = to_angles(np.asarray(direction, dtype=np.float64))
    forward = from_angles(longitude, latitude)
    up = from_angles(longitude, latitude + np.pi / 2)
    return np.stack([forward, np.cross(up, forward), up], axis=-1)


def enclosing_cap(directions: ArrayLike) -> tuple[Array, float]:
    """The centre and radius of a cap round the directions, within a few percent of the least."""
    points = np.asarray(directions, dtype=np.float64).reshape(-1, 3)
    # Bădoiu and Clarkson's iteration: ever smaller steps towards the farthest point.
    centre = points[0]
    for step in range(2, 66):
        centre = centre + (points[np.argmin(points @ centre)] - centre) / step
    centre = unit(centre) if centre.any() else points[0]
    return centre, float(angle_between(points, centre).max())
