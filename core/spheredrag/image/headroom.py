"""Fit lights under the largest value that a file holds, by making them wider instead of dimmer."""

import numpy as np

from ..errors import SphereDragError
from ..geometry.sphere import Array, angle_between, unit
from .canvas import Canvas, Patch

_WIDEST = np.radians(20)


def held_below(canvas: Canvas, ceiling: float) -> Canvas:
    """The canvas with no changed pixel above the ceiling. The same object if there was none."""
    for patch in canvas.patches:
        if not np.nanmax(patch.radiance) > ceiling:
            continue
        # A later patch may cover this one, so it is the canvas that says what is left.
        rows, columns = np.nonzero((patch.radiance > ceiling).any(axis=-1) & patch.changed)
        waiting = patch.box.directions(columns, rows)
        while len(waiting):
            spread, radius = _spread_around(canvas, waiting[0], ceiling)
            canvas = canvas.painted(*spread)
            waiting = waiting[angle_between(waiting, waiting[0]) > 0.9 * radius]
    return canvas


def _spread_around(canvas: Canvas, start: Array, ceiling: float) -> tuple[list[Patch], float]:
    """Level the light in the least cap that holds all of it and has room for it."""
    radius = 4 * canvas.grid.pixel_angle
    while True:
        box = canvas.grid.around(start, radius)
        directions = box.all_directions()
        distances = angle_between(directions, start)
        inside = canvas.changed(box) & (distances <= radius)
        radiance = canvas.read(box)
        too_bright = inside & (radiance.max(axis=-1) > ceiling)
        if not too_bright.any():
            return [], radius
        is_widest = radius >= _WIDEST
        if is_widest or distances[too_bright].max() < radius / 2:
            areas = np.broadcast_to(box.solid_angles(), box.shape)[inside]
            level = _levelled(radiance[inside], directions[inside], areas, ceiling, radius / 2)
            if level is None and is_widest:
                level = _levelled(radiance[inside], directions[inside], areas, ceiling, np.pi)
            if level is not None:
                radiance[inside] = level
                return [Patch(box, radiance, inside)], radius
        if is_widest:
            raise SphereDragError(
                "The light is too bright for this file's half floats, and has no room to spread. "
                "Widen the mask, or convert the file to 32-bit floats."
            )
        radius *= 2


def _levelled(
    radiance: Array, directions: Array, areas: Array, ceiling: float, reach: float
) -> Array | None:
    """Pour what is above the ceiling into the pixels nearest to its centre, keeping its colour."""
    held = radiance * (ceiling / np.maximum(radiance.max(axis=-1, keepdims=True), ceiling))
    spilt = (radiance - held) * areas[:, None]
    excess = spilt.sum(axis=0)
    distances = angle_between(directions, unit(spilt.sum(axis=-1) @ directions))
    nearest = np.argsort(distances)
    nearest = nearest[distances[nearest] <= reach]
    # The share of the excess that each pixel has room for.
    room = ((ceiling - held[nearest]) / np.maximum(excess, 1e-30)).min(axis=-1) * areas[nearest]
    if room.sum() < 1:
        return None
    shares = np.diff(np.minimum(np.cumsum(room), 1), prepend=0)
    held[nearest] += (shares / areas[nearest])[:, None] * excess
    return np.minimum(held, ceiling)
