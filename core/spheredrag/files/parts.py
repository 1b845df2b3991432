"""The images in a file, read and written as they are stored. All calls to OpenImageIO's codecs."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from PIL.PngImagePlugin import PngImageFile

from ..errors import SphereDragError
from ..geometry.sphere import Array
from .formats import EXR, MAX_BYTES, MAX_PIXELS, MAX_SIDE, TIFF, Format

_ROWS = 32 * (os.cpu_count() or 1)
"""An EXR block for each core. DWAB's are eight times as tall."""
_LOSSLESS = {"none", "rle", "zips", "zip", "piz", "htj2k256", "htj2k32", "lzw", "packbits"}


@dataclass(frozen=True, eq=False)
class Part:
    """One image. An EXR may have several parts, and a TIFF several pages."""

    header: oiio.ImageSpec
    pixels: Array

    @property
    def color_channels(self) -> tuple[int, ...]:
        """The indices of red, green and blue, in a render's Combined layer if it has layers."""
        names = list(self.header.channelnames)
        layers = [name[:-1] for name in names if name.rpartition(".")[2] == "R"]
        for layer in sorted(layers, key=lambda name: (bool(name), "Combined" not in name)):
            if {layer + "G", layer + "B"} <= set(names):
                return tuple(names.index(layer + primary) for primary in "RGB")
        if "Y" in names:
            return (names.index("Y"),)
        return (0, 1, 2) if len(names) >= 3 else (0,)

    def band(self, top: int, height: int) -> "Part":
        """Some of its rows, at their place in the picture."""
        header, pixels = oiio.ImageSpec(self.header), self.pixels[top : top + height]
        header.y, header.height = header.y + top, len(pixels)
        return Part(header, pixels)


class Reader:
    """An open file whose headers have passed the limits. No pixel is decoded until `parts`."""

    def __init__(self, path: Path, image: oiio.ImageInput) -> None:
        self._path, self._image = path, image
        self.plugin: str = image.format_name()
        self.headers = [image.spec()]
        has_parts = self.plugin in (EXR.plugin, TIFF.plugin)
        while has_parts and image.seek_subimage(len(self.headers), 0):
            self.headers.append(image.spec())
        _check_limits(path, self.headers)

    def parts(self) -> list[Part]:
        return [self.part(index) for index in range(len(self.headers))]

    def part(self, index: int) -> Part:
        pixels = self._in_bands(index)
        complaint = self._image.geterror()
        # libjpeg only warns about missing data, and paints it grey.
        if pixels is None or "premature end" in complaint.lower():
            raise damaged(self._path, complaint)
        return Part(self.headers[index], pixels)

    def _in_bands(self, index: int) -> Array | None:
        """`read_image` makes a second copy, which doubles the peak and can double the time."""
        header, pixels = self.headers[index], None
        channels = 0, header.nchannels, _exact_type(header)
        if header.tile_width:
            return self._image.read_image(index, 0, *channels)
        step = _ROWS * (8 if header.get("compression", "").startswith("dwab") else 1)
        for top in range(0, header.height, step):
            rows = header.y + top, header.y + min(top + step, header.height)
            if (band := self._image.read_scanlines(index, 0, *rows, 0, *channels)) is None:
                return None
            if pixels is None:
                pixels = np.empty((header.height, *band.shape[1:]), band.dtype)
            pixels[top : top + step] = band
        return pixels


@contextmanager
def opened(path: Path) -> Iterator[Reader]:
    try:
        with path.open("rb") as file:
            signature = file.read(4)
    except OSError as error:
        raise SphereDragError(f"Cannot read {path}: {error.strerror}.") from error
    if not signature:
        raise SphereDragError(f"{path} is empty. Copy or download it again.")
    if signature == b"\x89PNG":
        _verify_png(path)
    config = oiio.ImageSpec()
    config["oiio:UnassociatedAlpha"] = 1
    image = oiio.ImageInput.open(str(path), config)
    if image is None:
        complaint = oiio.geterror()
        if "exceed" in complaint:
            raise _too_large(path, complaint.partition(". ")[0])
        raise damaged(path, complaint, "is no image, or is truncated or damaged")
    try:
        yield Reader(path, image)
    finally:
        image.close()


def damaged(path: Path, cause: object, state: str = "is truncated or damaged") -> SphereDragError:
    detail = str(cause).strip().partition("\n")[0].rstrip(".") or "the decoder gave up"
    return SphereDragError(f"{path} {state} ({detail}). Copy or download it again.")


def write_parts(parts: Sequence[Part], format: Format, path: Path) -> None:
    """Write without loss. Raises OSError."""
    name = str(path)
    headers = [_for_writing(part.header, format) for part in parts]
    image = oiio.ImageOutput.create(format.plugin)
    written = image.open(name, tuple(headers) if len(parts) > 1 else headers[0])
    for index, part in enumerate(parts):
        written = written and (index == 0 or image.open(name, headers[index], "AppendSubimage"))
        written = written and image.write_image(part.pixels)
    written = image.close() and written
    # libtiff takes it for a failure when there is no EXIF to write.
    complaint = re.sub(r"failed TIFFWriteCustomDirectory.*\n?", "", image.geterror())
    _check_room(path)
    if complaint or not written:
        raise OSError(complaint.partition("\n")[0].rstrip(".") or "the encoder gave up")


def _verify_png(path: Path) -> None:
    """libpng would print a complaint of its own beside ours."""
    try:
        with PngImageFile(path) as png:
            png.verify()
    except (OSError, SyntaxError, ValueError) as error:
        raise damaged(path, error) from error


def _check_room(path: Path) -> None:
    """OpenImageIO reports success when its last buffer meets a full disk, so try the disk again."""
    size = path.stat().st_size
    with path.open("ab") as file:
        file.write(bytes(4096))
    os.truncate(path, size)


def _for_writing(source: oiio.ImageSpec, format: Format) -> oiio.ImageSpec:
    header = oiio.ImageSpec(source)
    if header.get("compression", "").partition(":")[0] not in _LOSSLESS:
        header["compression"] = "zip"
        header.erase_attribute("openexr:dwaCompressionLevel")
    # Only the full-size level is written, and what summed up the old pixels is stale.
    header.erase_attribute("oiio:SHA-1|oiio:AverageColor|oiio:ConstantColor|thumbnail_.*")
    if format is EXR:
        header["openexr:levelmode"] = 0
    elif format is TIFF:
        header.erase_attribute("textureformat|tiff:Compression|tiff:PhotometricInterpretation")
        header["tiff:half"] = 1
    return header


def _exact_type(header: oiio.ImageSpec) -> oiio.TypeDesc:
    """A type that holds every channel. Only doubles hold both colours and 32-bit object ids."""
    if len({str(kind) for kind in header.channelformats}) < 2:
        return header.format
    has_ids = any(kind.basetype == oiio.UINT32 for kind in header.channelformats)
    return oiio.TypeDesc("double" if has_ids else "float")


def _check_limits(path: Path, headers: Sequence[oiio.ImageSpec]) -> None:
    for header in headers:
        if header.deep or header.depth > 1:
            raise SphereDragError(f"{path} holds deep or volume data. Flatten it first.")
        if max(header.width, header.height) > MAX_SIDE or header.image_pixels() > MAX_PIXELS:
            raise _too_large(path, f"{header.width}×{header.height}")
    sizes = [h.image_pixels() * h.nchannels * _exact_type(h).size() for h in headers]
    if sum(sizes) > MAX_BYTES:
        raise _too_large(path, f"{sum(sizes) / 2**30:.0f} GiB decoded")


def _too_large(path: Path, size: str) -> SphereDragError:
    return SphereDragError(
        f"{path} is too large: {size}. The limits are {MAX_SIDE:,} pixels a side, "
        f"{MAX_PIXELS:,} in all, and {MAX_BYTES >> 30} GiB decoded. Scale it down."
    )
