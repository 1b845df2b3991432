"""Read panoramas."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..image.panorama import Panorama, Transfer
from .formats import BY_PLUGIN, JPEG
from .gainmap import find_gain_map, read_base, read_with_gain_map
from .metadata import Metadata, read_metadata, xmp_values
from .parts import Part, opened
from .placement import Layout, place, within_sphere
from .source import PanoramaFile, stamp_of

_LEAST_HEIGHT = 8


def read_panorama(
    path: Path | str, layout: Layout = "auto", transfer: Transfer | None = None
) -> PanoramaFile:
    """Read a file's pixels as they are stored.

    `layout` overrules where the file says that they lie. `transfer` overrules the convention that
    floats are linear and integers sRGB. Of a JPEG with a gain map, "srgb" reads the base picture,
    which is all that Blender shows.
    """
    path = Path(path)
    stamp = stamp_of(path)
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
    none_changed = np.zeros(grid.height, bool)
    return PanoramaFile(
        path, stamp, format, panorama, part, tuple(parts), metadata, bool(gain_map), none_changed
    )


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
