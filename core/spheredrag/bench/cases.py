"""Cases on disk: one folder each, with a case.json. docs/panobench.md has the format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..data import codec
from ..data.area import Area, Stroke
from ..data.checks import check_range
from ..data.edit import Drag, Edit
from ..errors import SphereDragError
from ..files.atomic import write_json
from ..files.masks import laid_over, read_mask
from ..files.writing import write_picture
from ..geometry.sphere import as_direction, to_angles
from ..geometry.views import Equirect
from ..points import to_direction
from .miniature import Place

_MASK_GRID = Equirect.whole(1024, 512)
_LONG = np.radians(60)
_POLAR = np.radians(65)
_REACH_OF_GLOW_DEG = 45.0


@dataclass(frozen=True)
class Arrow:
    """A drag in the panorama's pixels."""

    handle: tuple[float, float]
    target: tuple[float, float]
    radius_deg: float = 5.0
    """About how far the dragged thing reaches from the handle. Only the matcher is told."""

    def __post_init__(self) -> None:
        check_range("A drag's radius_deg", self.radius_deg, 0.1, 45)

    @classmethod
    def between(cls, drag: Drag, radius_deg: float, grid: Equirect) -> Arrow:
        (x, u), (y, v) = np.round(grid.pixels([drag.handle, drag.target]), 3).tolist()
        return cls((x, y), (u, v), round(radius_deg, 2))

    def on(self, grid: Equirect) -> Drag:
        return Drag(*(to_direction(at, grid, False) for at in (self.handle, self.target)))


@dataclass(frozen=True)
class CaseSheet:
    """What case.json holds. Files are named from the case's folder."""

    panorama: str
    drags: tuple[Arrow, ...]
    mask: str | None = None
    truth: str | None = None
    tags: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """Other fields of `Edit`."""
    miniature: tuple[int, Place] | None = None
    """The seed and place of a scene of the miniature, which knows how to find its own shape."""
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        check_range("A case's number of drags", len(self.drags), 1, 100)


@dataclass(frozen=True, eq=False)
class Case:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def sheet(self) -> CaseSheet:
        path = self.folder / "case.json"
        return codec.decode(CaseSheet, codec.parse(path.read_bytes(), str(path)), str(path))

    @property
    def panorama(self) -> Path:
        return self.folder / self.sheet.panorama

    @property
    def truth(self) -> Path | None:
        return self.folder / self.sheet.truth if self.sheet.truth else None

    def edit(self, grid: Equirect) -> Edit:
        drags = [codec.encode(arrow.on(grid)) for arrow in self.sheet.drags]
        fields = {**self.sheet.options, "drags": drags}
        if self.sheet.mask:
            bitmap = laid_over(read_mask(self.folder / self.sheet.mask), grid)
            fields["mask"] = codec.encode(Area(bitmap))
        return codec.decode(Edit, fields, f"{self.name}: options")


def read_cases(folder: Path, tags: Sequence[str] = ()) -> list[Case]:
    """The cases that have any of the tags. A case's name counts as one of its tags."""
    cases = [Case(path.parent) for path in sorted(folder.glob("*/case.json"))]
    if not cases:
        raise SphereDragError(
            f"{folder} holds no folder with a case.json. Make cases with scripts/make_cases.py."
        )
    for case in cases:
        for name in filter(None, (case.sheet.panorama, case.sheet.truth, case.sheet.mask)):
            if not (case.folder / name).is_file():
                raise SphereDragError(f"The case {case.name} names {name}, which does not exist.")
    chosen = [case for case in cases if not tags or {case.name, *case.sheet.tags} & set(tags)]
    if not chosen:
        raise SphereDragError(f"No case in {folder} is named or tagged {' or '.join(tags)}.")
    return chosen


def write_case(
    folder: Path, grid: Equirect, arrows: Sequence[Arrow], tags: Iterable[str], **fields: Any
) -> None:
    """Write a case with a generous mask, and with the tags that follow from its drags."""
    folder.mkdir(parents=True, exist_ok=True)
    tags = {*tags, *_tags_of([arrow.on(grid) for arrow in arrows])}
    strokes = []
    for arrow in arrows:
        drag = arrow.on(grid)
        reach = _REACH_OF_GLOW_DEG if "light" in tags else min(2.2 * arrow.radius_deg + 8, 42)
        strokes.append(Stroke((as_direction(drag.handle), as_direction(drag.target)), reach))
    coverage = Area(strokes=tuple(strokes)).coverage(_MASK_GRID.all_directions())
    write_picture((255 * coverage).astype(np.uint8), folder / "mask.png")
    sheet = CaseSheet(drags=tuple(arrows), mask="mask.png", tags=tuple(sorted(tags)), **fields)
    write_json(codec.encode(sheet), folder / "case.json")


def _tags_of(drags: list[Drag]) -> list[str]:
    longitudes, latitudes = to_angles([(drag.handle, drag.target) for drag in drags])
    is_polar = np.abs(latitudes).max() > _POLAR
    holds = {
        "pole": is_polar,
        "seam": np.ptp(longitudes, axis=1).max() > np.pi and not is_polar,
        "long": max(drag.angle for drag in drags) > _LONG,
        "several": len(drags) > 1,
    }
    return [tag for tag, true in holds.items() if true]
