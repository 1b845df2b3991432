"""Time both diffusion presets beside the DragDiffusion baseline, on SD 1.5's architecture.

    python scripts/bench_diffusion.py [--device cuda] [--model FOLDER] [--compile]

A GPU runs every step. A CPU runs the first steps of each long stage, and counts the second one
for each that it left out.
"""

import argparse
import os
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
from baseline_diffusion import Baseline
from benching import SAMPLES, disc, enlarged
from random_sd15 import write_random_model

from spheredrag import devices
from spheredrag.data.area import Area
from spheredrag.data.edit import Drag, Edit
from spheredrag.data.settings import PRESETS
from spheredrag.engines.diffusion import cache, engine
from spheredrag.engines.diffusion.loading import load_model
from spheredrag.engines.warp import engine as warp
from spheredrag.geometry.sphere import Direction, as_direction, from_angles
from spheredrag.image.canvas import Canvas
from spheredrag.image.panorama import Panorama
from spheredrag.progress import Step
from spheredrag.runtime import Runtime

PAPER = PRESETS["paper"]
SAMPLED: dict[str, Any] = {"strength": 2 / PAPER.ddim_steps, "iterations": 3, "lora_steps": 2}
FULL_STEPS = {
    "Training the LoRA": PAPER.lora_steps,
    "Inverting": PAPER.inverted_steps,
    "Dragging": PAPER.iterations,
    "Denoising": PAPER.inverted_steps,
}
ROWS = {
    "Encode": ("Encoding",),
    "Invert": ("Inverting",),
    "Drag loop": ("Preparing the loop", "Dragging"),
    "Denoise": ("Denoising",),
    "Decode": ("Decoding",),
}
LORA = ("Encoding crops", "Training the LoRA")


@dataclass(frozen=True)
class Timing:
    seconds: dict[str, float]
    peak_gb: float

    def of(self, stages: tuple[str, ...]) -> float:
        return sum(self.seconds.get(stage, 0.0) for stage in stages)

    @property
    def total(self) -> float:
        return sum(self.seconds.values()) - self.of(LORA)


class StageClock:
    """A progress callback that books the time since the last report to the stage it named."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.restart()

    def restart(self) -> None:
        self.steps: dict[str, list[float]] = defaultdict(list)
        self._stage, self._since = "", time.perf_counter()

    def __call__(self, step: Step) -> None:
        if self.device.type != "cpu":
            torch.accelerator.synchronize()
        now = time.perf_counter()
        self.steps[self._stage].append(now - self._since)
        self._stage, self._since = step.stage if step.done < step.total else "", now


def at(longitude: float, latitude: float) -> Direction:
    return as_direction(from_angles(np.radians(longitude), np.radians(latitude)))


def panorama(width: int) -> Canvas:
    return Canvas(Panorama.of(enlarged(SAMPLES / "courtyard.exr", width)))


def baseline_job(model: Path, runtime: Runtime, clock: StageClock) -> Callable[[], object]:
    baseline = Baseline(model, clock.device, clock)
    size = 8 * baseline.unet.config.sample_size
    settings = replace(PAPER, **SAMPLED) if clock.device.type == "cpu" else PAPER
    return lambda: baseline.edit(torch.rand(1, 3, size, 2 * size) * 2 - 1, settings)


def preset_job(name: str, model: Path, runtime: Runtime, clock: StageClock) -> Callable[[], object]:
    """A 10° object in an 8K panorama, with its selection given."""
    canvas, handle = panorama(8192), at(-150, -32)
    target = at(-60, -32) if name == "fast, long drag" else at(-135, -32)
    selection = Area(disc(canvas.panorama, handle, 5).bitmap())
    edit = Edit((Drag(handle, target),), selection=selection, anchor="flat", engine="diffusion")
    if name == "paper":
        edit = replace(
            edit, preset="paper", overrides=SAMPLED if clock.device.type == "cpu" else {}
        )
    loaded = load_model(model, runtime)
    warp.run(panorama(1024), edit, clock)
    if name != "fast, whole loop":
        return lambda: engine.run(canvas, edit, model, runtime, clock)
    # The warp stops halfway, so that the loop runs every iteration that the preset allows.
    halfway = at(-143, -32)
    short = replace(edit, drags=(Drag(handle, halfway),))
    return lambda: engine.refine(
        loaded, replace(warp.run(canvas, short, clock), landed=(halfway,)), edit, clock
    )


def measure(name: str, model: Path, runtime: Runtime) -> Timing:
    cache.LIMIT_BYTES = 0  # It keeps nothing, so every run is cold.
    device = devices.find_device(runtime.device)
    clock = StageClock(device)
    is_baseline = name == "baseline"
    job = (
        baseline_job(model, runtime, clock)
        if is_baseline
        else preset_job(name, model, runtime, clock)
    )
    # A GPU's first run also loads kernels, and compiles them if asked to.
    for run in range(1 if device.type == "cpu" else 2):
        clock.restart()
        job()
        clock(Step(""))
        seconds = {stage: sum(steps) for stage, steps in clock.steps.items()}
        print(f"{name}, run {run + 1}: {sum(seconds.values()):.2f} s", flush=True)
    if device.type == "cpu" and not name.startswith("fast"):
        for stage, count in FULL_STEPS.items():
            seconds[stage] += (count - len(clock.steps[stage])) * clock.steps[stage][1]
    if device.type == "cuda":
        return Timing(seconds, torch.cuda.max_memory_reserved() / 2**30)
    return Timing(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)


def print_table(timings: dict[str, Timing]) -> None:
    def row(title: str, value: Callable[[Timing], float], unit: str = " s") -> None:
        print(f"| {title} |", " | ".join(f"{value(t):.2f}{unit}" for t in timings.values()), "|")

    print("| Stage |", " | ".join(timings), "|\n|---|" + "---:|" * len(timings))
    for title, stages in ROWS.items():
        row(title, lambda timing, stages=stages: timing.of(stages))  # type: ignore[misc]
    row("Warp, frame and lift", lambda timing: timing.total - sum(map(timing.of, ROWS.values())))
    row("**Total without LoRA**", lambda timing: timing.total)
    if "baseline" in timings:
        row("**Speed-up**", lambda timing: timings["baseline"].total / timing.total, "×")
    row("LoRA", lambda timing: timing.of(LORA))
    row("Peak memory", lambda timing: timing.peak_gb, " GB")


def main() -> None:
    methods = ["baseline", "paper", "fast", "fast, long drag", "fast, whole loop"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--model", type=Path, help="default: random weights, in a temporary folder")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--only", nargs="+", choices=methods, default=methods)
    arguments = parser.parse_args()
    runtime = Runtime(device=arguments.device, compile=arguments.compile)
    print(
        f"torch {torch.__version__}, {devices.find_device(runtime.device)}, {os.cpu_count()} cores"
    )
    # A process each, so that neither caches nor peak memory carry over.
    workers = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, workers:
        os.environ["HF_ASSETS_CACHE"] = folder
        model = arguments.model or workers.submit(write_random_model, Path(folder)).result()
        print_table(
            {n: workers.submit(measure, n, model, runtime).result() for n in arguments.only}
        )


if __name__ == "__main__":
    main()
