"""Run methods on cases, keeping each result on disk so that a run can be shared and resumed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__, pipeline
from ..data import codec
from ..engines.warp.subjects import Subject
from ..files.atomic import replacing, write_json
from ..files.writing import write_picture
from ..progress import Progress, counted
from ..runtime import Runtime
from .cases import Case
from .measures import Judge
from .methods import ALL, Method
from .perceptual import Networks
from .trials import attempt

Record = dict[str, Any]


@dataclass(frozen=True)
class Shelf:
    """A folder for each method, with each case's result, record, picture and features."""

    folder: Path
    runtime: Runtime

    def path(self, method: Method, case: Case, ending: str) -> Path:
        return self.folder / method.name / f"{case.name}{ending}"

    def record(self, method: Method, case: Case) -> Record:
        """Empty unless it was made from this very case, model and settings."""
        path = self.path(method, case, ".json")
        record = codec.parse(path.read_bytes(), str(path)) if path.exists() else {}
        return record if record.get("key") == self._key(method, case) else {}

    def keep(self, method: Method, case: Case, record: Record) -> None:
        write_json({**record, "key": self._key(method, case)}, self.path(method, case, ".json"))

    def _key(self, method: Method, case: Case) -> str:
        model = (self.runtime.model_name, self.runtime.float32) * (method.kind == "diffusion")
        recipe = __version__, case.sheet, case.panorama.stat().st_size, method.overrides, model
        return hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]


def applies(method: Method, case: Case) -> bool:
    return method.kind != "truth" or case.truth is not None


def edit_all(
    shelf: Shelf, methods: Sequence[Method], cases: Sequence[Case], progress: Progress
) -> None:
    """Method by method and before any judging, so that each is timed with only its own models."""
    for method in methods:
        folder = shelf.folder / method.name
        folder.mkdir(parents=True, exist_ok=True)
        waiting = [c for c in cases if applies(method, c) and not shelf.record(method, c)]
        for case in counted(f"Editing with {method.name}", waiting, progress):
            stored = shelf.record(ALL["warp"], case).get("selections", ())
            selections = tuple(codec.decode(Subject, one, "a selection") for one in stored)
            trial = attempt(method, case, shelf.runtime, folder, selections)
            shelf.keep(method, case, codec.encode(trial))
        pipeline.release()


def judge_all(
    shelf: Shelf,
    methods: Sequence[Method],
    cases: Sequence[Case],
    networks: Networks,
    progress: Progress,
) -> None:
    for case in counted("Measuring", cases, progress):
        judge = None
        for method in methods:
            record = shelf.record(method, case)
            is_judged = "measures" in record and record["missing"] == sorted(networks.missing)
            if not applies(method, case) or is_judged:
                continue
            judge = judge or Judge(case, networks)
            given = case.truth if method.kind == "truth" and case.truth else case.panorama
            made = record["result"] and shelf.folder / method.name / record["result"]
            verdict = judge.verdict(made or given)
            write_picture(verdict.picture, shelf.path(method, case, ".view.jpg"))
            with replacing(shelf.path(method, case, ".npz")) as temporary:
                np.savez(temporary, allow_pickle=False, **verdict.features)
            judged = {"measures": verdict.measures, "missing": sorted(networks.missing)}
            shelf.keep(method, case, record | judged)
