"""The warp engine: lift every subject, stretch what is left, then set the subjects down."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ...data.edit import Edit, LightChange
from ...data.report import DragReport
from ...geometry.anchors import Motion, motion
from ...geometry.charts import Cap
from ...geometry.deformation import Deformation
from ...geometry.sphere import Array, angle_between, as_direction
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...progress import Progress, Step, counted, silent
from ...selection import drawn
from ..outcome import Outcome
from . import lighting, lights, objects
from .painting import confine
from .scenery import Scenery
from .shadows import find_shadow
from .stretch import stretch
from .subjects import Subject, is_pin, understand

Placing = Callable[[Canvas], Canvas]

_FELL_SHORT = np.radians(0.25)


# The matrices here are 3×3. BLAS's threads would only spin on them, beside our own.
@threadpool_limits.wrap(limits=1, user_api="blas")
def run(
    canvas: Canvas,
    edit: Edit,
    progress: Progress = silent,
    subjects: Sequence[Subject] | None = None,
) -> Outcome:
    """`subjects` may come from `understand` on any resolution of the same panorama."""
    if subjects is None:
        idle = all(is_pin(drag, edit) for drag in edit.drags) and edit.mode != "remove"
        subjects = (
            () if idle and edit.light == LightChange() else understand(canvas, edit, progress)
        )
    subjects = [subject for subject in subjects if _acts(subject, edit)]
    scenery = Scenery.of(canvas)
    landed = np.array([drag.target for drag in edit.drags]).reshape(-1, 3)
    things = [
        (subject, drawn.regridded(subject.bitmap, canvas.grid))
        for subject in subjects
        if subject.bitmap
    ]
    things = [(subject, coverage) for subject, coverage in things if coverage.values.any()]

    result = canvas
    placings: list[tuple[float, Placing]] = []
    placing: Placing
    for subject, coverage in counted("Filling", things, progress):
        if subject.kind == "light":
            light, cleared = lights.lift(result, coverage, scenery, edit.mask, edit.seed)
            carriage = objects.Carriage(_motion(subject, edit))
            placing = partial(
                lighting.place,
                light=light,
                motion=carriage.motion,
                change=edit.light,
                mask=edit.mask,
            )
        else:
            others = [other for _, other in things if other is not coverage]
            carriage = _carriage(subject, edit, coverage)
            placing, cleared = _lift_object(result, edit, subject, coverage, carriage, others)
        if edit.mode != "copy":
            result = cleared
        if edit.mode != "remove":
            drags = list(subject.drags)
            landed[drags] = carriage.forward(np.array([edit.drags[i].handle for i in drags]))
            placings.append((_remoteness(subject, carriage.forward(coverage.outline)), placing))

    if stretched := [i for subject in subjects if subject.kind == "stretch" for i in subject.drags]:
        pins = [*edit.pins, *(drag.handle for drag in edit.drags if is_pin(drag, edit))]
        progress(Step("Stretching"))
        result, landed[stretched] = stretch(result, edit, stretched, pins, scenery)
        progress(Step("Stretching", 1))
    for _, placing in counted("Placing", sorted(placings, key=lambda pair: -pair[0]), progress):
        result = placing(result)
    return _outcome(confine(canvas, result, edit.mask), edit, subjects, landed)


def _acts(subject: Subject, edit: Edit) -> bool:
    changes_in_place = subject.kind == "light" and edit.light != LightChange()
    moves = not all(is_pin(edit.drags[index], edit) for index in subject.drags)
    return moves or changes_in_place or edit.mode == "remove"


def _motion(subject: Subject, edit: Edit) -> Motion:
    return motion(subject.anchor, *_points(subject, edit), subject.wall_normal)


def _points(subject: Subject, edit: Edit) -> tuple[Array, Array]:
    """The handles and targets of a subject's drags, and of the pins on it."""
    pairs = [(edit.drags[index].handle, edit.drags[index].target) for index in subject.drags]
    if subject.kind == "object" and subject.bitmap:
        pairs += [(pin, pin) for pin in edit.pins if drawn.touches(subject.bitmap, pin)]
    handles, targets = np.array(pairs).transpose(1, 0, 2)
    return handles, targets


def _carriage(subject: Subject, edit: Edit, coverage: Sheet) -> objects.Carriage:
    if edit.mode == "remove":
        return objects.Carriage(Motion(np.eye(3)))
    rigid = _motion(subject, edit)
    handles, targets = _points(subject, edit)
    arrived = rigid.forward(handles)
    if angle_between(arrived, targets).max() < 1e-5:
        return objects.Carriage(rigid)
    size = Cap.holding([*rigid.forward(coverage.outline), *targets]).radius
    return objects.Carriage(rigid, Deformation(arrived, targets, min(6 * size, np.pi)))


def _lift_object(
    canvas: Canvas,
    edit: Edit,
    subject: Subject,
    coverage: Sheet,
    carriage: objects.Carriage,
    others: Sequence[Sheet],
) -> tuple[Placing, Canvas]:
    shadow = find_shadow(canvas, coverage, subject.anchor)
    cutout = objects.cut_out(canvas, coverage)
    if edit.mode != "copy":
        canvas = objects.clear(canvas, coverage, shadow, edit.seed, subject.wall_normal, others)
    outline = coverage.outline
    place = partial(objects.place, cutout=cutout, outline=outline, shadow=shadow, carriage=carriage)
    return place, canvas


def _remoteness(subject: Subject, outline: Array) -> float:
    """Things are set down from back to front. On a floor, the lower foot is the nearer."""
    layer = {"sky": 6, "flat": 4, "wall": 2, "standing": 0}[subject.anchor]
    return layer + float(outline[:, 2].min())


def _outcome(canvas: Canvas, edit: Edit, subjects: Sequence[Subject], landed: Array) -> Outcome:
    descriptions = {index: subject.description for subject in subjects for index in subject.drags}
    notes = tuple(dict.fromkeys(note for subject in subjects for note in subject.notes))
    reports, shortfalls = [], {}
    for index, drag in enumerate(edit.drags):
        hidden = edit.mask is not None and not edit.mask.coverage(landed[index : index + 1])[0]
        if hidden and edit.mode != "remove":
            landed[index] = drag.handle
        remaining = float(angle_between(landed[index], drag.target))
        if remaining > _FELL_SHORT:
            shortfalls[index] = (
                f"Drag {index + 1} falls {np.degrees(remaining):.1f}° short of its target: the "
                "mask's edge, a pin or another drag is in its way."
            )
        reports.append(DragReport(descriptions.get(index, "a pin"), float(np.degrees(remaining))))
    places = tuple(map(as_direction, landed))
    return Outcome(canvas, tuple(reports), notes, landed=places, shortfalls=shortfalls)
