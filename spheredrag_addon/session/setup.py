"""The set-up, repair, removal or download that is under way."""

import platform
import sys
import time
from dataclasses import dataclass

import bpy

from ...core.spheredrag import __version__
from ...core.spheredrag.data import protocol
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.progress import Step
from ..backend import installer, torch_builds
from ..backend.installer import Task
from ..settings import settings
from . import notices, worker


@dataclass
class Chore:
    task: Task
    step: Step


current: Chore | None = None


def torch_build() -> torch_builds.TorchBuild:
    computer = torch_builds.this_computer()
    return (
        torch_builds.cpu_build(computer) if settings().cpu_only else torch_builds.choose(computer)
    )


def install() -> Task:
    worker.stop()
    environment = settings().environment
    return installer.install(
        environment, torch_build(), settings().sources, lambda: worker.start(environment.python)
    )


def remove() -> Task:
    worker.stop()
    return installer.remove(settings().environment)


def download_model() -> Task:
    if not bpy.app.online_access:
        raise SphereDragError("Blender is offline. Allow online access in its System preferences.")
    yield from installer.ask(worker.start, protocol.Download("diffusion", settings().machine))
    settings().has_model = bpy.context.preferences.is_dirty = True
    return "The diffusion model is ready."


def lacks_model() -> bool:
    return not (settings().has_model or settings().machine.runtime.named_model)


def copy_diagnostics() -> Task:
    environment = settings().environment
    lines = [
        f"SphereDrag {__version__} in Blender {bpy.app.version_string}",
        f"Python {sys.version.split()[0]} on {platform.platform()}",
        f"{torch_builds.this_computer()}, online: {bpy.app.online_access}",
        f"Environment {environment.root}: {environment.state.name.lower()}",
        f"Own Python: {settings().own_python}",
    ]
    for log in (environment.log, worker.log_file()):
        if log.exists():
            lines += ["", f"[{log.name}]", *log.read_text(errors="replace").splitlines()[-40:]]
    try:
        lines += [
            "",
            (yield from installer.ask(worker.start, protocol.Diagnose(settings().machine))),
        ]
    except SphereDragError as error:
        lines += ["", str(error)]
    bpy.context.window_manager.clipboard = "\n".join(lines)
    return "The diagnostics are on the clipboard."


def begin(task: Task) -> None:
    global current
    notices.clear()
    current = Chore(task, Step("Starting"))


def advance() -> None:
    global current
    if (chore := current) is None:
        return
    current = None
    try:
        chore.step = next(chore.task)
        current = chore
    except StopIteration as end:
        notices.post(end.value)
    except SphereDragError as error:
        notices.post(str(error), is_error=True)
    except OSError as error:
        notices.post(f"Cannot use {error.filename}: {error.strerror}.", is_error=True)


def wait() -> None:
    while current is not None:
        advance()
        time.sleep(0.02)


def cancel() -> None:
    global current
    chore, current = current, None
    if chore is not None:
        chore.task.close()
