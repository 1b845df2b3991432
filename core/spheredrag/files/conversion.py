"""A panorama in another format than its source's: depth, transfer curve and channels."""

import numpy as np
import OpenImageIO as oiio

from ..geometry.sphere import Array
from ..image.compose import store
from ..image.panorama import Panorama
from ..image.resample import strips
from ..image.srgb import linear_to_srgb
from ..image.tone import Tone
from .formats import EXR, HDR, TIFF, Format
from .parts import Part
from .placement import gpano_of
from .source import PanoramaFile

_OF_THE_CONTAINER = (
    "(openexr|tiff|jpeg|png|webp|hdr|targa|bmp):.*|oiio:(BitsPerSample|subimage.*|miplevels)"
    "|compression|planarconfig|textureformat|name|screenWindow.*"
)
_TYPES = {"uint8": oiio.UINT8, "uint16": oiio.UINT16, "float16": oiio.HALF, "float32": oiio.FLOAT}


def converted(source: PanoramaFile, format: Format) -> tuple[Part, tuple[str, ...]]:
    """The image to write, and a note on each thing that the format could not hold."""
    panorama, stored = source.panorama, source.part.header
    depth = _depth(panorama.pixels.dtype, format)
    color = list(panorama.color_channels)
    others = [index for index in range(stored.nchannels) if index not in color]
    alpha = [index for index in others if index == stored.alpha_channel and format.alpha]
    kept = alpha + [index for index in others if index not in alpha and format.extra_channels]
    count = len(color) if format.grey else 3
    was_straight = bool(stored.get("oiio:UnassociatedAlpha", 0))
    is_straight = was_straight if format is TIFF else format is not EXR
    peak = _peak(panorama) if panorama.is_hdr and depth.kind == "u" else 0

    pixels = np.empty((*panorama.grid.shape, count + len(kept)), depth)
    for strip in strips(panorama.grid):
        rows = strip.rows_in(panorama.grid)
        band = panorama.pixels[rows]
        weight = None
        if alpha and was_straight != is_straight:
            opacity = _as_depth(band[..., alpha], np.dtype(np.float32))
            weight = 1 / np.where(opacity > 0, opacity, 1) if is_straight else opacity
        pixels[rows, :, :count] = _color(band, panorama, depth, weight, roll_off=peak > 1)
        pixels[rows, :, count:] = _as_depth(band[..., kept], depth)

    header = _header(source, pixels, count, kept)
    header["oiio:UnassociatedAlpha"] = int(is_straight)
    dropped = [stored.channelnames[index] for index in others if index not in kept]
    return Part(header, pixels), _notes(source, format, dropped, peak)


def _depth(source: np.dtype, format: Format) -> np.dtype:
    if source.name in format.depths:
        return source
    return np.dtype(format.depths[0 if source == np.uint8 else -1])


def _peak(panorama: Panorama) -> float:
    bands = np.array_split(panorama.pixels, len(strips(panorama.grid)))
    return max(float(panorama.decode(band).max()) for band in bands)


def _color(
    band: Array, panorama: Panorama, depth: np.dtype, weight: Array | None, roll_off: bool
) -> Array:
    count = len(panorama.color_channels)
    if band.dtype.kind == depth.kind and weight is None:
        is_all = panorama.color_channels == tuple(range(band.shape[2]))
        return _as_depth(band if is_all else band[..., list(panorama.color_channels)], depth)
    radiance = panorama.decode(band)[..., :count]
    if weight is not None:
        radiance = radiance * weight
    if depth.kind == "f":
        return radiance
    return store(
        Tone(shoulder=True).display(radiance) if roll_off else linear_to_srgb(radiance), depth
    )


def _as_depth(values: Array, depth: np.dtype) -> Array:
    if values.dtype == depth or values.dtype.kind == depth.kind == "f":
        return values
    if values.dtype.kind == "u":
        values = values / np.float32(np.iinfo(values.dtype).max)
    return store(np.fmax(values, 0, dtype=np.float32), depth)


def _header(source: PanoramaFile, pixels: Array, count: int, kept: list[int]) -> oiio.ImageSpec:
    stored, grid = source.part.header, source.panorama.grid
    header = oiio.ImageSpec(grid.width, grid.height, pixels.shape[2], _TYPES[pixels.dtype.name])
    names = [stored.channelnames[index] for index in kept]
    header.channelnames = (*("RGB" if count == 3 else "Y"), *names)
    header.alpha_channel = count if stored.alpha_channel in kept else -1
    header.extra_attribs = stored.extra_attribs
    header.erase_attribute(_OF_THE_CONTAINER)
    if pixels.dtype.kind != source.panorama.pixels.dtype.kind:
        header.erase_attribute("ICCProfile.*|CICP|oiio:Gamma|oiio:ColorSpace|colorInteropID")
    if _is_partial(source):
        for name, value in gpano_of(grid).items():
            header[name] = value
    return header


def _is_partial(source: PanoramaFile) -> bool:
    grid = source.panorama.grid
    return grid.shape != (grid.sphere_height, grid.sphere_width)


def _notes(
    source: PanoramaFile, format: Format, dropped: list[str], peak: float
) -> tuple[str, ...]:
    notes = []
    if peak > 1:
        notes.append(
            f"{format.name} ends at white, so highlights of up to {peak:,.6g} times white were "
            "compressed to fit. To light a scene, write .exr or .hdr."
        )
    if dropped:
        notes.append(f"{format.name} has no place for these channels: {', '.join(dropped)}.")
    if len(source.parts) > 1:
        notes.append(f"Only the edited one of the source's {len(source.parts)} parts was written.")
    if format is HDR and _is_partial(source):
        notes.append(f"{format.name} cannot record which part of the sphere the picture shows.")
    if source.panorama.pixels.dtype == np.uint16 and format.depths == ("uint8",):
        notes.append(f"{format.name} holds 8 of the source's 16 bits.")
    return tuple(notes)
