"""A panorama as its file stores it, and the radiance that this stands for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..geometry.views import Equirect
from .srgb import srgb_to_linear

Transfer = Literal["linear", "srgb"]
Slices = tuple[slice, slice]


@dataclass(eq=False)
class Panorama:
    pixels: Array
    """(height, width, channels) in uint8, uint16, float16 or float32."""
    grid: Equirect
    """Where the pixels lie: the whole sphere, or the part that a phone photographed."""
    transfer: Transfer
    color_channels: tuple[int, ...]
    """The indices of red, green and blue, or of the one grey channel. Edits leave the others."""

    @classmethod
    def of(cls, pixels: Array) -> "Panorama":
        """A whole sphere, linear if in floats and sRGB if in integers. Shares the array."""
        pixels = np.atleast_3d(pixels)
        height, width, channels = pixels.shape
        transfer: Transfer = "linear" if pixels.dtype.kind == "f" else "srgb"
        color_channels = (0, 1, 2) if channels >= 3 else (0,)
        return cls(pixels, Equirect.whole(width, height), transfer, color_channels)

    @property
    def is_hdr(self) -> bool:
        return self.pixels.dtype.kind == "f" and self.transfer == "linear"

    def decode(self, stored: Array) -> Array:
        """Stored pixels as linear RGB in float32, every value finite and none negative."""
        first, count = self.color_channels[0], len(self.color_channels)
        adjacent = self.color_channels == tuple(range(first, first + count))
        color = stored[..., slice(first, first + count) if adjacent else list(self.color_channels)]
        if color.dtype.kind == "u":
            levels = _integer_levels(np.iinfo(color.dtype).max, self.transfer)
            radiance = cv2.LUT(color, levels).reshape(color.shape)
        else:
            # OpenCV widens half floats sixteen times as fast as numpy.
            radiance = cv2.add(color, (0,) * 4, dtype=cv2.CV_32F).reshape(color.shape)
            np.fmax(radiance, 0, out=radiance)
            if radiance.max(initial=0) == np.inf:
                # A sun that overflowed half floats is at least as bright as they go.
                radiance[radiance == np.inf] = np.finfo(np.float16).max
            if self.transfer == "srgb":
                radiance = srgb_to_linear(radiance)
        return radiance if count == 3 else np.repeat(radiance, 3, axis=-1)


def overlaps(a: Equirect, b: Equirect) -> Iterator[tuple[Slices, Slices]]:
    """The blocks that two rectangles of one grid share, as indices into each."""
    top, bottom = max(a.top, b.top), min(a.top + a.height, b.top + b.height)
    if top >= bottom:
        return
    rows_a, rows_b = (slice(top - box.top, bottom - box.top) for box in (a, b))
    period = a.sphere_width
    for start in range((b.left - a.left) % period - period, a.width, period):
        left, right = max(start, 0), min(start + b.width, a.width)
        if left < right:
            yield (rows_a, slice(left, right)), (rows_b, slice(left - start, right - start))


@cache
def _integer_levels(white: int, transfer: Transfer) -> Array:
    levels = np.arange(white + 1) / white
    return (srgb_to_linear(levels) if transfer == "srgb" else levels).astype(np.float32)
