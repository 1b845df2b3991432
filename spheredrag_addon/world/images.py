"""Hand Blender's images to the worker, and take its results in."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Literal

import bpy
import numpy as np

from ...core.spheredrag.data.protocol import Source
from ...core.spheredrag.errors import SphereDragError
from . import storage

_LINEAR_SPACES = re.compile(r"lin|acescg|aces2065|working|raw|xyz", re.IGNORECASE)
_exported: dict[Hashable, Path] = {}


def fingerprint(image: bpy.types.Image) -> Hashable:
    """Changes when the picture does, except with further painting on an unsaved image."""
    if image.source == "GENERATED":
        size = image.generated_width, image.generated_height
        content: Hashable = size, image.generated_type, tuple(image.generated_color)
    elif image.packed_file:
        content = image.packed_file.size
    else:
        path = storage.file_of(image)
        content = (path.name, path.stat().st_mtime_ns) if path.is_file() else None
    return image.session_uid, image.colorspace_settings.name, image.is_dirty, content


def as_source(image: bpy.types.Image) -> Source:
    path = storage.file_of(image)
    # A packed file may differ from the one of its name on disk, but a result never changes.
    is_packed = image.packed_file and not (storage.is_result(path) and path.is_file())
    if _is_only_in_memory(image) or is_packed:
        path = _export(image)
    elif not path.is_file():
        raise SphereDragError(
            f"{path} is missing. Use File > External Data > Find Missing Files, or open it again."
        )
    return Source(str(path), _transfer(image))


def forget_painting() -> None:
    """Blender does not tell of brush strokes, so export a painted image anew before an edit."""
    for key, path in list(_exported.items()):
        if path.suffix == ".npy":
            _discard(key)


def load_result(path: Path, source: bpy.types.Image) -> bpy.types.Image:
    """A new image, because Cycles ignores new pixels in an old one, and undo does too."""
    image = bpy.data.images.load(str(path))
    image.filepath_raw = storage.portable(path, bpy.data.filepath)
    if not _holds_linear_floats(source):
        image.colorspace_settings.name = source.colorspace_settings.name
    image.alpha_mode = source.alpha_mode
    image.use_half_precision = source.use_half_precision
    if source.packed_file:
        image.pack()
    return image


def _is_only_in_memory(image: bpy.types.Image) -> bool:
    return bool(image.source == "GENERATED" or image.is_dirty)


def _holds_linear_floats(image: bpy.types.Image) -> bool:
    """Whatever their colour space says, float pixels in memory are scene linear."""
    return _is_only_in_memory(image) and image.is_float and not image.colorspace_settings.is_data


def _transfer(image: bpy.types.Image) -> Literal["linear", "srgb"]:
    """Other encodings pass for sRGB. The result is encoded alike, so moved pixels keep values."""
    space = image.colorspace_settings
    is_linear = space.is_data or _LINEAR_SPACES.search(space.name) or _holds_linear_floats(image)
    return "linear" if is_linear else "srgb"


def _export(image: bpy.types.Image) -> Path:
    key = fingerprint(image)
    if key in _exported and _exported[key].exists():
        return _exported[key]
    for earlier in list(_exported):
        _discard(earlier)
    is_raw = _is_only_in_memory(image)
    suffix = Path(image.filepath_raw or image.name).suffix
    path = storage.scratch_file(".npy" if is_raw else suffix if suffix[1:].isalnum() else ".exr")
    try:
        if is_raw:
            width, height = image.size
            pixels = np.empty((height, width, image.channels), np.float32)
            image.pixels.foreach_get(pixels.reshape(-1))
            np.save(path, pixels if image.is_float else np.rint(pixels * 255).astype(np.uint8))
        else:
            path.write_bytes(image.packed_file.data)
    except OSError as error:
        path.unlink(missing_ok=True)
        raise SphereDragError(f"Cannot write in {path.parent}: {error.strerror}.") from error
    _exported[key] = path
    return path


def _discard(key: Hashable) -> None:
    path = _exported.pop(key)
    for copy in path.parent.glob(f"{path.stem}.*"):
        copy.unlink()
