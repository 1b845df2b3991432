"""A panorama together with all else that its file holds, so that saving loses nothing."""

from dataclasses import dataclass
from pathlib import Path

from ..image.panorama import Panorama
from .formats import Format
from .metadata import Metadata
from .parts import Part


@dataclass(frozen=True, eq=False)
class PanoramaFile:
    path: Path
    format: Format | None
    """None for one that is read but not written, such as Targa or a JPEG with a gain map."""
    panorama: Panorama
    """Shares its pixels with `part`."""
    part: Part
    parts: tuple[Part, ...]
    metadata: Metadata
    has_gain_map: bool = False
