"""The panorama that the artist is working on, kept in memory between jobs."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..data.protocol import Source
from ..errors import SphereDragError
from ..files.reading import read_panorama
from ..files.source import PanoramaFile, Stamp, stamp_of
from ..image.canvas import Canvas
from ..image.panorama import Transfer
from ..progress import Progress, Step
from .pictures import reduced

_VIEWPORT_WIDTH = 4096
_DRAFT_WIDTH = 2048


@dataclass(eq=False)
class Loaded:
    file: PanoramaFile

    @cached_property
    def canvas(self) -> Canvas:
        return Canvas(self.file.panorama)

    @cached_property
    def for_viewport(self) -> Canvas:
        return reduced(self.canvas, _VIEWPORT_WIDTH)

    @cached_property
    def draft(self) -> Canvas:
        return reduced(self.for_viewport, _DRAFT_WIDTH)


_kept: dict[tuple[Stamp, Transfer], Loaded] = {}


def load(source: Source, progress: Progress) -> Loaded:
    path = Path(source.path)
    if path.suffix == ".npy":
        path = _as_image_file(path)
    identity = stamp_of(path), source.transfer
    if identity not in _kept:
        forget()
        progress(Step("Reading the HDRI"))
        file = read_panorama(path, layout="stretch", transfer=source.transfer)
        _kept[identity] = Loaded(file)
    loaded = _kept[identity]
    loaded.file = replace(loaded.file, path=path)
    return loaded


def keep(file: PanoramaFile, path: Path) -> None:
    """Remember that `file`'s pixels now are those of `path`, the likely source of the next edit."""
    saved = file.saved_as(path)
    _kept[saved.stamp, saved.panorama.transfer] = Loaded(saved)


def forget() -> None:
    _kept.clear()


def _as_image_file(array_file: Path) -> Path:
    pixels = np.load(array_file, mmap_mode="r")
    path = array_file.with_suffix(".exr" if pixels.dtype.kind == "f" else ".png")
    if not path.exists():
        image = oiio.ImageBuf(np.ascontiguousarray(pixels[::-1]))
        image.specmod()["oiio:UnassociatedAlpha"] = 1
        if not image.write(str(path)):
            path.unlink(missing_ok=True)
            raise SphereDragError(f"Cannot write {path}. Free some space on its disk.")
    return path
