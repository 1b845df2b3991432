"""Keeping the energy of lights, which the model saw only as white spots."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..image.fields import channel_max
from ..image.tone import luminance
from .layers import Working

_LIGHT_LEVEL = 8.0
"""The exposed luminance above which a pixel is a light: 5.5 stops over middle grey."""
_MOST_GAIN = 4.0


@dataclass(frozen=True)
class Entry:
    """Pixels of lights that left the source, or that arrived in the result."""

    labels: Array
    excess: Array
    """Their radiance above the level at which a light begins."""
    energy: Array
    """For each label."""
    places: tuple[Array, Array] | None
    """The rows and columns at which they arrived."""


class LightLedger:
    """Counts each light's energy as it leaves and as it arrives, and makes up the difference."""

    def __init__(self, working: Working) -> None:
        self._level = _LIGHT_LEVEL / working.tone.exposure
        # At working size a small light is diluted, so anything near white may hold one.
        bright = (channel_max(working.before) > 0.9) & working.tone.shoulder
        spots = cv2.dilate(bright.astype(np.uint8), np.ones((5, 5), np.uint8))
        self._count, self._labels = cv2.connectedComponents(spots)

    def entry(
        self,
        x: Array,
        y: Array,
        radiance: Array,
        weight: Array,
        solid_angle: Array,
        places: tuple[Array, Array] | None = None,
    ) -> Entry:
        """These shares of the radiance at these working positions went to `places`, or are gone."""
        brightness = luminance(radiance)
        lit = np.flatnonzero(brightness > self._level)
        height, width = self._labels.shape
        rows = np.clip(np.rint(y[lit]).astype(int), 0, height - 1)
        labels = self._labels[rows, np.rint(x[lit]).astype(int) % width]
        excess = radiance[lit] * (1 - self._level / brightness[lit, None]) * weight[lit, None]
        energy = np.bincount(labels, luminance(excess) * solid_angle[lit], self._count)
        return Entry(labels, excess, energy, places and (places[0][lit], places[1][lit]))

    def settle(self, entries: list[Entry], result: Array) -> None:
        arrivals = [entry for entry in entries if entry.places]
        left = sum((entry.energy for entry in entries if not entry.places), np.zeros(self._count))
        arrived = sum((entry.energy for entry in arrivals), np.zeros(self._count))
        gains = np.minimum(left / np.maximum(arrived, 1e-30), _MOST_GAIN)
        gains[0] = 1
        for entry in arrivals:
            result[entry.places] += (gains[entry.labels, None] - 1) * entry.excess
