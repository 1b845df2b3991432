"""What the speed benchmarks share: large panoramas, a plain copy to compare with, and a clock."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio

from spheredrag.data.area import Area, Stroke
from spheredrag.files.reading import read_panorama
from spheredrag.geometry.sphere import Array, Direction
from spheredrag.image.canvas import Canvas
from spheredrag.image.panorama import Panorama
from spheredrag.image.sheet import Sheet
from spheredrag.selection import drawn

SAMPLES = Path(__file__).parents[1] / "core/spheredrag/samples"
PLAIN_COPY = "import sys, OpenImageIO as oiio; assert oiio.ImageBuf(sys.argv[1]).write(sys.argv[2])"


def enlarged(path: Path, width: int) -> Array:
    """Radiance with 1% of grain, without which it would compress as no photograph does."""
    canvas = Canvas(read_panorama(path).panorama)
    pixels = cv2.resize(canvas.read(canvas.grid), (width, width // 2))
    rng = np.random.default_rng(0)
    for row in pixels if width > canvas.grid.width else ():
        row *= 1 + 0.01 * rng.standard_normal(row.shape, np.float32)
    return pixels


def disc(panorama: Panorama, centre: Direction, radius_deg: float) -> Sheet:
    return drawn.on_grid(Area(strokes=(Stroke((centre,), radius_deg),)), panorama.grid)


def save(pixels: Array, path: Path, kind: str) -> None:
    """`kind` is OpenImageIO's name for the type of a sample."""
    held = np.minimum(pixels, np.finfo(np.float16).max) if kind == "half" else pixels
    if not oiio.ImageBuf(held).write(str(path), kind):
        sys.exit(f"Cannot write {path}.")


def python(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def scene_arguments(description: str) -> argparse.Namespace:
    """Parse which panorama is to be edited, where, at which widths and by which engine."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--widths", type=int, nargs="+", default=[1024, 16384])
    parser.add_argument("--panorama", type=Path, default=SAMPLES / "sunset.exr")
    parser.add_argument("--light", default="614,246:560,200")
    parser.add_argument("--object", default="292,322:340,385")
    parser.add_argument("--stretch", default="800,235:800,215")
    parser.add_argument("--model", help="a diffusion model")
    parser.add_argument("--preset", default="fast", choices=["fast", "paper"])
    return parser.parse_args()
