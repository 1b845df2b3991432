"""Where to cut round a piece, so that its edge shows least."""

from functools import cache

import numpy as np

from ...geometry.sphere import Array
from ...image import fields

_SPOKES, _RINGS = 20, 6
_TURNS = np.linspace(-np.pi, np.pi, _SPOKES)
_JUMPS = np.abs(np.arange(_RINGS) - np.arange(_RINGS)[:, None])
_JUMP_COSTS = np.where(_JUMPS > 2, np.inf, 0.01 * _JUMPS)


def within_best_seam(clash: Array) -> Array:
    """The inside of the loop round a square's centre along which old and new clash least."""
    radii, crossings, outwards, around = _polar(len(clash) // 2)
    totals = fields.blur(clash, 1.0)[crossings] + 1e-3 * np.arange(_RINGS)
    for spoke in range(1, _SPOKES):
        totals[spoke] += (totals[spoke - 1] + _JUMP_COSTS).min(axis=1)
    path = [totals[-1].argmin()]
    for total in totals[-2::-1]:
        path.append((total + _JUMP_COSTS[path[-1]]).argmin())
    return outwards <= np.interp(around, _TURNS, radii[path[::-1]])


@cache
def _polar(radius: int) -> tuple[Array, tuple[Array, ...], Array, Array]:
    """The rings' radii, the pixels where spokes cross them, and each pixel's radius and angle."""
    radii = np.linspace(radius, 0.55 * radius, _RINGS)
    crossings = (np.rint(radius + radii * f(_TURNS[:, None])).astype(int) for f in (np.sin, np.cos))
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return radii, tuple(crossings), np.hypot(down, across), np.arctan2(down, across)
