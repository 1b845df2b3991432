"""Reduced copies of a panorama, in the form in which the viewport draws them."""

import math

import numpy as np

from ..geometry.sphere import Array
from ..image import resample
from ..image.canvas import Canvas
from ..image.panorama import Panorama


def reduced(canvas: Canvas, widest: int) -> Canvas:
    """A linear copy, shrunk by a whole factor. A canvas that is narrow enough is its own."""
    grid = canvas.grid
    factor = min(math.ceil(grid.width / widest), grid.height)
    if factor == 1:
        return canvas
    box = grid.crop(0, 0, grid.width // factor * factor, grid.height // factor * factor)
    return Canvas(Panorama.of(resample.read_shrunk(canvas.read, box, factor, factor)))


def texels(radiance: Array) -> Array:
    """Pack each colour into one float32: its exponent, then 8, 8 and 7 bits of red, green, blue.

    Blender's Python uploads only floats, so this is four times less to stall the viewport with.
    No colour becomes 0.0, which is left to mean transparent. `viewport/layer.glsl` unpacks them.
    """
    red, green, blue = np.moveaxis(radiance, -1, 0)
    exponent = np.clip(np.frexp(np.maximum(np.maximum(red, green), blue))[1], -60, 60)
    scale = np.ldexp(np.float32(1), 8 - exponent)
    bits = (exponent + 127).astype(np.uint32) << 23
    for channel, dropped, shift in ((red, 0, 15), (green, 0, 7), (blue, 1, 0)):
        bits |= np.minimum(channel * scale, 255).astype(np.uint32) >> dropped << shift
    return bits.view(np.float32)
