"""Resampling that crosses the seam and the poles, filters before it shrinks, and never rings."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from ..data.area import occupied_span
from ..geometry.sphere import Array
from ..geometry.views import Equirect, View

Reader = Callable[[Equirect], Array]

_LONGEST_SIDE = 32_000  # cv2.remap refuses 32,767.
_STRIP_PIXELS = 1 << 18
_MARGIN = 4
_SUBPIXELS = 128


def interpolate(image: Array, x: Array, y: Array) -> Array:
    """Bicubic values of a float32 image, held between the four nearest pixels.

    Unclamped, the kernel's negative lobes would dig a ring round every light.
    """
    values = _remap(image, x, y, cv2.INTER_CUBIC)
    corner = np.floor(x), np.floor(y)
    for extreme, bound in ((cv2.erode, np.maximum), (cv2.dilate, np.minimum)):
        limits = extreme(image, np.ones((2, 2), np.uint8), anchor=(0, 0))
        bound(values, _remap(limits, *corner, cv2.INTER_NEAREST), out=values)
    return values


def look_up(image: Array, view: View, directions: Array, smooth: bool = False) -> Array:
    """The values of a view's float32 image in other directions. Its border continues outside.

    `smooth` interpolates linearly, which suits weights and displacements.
    """
    return at_pixels(image, view, *view.pixels(directions), smooth)


def at_pixels(image: Array, view: View, x: Array, y: Array, smooth: bool = False) -> Array:
    """`look_up`, for those who have the coordinates already."""
    x, y = np.clip(x, -1, view.width), np.clip(y, -1, view.height)
    if view.wraps:
        image = image.take(np.arange(-_MARGIN, view.width + _MARGIN), axis=1, mode="wrap")
        x = x + _MARGIN
    return _remap(image, x, y, cv2.INTER_LINEAR) if smooth else interpolate(image, x, y)


def sample(read: Reader, grid: Equirect, directions: Array, pixel_angle: float = 0.0) -> Array:
    """The values of a grid in any directions, reading only the rectangle that they need."""
    sphere = Equirect.whole(grid.sphere_width, grid.sphere_height)
    x, y = sphere.pixels(directions)
    ratio = max(1.0, pixel_angle / grid.pixel_angle)
    shrink = int(ratio + 0.01)
    occupied = np.zeros(sphere.width, bool)
    occupied[np.rint(x).astype(np.intp) % sphere.width] = True
    left, width = occupied_span(occupied, wraps=True)
    x = np.where(x < left - 1, x + sphere.width, x)
    shrink_x = max(shrink, 1 + width // _LONGEST_SIDE)
    left, width = _aligned(float(x.min()), float(x.max()), shrink_x)
    top, height = _aligned(float(y.min()), float(y.max()), shrink)
    image = read_shrunk(read, sphere.crop(left, top, width, height), shrink_x, shrink)
    if (rest := ratio / shrink) > 1.1:
        image = cv2.GaussianBlur(image, (5, 5), 0.5 * np.sqrt(rest**2 - 1))
    x, y = (x - left + 0.5) / shrink_x - 0.5, (y - top + 0.5) / shrink - 0.5
    # Rounding the trigonometry's noise away makes a turn by whole pixels an exact copy.
    return interpolate(image, *(np.rint(axis * _SUBPIXELS) / _SUBPIXELS for axis in (x, y)))


def over_the_poles(read: Reader, box: Equirect) -> Array:
    """Read a rectangle whose rows may pass a pole, where they go on down the opposite meridian."""
    last = box.sphere_height
    top, bottom = box.top, box.top + box.height
    if top >= 0 and bottom <= last:
        return read(box)
    opposite = replace(box, left=box.left + box.sphere_width // 2)
    parts = []
    if top < 0:
        end = min(bottom, 0)
        parts.append(over_the_poles(read, replace(opposite, top=-end, height=end - top))[::-1])
    if (height := min(bottom, last) - max(top, 0)) > 0:
        parts.append(read(replace(box, top=max(top, 0), height=height)))
    if bottom > last:
        beyond = replace(opposite, top=2 * last - bottom, height=bottom - max(top, last))
        parts.append(over_the_poles(read, beyond)[::-1])
    return np.concatenate(parts)


def strips(box: Equirect, multiple: int = 1) -> list[Equirect]:
    """Cut a rectangle into bands of rows, small enough that their temporaries stay cheap."""
    rows = max(1, _STRIP_PIXELS // (box.width * multiple)) * multiple
    tops = range(0, box.height, rows)
    return [box.crop(0, top, box.width, min(rows, box.height - top)) for top in tops]


def _remap(image: Array, x: Array, y: Array, method: int) -> Array:
    """cv2.remap, for coordinates of any shape and number."""
    shape, count = x.shape, x.size
    if x.ndim != 2 or max(shape) > _LONGEST_SIDE:
        width = int(np.sqrt(count)) + 1
        x, y = (np.resize(axis, (width, width)) for axis in (x, y))
    x, y = x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)
    values = cv2.remap(image, x, y, method, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(x.size, -1)[:count].reshape(shape + values.shape[2:])


def _aligned(low: float, high: float, shrink: int) -> tuple[int, int]:
    start = (int(low // shrink) - _MARGIN) * shrink
    return start, (int(high // shrink) + 1 + _MARGIN) * shrink - start


def read_shrunk(read: Reader, box: Equirect, shrink_x: int, shrink_y: int) -> Array:
    """Average blocks of pixels, a strip at a time. The sides must be multiples of the factors."""
    if shrink_x == shrink_y == 1:
        return read(box)
    bands = []
    for strip in strips(box, shrink_y):
        size = strip.width // shrink_x, strip.height // shrink_y
        bands.append(cv2.resize(read(strip), size, interpolation=cv2.INTER_AREA))
    return np.concatenate(bands)
