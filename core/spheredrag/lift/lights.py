"""Keeping the energy of lights, which the model saw only as white spots."""

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..image.tone import luminance
from .layers import Working

_LIGHT_LEVEL = 8.0
"""The exposed luminance above which a pixel is a light: 5.5 stops over middle grey."""
_MOST_GAIN = 4.0


class LightLedger:
    """Counts each light's energy as it leaves and as it arrives, and makes up the difference."""

    def __init__(self, working: Working) -> None:
        self._level = _LIGHT_LEVEL / working.tone.exposure
        # At working size a small light is diluted, so anything near white may hold one.
        bright = (working.before.max(-1) > 0.9) & working.tone.shoulder
        spots = cv2.dilate(bright.astype(np.uint8), np.ones((5, 5), np.uint8))
        self._count, self._labels = cv2.connectedComponents(spots)
        self._left, self._arrived = np.zeros((2, self._count))
        self._arrivals: list[tuple[Array, Array, Array, Array]] = []

    def leave(self, x: Array, y: Array, radiance: Array, weight: Array, solid_angle: Array) -> None:
        """These shares of the source's pixels, at these working positions, are gone."""
        lit, labels, excess = self._excess(x, y, radiance)
        self._left += self._energy(labels, excess * weight[lit, None], solid_angle[lit])

    def arrive(
        self,
        x: Array,
        y: Array,
        radiance: Array,
        weight: Array,
        solid_angle: Array,
        places: tuple[Array, Array],
    ) -> None:
        """Radiance from these working positions was put in these rows and columns of the result."""
        lit, labels, excess = self._excess(x, y, radiance)
        excess *= weight[lit, None]
        self._arrived += self._energy(labels, excess, solid_angle[lit])
        self._arrivals.append((places[0][lit], places[1][lit], labels, excess))

    def settle(self, result: Array) -> None:
        gains = np.minimum(self._left / np.maximum(self._arrived, 1e-30), _MOST_GAIN)
        gains[0] = 1
        for rows, columns, labels, excess in self._arrivals:
            result[rows, columns] += (gains[labels, None] - 1) * excess

    def _excess(self, x: Array, y: Array, radiance: Array) -> tuple[Array, Array, Array]:
        brightness = luminance(radiance)
        lit = np.flatnonzero(brightness > self._level)
        height, width = self._labels.shape
        rows = np.clip(np.rint(y[lit]).astype(int), 0, height - 1)
        labels = self._labels[rows, np.rint(x[lit]).astype(int) % width]
        return lit, labels, radiance[lit] * (1 - self._level / brightness[lit, None])

    def _energy(self, labels: Array, excess: Array, solid_angle: Array) -> Array:
        return np.bincount(labels, luminance(excess) * solid_angle, self._count)
