"""Write 8-bit JPEG, PNG and WebP with Pillow, which takes metadata and JPEG tables as they were."""

from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ..geometry.sphere import Array
from .formats import JPEG, PNG, WEBP, Format
from .metadata import XMP_KEY, Metadata

_OPTIONS: dict[Format, dict[str, Any]] = {
    JPEG: {"quality": 95, "subsampling": 0},
    PNG: {"compress_level": 2},
    # A lossy WebP does not record its quality, and any re-save would blur the untouched pixels.
    WEBP: {"lossless": True, "exact": True, "method": 0, "quality": 0},
}


def write_photo(pixels: Array, format: Format, metadata: Metadata, path: Path) -> None:
    options = {**(metadata.own or _OPTIONS[format]), **metadata.blocks}
    if format is PNG:
        options |= _OPTIONS[PNG]
        if metadata.xmp and not metadata.own:
            options["pnginfo"] = PngInfo()
            options["pnginfo"].add_itxt(XMP_KEY, metadata.xmp)
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    # Given a file, Pillow's JPEG encoder does not notice when the disk takes only a part.
    encoded = BytesIO()
    try:
        picture.save(encoded, format.plugin, **options)
    except ValueError as error:  # Such as XMP of more than the 64 KB that a JPEG has room for.
        raise OSError(error) from error
    path.write_bytes(encoded.getbuffer())
