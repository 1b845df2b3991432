"""A panorama together with all else that its file holds, so that saving loses nothing."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..image.panorama import Panorama
from .formats import Format
from .metadata import Metadata
from .parts import Part

Stamp = tuple[int, int, int]


def stamp_of(path: Path) -> Stamp:
    """Stays the same when a file is renamed, and changes when it is rewritten."""
    try:
        status = path.stat()
    except OSError as error:
        raise SphereDragError(f"Cannot read {path}: {error.strerror}.") from error
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True, eq=False)
class PanoramaFile:
    path: Path
    stamp: Stamp
    format: Format | None
    """None for one that is read but not written, such as Targa or a JPEG with a gain map."""
    panorama: Panorama
    """Shares its pixels with `part`."""
    part: Part
    parts: tuple[Part, ...]
    metadata: Metadata
    has_gain_map: bool
    changed_rows: Array
    """True for each row of the panorama that may differ from the file's."""

    @property
    def is_on_disk(self) -> bool:
        """Whether `path` still is the file that was read."""
        return self.path.exists() and stamp_of(self.path) == self.stamp

    def saved_as(self, path: Path) -> "PanoramaFile":
        """The same pixels, once `path` holds them without loss."""
        return replace(
            self,
            path=path,
            stamp=stamp_of(path),
            # A new object, because the engines' caches know a picture by it.
            panorama=replace(self.panorama),
            has_gain_map=False,
            changed_rows=np.zeros_like(self.changed_rows),
        )
