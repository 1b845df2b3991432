"""Write 8-bit JPEG, PNG and WebP with Pillow, which takes metadata and JPEG tables as they were."""

import io
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from .. import memory
from ..geometry.sphere import Array
from .formats import JPEG, PNG, WEBP, Format
from .metadata import XMP_KEY, Metadata

_OPTIONS: dict[Format, dict[str, Any]] = {
    JPEG: {"quality": 95, "subsampling": 0},
    PNG: {"compress_level": 2},
    # A lossy WebP does not record its quality, and any re-save would blur the untouched pixels.
    WEBP: {"lossless": True, "exact": True, "method": 0, "quality": 0},
}


class _FileWithoutDescriptor(io.BufferedWriter):
    """Given a descriptor, Pillow's JPEG encoder does not notice when the disk takes only a part."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation


def write_photo(pixels: Array, format: Format, metadata: Metadata, path: Path) -> None:
    options = {**(metadata.own or _OPTIONS[format]), **metadata.blocks}
    if format is PNG:
        options |= _OPTIONS[PNG]
        if metadata.xmp and not metadata.own:
            options["pnginfo"] = PngInfo()
            options["pnginfo"].add_itxt(XMP_KEY, metadata.xmp)
    # Pillow takes a copy, of four bytes a pixel, which is the peak of a large edit.
    memory.return_freed()
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    try:
        with _FileWithoutDescriptor(io.FileIO(path, "w")) as file:
            picture.save(file, format.plugin, **options)
    except ValueError as error:  # Such as XMP of more than the 64 KB that a JPEG has room for.
        raise OSError(error) from error
