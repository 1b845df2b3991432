"""Write edited panoramas and pictures."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..image.canvas import Canvas
from ..image.compose import compose
from ..image.panorama import overlaps
from .atomic import check_writable, replacing
from .conversion import converted
from .formats import EXR, HDR, JPEG, PNG, WEBP, Format, format_for
from .gainmap import find_gain_map
from .metadata import XMP_KEY, Metadata, blocks_of_header, read_metadata
from .parts import Part, opened, write_parts
from .photos import write_photo
from .rgbe import round_to_rgbe, write_rgbe
from .source import PanoramaFile
from .splicing import splice


def check_output(source: Path, output: Path, overwrite_input: bool = False) -> None:
    """Refuse before the edit what could not be written after it."""
    format = format_for(output)
    with opened(source) as reader:
        size = max(reader.headers[0].width, reader.headers[0].height)
        is_jpeg = reader.plugin == JPEG.plugin
    check_writable(output)
    if not overwrite_input and output.exists() and output.samefile(source):
        raise SphereDragError(
            f"{output} is the input. Name another file, or give --overwrite-input."
        )
    has_gain_map = is_jpeg and bool(find_gain_map(source, read_metadata(source, JPEG)))
    _check_fits(source, format, size, has_gain_map)


def write_panorama(source: PanoramaFile, canvas: Canvas, path: Path | str) -> tuple[str, ...]:
    """Compose the canvas into `source` and write that. Returns notes for the user."""
    path = Path(path)
    format = format_for(path)
    uses_gain_map = source.has_gain_map and source.panorama.is_hdr
    _check_fits(source.path, format, max(source.panorama.grid.shape), uses_gain_map)
    notes = apply(source, canvas)
    if source.has_gain_map and not uses_gain_map:
        notes += (
            "The source has a gain map, which Blender does not use. For its full range, convert it "
            "with `spheredrag edit FILE -o FILE.exr` and edit that.",
        )
    parts, metadata = source.parts, source.metadata
    if format is not source.format:
        part, losses = converted(source, format)
        parts, notes = (part,), notes + losses
        metadata = _portable(source, part) if format in (JPEG, PNG, WEBP) else Metadata()
        if format is HDR:
            round_to_rgbe(part.pixels)
    with replacing(path) as temporary:
        if format is not source.format or not splice(source, temporary):
            _write(parts, format, metadata, temporary)
    return notes


def write_picture(pixels: Array, path: Path | str) -> None:
    """Write uint8 grey, RGB or RGBA that is meant for looking at."""
    format = format_for(Path(path))
    if format not in (JPEG, PNG, WEBP):
        raise SphereDragError(f"{path} is an 8-bit picture. End it in .png, .jpg or .webp.")
    with replacing(path) as temporary:
        write_photo(np.atleast_3d(pixels), format, Metadata(), temporary)


def lossless_suffix(source: PanoramaFile) -> str:
    """The extension under which this panorama is saved and read back unchanged."""
    if source.format and source.format not in (JPEG, WEBP):
        return source.format.suffixes[0]
    return (EXR if source.panorama.pixels.dtype.kind == "f" else PNG).suffixes[0]


def _check_fits(source: Path, format: Format, side: int, has_gain_map: bool) -> None:
    if has_gain_map and not format.holds_hdr:
        raise SphereDragError(
            f"{source} has a gain map with highlights that would be lost in this {format.name}. "
            "Write .exr or .hdr, which hold them."
        )
    if side > format.max_side:
        raise SphereDragError(
            f"{format.name} ends at {format.max_side:,} pixels a side, and {source} has {side:,}. "
            "Write .png or .jpg."
        )


def apply(source: PanoramaFile, canvas: Canvas) -> tuple[str, ...]:
    """Compose the canvas into `source` as its format will hold it, for a next edit to start on."""
    panorama = source.panorama
    # Beside a float channel, half colours are in memory as floats too.
    is_half = source.part.header.channelformat(panorama.color_channels[0]).basetype == oiio.HALF
    notes = compose(canvas, np.dtype(np.float16) if is_half else None)
    for patch in canvas.patches:
        for (rows, columns), _ in overlaps(panorama.grid, patch.box):
            source.changed_rows[rows] = True
            if source.format is HDR:
                round_to_rgbe(panorama.pixels[rows, columns])
    return notes


def _portable(source: PanoramaFile, part: Part) -> Metadata:
    """The source's own blocks where it has them, and those made from its attributes otherwise."""
    blocks = source.metadata.blocks
    if source.format not in (JPEG, PNG, WEBP) or (
        "GPano:ProjectionType" in part.header and b"GPano" not in source.metadata.xmp
    ):
        blocks = blocks | blocks_of_header(part.header)
    return Metadata(blocks)


def _write(parts: tuple[Part, ...], format: Format, metadata: Metadata, path: Path) -> None:
    if format is HDR:
        write_rgbe(parts[0], path, **metadata.own)
    elif format in (JPEG, PNG, WEBP) and parts[0].pixels.dtype == np.uint8:
        write_photo(parts[0].pixels, format, metadata, path)
    else:
        if format is PNG and metadata.xmp:
            parts[0].header.erase_attribute("GPano:.*")
            parts[0].header[XMP_KEY] = metadata.xmp.decode(errors="replace")
        write_parts(parts, format, path)
