"""Cases that need no Blender: a few on the bundled samples, and the miniature model's scenes."""

from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from ..data.edit import Drag
from ..files.reading import read_panorama
from ..files.writing import write_panorama, write_picture
from ..geometry.sphere import Array, as_direction, facing, from_angles
from ..image.canvas import Canvas, Patch
from . import miniature
from .cases import Arrow, write_case
from .real import GRID, write_real_cases

_SAMPLES = Path(__file__).parents[1] / "samples"
_REAL = "sunset-sun", "sunset-bollard", "courtyard-dog"
_MINIATURE_RADIUS_DEG = 12.0
_TEXTURE = 256

Unwrapping = Callable[[Array, Array], Array]
"""From directions and a thing's centre to points on the thing, which ends at ±1."""


def write_quick_cases(folder: Path) -> None:
    """Three real drags, and three things painted into a sample at two places each."""
    write_real_cases(folder, _SAMPLES, _REAL)
    _paint(folder / "mat-seam", "flat", _on_the_floor, 10, (168, -52), (-150, -60))
    _paint(folder / "mat-nadir", "flat", _on_the_floor, 14, (20, -84), (130, -58))
    _paint(folder / "kite-zenith", "sky", _in_the_sky, 8, (-100, 79), (-60, 52))


def write_miniature_cases(folder: Path, count: int) -> None:
    for seed, place in zip(range(count), cycle(get_args(miniature.Place))):
        scene, case = miniature.scene(seed, place), folder / f"miniature-{seed:03}"
        case.mkdir(parents=True, exist_ok=True)
        write_picture(scene.before, case / "before.png")
        write_picture(scene.after, case / "truth.png")
        arrow = Arrow.between(scene.drag, _MINIATURE_RADIUS_DEG, miniature.GRID)
        write_case(
            case, miniature.GRID, [arrow], ["miniature", place], panorama="before.png",
            truth="truth.png", options={"anchor": "sky"}, miniature=(seed, place),
        )  # fmt: skip


def _on_the_floor(directions: Array, centre: Array) -> Array:
    drop = np.maximum(-directions[..., 2:], 1e-3)
    return (directions[..., :2] / drop + centre[:2] / centre[2]) / (0.22, 0.16)


def _in_the_sky(directions: Array, centre: Array) -> Array:
    local = directions @ facing(centre)
    return local[..., 1:] / np.maximum(local[..., :1], 1e-3) / 0.1


def _paint(
    folder: Path, tag: str, unwrap: Unwrapping, radius: float, *places: tuple[int, int]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    colors = np.random.default_rng(0).uniform((0.3, 0.02, 0.02), (0.8, 0.35, 0.12), (5, 5, 3))
    texture = cv2.resize(colors.astype(np.float32), (_TEXTURE,) * 2, interpolation=cv2.INTER_CUBIC)
    centres = [from_angles(*np.radians(place)) for place in places]
    for name, centre in zip(("before.exr", "truth.exr"), centres, strict=True):
        source = read_panorama(_SAMPLES / "sunset.exr")
        canvas, points = Canvas(source.panorama), unwrap(GRID.all_directions(), centre)
        cover = np.clip((1 - np.abs(points).max(-1, keepdims=True)) * 25 + 0.5, 0, 1)
        texels = ((points + 1) * (_TEXTURE / 2)).astype(np.float32)
        paint = cv2.remap(texture, *cv2.split(texels), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        radiance = (canvas.read(GRID) * (1 - cover) + paint * cover).astype(np.float32)
        painted = canvas.painted(Patch(GRID, radiance, cover[..., 0] > 0))
        write_panorama(source, painted, folder / name)
    arrow = Arrow.between(Drag(*map(as_direction, centres)), radius, GRID)
    write_case(folder, GRID, [arrow], ["painted", tag], panorama="before.exr", truth="truth.exr")
