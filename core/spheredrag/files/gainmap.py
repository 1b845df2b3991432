"""Ultra HDR: a JPEG with a second one inside, which says how much brighter each pixel really is.

OpenImageIO's decoder stops at 49 times white, the limit of HDR displays. A sun is far beyond it.
"""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..image.panorama import Panorama
from ..image.resample import strips
from .metadata import Metadata, xmp_values
from .parts import damaged

_MARKS = (b"ns.adobe.com/hdr-gain-map", b"urn:iso:std:iso:ts:21496", b"ns.apple.com/HDRGainMap")
_DEFAULTS = {"GainMapMin": 0, "Gamma": 1, "OffsetSDR": 1 / 64, "OffsetHDR": 1 / 64}


def find_gain_map(path: Path, metadata: Metadata) -> JpegImageFile | None:
    """The gain map of a JPEG. An editor that dropped the map may have left its announcement."""
    with JpegImageFile(path) as jpeg:
        index = jpeg._getmp() if "mp" in jpeg.info else None
        start = jpeg.info.get("mpoffset", 0)
    for entry in index[0xB002][1:] if index else ():
        with path.open("rb") as file:
            file.seek(start + entry["DataOffset"])
            data = file.read(entry["Size"])
        if len(data) < entry["Size"] and _MARKS[0] in metadata.xmp:
            raise damaged(path, "its gain map is cut short")
        if any(mark in data for mark in _MARKS):
            return JpegImageFile(io.BytesIO(data))
    return None


def read_base(path: Path) -> Array:
    """The ordinary 8-bit picture. OpenImageIO would apply a part of the gain map to it."""
    try:
        with JpegImageFile(path) as jpeg:
            return np.array(jpeg.convert("RGB"))
    except OSError as error:
        raise damaged(path, error) from error


def read_with_gain_map(path: Path, gain_map: JpegImageFile) -> Array:
    """Linear RGB in float32, over the whole range that the map holds."""
    stated = xmp_values(gain_map.info.get("xmp", b""), "hdrgm")
    if "GainMapMax" not in stated or stated.get("BaseRenditionIsHDR") == ["True"]:
        raise SphereDragError(
            f"{path} has a kind of gain map that SphereDrag cannot read, and its highlights "
            "would be lost. Export it as OpenEXR (.exr)."
        )
    try:
        value = {name: np.array(stated.get(name, v), np.float32) for name, v in _DEFAULTS.items()}
        highest = np.array(stated["GainMapMax"], np.float32)
        levels = np.asarray(gain_map.convert("RGB"))
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error
    base = Panorama.of(read_base(path))
    shares = (np.arange(256, dtype=np.float32)[:, None] / 255) ** (1 / value["Gamma"])
    stops = value["GainMapMin"] + shares * (highest - value["GainMapMin"])
    gains = np.ascontiguousarray(np.broadcast_to(np.exp2(stops), (1, 256, 3)))
    levels = cv2.resize(levels, base.grid.shape[::-1], interpolation=cv2.INTER_LINEAR)
    radiance = np.empty(levels.shape, np.float32)
    for strip in strips(base.grid):
        rows = strip.rows_in(base.grid)
        lifted = (base.decode(base.pixels[rows]) + value["OffsetSDR"]) * cv2.LUT(
            levels[rows], gains
        )
        np.maximum(lifted - value["OffsetHDR"], 0, out=radiance[rows])
    return radiance
