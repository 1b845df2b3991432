"""A whole run of the benchmark, from cases to the report."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch

from .. import __version__
from ..batch.team import Team
from ..devices import find_device
from ..engines.diffusion.source import find_model, is_installed
from ..files.atomic import write_json, write_text
from ..progress import Progress
from ..runtime import Runtime
from . import builtin, methods
from .cases import Case, read_cases
from .page import render_page
from .perceptual import Networks
from .running import Shelf, applies, edit_all, judge_all
from .summary import paired_change, summarise
lazy from .pca import feature_pictures

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Plan:
    cases: Path | None = None
    """Without a folder, the built-in cases."""
    miniature: int = 0
    """Instead, this many of the miniature's scenes."""
    tags: Sequence[str] = ()
    methods: Sequence[str] = ()
    quick: bool = False
    sweeps: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)


def run(
    plan: Plan, runtime: Runtime, team: Team, folder: Path, report: Path, progress: Progress
) -> dict[str, Any] | None:
    """Write `report` as JSON and as HTML. Only the team's leader does, and returns it."""
    runtime = team.placed(runtime)
    device = find_device(runtime.device)
    names, not_run = _method_names(plan, runtime, device)
    chosen = methods.named(names, plan.settings)
    uses_model = any(method.kind == "diffusion" for method in chosen)
    if uses_model:
        find_model(runtime, progress)
    cases = _cases(plan, folder, team)
    chosen = [method for method in chosen if any(applies(method, case) for case in cases)]

    shelf = Shelf(folder, runtime)
    edit_all(shelf, chosen, team.share(cases), progress)
    networks = Networks(device)
    judge_all(shelf, chosen, team.share(cases), networks, progress)
    team.gather([])
    if not team.leads:
        return None

    results = {method.name: summarise(shelf, method, cases) for method in chosen}
    steps = pairwise(method.name for method in methods.ABLATION if method.name in results)
    findings = {
        "version": FORMAT_VERSION,
        "spheredrag": __version__,
        "machine": _machine(device, team),
        "model": Path(runtime.model_name).name if uses_model else None,
        "is_miniature": all(case.sheet.miniature for case in cases),
        "cases": {case.name: case.sheet.tags for case in cases},
        "unavailable": networks.missing,
        "not_run": not_run,
        "methods": results,
        "ablation_steps": {
            name: paired_change(results[previous], results[name], "distance_deg")
            for previous, name in steps
        },
    }
    figure = {}
    if plan.sweeps:
        figure = feature_pictures(cases[0], runtime, progress)
    shown = [method for method in chosen if method.name not in {m.name for m in methods.SWEPT}]
    pictures = {c.name: {m.name: shelf.path(m, c, ".view.jpg") for m in shown} for c in cases}
    json_file, html_file = report_files(report)
    write_json(findings, json_file)
    write_text(render_page(findings, pictures, figure), html_file)
    return findings


def report_files(report: Path) -> tuple[Path, Path]:
    if report.suffix.lower() == ".html":
        return report.with_suffix(".json"), report
    return report, report.with_suffix(".html")


def _method_names(
    plan: Plan, runtime: Runtime, device: torch.device
) -> tuple[list[str], dict[str, str]]:
    """Those to run, and why the others of the usual ones are not run."""
    diffusion = [method.name for method in (methods.FAST, *methods.ABLATION)]
    swept = [method.name for method in (*methods.ABLATION, *methods.SWEPT)] * plan.sweeps
    names = [*(plan.methods or (method.name for method in methods.GEOMETRIC)), *swept]
    if plan.methods:
        return names, {}
    if plan.quick:
        reason = "--quick leaves out diffusion"
    elif runtime.named_model or plan.sweeps:
        return names + diffusion, {}
    elif not is_installed(runtime.model_name):
        reason = "the model is not installed"
    elif device.type == "cpu":
        reason = "there is no GPU"
    else:
        return names + diffusion, {}
    return names, {name: reason for name in diffusion if name not in names}


def _cases(plan: Plan, folder: Path, team: Team) -> list[Case]:
    if plan.cases:
        return read_cases(plan.cases, plan.tags)
    made = folder / (f"cases-miniature-{plan.miniature}" if plan.miniature else "cases-quick")
    if team.leads and plan.miniature:
        builtin.write_miniature_cases(made, plan.miniature)
    elif team.leads:
        builtin.write_quick_cases(made)
    team.gather([])
    return read_cases(made, plan.tags)


def _machine(device: torch.device, team: Team) -> str:
    gpu = f", {torch.cuda.get_device_name(device)}" if device.type == "cuda" else ""
    cores = f"{os.cpu_count()} {platform.machine()} cores{gpu}"
    return f"{cores}, {team.size} × {torch.get_num_threads()} threads"
