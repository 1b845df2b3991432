"""Make the guide's screenshots in a real Blender window, from the bundled samples.

    python scripts/screenshots.py [--all FOLDER]

--all also keeps a picture of every other state, to be looked through.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import blenders
import build_extension
from PIL import Image

_IN_THE_GUIDE = ("set-up", "drag", "globe", "brush", "highlight", "history")
_VIEWPORT = 0, 28, 992, 676


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    everything = parser.parse_args().all
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        variables = {"EXTENSION_ZIP": str(build_extension.build(folder))}
        variables["SPHEREDRAG_MODEL"] = str(blenders.REPOSITORY / "tests/data/miniature/model")
        script = blenders.REPOSITORY / "scripts/in_blender/tour.py"
        output = blenders.run_in_window(script, folder, variables, timeout=900)
        for picture in folder.glob("*.png") if everything else ():
            shutil.copy(picture, everything)
        if "SCRIPT FINISHED" not in output or "Traceback" in output:
            sys.exit(output)
        images = blenders.REPOSITORY / "docs/images"
        images.mkdir(parents=True, exist_ok=True)
        for state in _IN_THE_GUIDE:
            with Image.open(folder / f"{state}.png") as screen:
                screen.crop(_VIEWPORT).save(images / f"blender-{state}.webp", quality=88, method=6)


if __name__ == "__main__":
    main()
