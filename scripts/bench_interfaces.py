"""Time each kind of edit through the command line and through Python, at several sizes.

    python scripts/bench_interfaces.py [--widths 1024 16384]
    python scripts/bench_interfaces.py --panorama FILE --light DRAG --object DRAG --stretch DRAG

Drags are X,Y:X,Y in pixels of the panorama at a width of 1024. The command line runs cold, file to
file. Python runs warm, array to array. The baseline is a process that only reads and writes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio
from bench_addon import enlarge

import spheredrag

SAMPLE = Path(spheredrag.__file__).with_name("samples") / "sunset.exr"
READ_AND_WRITE = "import OpenImageIO as o, sys; o.ImageBuf(sys.argv[1]).write(sys.argv[2])"


def timed(work: Callable[[], object]) -> str:
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.2f} s"


def python(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def measure(arguments: argparse.Namespace, width: int, folder: Path) -> dict[str, tuple[str, str]]:
    source, output = folder / "in.exr", folder / "out.exr"
    enlarge(arguments.panorama, width, source)
    pixels = oiio.ImageBuf(str(source)).get_pixels(oiio.HALF)
    rows = {"Baseline": (timed(partial(python, "-c", READ_AND_WRITE, source, output)), "")}
    edits = {
        "Move a light": (arguments.light, "auto"),
        "Move an object": (arguments.object, "move"),
        "Copy an object": (arguments.object, "copy"),
        "Remove an object": (arguments.object, "remove"),
        "Stretch": (arguments.stretch, "stretch"),
    }
    spheredrag.edit(SAMPLE, drags=[((292, 322), (340, 385))], engine="warp")
    for seed, (name, (text, mode)) in enumerate(edits.items()):
        drag = np.array([point.split(",") for point in text.split(":")], float)
        # Slightly apart each time, so that no edit finds the last one's selection in a cache.
        drag = (drag + 0.5 + seed / 4) * width / 1024 - 0.5
        options: dict[str, Any] = {"mode": mode, "engine": "warp"}
        command = ["-m", "spheredrag", "edit", str(source), "-o", str(output)]
        command += ["--drag", "{},{}:{},{}".format(*drag.flat)]
        command += [f"--{option}={value}" for option, value in options.items()]
        in_python = partial(spheredrag.edit, pixels, drags=[tuple(drag)], **options)
        rows[name] = timed(partial(python, *command)), timed(in_python)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--widths", type=int, nargs="+", default=[1024, 16384])
    parser.add_argument("--panorama", type=Path, default=SAMPLE)
    parser.add_argument("--light", default="614,246:560,200")
    parser.add_argument("--object", default="292,322:340,385")
    parser.add_argument("--stretch", default="800,235:800,215")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(arguments, width, Path(folder)) for width in arguments.widths]
    print("| |", " | ".join(f"CLI, {width} | Python, {width}" for width in arguments.widths), "|")
    print("|---" + "|---:|---:" * len(columns) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(cell for column in columns for cell in column[row]), "|")
    times = [timed(partial(python, "-m", "spheredrag", "--help")) for _ in range(5)]
    print("\n--help, median of five:", sorted(times)[2])


if __name__ == "__main__":
    main()
