"""Time each kind of edit through the command line and through Python, at several sizes.

    python scripts/bench_interfaces.py [--widths 1024 16384] [--model FOLDER] [--preset paper]
    python scripts/bench_interfaces.py --panorama FILE --light DRAG --object DRAG --stretch DRAG

Drags are X,Y:X,Y in pixels of the panorama at a width of 1024. The command line runs cold, file to
file. Python runs warm, array to array. The baseline is a process that only reads and writes.
With a model, a diffusion preset is timed in place of the warp engine.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from benching import PLAIN_COPY, SAMPLES, enlarged, python, save, scene_arguments, seconds

import spheredrag
from spheredrag.files.reading import read_panorama

RUNS = 3


def edits(arguments: argparse.Namespace) -> Iterator[tuple[str, str, dict[str, Any]]]:
    if arguments.model:
        options = {"engine": "diffusion", "preset": arguments.preset, "model": arguments.model}
        yield f"Diffusion, `{arguments.preset}`", arguments.object, options
        return
    warp = {"engine": "warp"}
    yield "Move a light", arguments.light, warp
    yield "Change a light", arguments.light, warp | {"light": {"strength": 2, "size": 2}}
    for mode in ("move", "copy", "remove"):
        yield f"{mode.title()} an object", arguments.object, warp | {"mode": mode}
    yield "Stretch", arguments.stretch, warp | {"mode": "stretch"}


def as_words(options: dict[str, Any], prefix: str = "--") -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, dict):
            yield from as_words(value, f"{prefix}{name}-")
        else:
            yield f"{prefix}{name}={value}"


def measure(arguments: argparse.Namespace, width: int, folder: Path) -> dict[str, str]:
    source, output = folder / "in.exr", folder / "out.exr"
    save(enlarged(arguments.panorama, width), source, "half")
    pixels = read_panorama(source).panorama.pixels
    # A little apart each time, so that no edit finds an earlier one's work in a cache.
    jitter = np.random.default_rng(0)

    def drag_from(text: str) -> Any:
        points = np.array([point.split(",") for point in text.split(":")], float)
        return (points + jitter.uniform(0, 1, 2)) * width / 1024 - 0.5

    def cold(*words: str | Path) -> float:
        output.unlink(missing_ok=True)
        return seconds(python, *words)

    plain = median(cold("-c", PLAIN_COPY, source, output) for _ in range(RUNS))
    rows = {"Plain read and write": f"{plain:.2f} |"}
    for name, text, options in edits(arguments):
        if "model" in options:
            spheredrag.edit(SAMPLES / "sunset.exr", drags=[((9, 9), (9, 9))], **options)
        times = []
        for _ in range(1 if "model" in options else RUNS):
            drag = "--drag={},{}:{},{}".format(*drag_from(text).flat)
            command = "-m", "spheredrag", "edit", str(source), "-o", str(output), drag
            warm = partial(spheredrag.edit, pixels, drags=[tuple(drag_from(text))], **options)
            times.append((cold(*command, *as_words(options)), seconds(warm)))
        rows[name] = "{:.2f} | {:.2f}".format(*np.median(times, axis=0))
    return rows


def main() -> None:
    arguments = scene_arguments(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HF_ASSETS_CACHE"] = folder
        spheredrag.edit(SAMPLES / "sunset.exr", drags=[((292, 322), (340, 385))], engine="warp")
        columns = [measure(arguments, width, Path(folder)) for width in arguments.widths]
    print("| |", " | ".join(f"CLI, {width} | Python, {width}" for width in arguments.widths), "|")
    print("|---" + "|---:|---:" * len(columns) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")
    helps = [seconds(python, "-m", "spheredrag", "--help") for _ in range(5)]
    print(f"\n--help: {median(helps):.2f} s")


if __name__ == "__main__":
    main()
