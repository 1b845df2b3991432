"""Time whole `spheredrag edit` runs beside a plain read and write with OpenImageIO.

    python scripts/bench_files.py [WIDTH] [SUFFIX ...]

The edit moves the sun of an enlarged sample. Unix only, because it asks the system for peak memory.
"""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

SAMPLE = Path(__file__).parents[1] / "core" / "spheredrag" / "samples" / "sunset.exr"
TYPES = {".exr": "half", ".hdr": "float", ".tif": "uint16", ".png": "uint8", ".jpg": "uint8"}
PLAIN = """
import sys, OpenImageIO as oiio
image = oiio.ImageBuf(sys.argv[1])
assert image.read(force=True) and image.write(sys.argv[2])
"""
EDIT = "--degrees", "--drag", "36.04,3.34:17,19.5", "--engine", "warp", "--subject", "light"


def make(path: Path, width: int) -> None:
    import cv2
    import numpy as np
    import OpenImageIO as oiio

    from spheredrag.image.tone import Tone

    pixels = oiio.ImageBuf(str(SAMPLE)).get_pixels()
    if TYPES[path.suffix].startswith("uint"):
        pixels = Tone(0.25, shoulder=True).display(pixels)
    pixels = cv2.resize(pixels, (width, width // 2))
    # Without grain, an enlargement would compress as no photograph does.
    grain = np.random.default_rng(0).normal(1, 0.015, (128, width, 3)).astype(np.float32)
    pixels.reshape(-1, *grain.shape)[:] *= grain
    assert oiio.ImageBuf(pixels).write(str(path), TYPES[path.suffix])


def measure(*arguments: str | Path) -> str:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The run failed.")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 2**20:.2f} GB"


def main(width: str = "16384", *suffixes: str) -> None:
    print("| Format | Plain read and write | Empty edit | Sun moved |")
    for suffix in suffixes or TYPES:
        with TemporaryDirectory() as folder:
            source = Path(folder, f"source{suffix}")
            # In a process of its own, because children inherit their parent's peak.
            maker = multiprocessing.Process(target=make, args=(source, int(width)))
            maker.start()
            maker.join()
            edit = "-m", "spheredrag", "edit", source, "-o"
            runs = (
                measure("-c", PLAIN, source, source.with_stem("plain")),
                measure(*edit, source.with_stem("empty")),
                measure(*edit, source.with_stem("moved"), *EDIT),
            )
            print(f"| {suffix}, {TYPES[suffix]} |", " | ".join(runs), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
