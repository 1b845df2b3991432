"""Apply a manifest's edits. Models stay loaded from one item to the next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from .. import memory, pipeline
from ..data.report import Report
from ..errors import SphereDragError
from ..files.atomic import discard_leftovers, make_folder
from ..files.reading import read_panorama
from ..files.writing import apply, check_output, write_panorama
from ..image.canvas import Canvas
from ..progress import Progress, Step
from ..runtime import Runtime
from .manifest import Item, Rejected, read_manifest
from .receipts import Receipts
from .team import Team


@dataclass(frozen=True)
class Finished:
    number: int
    status: Literal["done", "skipped", "failed"]
    output: str | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    edits: tuple[Report, ...] = ()


def run(manifest: Path, runtime: Runtime, team: Team, progress: Progress) -> Iterator[Finished]:
    """Work through this process's share of the items."""
    items, runtime = read_manifest(manifest), team.placed(runtime)
    receipts = Receipts(manifest.with_name(f".{manifest.name}.done"), runtime)
    make_folder(receipts.folder)
    for item in team.share(items):
        if isinstance(item, Rejected):
            yield Finished(item.number, "failed", error=item.reason)
        elif receipts.is_done(item):
            yield Finished(item.number, "skipped", str(item.output))
        else:
            yield _attempt(item, receipts, _labelled(progress, f"{item.number} of {len(items)}"))


def files_of(manifest: Path) -> set[Path]:
    items = [item for item in read_manifest(manifest) if isinstance(item, Item)]
    named = [path for item in items for path in (item.source, item.output)]
    return {path.resolve() for path in (manifest, *named)}


def _attempt(item: Item, receipts: Receipts, progress: Progress) -> Finished:
    try:
        with memory.explained():
            finished = _edit(item, receipts.runtime, progress)
        receipts.sign(item)
    except Exception as error:  # Even a fault of ours in one item must not cost a night's batch.
        reason = str(error) if isinstance(error, SphereDragError) else repr(error)
        return Finished(item.number, "failed", str(item.output), reason)
    return finished


def _edit(item: Item, runtime: Runtime, progress: Progress) -> Finished:
    progress(Step("Reading"))
    source = read_panorama(item.source, item.layout)
    make_folder(item.output.parent)
    check_output(item.source, item.output)
    discard_leftovers(item.output)
    reports, notes = [], []
    for edit in item.edits:
        result = pipeline.run(source.panorama, edit, runtime, progress)
        reports.append(result.report)
        notes += [*result.report.notes, *apply(source, result.canvas)]
    progress(Step("Writing"))
    notes += write_panorama(source, Canvas(source.panorama), item.output)
    return Finished(item.number, "done", str(item.output), None, tuple(notes), tuple(reports))


def _labelled(progress: Progress, label: str) -> Progress:
    return lambda step: progress(replace(step, stage=f"Item {label}: {step.stage}"))
