"""Read masks and selections: pictures of any size and depth, in which white counts."""

from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from ..data.area import Bitmap
from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..geometry.views import Equirect
from .formats import JPEG
from .parts import Part, opened

_JPEG_RINGING = 32


def read_mask(path: Path) -> Array:
    """One byte a pixel."""
    with opened(path) as reader:
        values = _coverage(reader.part(0))
        if reader.plugin == JPEG.plugin:
            values[values < _JPEG_RINGING] = 0
    if values.max() <= 1:
        raise SphereDragError(f"{path} is black all over. Paint white where it should count.")
    return values


def laid_over(values: Array, grid: Equirect) -> Bitmap:
    """A mask covers a partial panorama's picture, unless it has the shape of its whole sphere."""
    height, width = values.shape
    off_sphere = abs(width / height - grid.sphere_width / grid.sphere_height)
    is_whole = grid.shape == (grid.sphere_height, grid.sphere_width)
    if is_whole or off_sphere + 0.01 < abs(width / height - grid.width / grid.height):
        return Bitmap.of(values, Equirect.whole(width, height))
    fitted = cv2.resize(values, grid.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return Bitmap.of(fitted, grid)


def _coverage(part: Part) -> Array:
    """The brightest colour channel, where it is not transparent."""

    def channel(index: int) -> Array:
        values = np.ascontiguousarray(part.pixels[..., index])
        if values.dtype == np.uint8:
            return values
        if values.dtype.kind == "f":
            return cv2.convertScaleAbs(np.fmin(np.fmax(values, 0), 1, dtype=np.float32), alpha=255)
        return cv2.convertScaleAbs(values, alpha=255 / np.iinfo(values.dtype).max)

    color = reduce(np.maximum, map(channel, part.color_channels))
    if part.header.alpha_channel < 0:
        return color
    alpha = channel(part.header.alpha_channel)
    # A layer painted in black on nothing has its whole shape in the alpha channel.
    is_stencil = not color.any() and alpha.min() < alpha.max()
    return alpha if is_stencil else np.minimum(color, alpha)
