"""Pick the samples round a sun that show its glow best. Arrays here are (rings, spokes)."""

from itertools import pairwise

import cv2
import numpy as np

from ...geometry.sphere import Array
from ...image.tone import luminance

LEAST_RINGS = 9
SPARSE = np.s_[::4]
"""The spokes that the glow is fitted to. Every ring has clear sky on some of them."""
_LEAST_SKY = 0.06
_CLIFF = 0.7
"""A drop in log luminance that no sky makes from one ring to the next."""


def clear_sky(log_radiance: Array, heights: Array, ground: Array) -> Array:
    """The clearest part of the sky on each ring, out to the last ring that has any.

    Haze lies low, and clouds and leaves are rougher than the sky and less blue.
    """
    logs, blueness = luminance(log_radiance), log_radiance[..., 2] - log_radiance[..., 0]
    sky = _open_sky(logs, ground)
    # A bright cloud's edge is a sudden drop too, but not to below the farthest sky.
    sky = _open_sky(logs, ground, float(np.quantile(logs[len(sky) - 1, sky[-1]], 0.9)))
    bumps = np.abs(np.roll(logs, 8, axis=1) + np.roll(logs, -8, axis=1) - 2 * logs)
    roughness = cv2.blur(np.pad(bumps, [(0, 0), (16, 16)], "wrap"), (33, 5))[:, 16:-16]
    spans = np.ptp(heights, axis=1, keepdims=True) + 1e-3
    merit = np.where(sky, (0.1 * heights / spans + 0.7 * blueness - roughness)[: len(sky)], np.nan)
    return merit >= np.nanquantile(merit[:, SPARSE], 0.6, axis=1)[:, None]


def _open_sky(logs: Array, ground: Array, surely_sky: float = np.inf) -> Array:
    """Buildings may hide most of a ring, so no average will do.

    The sky is followed outwards along each spoke. It dims together with its neighbours, and what
    stands in front is a sudden drop.
    """
    expected = np.full(logs.shape[1], np.quantile(logs[0], 0.75))
    rows = [logs[0] > np.minimum(expected - _CLIFF, surely_sky)]
    for inner, ring in pairwise(logs):
        expected += np.quantile((ring - inner)[rows[-1]], 0.6)
        sky = (ring > np.minimum(expected - _CLIFF, surely_sky)) & ~ground[len(rows)]
        if sky[SPARSE].mean() < _LEAST_SKY:
            if len(rows) >= LEAST_RINGS:
                break
            sky = ring >= np.quantile(ring, 0.75)
        expected += 0.3 * (ring - expected).clip(max=_CLIFF) * sky
        rows.append(sky)
    return np.array(rows)
