"""Where on the sphere a file's pixels lie."""

from pathlib import Path
from typing import Literal

import OpenImageIO as oiio

from ..errors import SphereDragError
from ..geometry.views import Equirect
from .formats import MAX_SIDE

Layout = Literal["auto", "stretch", "band"]

_GPANO_FIELDS = (
    "CroppedAreaImageWidthPixels",
    "CroppedAreaImageHeightPixels",
    "FullPanoWidthPixels",
    "FullPanoHeightPixels",
    "CroppedAreaLeftPixels",
    "CroppedAreaTopPixels",
)


def place(header: oiio.ImageSpec, layout: Layout, path: Path) -> Equirect:
    """The rectangle of all stored pixels. An EXR's overscan reaches beyond the sphere."""
    width, height = header.width, header.height
    if layout == "stretch":
        return Equirect.whole(width, height)
    if layout == "band" and width >= 2 * height:
        return Equirect(width, height, width, width // 2, top=(width // 2 - height) // 2)
    projection = header.get("GPano:ProjectionType", "equirectangular")
    if projection.lower() != "equirectangular":
        raise SphereDragError(f"{path} is {projection!r}. Convert it to equirectangular.")
    if grid := _from_windows(header) or _from_gpano(header):
        if grid.sphere_width > MAX_SIDE:
            raise SphereDragError(f"{path} is part of a sphere over {MAX_SIDE:,} pixels wide.")
        return grid
    if _is_two_to_one(width, height):
        return Equirect.whole(width, height)
    band = ", or --layout band if it is a 360° band around the horizon" * (width > 2 * height)
    raise SphereDragError(
        f"{path} is {width}×{height}, not 2:1, and has no GPano data to say which part of the "
        f"sphere it shows. Give --layout stretch to cover the sphere, as in Blender{band}."
    )


def within_sphere(stored: Equirect) -> Equirect:
    """The stored rectangle without its overscan."""
    top = max(stored.top, 0)
    height = min(stored.top + stored.height, stored.sphere_height) - top
    left = 0 if stored.width > stored.sphere_width else stored.left
    left = min(max(left, stored.left), stored.left + max(stored.width - stored.sphere_width, 0))
    width = min(stored.width, stored.sphere_width)
    return stored.crop(left - stored.left, top - stored.top, width, height)


def gpano_of(grid: Equirect) -> dict[str, int | str]:
    """The attributes that tell a viewer where these pixels lie."""
    values = grid.width, grid.height, grid.sphere_width, grid.sphere_height, grid.left, grid.top
    sizes = {f"GPano:{name}": value for name, value in zip(_GPANO_FIELDS, values, strict=True)}
    return {"GPano:ProjectionType": "equirectangular", **sizes}


def _from_windows(header: oiio.ImageSpec) -> Equirect | None:
    """An EXR's display window is the sphere, and its data window the part that is stored."""
    size, sphere = (header.width, header.height), (header.full_width, header.full_height)
    left, top = header.x - header.full_x, header.y - header.full_y
    if size == sphere or not _is_two_to_one(*sphere) or not -size[1] < top < sphere[1]:
        return None
    return Equirect(*size, *sphere, left, top)


def _from_gpano(header: oiio.ImageSpec) -> Equirect | None:
    try:
        numbers = [round(float(header.get(f"GPano:{name}", ""))) for name in _GPANO_FIELDS]
    except (ValueError, OverflowError):
        return None
    width, height, sphere_width, sphere_height, left, top = numbers
    if min(width, height) <= 0 or width > sphere_width or height > sphere_height:
        return None
    # Resizing leaves the numbers stale but in proportion. After a crop they say nothing.
    across, down = header.width / width, header.height / height
    if abs(height * across - header.height) > max(1.5, 0.005 * header.height):
        return None
    sphere = round(sphere_width * across), round(sphere_height * down)
    top = min(max(round(top * down), 0), sphere[1] - header.height)
    left = round(left * across) % sphere[0] if width < sphere_width else 0
    return Equirect(header.width, header.height, *sphere, left, top)


def _is_two_to_one(width: int, height: int) -> bool:
    return abs(width - 2 * height) <= 2
