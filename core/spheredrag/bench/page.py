"""The report as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..geometry.sphere import Array
from .measures import FOVS
from .methods import ABLATION, SWEEPS, SWEPT


@dataclass(frozen=True)
class Plot:
    title: str
    bars: list[tuple[str, float, float]]
    """A label, a value and its standard error."""

    @property
    def extent(self) -> float:
        return max(value + error for _, value, error in self.bars) or 1.0


def render_page(
    findings: Mapping[str, Any],
    pictures: Mapping[str, Mapping[str, Path]],
    figure: Mapping[str, Array],
) -> str:
    results = findings["methods"]
    main = {name: r for name, r in results.items() if name not in {m.name for m in SWEPT}}
    hard = {
        n: r["by_tag"]["seam or pole"] for n, r in main.items() if "seam or pole" in r["by_tag"]
    }
    plots = [
        _plot("Distance from the target, degrees", main, "mean_distance_deg"),
        _plot("Error against the truth at 60°, levels of 255", main, "truth_error_60"),
        _plot("The same error, on seam and pole cases", hard, "truth_error_60"),
    ]
    focus = "warp" if "warp" in main else list(main)[-1]
    scores = main[focus]["by_case"]
    pages = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template("page.html").render(
        **findings,
        main=main,
        focus=focus,
        fovs=FOVS,
        tags={tag: group["cases"] for tag, group in main[focus]["by_tag"].items()},
        ablation=[method for method in ABLATION if method.name in results],
        plots=[plot for plot in plots if plot.bars],
        sweeps=_sweep_plots(results),
        figure={name: _url(_jpeg(picture)) for name, picture in figure.items()},
        gallery={
            case: {name: _url(p.read_bytes()) for name, p in pictures[case].items() if p.exists()}
            for case in sorted(scores, key=lambda case: -scores[case]["distance_deg"])
        },
    )


def _sweep_plots(results: Mapping[str, Any]) -> list[list[Plot]]:
    kinds = {"if": "IF", "fid": "FID", "sfid": "sFID", "dino_fidelity": "DINO fidelity"}
    measures = {"mean_distance_deg": "Distance, degrees"} | {
        f"{kind}_{fov}": f"{title} at {fov}°" for kind, title in kinds.items() for fov in FOVS
    }
    groups = []
    for symbol, sweep in SWEEPS.items():
        run = {f"{symbol} = {v}": results[m.name] for v, m in sweep.items() if m.name in results}
        plots = [_plot(title, run, measure) for measure, title in measures.items()]
        groups.append([plot for plot in plots if len(plot.bars) > 1])
    return [group for group in groups if group]


def _plot(title: str, results: Mapping[str, Any], measure: str) -> Plot:
    known = {name: result for name, result in results.items() if result[measure] is not None}
    bars = [(n, r[measure], r["standard_errors"].get(measure) or 0) for n, r in known.items()]
    return Plot(title, bars)


def _jpeg(picture: Array) -> bytes:
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()


def _url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
