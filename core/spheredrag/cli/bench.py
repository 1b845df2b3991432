"""`spheredrag bench`."""

from pathlib import Path
from typing import Annotated, Any
lazy from tempfile import TemporaryDirectory

from typer import Argument, Option

from ..errors import SphereDragError
from ..runtime import Runtime
from .options import Device, Float32, Model, Settings, Texts, parse_settings
lazy from ..batch.team import Team
lazy from ..bench import benchmark
lazy from ..files.atomic import check_writable
lazy from .display import shown_progress


def command(
    cases: Annotated[
        Path | None, Argument(help="A folder of cases. Default: six built-in ones.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Leave out the diffusion methods.")] = False,
    report: Annotated[
        Path, Option(metavar="FILE", help="The JSON. The HTML page goes beside it.")
    ] = Path("bench.json"),
    method: Annotated[Texts, Option(metavar="NAME", help="Run only this. Repeatable.")] = None,
    tag: Annotated[
        Texts, Option(metavar="NAME", help="Only cases of this tag or name. Repeatable.")
    ] = None,
    sweeps: Annotated[
        bool, Option("--sweeps", help="Add the paper's sweeps of t and λ, and its PCA picture.")
    ] = False,
    miniature: Annotated[
        int, Option(metavar="N", min=0, help="Use N scenes of the miniature model as the cases.")
    ] = 0,
    keep: Annotated[
        Path | None, Option(metavar="FOLDER", help="Keep the results here, and resume from them.")
    ] = None,
    setting: Settings = None,
    model: Model = None,
    device: Device = "auto",
    float32: Float32 = False,
) -> None:
    """Compare the engines and baselines on drags with true answers."""
    if cases and miniature:
        raise SphereDragError("Give either a folder of cases or --miniature.")
    if keep and keep.is_file():
        raise SphereDragError(f"{keep} is a file. Give --keep a folder.")
    files = benchmark.report_files(report)
    for path in files:
        check_writable(path)
    team = Team.joined()
    if team.size > 1 and keep is None:
        raise SphereDragError("Give --keep a folder that all the processes can reach.")
    plan = benchmark.Plan(
        cases, miniature, tag or (), method or (), quick, sweeps, parse_settings(setting or [])
    )
    with TemporaryDirectory() as scratch, shown_progress() as progress:
        runtime = Runtime(model, device, float32)
        findings = benchmark.run(plan, runtime, team, keep or Path(scratch), report, progress)
    if findings:
        _print_table(findings)
        print(f"Wrote {files[0]} and {files[1]}.")


def _print_table(findings: dict[str, Any]) -> None:
    columns = {"mean_distance_deg": "distance, °", "truth_error_60": "error", "seconds": "seconds"}
    print(f"{'method':18}{'cases':>6}", *(f"{title:>12}" for title in columns.values()))
    for name, result in findings["methods"].items():
        cells = ("-" if result[key] is None else f"{result[key]:.2f}" for key in columns)
        refused = [f"({result['refused']} refused)"] * bool(result["refused"])
        print(f"{name:18}{result['cases']:6}", *(f"{cell:>12}" for cell in cells), *refused)
    for name, reason in findings["not_run"].items():
        print(f"{name:18}not run: {reason}")
