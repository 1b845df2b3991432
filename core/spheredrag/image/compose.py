"""Write a canvas's patches into its panorama, touching no other pixel."""

import numpy as np

from ..geometry.sphere import Array
from .canvas import Canvas
from .headroom import held_below
from .panorama import Panorama, linear_to_srgb, overlaps
from .resample import strips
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
    peak = 0.0
    for patch in canvas.patches:
        for strip in strips(patch.box):
            rows = slice(strip.top - patch.box.top, strip.top - patch.box.top + strip.height)
            for here, there in overlaps(panorama.grid, strip):
                changed = patch.changed[rows][there]
                radiance = patch.radiance[rows][there][changed]
                peak = max(peak, radiance.max(initial=0))
                stored = store(_encoded(radiance, panorama), depth)
                for index, channel in enumerate(panorama.color_channels):
                    panorama.pixels[here][..., channel][changed] = stored[:, index]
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


def _encoded(radiance: Array, panorama: Panorama) -> Array:
    values = np.fmax(radiance, 0)
    if len(panorama.color_channels) == 1:
        values = luminance(values)[:, None]
    return linear_to_srgb(values) if panorama.transfer == "srgb" else values
