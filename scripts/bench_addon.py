"""Time the add-on in a real Blender window, on a panorama enlarged to several sizes.

    python scripts/bench_addon.py [--widths 1024 16384] [--model FOLDER] [--preset paper]
    python scripts/bench_addon.py --panorama FILE --light DRAG --object DRAG --stretch DRAG

Drags are X,Y:X,Y in pixels of the panorama at a width of 1024. With a model, a diffusion preset is
timed in place of the warp engine.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import blenders
import build_extension
from benching import enlarged, save, scene_arguments


def measure(arguments: argparse.Namespace, width: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save(enlarged(arguments.panorama, width), folder / "panorama.exr", "half")
        variables = {"EXTENSION_ZIP": str(build_extension.build(folder))}
        variables |= {"LIGHT_DRAG": arguments.light, "OBJECT_DRAG": arguments.object}
        variables |= {"STRETCH_DRAG": arguments.stretch, "PRESET": arguments.preset}
        variables |= {"SPHEREDRAG_MODEL": arguments.model or "", "HF_ASSETS_CACHE": name}
        script = blenders.REPOSITORY / "scripts/in_blender/timing.py"
        output = blenders.run_in_window(script, folder, variables, timeout=4000)
        if "SCRIPT FINISHED" not in output or "Traceback" in output:
            sys.exit(output)
        print(*(line for line in output.splitlines() if line.startswith("The longest")))
        return json.loads((folder / "timings.json").read_text())


def main() -> None:
    arguments = scene_arguments(__doc__)
    columns = [measure(arguments, width) for width in arguments.widths]
    print("| Width |", " | ".join(map(str, arguments.widths)), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
