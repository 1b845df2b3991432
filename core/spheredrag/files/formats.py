"""The formats that SphereDrag writes, and what each can hold."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import SphereDragError

MAX_SIDE = 65_500
MAX_PIXELS = 2**30
MAX_BYTES = 32 * 2**30


@dataclass(frozen=True)
class Format:
    name: str
    plugin: str
    """OpenImageIO's name for it."""
    suffixes: tuple[str, ...]
    depths: tuple[str, ...]
    """numpy's names, from the least precise to the most."""
    alpha: bool = True
    grey: bool = True
    extra_channels: bool = False
    max_side: int = MAX_SIDE

    @property
    def holds_hdr(self) -> bool:
        return "float32" in self.depths


EXR = Format("OpenEXR", "openexr", (".exr",), ("float16", "float32"), extra_channels=True)
HDR = Format("Radiance HDR", "hdr", (".hdr",), ("float32",), alpha=False, grey=False)
TIFF = Format(
    "TIFF", "tiff", (".tif", ".tiff"), ("uint8", "uint16", "float32"), extra_channels=True
)
PNG = Format("PNG", "png", (".png",), ("uint8", "uint16"))
JPEG = Format("JPEG", "jpeg", (".jpg", ".jpeg"), ("uint8",), alpha=False)
WEBP = Format("WebP", "webp", (".webp",), ("uint8",), grey=False, max_side=16_383)

FORMATS = EXR, HDR, TIFF, PNG, JPEG, WEBP
BY_PLUGIN = {format.plugin: format for format in FORMATS}
BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}


def format_for(path: Path) -> Format:
    if format := BY_SUFFIX.get(path.suffix.lower()):
        return format
    known = ", ".join(format.suffixes[0] for format in FORMATS)
    raise SphereDragError(f"Cannot tell a format from the name {path}. End it in one of {known}.")
