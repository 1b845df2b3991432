"""Choosing the views that the model works in."""

import numpy as np

from ...data.area import occupied_span
from ...geometry.charts import Window
from ...geometry.sphere import Array, enclosing_cap, facing, from_angles, to_angles
from ...geometry.views import Equirect

_NEAR_POLE = np.radians(65)
_WIDEST_SUBJECT = np.radians(45)
_WIDEST_WINDOW = np.radians(110)
_CONTEXT = 1.5
"""A window's field of view, over its subject's."""
_MOST_MAGNIFIED = 4


def reprojected(size: int, paths: Array, region: Array, full_rotation: bool) -> Equirect:
    """AR: the whole sphere, turned to put the seam in the widest gap that the edit leaves.

    `paths` and `region` are directions on the drags' arcs and in the editable region. Unless the
    sphere is pitched too, the turn is by whole pixels and loses nothing.
    """
    width = 2 * size
    near_pole = np.abs(to_angles(paths)[1]).max() > _NEAR_POLE
    pitched = facing(enclosing_cap(paths)[0]) if full_rotation or near_pole else np.eye(3)
    view = Equirect.whole(width, size, pitched)

    def columns(directions: Array) -> Array:
        return np.isin(np.arange(width), np.rint(view.pixels(directions)[0]) % width)

    crossed = columns(paths) | columns(region)
    # A mask that goes all the way round leaves no gap, and then the drags alone decide.
    left, span = occupied_span(crossed if crossed.mean() < 0.95 else columns(paths), wraps=True)
    shift = left + span // 2 - width // 2
    return Equirect.whole(width, size, pitched @ facing(from_angles(shift * np.pi / size, 0.0)))


def windows(size: int, subject: Array, native_pixel_angle: float) -> list[Window]:
    """Upright windows that between them show all these directions, each with some context."""
    narrowest = size * native_pixel_angle / _MOST_MAGNIFIED
    views = []
    for cluster in _clusters(subject, narrowest / 2 / _CONTEXT):
        centre, radius = enclosing_cap(cluster)
        fov = min(max(2 * radius * _CONTEXT, narrowest), _WIDEST_WINDOW)
        views.append(Window.upright(centre, fov, size))
    return views


def _clusters(directions: Array, least_radius: float) -> list[Array]:
    """Halve a set while it is too wide for a window, or its halves lie far apart for their size."""
    radius = enclosing_cap(directions)[1]
    if radius <= min(least_radius, _WIDEST_SUBJECT):
        return [directions]
    spread = directions - directions.mean(axis=0)
    along = spread @ np.linalg.eigh(spread.T @ spread)[1][:, -1]
    ordered = np.sort(along)
    gaps = np.diff(ordered)
    widest, length = int(np.argmax(gaps)), ordered[-1] - ordered[0]
    cut = ordered[widest] if gaps[widest] > 0.1 * length else ordered[0] + length / 2
    halves = [directions[along <= cut], directions[along > cut]]
    # Each window costs a whole run, so it has to gain at least three times the resolution.
    gains = max(least_radius, *(enclosing_cap(half)[1] for half in halves)) < radius / 3
    if radius <= _WIDEST_SUBJECT and not gains:
        return [directions]
    return [cluster for half in halves for cluster in _clusters(half, least_radius)]
