"""Write a canvas's patches into its panorama, touching no other pixel."""

from functools import partial

import numpy as np

from ..geometry.sphere import Array
from ..geometry.views import Equirect
from ..parallel import each
from .canvas import Canvas
from .headroom import held_below
from .panorama import Panorama, overlaps
from .resample import strips
from .srgb import linear_to_srgb
from .tone import luminance

# Resampling a white lamp overshoots white a little, which is no reason to warn anybody.
_CLEARLY_BEYOND_WHITE = 2.0


def compose(canvas: Canvas, depth: np.dtype | None = None) -> tuple[str, ...]:
    """Change the panorama's pixels in place, and return notes for the user.

    `depth` is the type that they will be saved in, if that is not the one they have.
    """
    panorama = canvas.panorama
    depth = depth or panorama.pixels.dtype
    notes: tuple[str, ...] = ()
    if depth == np.float16:
        spread = held_below(canvas, float(np.finfo(depth).max))
        if spread is not canvas:
            notes = ("A light was too bright for half floats, so it is wider: its energy is kept.",)
        canvas = spread
    peak = max(each(partial(_write_strip, canvas, depth), strips(panorama.grid)))
    if depth.kind == "u" and peak > _CLEARLY_BEYOND_WHITE:
        notes = (f"The source ends at white, so light of {peak:.3g} times white was cut to that.",)
    return notes


def region(canvas: Canvas) -> Array:
    """Which of the panorama's pixels `compose` writes."""
    return canvas.changed(canvas.grid)


def store(values: Array, depth: np.dtype) -> Array:
    """Floats that are not negative, with 1 for white, in the type that a file holds."""
    if depth.kind == "u":
        return np.rint(np.minimum(values, 1) * np.iinfo(depth).max).astype(depth)
    largest = min(float(np.finfo(depth).max), float(np.finfo(values.dtype).max))
    return np.minimum(values, largest).astype(depth)


def _write_strip(canvas: Canvas, depth: np.dtype, strip: Equirect) -> float:
    """Returns the greatest radiance that it wrote."""
    panorama, peak = canvas.panorama, 0.0
    pixels = panorama.pixels[strip.rows_in(panorama.grid)]
    for patch in canvas.patches:
        for here, there in overlaps(strip, patch.box):
            changed, radiance = patch.changed[there], patch.radiance[there]
            stored = store(_encoded(radiance, panorama), depth)
            for index, channel in enumerate(panorama.color_channels):
                np.copyto(pixels[here][..., channel], stored[..., index], where=changed)
                peak = radiance[..., index].max(where=changed, initial=peak)
    return peak


def _encoded(radiance: Array, panorama: Panorama) -> Array:
    values = np.fmax(radiance, 0, dtype=np.float32)
    if len(panorama.color_channels) == 1:
        values = luminance(values)[..., None]
    return linear_to_srgb(values) if panorama.transfer == "srgb" else values
