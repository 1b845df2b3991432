"""An edit as plain data. Every interface builds one, and it is what users store."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import SphereDragError
from ..geometry.sphere import Direction, angle_between
from . import codec
from .area import Area
from .checks import check_directions, check_range
from .choices import Anchor, Engine, Mode, Preset, SubjectKind
from .settings import PRESETS, DiffusionSettings

FORMAT_VERSION = 1
_NEARLY_OPPOSITE = math.radians(179.5)


@dataclass(frozen=True)
class Drag:
    handle: Direction
    target: Direction

    def __post_init__(self) -> None:
        check_directions("A drag", (self.handle, self.target))
        if self.angle > _NEARLY_OPPOSITE:
            raise SphereDragError(
                "A handle and its target are opposite each other, so no one path joins them. "
                "Move the target a little, or drag in two steps."
            )

    @property
    def angle(self) -> float:
        return float(angle_between(self.handle, self.target))


@dataclass(frozen=True)
class LightChange:
    """Factors on a dragged light's energy, on each channel of it, and on its diameter."""

    strength: float = 1.0
    color: tuple[float, float, float] = (1.0, 1.0, 1.0)
    size: float = 1.0

    def __post_init__(self) -> None:
        check_range("The light's strength", self.strength, 0, 1000)
        check_range("The light's size", self.size, 0.1, 20)
        for channel in self.color:
            check_range("A channel of the light's color", channel, 0, 100)


@dataclass(frozen=True)
class Edit:
    """All directions are in the panorama's own axes, so an edit fits any resolution of it."""

    drags: tuple[Drag, ...] = ()
    pins: tuple[Direction, ...] = ()
    mask: Area | None = None
    """What may change. Without it, a region around the drags may."""
    mask_radius_deg: float | None = None
    """How far that region reaches from a drag's path. Without it, the engine decides."""
    selection: Area | None = None
    """What moves. A bitmap replaces what is found from the handles, and strokes touch it up."""
    include: tuple[Direction, ...] = ()
    exclude: tuple[Direction, ...] = ()
    """Points that belong to the selected object, and points that do not."""
    mode: Mode = "auto"
    subject: SubjectKind = "auto"
    anchor: Anchor = "auto"
    light: LightChange = LightChange()
    engine: Engine = "auto"
    preset: Preset = "fast"
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `DiffusionSettings` that differ from the preset's."""
    prompt: str = ""
    seed: int = 0

    def __post_init__(self) -> None:
        check_directions("A pin or selection point", (*self.pins, *self.include, *self.exclude))
        check_range("The seed", self.seed, 0, 2**32 - 1)
        if self.mask_radius_deg is not None:
            check_range("The mask's radius", self.mask_radius_deg, 0.1, 180)
        self.settings()

    def settings(self) -> DiffusionSettings:
        values = {**codec.encode(PRESETS[self.preset]), **self.overrides}
        return codec.decode(DiffusionSettings, values, "overrides")

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **codec.encode(self)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1)

    @classmethod
    def from_dict(cls, stored: Any, where: str = "edit") -> "Edit":
        if not isinstance(stored, Mapping) or "version" not in stored:
            raise SphereDragError(f'{where} must be an object with "version": {FORMAT_VERSION}.')
        fields = dict(stored)
        if (version := fields.pop("version")) != FORMAT_VERSION:
            raise SphereDragError(
                f"{where} has format version {version!r}, and this release reads version "
                f"{FORMAT_VERSION}. Upgrade SphereDrag."
            )
        return codec.decode(cls, fields, where)

    @classmethod
    def from_json(cls, text: str | bytes, where: str = "edit") -> "Edit":
        return cls.from_dict(codec.parse(text, where), where)
