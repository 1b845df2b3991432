"""Time whole `spheredrag edit` runs beside a plain read and write with OpenImageIO.

    python scripts/bench_files.py [WIDTH] [SUFFIX ...]

The edits move the sun of an enlarged sample, and a clicked object in it.
Unix only, because it asks the system for peak memory.
"""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benching import PLAIN_COPY, SAMPLES, enlarged, save

from spheredrag.image.tone import Tone

TYPES = {".exr": "half", ".hdr": "float", ".tif": "uint16", ".png": "uint8", ".jpg": "uint8"}
MOVES = {"light": "36.04,3.34:17,19.5", "object": "-77.17,-23.38:-60.3,-45.5"}


def make(path: Path, width: int) -> None:
    pixels, kind = enlarged(SAMPLES / "sunset.exr", width), TYPES[path.suffix]
    if kind.startswith("uint"):
        for row in pixels:
            row[:] = Tone(0.25, shoulder=True).display(row)
    save(pixels, path, kind)


def measure(*arguments: str | Path) -> str:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The run failed.")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 2**20:.2f} GiB"


def main(width: str = "16384", *suffixes: str) -> None:
    print("| Format | Plain read and write | Empty edit | Sun moved | Object moved |")
    for suffix in suffixes or TYPES:
        with TemporaryDirectory() as folder:
            source = Path(folder, f"source{suffix}")
            # In a process of its own, because children inherit their parent's peak.
            maker = multiprocessing.Process(target=make, args=(source, int(width)))
            maker.start()
            maker.join()
            edit = "-m", "spheredrag", "edit", source, "--engine", "warp", "--degrees", "-o"
            runs = [
                measure("-c", PLAIN_COPY, source, source.with_stem("plain")),
                measure(*edit, source.with_stem("empty")),
            ]
            for subject, drag in MOVES.items():
                output = source.with_stem(subject)
                runs.append(measure(*edit, output, f"--drag={drag}", f"--subject={subject}"))
            print(f"| {suffix}, {TYPES[suffix]} |", " | ".join(runs), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
