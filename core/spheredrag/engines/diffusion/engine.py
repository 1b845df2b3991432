"""The diffusion engine: frame the edit, run the model on each frame, and lift what it made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ... import devices, memory
from ...data.edit import Edit
from ...data.report import DragReport
from ...errors import SphereDragError
from ...geometry.sphere import Array, angle_between, as_direction
from ...geometry.views import Equirect
from ...image.canvas import Canvas
from ...image.tone import Tone
from ...lift.layers import Working
from ...lift.lift import lift
from ...progress import Progress, Step
from ...runtime import Runtime
from ...stopwatch import loading
from ..outcome import Outcome
from .frames import Frame, Planner
from .loading import load_model
from .model import Model
from .stages import Stages, Take

_MEMORY_REMEDY = (
    "Stop rendering and close other programs, or use the fast preset or the warp engine."
)


def run(canvas: Canvas, edit: Edit, source: Path, runtime: Runtime, progress: Progress) -> Outcome:
    _check_supported(edit)
    with memory.explained(_MEMORY_REMEDY):
        progress(Step("Loading the model"))
        with loading():
            model = load_model(source, runtime)
        return refine(model, _starting_point(canvas, edit, progress), edit, progress)


def refine(model: Model, start: Outcome, edit: Edit, progress: Progress) -> Outcome:
    """Repaint what `start` guessed, and drag whatever has not yet landed on its target."""
    settings, canvas = edit.settings(), start.canvas
    targets = np.array([drag.target for drag in edit.drags]).reshape(-1, 3)
    handles = np.array(start.landed) if start.landed else targets.copy()
    frames = Planner(edit, settings, canvas, handles, model.size, model.cell).frames()
    for frame in frames:
        frame_progress = _with_all_handles(progress, handles, frame)
        stages = Stages(model, settings, edit.prompt, edit.seed, frame_progress)
        canvas, tracked = _edit_frame(stages, canvas, frame)
        handles[list(frame.drags)] = tracked[: len(frame.drags)]
    remaining = np.degrees(angle_between(handles, targets)).tolist()
    drags = tuple(map(DragReport, (drag.subject for drag in start.drags), remaining))
    # The loop has since worked on those drags, and `remaining` tells how that went.
    pulled = {index for frame in frames for index in frame.drags}
    shortfalls = {index: note for index, note in start.shortfalls.items() if index not in pulled}
    landed = tuple(map(as_direction, handles))
    return Outcome(canvas, drags, start.notes, str(model.device), landed, shortfalls)


def _check_supported(edit: Edit) -> None:
    needs_warp = edit.mode in ("copy", "remove") or edit.light != Edit().light
    if needs_warp and not edit.settings().warp_first:
        raise SphereDragError(
            "The paper's method only drags. To copy, remove or change a light, "
            "use the fast preset or the warp engine."
        )


def _starting_point(canvas: Canvas, edit: Edit, progress: Progress) -> Outcome:
    if not edit.settings().warp_first:
        reports = tuple(DragReport("the features at the handle", 0.0) for _ in edit.drags)
        return Outcome(canvas, reports, landed=tuple(drag.handle for drag in edit.drags))
    with loading():
        from ..warp import engine as warp
    warped = warp.run(canvas, edit, progress)
    # A removal has nowhere to land.
    return replace(warped, landed=None) if edit.mode == "remove" else warped


def _edit_frame(stages: Stages, canvas: Canvas, frame: Frame) -> tuple[Canvas, Array]:
    view = frame.view
    radiance = whole = canvas.render(view)
    if view.wraps and np.isclose(view.rotation[2, 2], 1):
        # Crops wrap round, so one exposure and LoRA of the unturned panorama serve its next drag.
        whole = canvas.render(Equirect.whole(view.width, view.height))
    tone = Tone.fitted(whole, canvas.panorama.is_hdr).showing(radiance[frame.editable])
    display = tone.display(radiance)
    lora_picture = tone.display(whole) if stages.settings.lora else None
    take = _within_memory(stages, frame, display, lora_picture)
    if not np.isfinite(take.edited).all() or not np.isfinite(take.reproduced).all():
        raise SphereDragError("The model gave invalid numbers. Try --float32, or another model.")
    stages.progress(Step("Restoring detail"))
    moved = slice(len(frame.drags))
    seeds = list(zip(frame.handles[moved], take.handles[moved], strict=True))
    working = Working(view, tone, display, take.reproduced, take.edited, frame.editable)
    return canvas.painted(*lift(canvas, working, seeds)), take.handles


def _within_memory(
    stages: Stages, frame: Frame, display: Array, lora_picture: Array | None
) -> Take:
    with _repeatable():
        try:
            return stages.run(frame, display, lora_picture)
        except Exception as error:
            if not memory.ran_out(error):
                raise
        # Outside the handler, whose traceback would keep the failed attempt's tensors alive.
        gc.collect()
        devices.return_memory()
        with stages.model.economising():
            return stages.run(frame, display, lora_picture)


@contextmanager
def _repeatable() -> Iterator[None]:
    """The loop amplifies rounding, so the same seed needs kernels that add up in a fixed order."""
    settings: Any = torch.utils.deterministic
    before = torch.are_deterministic_algorithms_enabled(), settings.fill_uninitialized_memory
    torch.use_deterministic_algorithms(True)
    settings.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before[0])
        settings.fill_uninitialized_memory = before[1]


def _with_all_handles(progress: Progress, handles: Array, frame: Frame) -> Progress:
    """Turn a frame's tracked points into one handle for each drag of the whole edit."""

    def report(step: Step) -> None:
        if step.handles:
            tracked = dict(zip(frame.drags, step.handles, strict=False))
            every = (tracked.get(index, as_direction(at)) for index, at in enumerate(handles))
            step = replace(step, handles=tuple(every))
        progress(step)

    return report
