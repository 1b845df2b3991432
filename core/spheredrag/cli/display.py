"""Progress on the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich import progress as bars
lazy from rich.console import Console

from ..progress import Progress, Step


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A bar on a terminal. In a log, one line for each stage that takes several steps."""
    if not sys.stderr.isatty():
        yield _log_stage
        return

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    counts = bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    with bars.Progress(*columns, *counts, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=1)

        def show(step: Step) -> None:
            change = bar.reset if step.done == 0 else bar.update
            change(task, description=step.stage, completed=step.done, total=step.total)

        yield show


def _log_stage(step: Step) -> None:
    if step.done == 0 and step.total > 1:
        print(f"{step.stage}: {step.total} steps", flush=True)
