"""Make a list of edits with the warp engine, and draw each before and after, in perspective.

    python scripts/gallery.py [LIST] [--panoramas FOLDER] [--output FOLDER]

A line of LIST names a panorama and gives drags as X,Y:X,Y, or `remove X,Y`. Coordinates are for a
width of 1024. Other words, and lines without an edit, are passed over, so a Markdown table will
do. Without LIST, the edits are those of the two sample panoramas.
"""

import argparse
import html
import re
from collections.abc import Iterator
from pathlib import Path

from benching import SAMPLES

from spheredrag import SphereDragError, pipeline
from spheredrag.data.edit import Drag, Edit
from spheredrag.files.reading import read_panorama
from spheredrag.files.writing import write_picture
from spheredrag.geometry.sphere import Direction, as_direction
from spheredrag.geometry.views import Equirect
from spheredrag.image.canvas import Canvas
from spheredrag.image.comparison import before_and_after

SAMPLE_EDITS = """
courtyard.exr 75,345:975,350
courtyard.exr remove 75,345
sunset.exr 292,322:340,385
sunset.exr 614,246:560,200
"""
GRID = Equirect.whole(1024, 512)
POINT = r"(\d+(?:\.\d+)?),(\d+(?:\.\d+)?)"
FILE_NAME = r"[^\s|`]+\.(?:exr|hdr|jpe?g|png|tiff?|webp)\b"


def direction(x: str, y: str) -> Direction:
    return as_direction(GRID.directions(float(x), float(y)))


def edits_in(text: str) -> Iterator[tuple[str, Edit, str]]:
    """Each edit's file name, the edit, and its line."""
    for line in text.splitlines():
        if name := re.search(FILE_NAME, line, re.IGNORECASE):
            pairs = re.findall(f"{POINT}:{POINT}", line)
            spots = [point * 2 for point in re.findall(f"remove {POINT}", line)]
            drags = tuple(Drag(direction(*p[:2]), direction(*p[2:])) for p in pairs or spots)
            if drags:
                yield name[0], Edit(drags, mode="auto" if pairs else "remove", engine="warp"), line


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("list", nargs="?", type=Path)
    parser.add_argument("--panoramas", type=Path, help="default: the list's folder")
    parser.add_argument("--output", type=Path, default=Path("build/gallery"))
    options = parser.parse_args()
    text = options.list.read_text(encoding="utf-8") if options.list else SAMPLE_EDITS
    folder = options.panoramas or (options.list.parent if options.list else SAMPLES)
    options.output.mkdir(parents=True, exist_ok=True)

    page = ['<!doctype html><meta charset="utf-8"><title>Warp gallery</title>']
    for number, (name, edit, line) in enumerate(edits_in(text), 1):
        picture = f"{number:02}.png"
        try:
            panorama = read_panorama(folder / name, "stretch").panorama
            result = pipeline.run(panorama, edit)
        except SphereDragError as error:
            raise SystemExit(f"{name}: {error}") from error
        write_picture(
            before_and_after(Canvas(panorama), result.canvas, edit), options.output / picture
        )
        taken_for = ", ".join(drag.subject for drag in result.report.drags)
        print(f"{picture}  {name}: {taken_for}, {result.report.seconds.edit:.1f} s", flush=True)
        caption = html.escape(" ".join([line, f"({taken_for})", *result.report.notes]))
        page.append(f'<p>{caption}</p><img src="{picture}" alt="Before and after">')
    (options.output / "index.html").write_text("\n".join(page), encoding="utf-8")


if __name__ == "__main__":
    main()
