"""The edit that the worker is making, and its arrival in the world."""

import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...core.spheredrag.data import protocol
from ...core.spheredrag.data.edit import Edit
from ...core.spheredrag.errors import SphereDragError
from ..backend.client import Client, Job
from ..settings import settings
from ..world import draft, history, images, storage, textures
from . import notices, previews, worker

_VERBS = {"stretch": "Stretch", "copy": "Copy", "remove": "Remove"}


@dataclass
class Run:
    client: Client
    job: Job
    is_wanted: Callable[[], bool]
    deliver: Callable[[protocol.Applied], str]
    answers: list[protocol.Answer]


current: Run | None = None


def apply(world: bpy.types.World, edit: Edit) -> None:
    world_id, image_id = world.session_uid, textures.edited(world).image.session_uid
    drafted, label = draft.read(world), _label(edit)

    def find_world() -> bpy.types.World | None:
        return next((world for world in bpy.data.worlds if world.session_uid == world_id), None)

    def is_wanted() -> bool:
        """Not after an undo that took back the drag, nor when the world or its HDRI is gone."""
        try:
            image = textures.edited(world := find_world()).image
            return image.session_uid == image_id and draft.read(world) == drafted
        except SphereDragError:
            return False

    def deliver(applied: protocol.Applied) -> str:
        world = find_world()
        lamps = history.record(world, Path(applied.path), edit, label)
        draft.clear(world)
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            bpy.ops.ed.undo_push(message=f"SphereDrag: {label}")
        report = applied.report
        seconds = report.seconds.load + report.seconds.edit
        reason = f": {report.reason}" if edit.engine == "auto" else ""
        said = [f"{report.engine.title()}, {seconds:.1f} s{reason}.", *report.notes]
        return "\n".join([*said, *applied.notes, *(f"{name} followed." for name in lamps)])

    _start(world, edit, storage.results_folder(), None, is_wanted, deliver)


def save_copy(world: bpy.types.World, path: Path) -> None:
    """Write the shown picture in the format that `path` names."""

    def deliver(applied: protocol.Applied) -> str:
        Path(applied.path).replace(path)
        return "\n".join([f"Saved {path.name}.", *applied.notes])

    _start(world, Edit(engine="warp"), path.parent, path.suffix, lambda: True, deliver)


def advance(may_deliver: bool = True) -> None:
    global current
    if (run := current) is None:
        return
    if not run.is_wanted():
        cancel()
        notices.post("The edit was dropped, because the world changed meanwhile.")
    elif run.answers and may_deliver:
        current = None
        try:
            match run.answers[0]:
                case protocol.Applied() as applied:
                    notices.post(run.deliver(applied))
                case protocol.Failed(message):
                    notices.post(message, is_error=True)
        except OSError as error:
            notices.post(f"Cannot keep the result: {error.strerror}.", is_error=True)
        finally:
            _clear_up(run.job.request)


def wait() -> None:
    if current is not None:
        current.client.wait(current.job)
        advance()


def cancel() -> None:
    global current
    run, current = current, None
    if run is not None:
        run.client.cancel(run.job)
        if run.job.finished:
            _clear_up(run.job.request)


def _start(
    world: bpy.types.World,
    edit: Edit,
    folder: Path,
    suffix: str | None,
    is_wanted: Callable[[], bool],
    deliver: Callable[[protocol.Applied], str],
) -> None:
    global current
    client = worker.client()
    previews.make_way()
    images.forget_painting()
    source = images.as_source(textures.edited(world).image)
    # The worker writes beside the result's place. Only the add-on moves it there, in one step.
    workplace = folder / f".spheredrag-{uuid.uuid4().hex[:8]}"
    request = protocol.Apply(source, edit, settings().machine, str(workplace), suffix)
    answers: list[protocol.Answer] = []

    def finish(answer: protocol.Answer) -> None:
        answers.append(answer)
        if not isinstance(answer, protocol.Applied):
            _clear_up(request)

    notices.clear()
    current = Run(client, client.submit(request, finish), is_wanted, deliver, answers)


def _clear_up(request: protocol.Request) -> None:
    assert isinstance(request, protocol.Apply)
    workplace = Path(request.folder)
    shutil.rmtree(workplace, ignore_errors=True)
    if request.suffix is None:
        with suppress(OSError):  # Unless they hold results.
            workplace.parent.rmdir()
            workplace.parent.parent.rmdir()


def _label(edit: Edit) -> str:
    kinds = {thing.kind for thing, _ in previews.things_of(edit)}
    kind = kinds.pop() if len(kinds) == 1 else edit.subject
    if "stretch" in (kind, edit.mode):
        return "Stretch"
    if kind == "auto":
        return _VERBS.get(edit.mode, "Drag")
    return f"{_VERBS.get(edit.mode, 'Move')} {kind}"
