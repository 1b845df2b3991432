"""The one worker of this Blender, started when it is first needed."""

from pathlib import Path

import bpy

from ...core.spheredrag.data import protocol
from ...core.spheredrag.errors import SphereDragError
from ..backend.client import Client
from ..backend.environment import State
from ..settings import settings

running: Client | None = None
_started_with: tuple[Path, bool] | None = None


def is_set_up() -> bool:
    return settings().own_python is not None or settings().environment.state is State.READY


def log_file() -> Path:
    return Path(bpy.app.tempdir, "spheredrag-worker.log")


def start(python: Path | None = None) -> Client:
    variables = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    # The worker shares the cores with Blender. Threads that spin while they wait would stall both.
    variables |= {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}
    if not bpy.app.online_access:
        variables["HF_HUB_OFFLINE"] = "1"
    return Client(python or _python(), variables, log_file())


def client() -> Client:
    global running, _started_with
    wanted = _python(), bpy.app.online_access
    if running is not None:
        running.poll()
    if running is None or not running.is_running or wanted != _started_with:
        stop()
        running, _started_with = start(), wanted
    return running


def release_gpu() -> None:
    if running is not None and running.is_running:
        running.submit(protocol.Release(), lambda answer: None)


def stop() -> None:
    global running
    stopped, running = running, None
    if stopped is not None:
        stopped.close()


def _python() -> Path:
    if not is_set_up():
        raise SphereDragError("SphereDrag is not set up. Press Set Up in its sidebar tab.")
    return settings().own_python or settings().environment.python
