"""Time the add-on in a real Blender window, on a panorama enlarged to several sizes.

    python scripts/bench_addon.py [--widths 1024 8192 16384]
    python scripts/bench_addon.py --panorama FILE --light X,Y:X,Y --object X,Y:X,Y

Drags are in pixels of the panorama at a width of 1024.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import blenders
import build_extension
import cv2
import numpy as np
import OpenImageIO as oiio


def enlarge(source: Path, width: int, path: Path) -> None:
    """With grain, so that the file is as slow to read and write as a photograph."""
    pixels = oiio.ImageBuf(str(source)).get_pixels(oiio.FLOAT)[..., :3]
    large = cv2.resize(pixels, (width, width // 2), interpolation=cv2.INTER_LINEAR)
    if width > pixels.shape[1]:
        large *= 0.98 + 0.04 * np.random.default_rng(0).random(large.shape, np.float32)
    oiio.ImageBuf(np.minimum(large, 65_000, out=large)).write(str(path), "half")


def measure(arguments: argparse.Namespace, width: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        enlarge(arguments.panorama, width, folder / "panorama.exr")
        variables = {"EXTENSION_ZIP": str(build_extension.build(folder))}
        variables |= {"LIGHT_DRAG": arguments.light, "OBJECT_DRAG": arguments.object}
        script = blenders.REPOSITORY / "scripts/in_blender/timing.py"
        output = blenders.run_in_window(script, folder, variables, timeout=500)
        if "SCRIPT FINISHED" not in output or "Traceback" in output:
            sys.exit(output)
        print(*(line for line in output.splitlines() if line.startswith("The longest")))
        return json.loads((folder / "timings.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--widths", type=int, nargs="+", default=[1024, 8192, 16384])
    sample = blenders.REPOSITORY / "core/spheredrag/samples/sunset.exr"
    parser.add_argument("--panorama", type=Path, default=sample)
    parser.add_argument("--light", default="614,246:560,200")
    parser.add_argument("--object", default="292,322:340,385")
    arguments = parser.parse_args()
    columns = [measure(arguments, width) for width in arguments.widths]
    print("| Width |", " | ".join(map(str, arguments.widths)), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
