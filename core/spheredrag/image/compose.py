"""Write a canvas's patches into its panorama, touching no other pixel."""

import numpy as np

from ..geometry.sphere import Array
from .canvas import Canvas
from .panorama import Panorama, linear_to_srgb, overlaps
from .tone import luminance


def compose(canvas: Canvas) -> None:
    """Change the panorama's pixels in place."""
    panorama = canvas.panorama
    for patch in canvas.patches:
        for here, there in overlaps(panorama.grid, patch.box):
            changed = patch.changed[there]
            stored = _encode(patch.radiance[there][changed], panorama)
            for index, channel in enumerate(panorama.color_channels):
                panorama.pixels[here][..., channel][changed] = stored[:, index]


def region(canvas: Canvas) -> Array:
    """Which of the panorama's pixels `compose` writes."""
    return canvas.changed(canvas.grid)


def _encode(radiance: Array, panorama: Panorama) -> Array:
    values = np.maximum(radiance, 0)
    if len(panorama.color_channels) == 1:
        values = luminance(values)[:, None]
    if panorama.transfer == "srgb":
        values = linear_to_srgb(values)
    dtype = panorama.pixels.dtype
    if dtype.kind == "u":
        return np.rint(np.minimum(values, 1) * np.iinfo(dtype).max).astype(dtype)
    return np.minimum(values, np.finfo(dtype).max).astype(dtype)
