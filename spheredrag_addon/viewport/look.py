"""Tables from radiance to display colours, indexed [blue, green * SIZE + red].

Previews must match the rendered world around them. Blender draws add-ons' pixels after its colour
management, and offers no way into that except by saving an image as a render.
"""

from collections.abc import Hashable
from functools import cache

import bpy
import numpy as np

from ...core.spheredrag.geometry.sphere import Array
from ..world import storage

SIZE, DARKEST, BRIGHTEST = 33, -12, 4
"""The table's entries along each channel, and their range in stops."""
_SETTINGS = (
    *("view_transform", "look", "gamma"),
    *("use_white_balance", "white_balance_temperature", "white_balance_tint"),
)

table: Array | None = None
"""The scene's view transform."""
_baked_for: Hashable = None


@cache
def neutral() -> Array:
    """Near AgX's curve, for views without a render, where loading AgX itself would stall."""
    contrasty = _radiances() ** 1.25
    return (contrasty / (contrasty + 0.5)) ** (1 / 2.2)


def refresh(scene: bpy.types.Scene) -> None:
    global table, _baked_for
    view = scene.view_settings
    values = {name: getattr(view, name) for name in _SETTINGS if hasattr(view, name)}
    if (key := tuple(values.values())) != _baked_for:
        _baked_for = key
        table = _bake(scene.display_settings.display_device, values)


def _bake(device: str, values: dict[str, object]) -> Array:
    pixels = _radiances()
    path = storage.scratch_file(".tga")
    stage = bpy.data.scenes.new(".SphereDrag")
    made = [stage, bpy.data.images.new(".SphereDrag", SIZE * SIZE, SIZE, float_buffer=True)]
    try:
        stage.display_settings.display_device = device
        for name, value in values.items():
            setattr(stage.view_settings, name, value)
        stage.render.image_settings.file_format = "TARGA_RAW"
        stage.render.dither_intensity = 0
        made[1].pixels.foreach_set(pixels.reshape(-1))
        made[1].save_render(str(path), scene=stage)
        made.append(bpy.data.images.load(str(path)))
        made[2].pixels.foreach_get(pixels.reshape(-1))
    finally:
        bpy.data.batch_remove(made)
        path.unlink(missing_ok=True)
    return pixels


def _radiances() -> Array:
    levels = np.exp2(np.linspace(DARKEST, BRIGHTEST, SIZE, dtype=np.float32))
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    return np.stack([red, green, blue, np.ones_like(red)], axis=-1).reshape(SIZE, -1, 4)
