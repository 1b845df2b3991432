"""`spheredrag batch`."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..errors import SphereDragError
from ..runtime import Runtime


def command(
    manifest: Annotated[Path, Argument(help='JSON: {"items": [{"input", "output", "edit"}, …]}.')],
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write each item's outcome as JSON.")
    ] = None,
    model: Annotated[str | None, Option(help="A hub id, a folder or a .safetensors file.")] = None,
    device: Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    float32: Annotated[bool, Option("--float32", help="Do not use half precision.")] = False,
) -> None:
    """Apply many edits from a manifest. Run it again to resume."""
    from ..batch import running
    from ..batch.team import Team
    from ..data import codec
    from ..files.atomic import check_writable, replacing
    from .display import shown_progress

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
        with replacing(report) as temporary:
            temporary.write_text(json.dumps({"items": list(map(codec.encode, items))}, indent=1))
    counts = Counter(item.status for item in items)
    print(f"{counts['done']} done, {counts['skipped']} done before, {counts['failed']} failed.")
    if counts["failed"]:
        raise Exit(1)
