"""What the mouse is doing.

A drag is stored on the World only when it ends: every change there restarts a rendered viewport.
"""

from dataclasses import dataclass
from typing import Literal

from ...core.spheredrag.data.edit import Edit
from ..world.mapping import Mapping

Pixel = tuple[float, float]


@dataclass(frozen=True)
class Grip:
    """A point that can be taken hold of. `index` counts among the edit's field for that part."""

    part: Literal["handle", "target", "pins", "include", "exclude"]
    index: int


@dataclass
class Gesture:
    start: Edit
    """As the button went down. The worker is asked about this one."""
    edit: Edit
    mapping: Mapping
    strength: float
    """The world's. They cannot change meanwhile, so the node tree is not searched every frame."""
    trail: tuple[Pixel, Pixel] | None = None
    """Where a highlight was taken and where it is now, on the screen."""


current: Gesture | None = None
hovered: Grip | None = None
