"""From each case's record to the report's numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .cases import Case
from .measures import FOVS
from .methods import Method
from .perceptual import frechet_distance
from .running import Record, Shelf, applies

_COSTS = "seconds", "peak_memory_mb", "peak_gpu_memory_mb"


def summarise(shelf: Shelf, method: Method, cases: Sequence[Case]) -> dict[str, Any]:
    cases = [case for case in cases if applies(method, case)]
    rows = {case.name: _row(shelf.record(method, case)) for case in cases}
    groups: dict[str, list[Record]] = {}
    for case in cases:
        tags = {*case.sheet.tags}
        for tag in tags | ({"seam or pole"} if tags & {"seam", "pole"} else set()):
            groups.setdefault(tag, []).append(rows[case.name])
    return {
        "description": method.description,
        "settings": dict(method.overrides),
        **_aggregate(list(rows.values())),
        **_set_distances(shelf, method, cases),
        "by_tag": {tag: _aggregate(groups[tag]) for tag in sorted(groups)},
        "by_case": rows,
    }


def paired_change(first: Record, second: Record, measure: str) -> dict[str, float | None]:
    """How a measure differs between two methods on the same cases, where their luck cancels."""
    pairs = (
        (row[measure], second["by_case"][name][measure]) for name, row in first["by_case"].items()
    )
    changes = [b - a for a, b in pairs if a is not None and b is not None]
    return {"mean": _mean(changes), "standard_error": _standard_error(changes)}


def _row(record: Record) -> Record:
    return record["measures"] | {name: record[name] for name in (*_COSTS, "subjects", "error")}


def _aggregate(rows: list[Record]) -> Record:
    summary: Record = {"cases": len(rows), "refused": sum(bool(row["error"]) for row in rows)}
    errors = {}
    for name in rows[0]:
        values = [row[name] for row in rows if row[name] is not None]
        if name.startswith("peak"):
            summary[name] = max(values, default=None)
        elif name not in ("subjects", "error"):
            # Without the network, IF is known only where nothing changed, which is no fair mean.
            known = values if len(values) == len(rows) or not name.startswith("if_") else []
            key = "mean_distance_deg" if name == "distance_deg" else name
            summary[key], errors[key] = _mean(known), _standard_error(known)
    summary["median_distance_deg"] = float(np.median([row["distance_deg"] for row in rows]))
    return summary | {"standard_errors": errors}


def _set_distances(shelf: Shelf, method: Method, cases: Sequence[Case]) -> Record:
    features = [dict(np.load(shelf.path(method, case, ".npz"))) for case in cases]

    def distance(name: str) -> float | None:
        if not all(features):
            return None
        sets = ([of[f"{name}/{side}"] for of in features] for side in ("original", "edited"))
        return frechet_distance(*map(np.concatenate, sets))

    names = [f"{kind}_{fov}" for kind in ("fid", "sfid") for fov in FOVS]
    return {name: distance(name) for name in names}


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _standard_error(values: list[float]) -> float | None:
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
