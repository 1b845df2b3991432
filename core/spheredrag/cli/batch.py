"""`spheredrag batch`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..errors import SphereDragError
from ..runtime import Runtime
from .options import Device, Float32, Model
lazy from ..batch import running
lazy from ..batch.team import Team
lazy from ..data import codec
lazy from ..files.atomic import check_writable, write_json
lazy from .display import shown_progress


def command(
    manifest: Annotated[Path, Argument(help='JSON: {"items": [{"input", "output", "edit"}, …]}.')],
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write each item's outcome as JSON.")
    ] = None,
    model: Model = None,
    device: Device = "auto",
    float32: Float32 = False,
) -> None:
    """Apply many edits from a manifest. Run it again to resume."""
    if report:
        check_writable(report)
        if report.resolve() in running.files_of(manifest):
            raise SphereDragError(f"{report} is a file of the batch. Give the report its own name.")
    team, mine = Team.joined(), []
    with shown_progress() as progress:
        for item in running.run(manifest, Runtime(model, device, float32), team, progress):
            mine.append(item)
            if item.error:
                print(f"spheredrag: item {item.number}:", *item.error.splitlines(), file=sys.stderr)
            elif item.status == "done":
                engines = ", ".join(f"{edit.engine}, because {edit.reason}" for edit in item.edits)
                print(
                    f"Item {item.number}: wrote {item.output} ({engines}).", *item.notes, flush=True
                )
    items = sorted(team.gather(mine), key=lambda item: item.number)
    if not team.leads:
        return
    if report:
        write_json({"items": list(map(codec.encode, items))}, report)
    counts = Counter(item.status for item in items)
    print(f"{counts['done']} done, {counts['skipped']} done before, {counts['failed']} failed.")
    if counts["failed"]:
        raise Exit(1)
