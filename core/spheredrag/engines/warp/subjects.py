"""What each handle is taken for: a light, an object, or a place to stretch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...data.area import Area, Bitmap
from ...data.edit import Drag, Edit, LightChange
from ...errors import SphereDragError
from ...geometry.anchors import KnownAnchor
from ...geometry.sphere import Direction, angle_between, as_direction, to_angles
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...progress import Progress, Step, silent
from ...selection import drawn
from ...selection.finding import Found, find
from . import anchoring
from .emitters import find_core
from .scenery import Scenery

_LARGEST = np.radians(88)
_ANCHORED = {
    "sky": "a far object",
    "standing": "an object standing on the floor",
    "flat": "an object flat on the floor or ceiling",
    "wall": "an object on a wall",
}
_WITHOUT_SAM = (
    "SAM 2.1 is not installed and could not be downloaded, so the object was selected by its "
    "colours, which is less exact."
)


@dataclass(frozen=True)
class Subject:
    kind: Literal["light", "object", "stretch"]
    drags: tuple[int, ...]
    """Indices into the edit's drags. The first moves it, and the others turn, scale and bend it."""
    anchor: KnownAnchor
    description: str
    bitmap: Bitmap | None = None
    """An object's coverage, or a light's shining pixels."""
    wall_normal: Direction | None = None
    notes: tuple[str, ...] = ()


def is_pin(drag: Drag, edit: Edit) -> bool:
    return drag.angle < 1e-7 and edit.mode != "remove"


def are_lights(canvas: Canvas, edit: Edit) -> bool:
    """Whether every handle that does anything is on a light. Loads no model."""
    scenery = Scenery.of(canvas)
    acting = [drag for drag in edit.drags if not is_pin(drag, edit)] or edit.drags
    return bool(acting) and all(_core(canvas, edit, drag, scenery) for drag in acting)


def understand(canvas: Canvas, edit: Edit, progress: Progress = silent) -> tuple[Subject, ...]:
    """A pin belongs to the object that it is on, and otherwise to nothing.

    If no drag moves, each is looked at all the same: the user has only just taken hold.
    """
    progress(Step("Selecting"))
    scenery = Scenery.of(canvas)
    moving = [index for index, drag in enumerate(edit.drags) if not is_pin(drag, edit)]
    still = [index for index in range(len(edit.drags)) if index not in moving]
    if not moving:
        moving, still = still, []

    subjects: list[Subject] = []
    others = []
    for index in [*moving, *(still if edit.light != LightChange() else ())]:
        core = _core(canvas, edit, edit.drags[index], scenery)
        if core is None and index in moving:
            others.append(index)
        elif core and not _join(subjects, index, as_direction(core.outline[0]), "light"):
            anchor = "sky" if edit.anchor == "auto" else edit.anchor
            normal = anchoring.wall_normal(canvas, core) if anchor == "wall" else None
            subjects.append(Subject("light", (index,), anchor, "a light", core.bitmap(), normal))

    if edit.mode == "stretch":
        subjects += [_stretch(index) for index in others]
    elif edit.selection and ((edit.selection.bitmap and others) or not edit.drags):
        subjects += _given(canvas, edit, edit.selection, others, scenery)
    elif not edit.drags and edit.mode == "remove":
        raise SphereDragError("There is nothing to remove. Give a point on it, or a selection.")
    else:
        for done, index in enumerate(others):
            progress(Step("Selecting", done, len(others)))
            if not _join(subjects, index, edit.drags[index].handle, "object"):
                subjects.append(_clicked(canvas, edit, index, others, scenery))
    for index in still:
        if not any(index in subject.drags for subject in subjects):
            _join(subjects, index, edit.drags[index].handle, "object")
    progress(Step("Selecting", 1))
    return tuple(subjects)


def _core(canvas: Canvas, edit: Edit, drag: Drag, scenery: Scenery) -> Sheet | None:
    if edit.mode == "stretch" or edit.subject == "object":
        return None
    core = find_core(canvas, drag.handle, scenery, insist=edit.subject == "light")
    if core and edit.subject == "auto" and edit.selection and edit.selection.bitmap:
        # A selection that holds far more than the light is a thing that happens to have one.
        pieces = drawn.pieces(drawn.on_grid(edit.selection, canvas.grid), [drag.handle])
        if pieces and scenery.sky is None and pieces[0][0].cap.radius > 4 * core.cap.radius + 0.1:
            return None
    return core


def _join(subjects: list[Subject], index: int, point: Direction, kind: str) -> bool:
    """Add a drag to the subject that a point is on, if there is one."""
    for place, subject in enumerate(subjects):
        if subject.kind == kind and subject.bitmap and drawn.touches(subject.bitmap, point):
            subjects[place] = replace(subject, drags=(*subject.drags, index))
            return True
    return False


def _stretch(index: int) -> Subject:
    return Subject("stretch", (index,), "sky", "a stretch")


def _given(
    canvas: Canvas, edit: Edit, selection: Area, drags: list[int], scenery: Scenery
) -> Iterator[Subject]:
    whole = drawn.on_grid(selection, canvas.grid)
    for point in edit.include:
        if not drawn.touches(whole.bitmap(), point):
            whole = whole.united(find(canvas, point).coverage)
    for point in edit.exclude:
        if drawn.touches(whole.bitmap(), point):
            unwanted = find(canvas, point).coverage.read(whole.box)
            whole = Sheet(whole.box, whole.values * (1 - unwanted))
    if not whole.values.any():
        raise SphereDragError("The selection is empty. Paint the thing that moves white.")
    handles = [edit.drags[index].handle for index in drags]
    if edit.mode == "remove":
        handles += drawn.scattered_points(whole)
    for coverage, members in drawn.pieces(whole, handles):
        solid_angle = (coverage.values * coverage.box.solid_angles()).sum()
        if coverage.cap.radius > _LARGEST or solid_angle > 2 * np.pi:
            raise SphereDragError(
                "The selection is too large for an object: it spans half of the sphere. Paint "
                "only the thing itself white, or stretch it instead."
            )
        own = [drags[member] for member in members if member < len(drags)]
        yield _object(canvas, edit, coverage, own, scenery)


def _clicked(
    canvas: Canvas, edit: Edit, index: int, rivals: list[int], scenery: Scenery
) -> Subject:
    drag = edit.drags[index]
    handles = [edit.drags[rival].handle for rival in rivals]
    include = [
        point
        for point in edit.include
        if handles[int(np.argmin(angle_between(handles, point)))] == drag.handle
    ]
    found = find(canvas, drag.handle, include, edit.exclude)
    notes = () if found.by_model else (_WITHOUT_SAM,)
    is_told = edit.mode != "auto" or edit.subject == "object" or edit.anchor != "auto"
    is_outlined = include or edit.exclude or edit.selection
    if not (is_told or is_outlined) and _is_scenery(canvas, found, drag, scenery):
        return replace(_stretch(index), notes=notes)
    coverage = found.coverage
    if edit.selection:
        coverage = drawn.on_grid(edit.selection, canvas.grid, coverage)
        if not coverage.values.any():
            raise SphereDragError("The selection's strokes erase all of it. Undo the last one.")
    return replace(_object(canvas, edit, coverage, (index,), scenery), notes=notes)


def _is_scenery(canvas: Canvas, found: Found, drag: Drag, scenery: Scenery) -> bool:
    """It has no outline of its own, or it is part of the skyline and is pulled up or down."""
    if not found.is_distinct:
        return True
    above, below = anchoring.sky_around(canvas, found.coverage, scenery)
    if above < 0.5 or below > 0.5 or found.coverage.outline[:, 2].min() < -0.15:
        return False
    rise = abs(float(to_angles(drag.target)[1] - to_angles(drag.handle)[1]))
    return rise > 0.8 * drag.angle


def _object(
    canvas: Canvas, edit: Edit, coverage: Sheet, drags: Sequence[int], scenery: Scenery
) -> Subject:
    anchor = (
        anchoring.guess_anchor(canvas, coverage, scenery) if edit.anchor == "auto" else edit.anchor
    )
    normal = anchoring.wall_normal(canvas, coverage) if anchor == "wall" else None
    return Subject("object", tuple(drags), anchor, _ANCHORED[anchor], coverage.bitmap(), normal)
