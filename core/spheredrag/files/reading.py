"""Read panoramas and masks."""

from functools import reduce
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio

from ..data.area import Bitmap
from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..geometry.views import Equirect
from ..image.panorama import Panorama, Transfer
from .formats import BY_PLUGIN, JPEG
from .gainmap import find_gain_map, read_base, read_with_gain_map
from .metadata import Metadata, read_metadata, xmp_values
from .parts import Part, opened
from .placement import Layout, place, within_sphere
from .source import PanoramaFile

_LEAST_HEIGHT = 8
_JPEG_RINGING = 32


def read_panorama(
    path: Path | str, layout: Layout = "auto", transfer: Transfer | None = None
) -> PanoramaFile:
    """Read a file's pixels as they are stored.

    `layout` overrules where the file says that they lie. `transfer` overrules the convention that
    floats are linear and integers sRGB. Of a JPEG with a gain map, "srgb" reads the base picture,
    which is all that Blender shows.
    """
    path = Path(path)
    with opened(path) as reader:
        format = BY_PLUGIN.get(reader.plugin)
        metadata = read_metadata(path, format)
        index = _main_part(reader.headers)
        header = reader.headers[index]
        _add_gpano(header, metadata)
        _check_editable(header, path)
        stored = place(header, layout, path)
        gain_map = find_gain_map(path, metadata) if format is JPEG else None
        if gain_map and transfer == "srgb":
            parts = [_without_gain_map(header, read_base(path))]
        elif gain_map:
            parts = [_without_gain_map(header, read_with_gain_map(path, gain_map))]
            format, metadata, transfer = None, Metadata(), "linear"
        else:
            parts = reader.parts()
    part, grid = parts[index], within_sphere(stored)
    visible = part.pixels[grid.top - stored.top :, grid.left - stored.left :]
    visible = visible[: grid.height, : grid.width]
    panorama = Panorama(
        visible, grid, transfer or Panorama.of(visible).transfer, part.color_channels
    )
    return PanoramaFile(path, format, panorama, part, tuple(parts), metadata, bool(gain_map))


def read_mask(path: Path | str, grid: Equirect) -> Bitmap:
    """Read a picture of any size and depth, laid over the panorama, in which white counts."""
    path = Path(path)
    with opened(path) as reader:
        values = _coverage(reader.part(0))
        if reader.plugin == JPEG.plugin:
            values[values < _JPEG_RINGING] = 0
    if values.max() <= 1:
        raise SphereDragError(f"{path} is black all over. Paint white where it should count.")
    height, width = values.shape
    off_sphere = abs(width / height - grid.sphere_width / grid.sphere_height)
    is_whole = grid.shape == (grid.sphere_height, grid.sphere_width)
    if is_whole or off_sphere + 0.01 < abs(width / height - grid.width / grid.height):
        return Bitmap.of(values, Equirect.whole(width, height))
    return Bitmap.of(
        cv2.resize(values, grid.shape[::-1], None, 0, 0, cv2.INTER_NEAREST_EXACT), grid
    )


def _coverage(part: Part) -> Array:
    """One byte a pixel: the brightest colour channel, where it is not transparent."""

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


def _main_part(headers: list[oiio.ImageSpec]) -> int:
    """The first part in colour, and of a render's passes the Combined one."""

    def rank(header: oiio.ImageSpec) -> tuple[bool, bool]:
        reds = [name for name in header.channelnames if name.rpartition(".")[2] == "R"]
        return bool(reds), any(name == "R" or "Combined" in name for name in reds)

    return headers.index(max(headers, key=rank))


def _add_gpano(header: oiio.ImageSpec, metadata: Metadata) -> None:
    """OpenImageIO does not look for XMP in every format."""
    for name, values in xmp_values(metadata.xmp, "GPano").items():
        if f"GPano:{name}" not in header:
            header[f"GPano:{name}"] = values[0]


def _check_editable(header: oiio.ImageSpec, path: Path) -> None:
    if min(header.width, header.height) < _LEAST_HEIGHT:
        raise SphereDragError(f"{path} is only {header.width}×{header.height}: too small to edit.")
    if {header.get("jpeg:ColorSpace"), header.get("tiff:ColorSpace")} & {"CMYK", "YCbCrK"}:
        raise SphereDragError(f"{path} is in CMYK. Save it in RGB.")
    kind = str(header.format)
    if not header.channelformats and kind not in ("uint8", "uint16", "half", "float", "double"):
        raise SphereDragError(f"{path} has samples of type {kind}. Save it in 16 bits or floats.")


def _without_gain_map(jpeg: oiio.ImageSpec, pixels: Array) -> Part:
    header = oiio.ImageSpec(
        jpeg.width, jpeg.height, 3, oiio.UINT8 if pixels.dtype == np.uint8 else oiio.FLOAT
    )
    header.extra_attribs = jpeg.extra_attribs
    header.erase_attribute("(hdrgm|rdf|Item|Container):.*|ICCProfile.*|oiio:ColorSpace")
    return Part(header, pixels)
