"""Metadata as the file's own bytes. OpenImageIO keeps only the tags that it knows."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import OpenImageIO as oiio
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile, get_sampling
from PIL.PngImagePlugin import ChunkStream, PngImageFile, PngInfo
from PIL.WebPImagePlugin import WebPImageFile

from .formats import HDR, JPEG, PNG, WEBP, Format
from .parts import Part, damaged, write_parts

XMP_KEY = "XML:com.adobe.xmp"

_WIDEST_PROGRESSIVE = 8192
"""A progressive encoder holds the whole picture again, at up to six bytes a pixel."""
_EXIF_PREFIX = b"Exif\0\0"
_PNG_CHUNKS = {b"tEXt", b"zTXt", b"iTXt", b"gAMA", b"cHRM", b"sRGB", b"cICP", b"tIME"}
# Pillow writes these segments itself, or they point into the old file.
_REWRITTEN_SEGMENTS = (b"JFIF", b"Exif", b"http://ns.adobe.com/xap", b"ICC_PROF", b"MPF", b"Adobe")


@dataclass(frozen=True)
class Metadata:
    blocks: dict[str, Any] = field(default_factory=dict)
    """EXIF, XMP, the ICC profile and the resolution, under Pillow's names."""
    own: dict[str, Any] = field(default_factory=dict)
    """What only the source's format understands, as options for its writer."""

    @property
    def xmp(self) -> bytes:
        return self.blocks.get("xmp", b"")


def read_metadata(path: Path, format: Format | None) -> Metadata:
    # The plug-ins are called directly, because Image.open takes a 16K panorama for an attack.
    try:
        if format is JPEG:
            with JpegImageFile(path) as jpeg:
                return Metadata(_blocks(jpeg), _jpeg_options(jpeg))
        if format is PNG:
            with PngImageFile(path) as png:
                return Metadata(_blocks(png), {"pnginfo": _png_chunks(path)})
        if format is WEBP:
            with WebPImageFile(path) as webp:
                return Metadata(_blocks(webp))
        if format is HDR:
            with path.open("rb") as file:
                return Metadata(own={"header": radiance_header(file)})
    except (OSError, SyntaxError, ValueError) as error:
        raise damaged(path, error) from error
    return Metadata()


def blocks_of_header(header: oiio.ImageSpec) -> dict[str, Any]:
    """An EXR's or a TIFF's attributes as blocks. OpenImageIO encodes them only into a file."""
    carrier = oiio.ImageSpec(1, 1, 3, oiio.UINT8)
    carrier.extra_attribs = header.extra_attribs
    with TemporaryDirectory() as folder:
        path = Path(folder, "carrier.jpg")
        write_parts([Part(carrier, np.zeros((1, 1, 3), np.uint8))], JPEG, path)
        return read_metadata(path, JPEG).blocks


def xmp_values(xmp: bytes, namespace: str) -> dict[str, list[str]]:
    """A namespace's properties, whether they are written as attributes, elements or lists."""
    text = xmp.decode(errors="replace")
    attributes = re.findall(rf"""\s{namespace}:(\w+)\s*=\s*["']([^"']*)""", text)
    elements = re.findall(rf"<{namespace}:(\w+)[^>]*>(.*?)</{namespace}:\1>", text, re.DOTALL)
    return {
        name: re.findall(r"<rdf:li[^>]*>([^<]*)", value) or [value.strip()]
        for name, value in attributes + elements
    }


def radiance_header(file: BinaryIO) -> bytes:
    """Read up to the pixels: the variables, an empty line, and the line with the size."""
    lines = []
    for line in file:
        lines.append(line)
        if not line.strip():
            break
    return b"".join([*lines, file.readline()])


def _blocks(image: ImageFile) -> dict[str, Any]:
    info = {"xmp": image.info.get(XMP_KEY, "").encode("latin-1", "replace"), **image.info}
    if exif := info.get("exif"):  # WebP stores it without the prefix that JPEG needs.
        info["exif"] = _EXIF_PREFIX + exif.removeprefix(_EXIF_PREFIX)
    return {name: info[name] for name in ("exif", "xmp", "icc_profile", "dpi") if info.get(name)}


def _jpeg_options(jpeg: JpegImageFile) -> dict[str, Any]:
    segments = [
        bytes([0xFF, 0xE0 + int(marker[3:])]) + (len(data) + 2).to_bytes(2) + data
        for marker, data in jpeg.applist
        if marker.startswith("APP") and not data.startswith(_REWRITTEN_SEGMENTS)
    ]
    return {
        "qtables": jpeg.quantization,
        "subsampling": max(get_sampling(jpeg), 0),
        "progressive": "progressive" in jpeg.info and jpeg.width <= _WIDEST_PROGRESSIVE,
        "comment": jpeg.info.get("comment"),
        "extra": b"".join(segments),
    }


def _png_chunks(path: Path) -> PngInfo:
    chunks = PngInfo()
    with path.open("rb") as file:
        file.seek(8)
        stream = ChunkStream(file)
        while (chunk := stream.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in _PNG_CHUNKS:
                chunks.add(kind, file.read(length))
            file.seek(start + length + 4)
    return chunks
