"""What the worker has made for the viewport: the picture, the selection and the filled preview.

`sync` compares what is wanted with what was last asked for, so undo, a typed value and a drag all
bring a new preview in the same way.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import bpy
import numpy as np

from ...core.spheredrag.data import protocol
from ...core.spheredrag.data.edit import Drag, Edit
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.geometry.sphere import Array, Direction
from ..backend.client import Job
from ..world import draft, images, storage, textures
from . import gesture, notices, worker


@dataclass(frozen=True, eq=False)
class Picture:
    texels: Array
    luminance: Array
    facts: protocol.Opened


@dataclass(frozen=True, eq=False)
class Fill:
    edit: Edit
    texels: Array
    box: tuple[float, float, float, float]


@dataclass
class Previews:
    picture: Picture | None = None
    is_outdated: bool = False
    """The picture is an earlier step's. It is shown until the next arrives, against flicker."""
    things: list[tuple[protocol.Thing, tuple[Direction, ...]]] = field(default_factory=list)
    """Each with the handles that it was found from."""
    fill: Fill | None = None
    asked_image: Hashable = None
    asked_edit: tuple[Edit, bool] | None = None
    complaint: notices.Notice | None = None
    """Why the last question failed. It is withdrawn with the next."""
    opening: Job | None = None
    jobs: list[Job] = field(default_factory=list)


known = Previews()
_spent: set[Path] = set()


def sync(world: bpy.types.World | None) -> None:
    try:
        image = textures.edited(world).image
        edit = gesture.current.start if gesture.current else draft.read(world)
    except SphereDragError:
        return  # The panel tells of it.
    wanted_edit = edit, gesture.current is None
    fingerprint = images.fingerprint(image)
    is_new_image = fingerprint != known.asked_image
    if not (is_new_image or wanted_edit != known.asked_edit) or not worker.is_set_up():
        return
    if notices.latest is known.complaint:
        notices.clear()
    make_way()
    known.asked_image, known.asked_edit = fingerprint, wanted_edit
    try:
        source = images.as_source(image)
        is_opening = known.opening is not None and known.opening.is_active
        if is_new_image or not (is_opening or (known.picture and not known.is_outdated)):
            _open(source)
        _ask_about(source, *wanted_edit)
    except SphereDragError as error:
        known.complaint = notices.post(str(error), is_error=True)


def things_of(edit: Edit) -> Iterator[tuple[protocol.Thing, list[Drag]]]:
    """The known things that this edit still holds, each with its drags as they are now."""
    drags = {drag.handle: drag for drag in edit.drags}
    for thing, handles in known.things:
        if all(handle in drags for handle in handles):
            yield thing, [drags[handle] for handle in handles]


def size_of(image: bpy.types.Image) -> tuple[int, int] | None:
    """`image.size` would make Blender read the whole file."""
    if known.picture and not known.is_outdated and known.asked_image == images.fingerprint(image):
        return known.picture.facts.width, known.picture.facts.height
    return None


def active_job() -> Job | None:
    return next((job for job in (known.opening, *known.jobs) if job and job.is_active), None)


def make_way() -> None:
    """Cancel what was asked about the edit. The next `sync` asks again for what is missing."""
    for job in known.jobs:
        if job.is_active and worker.running:
            worker.running.cancel(job)
            known.asked_edit = None
    known.jobs.clear()


def forget() -> None:
    global known
    make_way()
    if known.opening and worker.running:
        worker.running.cancel(known.opening)
    known = Previews()


def _open(source: protocol.Source) -> None:
    texels, luminance = storage.scratch_file(".npy"), storage.scratch_file(".npy")

    def take(answer: protocol.Answer) -> None:
        known.picture, known.fill, known.is_outdated = None, None, False
        if isinstance(answer, protocol.Opened):
            known.picture = Picture(np.load(texels, mmap_mode="c"), np.load(luminance), answer)

    if known.opening:
        worker.client().cancel(known.opening)
    known.things, known.is_outdated = [], True
    request = protocol.Open(source, str(texels), str(luminance))
    known.opening = _submit(request, take, texels, luminance)


def _ask_about(source: protocol.Source, edit: Edit, is_released: bool) -> None:
    texels = storage.scratch_file(".npy")

    def take_things(answer: protocol.Answer) -> None:
        things = answer.things if isinstance(answer, protocol.Selected) else ()
        known.things = [(t, tuple(edit.drags[i].handle for i in t.drags)) for t in things]

    def take_fill(answer: protocol.Answer) -> None:
        if isinstance(answer, protocol.Previewed):
            known.fill = Fill(edit, np.load(texels), answer.box)

    # The paper's method selects nothing, and its result is not the warp's.
    if edit.preset == "paper" or not (edit.drags or draft.changes_anything(edit)):
        known.things = []
        return
    known.jobs.append(_submit(protocol.Select(source, edit), take_things))
    if is_released and draft.changes_anything(edit):
        known.jobs.append(_submit(protocol.Preview(source, edit, str(texels)), take_fill, texels))


def _submit(
    request: protocol.Request, take: Callable[[protocol.Answer], None], *files: Path
) -> Job:
    def finish(answer: protocol.Answer) -> None:
        if isinstance(answer, protocol.Failed):
            known.complaint = notices.post(answer.message, is_error=True)
        if not isinstance(answer, protocol.Stopped):
            take(answer)
        _spent.update(files)
        for path in list(_spent):
            with suppress(PermissionError):  # Windows keeps a file for as long as it is mapped.
                path.unlink(missing_ok=True)
                _spent.remove(path)

    return worker.client().submit(request, finish)
