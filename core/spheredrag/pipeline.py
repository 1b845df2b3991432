"""The one way from an edit to edited pixels. Every interface calls `run`."""

import gc
import sys
from dataclasses import dataclass, replace
from importlib import import_module

from . import memory
from .data.area import Area
from .data.edit import Edit
from .data.report import Report, Seconds
from .engines.choice import choose_engine
from .engines.outcome import Outcome
from .errors import SphereDragError
from .image.canvas import Canvas, Patch
from .image.panorama import Panorama
from .image.resample import strips
from .progress import Progress, silent
from .runtime import Runtime
from .stopwatch import Stopwatch, loading, unreported_loading

_HOLDERS_OF_MODELS = ("engines.diffusion.loading", "selection.finding", "selection.sam")


@dataclass(frozen=True)
class Result:
    canvas: Canvas
    report: Report


def run(
    panorama: Panorama, edit: Edit, runtime: Runtime | None = None, progress: Progress = silent
) -> Result:
    """Make the edit as patches over the panorama, which stays as it is."""
    stopwatch = Stopwatch()
    runtime = runtime or Runtime()
    canvas = Canvas(panorama)
    with memory.explained():
        _check_points(canvas, edit)
        engine, reason = choose_engine(canvas, edit, runtime)
        outcome = _run_engine(engine, canvas, edit, runtime, progress)
        patches = outcome.canvas.patches
        if edit.mask is not None:
            patches = tuple(_confined(patch, edit.mask, canvas) for patch in patches)
    notes = (*outcome.notes, *outcome.shortfalls.values())
    if edit.drags and not any(patch.changed.any() for patch in patches):
        notes += ("Nothing changed.",)
    preset = edit.preset if engine == "diffusion" else None
    seconds = Seconds(unreported_loading(), stopwatch.working)
    report = Report(engine, reason, preset, outcome.device, outcome.drags, notes, seconds)
    return Result(canvas.painted(*patches), report)


def prepare() -> None:
    """Import what nearly every edit needs, for a caller that is waiting for its file anyway."""
    with loading():
        import_module(".engines.warp.engine", __package__)


def release() -> None:
    """Drop the loaded models, and give their memory back to other programs."""
    for name in _HOLDERS_OF_MODELS:
        if module := sys.modules.get(f"{__package__}.{name}"):
            module.release()
    if "torch" in sys.modules:
        from .devices import return_memory

        gc.collect()
        return_memory()


def _run_engine(
    engine: str, canvas: Canvas, edit: Edit, runtime: Runtime, progress: Progress
) -> Outcome:
    if not edit.drags and edit.mode != "remove":
        return Outcome(canvas, ())
    if engine == "warp":
        with loading():
            from .engines.warp import engine as warp
        return warp.run(canvas, edit, progress)
    with loading():
        from .engines.diffusion.source import find_model

        # Before the seconds that importing torch takes, so that a missing model is told at once.
        source = find_model(runtime, progress)
        from .engines.diffusion import engine as diffusion
    return diffusion.run(canvas, edit, source, runtime, progress)


def _check_points(canvas: Canvas, edit: Edit) -> None:
    for number, drag in enumerate(edit.drags, 1):
        if not canvas.grid.contains(*canvas.grid.pixels([drag.handle, drag.target])).all():
            raise SphereDragError(
                f"Drag {number} leaves the part of the sphere that the panorama covers. "
                "Keep both of its points on the picture."
            )


def _confined(patch: Patch, mask: Area, source: Canvas) -> Patch:
    """Whatever an engine did, nothing changes outside the mask, and grey lets a share through."""
    radiance, changed = patch.radiance.copy(), patch.changed.copy()
    for strip in strips(patch.box):
        rows = strip.rows_in(patch.box)
        share = mask.coverage(strip.all_directions())
        changed[rows] &= share > 0
        if (partly := changed[rows] & (share < 1)).any():
            before = source.read(strip)[partly]
            radiance[rows][partly] = before + share[partly, None] * (
                radiance[rows][partly] - before
            )
    return replace(patch, radiance=radiance, changed=changed)
