"""What the benchmark compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..data.choices import Preset
from ..data.edit import Edit
from ..data.settings import PRESETS
from ..errors import SphereDragError


@dataclass(frozen=True)
class Method:
    name: str
    description: str
    kind: Literal["no-edit", "truth", "flat", "warp", "diffusion"]
    preset: Preset = "paper"
    overrides: Mapping[str, Any] = field(default_factory=dict)

    def configured(self, edit: Edit) -> Edit:
        if self.kind != "diffusion":
            return replace(edit, engine="warp")
        overrides = {**edit.overrides, **self.overrides}
        return replace(edit, engine="diffusion", preset=self.preset, overrides=overrides)


def _paper(name: str, description: str, **overrides: Any) -> Method:
    return Method(name, description, "diffusion", overrides=overrides)


_PAPER = PRESETS["paper"]
_STEPS, _WEIGHTS = (30, 35, 40, 45), (0, 0.05, 0.1, 0.15, 0.2)

GEOMETRIC = (
    Method("no-edit", "The panorama as it was.", "no-edit"),
    Method("truth", "The true answer, where there is one. It checks the measures.", "truth"),
    Method("warp", "The warp engine.", "warp"),
    Method("flat", "Cut, shift and inpaint in the flat image, with warp's selection.", "flat"),
)
FAST = Method("fast", "The diffusion engine's fast preset.", "diffusion", "fast")
ABLATION = (
    _paper("dragdiffusion", "The paper's baseline.", ar=False, gcta=False, ssrt=False),
    _paper("paper-ar", "With adaptive reprojection.", gcta=False, ssrt=False),
    _paper("paper-ar-gcta", "With great-circle directions too.", ssrt=False),
    _paper("paper", "SphereDrag as published: AR, GCTA and SSRT."),
)
SWEEPS: dict[str, dict[float, Method]] = {
    "t": {
        t: _paper(f"paper-t{t}", f"With t = {t}.", strength=t / _PAPER.ddim_steps) for t in _STEPS
    }
    | {_PAPER.inverted_steps: ABLATION[-1]},
    "λ": {w: _paper(f"paper-lambda{w}", f"With λ = {w}.", mask_weight=w) for w in _WEIGHTS}
    | {_PAPER.mask_weight: ABLATION[-1]},
}
SWEPT = tuple(m for sweep in SWEEPS.values() for m in sweep.values() if m not in ABLATION)
ALL = {method.name: method for method in (*GEOMETRIC, FAST, *ABLATION, *SWEPT)}


def named(names: Sequence[str], settings: Mapping[str, Any]) -> list[Method]:
    """The methods in the table's order, with `settings` beneath their own."""
    if unknown := [name for name in names if name not in ALL]:
        raise SphereDragError(f"There is no method {unknown[0]!r}. There are {', '.join(ALL)}.")
    chosen = [method for name, method in ALL.items() if name in names]
    return [
        replace(m, overrides={**settings, **m.overrides}) if m.kind == "diffusion" else m
        for m in chosen
    ]
