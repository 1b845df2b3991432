"""Radiance's .hdr files, whose three 8-bit mantissas share one exponent."""

import shutil
from pathlib import Path

import numpy as np

from ..geometry.sphere import Array
from ..image.fields import channel_max
from .formats import HDR
from .metadata import radiance_header
from .parts import Part, write_parts

_ROWS = 32
_LARGEST = 2.0**126


def round_to_rgbe(pixels: Array) -> None:
    """Round in place to what the file holds.

    The encoder would cut off instead, which dims every edit a little, and turn -0.1 into +1.9.
    """
    for top in range(0, len(pixels), _ROWS):
        band = pixels[top : top + _ROWS]
        band[band == np.inf] = np.finfo(np.float16).max
        np.fmin(np.fmax(band, 0, out=band), _LARGEST, out=band)
        brightest = channel_max(band)
        step = np.ldexp(np.float32(1), np.maximum(np.frexp(brightest)[1] - 8, -120))[..., None]
        np.multiply(np.rint(band / step), step, out=band)


def write_rgbe(part: Part, path: Path, header: bytes | None = None) -> None:
    """Write rounded pixels, under the source's header: OpenImageIO drops EXPOSURE and the rest."""
    write_parts([part], HDR, path)
    with path.open("rb") as file:
        if header in (None, radiance_header(file)):
            return
    plain = path.with_name(f"{path.name}.plain")
    try:
        path.replace(plain)
        with plain.open("rb") as pixels, path.open("wb") as file:
            radiance_header(pixels)
            file.write(header or b"")
            shutil.copyfileobj(pixels, file)
    finally:
        plain.unlink(missing_ok=True)
