"""One method on one case: make the edit, and note what it cost."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from .. import pipeline
from ..engines.warp.subjects import Subject, understand
from ..errors import SphereDragError
from ..files.reading import read_panorama
from ..files.writing import lossless_suffix, write_panorama
from ..image.canvas import Canvas
from ..runtime import Runtime
from ..selection import finding
from ..stopwatch import Stopwatch
from . import flat
from .cases import Case
from .methods import Method

_MEGABYTE = 2**20


@dataclass(frozen=True)
class Trial:
    result: str | None = None
    """The edited file's name, if the method made one."""
    seconds: float | None = None
    peak_memory_mb: float | None = None
    peak_gpu_memory_mb: float | None = None
    subjects: tuple[str, ...] = ()
    selections: tuple[Subject, ...] = ()
    """The warp engine's, for the flat baseline."""
    error: str | None = None
    """Why the method refused. The case then counts as unedited."""


def attempt(
    method: Method, case: Case, runtime: Runtime, folder: Path, selections: tuple[Subject, ...]
) -> Trial:
    if method.kind in ("no-edit", "truth"):
        return Trial()
    source = read_panorama(case.panorama)
    edit = method.configured(case.edit(source.panorama.grid))
    subjects: tuple[str, ...] = ()
    before = Canvas(source.panorama)
    finding.release()  # An earlier trial's selection would shorten this one's time.
    try:
        if method.kind == "flat":
            selections = selections or understand(before, edit)
        with _peak_memory() as peaks:
            stopwatch = Stopwatch()
            if method.kind == "flat":
                canvas = flat.run(before, edit, selections)
            else:
                result = pipeline.run(source.panorama, edit, runtime)
                canvas, subjects = result.canvas, tuple(d.subject for d in result.report.drags)
            seconds = stopwatch.working
    except SphereDragError as error:
        return Trial(error=str(error))
    selections = understand(before, edit) if method.kind == "warp" else ()
    name = case.name + lossless_suffix(source)
    write_panorama(source, canvas, folder / name)
    return Trial(name, seconds, peaks["host"], peaks.get("gpu"), subjects, selections)


@contextmanager
def _peak_memory() -> Iterator[dict[str, float]]:
    """The most that the process holds, models included. The system's own peak cannot be reset."""
    process, finished, peaks = psutil.Process(), threading.Event(), {"host": 0.0}

    def watch() -> None:
        while not peaks["host"] or not finished.wait(0.01):
            peaks["host"] = max(peaks["host"], process.memory_info().rss / _MEGABYTE)

    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        finished.set()
        watcher.join()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        peaks["gpu"] = torch.cuda.max_memory_allocated() / _MEGABYTE
