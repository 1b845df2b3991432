"""Make the benchmark's cases: render 58 with Cycles, and add 24 on Blender's own HDRIs.

    python scripts/make_cases.py FOLDER

It takes about ten minutes on two cores, and goes on where it was stopped.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from blenders import MAIN_BPY, bpy_python

from spheredrag.bench.cases import Arrow, write_case
from spheredrag.bench.real import write_real_cases
from spheredrag.data.edit import Drag
from spheredrag.geometry.sphere import as_direction
from spheredrag.geometry.views import Equirect

RENDER = Path(__file__).parent / "in_blender" / "cases" / "render.py"
_FIND_HDRIS = "import bpy; print(bpy.utils.system_resource('DATAFILES', path='studiolights/world'))"


@dataclass(frozen=True)
class Shoot:
    kind: str
    style: str
    samples: int
    width: int = 1024
    changes: tuple[str, ...] = ()


SHOOTS = {
    "square1": Shoot("square", "day", 4),
    "room1": Shoot("room", "day", 5),
    "square2": Shoot("square", "dusk", 4),
    "room2": Shoot("room", "dusk", 5),
    "square3": Shoot("square", "cartoon", 4),
    "room3": Shoot("room", "cartoon", 5),
    "square4": Shoot("square", "day", 4),
    "square5": Shoot("square", "day", 2, 4096, ("across-seam", "mat")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="Another seed gives other scenes.")
    parser.add_argument("--python", type=Path, help="An interpreter with bpy.")
    asked = parser.parse_args()
    python = asked.python or bpy_python(MAIN_BPY)
    if python is None:
        sys.exit("No bpy is installed. Run `python scripts/blenders.py`, or give --python.")
    folder = asked.folder.resolve()
    hdris = subprocess.check_output([python, "-c", _FIND_HDRIS], text=True).splitlines()[0]
    write_real_cases(folder, Path(hdris))
    for number, (name, shoot) in enumerate(SHOOTS.items()):
        print(f"Scene {number + 1} of {len(SHOOTS)}: {name}", flush=True)
        seed = 100 * asked.seed + number
        renders = folder / "panoramas" / f"{name}-seed{seed}"
        if not (renders / "changes.json").exists():
            settings = shoot.kind, shoot.style, seed, shoot.width, shoot.samples, *shoot.changes
            command = [python, RENDER, renders, *map(str, settings)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        write_rendered_cases(folder, name, shoot, renders)


def write_rendered_cases(folder: Path, name: str, shoot: Shoot, renders: Path) -> None:
    grid = Equirect.whole(shoot.width, shoot.width // 2)
    way = f"../panoramas/{renders.name}"
    for change, listed in json.loads((renders / "changes.json").read_text()).items():
        arrows = [
            Arrow.between(Drag(as_direction(handle), as_direction(target)), radius, grid)
            for handle, target, radius in listed["drags"]
        ]
        tags = ["rendered", shoot.style, *listed["tags"], *["4k"] * (shoot.width == 4096)]
        files = {"panorama": f"{way}/before.exr", "truth": f"{way}/{change}.exr"}
        write_case(folder / f"{name}-{change}", grid, arrows, tags, **files)


if __name__ == "__main__":
    main()
