"""Time the warp engine, and its fill beside PyPatchMatch if that can be imported.

    python scripts/bench_warp.py [edit] [cli] [select] [memory] [fill [--panorama FILE ...]]

Large panoramas are the samples, enlarged, with 1% of grain so that they compress as photographs do.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
from benching import PLAIN_COPY, SAMPLES, disc, enlarged, python, save, seconds
from gallery import direction

from spheredrag import pipeline
from spheredrag.data.area import Area
from spheredrag.data.edit import Drag, Edit
from spheredrag.engines.warp.fill import fill
from spheredrag.engines.warp.subjects import understand
from spheredrag.files.reading import read_panorama
from spheredrag.geometry.charts import Window
from spheredrag.geometry.sphere import Array, Direction, angle_between, as_direction, from_angles
from spheredrag.image import fields
from spheredrag.image.canvas import Canvas
from spheredrag.image.panorama import Panorama
from spheredrag.image.tone import Tone, luminance

BOLLARD = Drag(direction("292", "322"), direction("340", "385"))
SUN = Edit((Drag(direction("614", "246"), direction("560", "200")),), engine="warp")
STRETCH = Edit(
    (Drag(direction("950", "190"), direction("950", "165")),), mode="stretch", engine="warp"
)


def sunset(width: int) -> Panorama:
    return Panorama.of(enlarged(SAMPLES / "sunset.exr", width))


def object_edit(panorama: Panorama, diameter_deg: float) -> Edit:
    selection = Area(disc(panorama, BOLLARD.handle, diameter_deg / 2).bitmap())
    return Edit((BOLLARD,), selection=selection, engine="warp")


def typical(function: Callable[..., object], *arguments: object) -> float:
    return median(seconds(function, *arguments) for _ in range(3))


def bench_edit() -> None:
    print("Warm edits, in seconds: 10° object | object of 228 px | sun | stretch")
    for width in (2048, 8192, 16384):
        panorama = sunset(width)
        edits = object_edit(panorama, 10), object_edit(panorama, 10 * 8192 / width), SUN, STRETCH
        print(
            f"  {width // 1024}K:",
            " | ".join(f"{typical(pipeline.run, panorama, e):.2f}" for e in edits),
        )


def bench_cli() -> None:
    panorama = sunset(8192)
    x, y = panorama.grid.pixels([BOLLARD.handle, BOLLARD.target])
    with tempfile.TemporaryDirectory() as name:
        selection = disc(panorama, BOLLARD.handle, 5).read(panorama.grid)
        save(selection, Path(name, "select.png"), "uint8")
        options = "--drag", f"{x[0]},{y[0]}:{x[1]},{y[1]}", "--select", Path(name, "select.png")
        for file, kind in (("float.exr", "float"), ("half.exr", "half"), ("rgbe.hdr", "float")):
            source, output = Path(name, file), Path(name, f"out-{file}")
            save(panorama.pixels, source, kind)
            copy = "-c", PLAIN_COPY, source, output
            command = "-m", "spheredrag", "edit", source, "-o", output, *options
            # In turns, so that both meet the same state of the machine.
            times = []
            for arguments in (copy, command) * 9:
                times.append(seconds(python, *arguments))
                output.unlink()
            plain, whole = np.median(np.reshape(times, (-1, 2)), axis=0)
            print(f"8K {file}: command {whole:.2f} s, copy {plain:.2f} s, {whole / plain:.2f}×")


def bench_select() -> None:
    canvas = Canvas(sunset(8192))
    understand(canvas, Edit((Drag(direction("285", "280"), BOLLARD.target),)))
    clicks = [Edit((Drag(direction(x, "322"), BOLLARD.target),)) for x in ("288", "292", "296")]
    first = median(seconds(understand, canvas, edit) for edit in clicks)
    refined = [replace(clicks[1], exclude=(direction(x, "303"),)) for x in ("286", "292", "298")]
    refined += [replace(clicks[1], include=(direction(x, "334"),)) for x in ("286", "298")]
    later = [seconds(understand, canvas, edit) for edit in refined]
    print(
        f"8K, model loaded: one click {first:.2f} s, "
        f"a refining click {median(later):.3f} s (slowest {max(later):.3f})"
    )


def peak_gigabytes(which: str) -> tuple[float, float]:
    panorama = sunset(16384)
    edit = {
        "sun": SUN,
        "stretch": STRETCH,
        "10° object": object_edit(panorama, 10),
        "40° object": object_edit(panorama, 40),
    }
    pipeline.run(panorama, edit[which])
    return resource.getrusage(
        resource.RUSAGE_SELF
    ).ru_maxrss * 1024 / 1e9, panorama.pixels.nbytes / 1e9


def bench_memory() -> None:
    for which in ("10° object", "40° object", "sun", "stretch"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            peak, image = process.submit(peak_gigabytes, which).result()
        print(f"16K {which}: peak {peak:.2f} GB, of which the image is {image:.2f} GB")


def holes(canvas: Canvas) -> Iterator[tuple[Direction, float]]:
    """Seeded places on the ground, with radii of 48 to 115 px, or less in a small panorama."""
    rng = np.random.default_rng(0)
    for pixels in (48, 70, 92, 115) * 4:
        place = from_angles(rng.uniform(-np.pi, np.pi), -np.radians(rng.uniform(35, 75)))
        yield as_direction(place), min(pixels * canvas.grid.pixel_angle, np.radians(pixels / 5))


def scores(picture: Array, truth: Array, hole: Array) -> tuple[float, float]:
    """The contrast of the texture over the true one's, and the error of the mean tone in stops."""
    logs = [np.log2(luminance(image) + 1e-4) for image in (picture, truth)]
    filled, true = ((image - fields.blur(image, 3))[hole].std() for image in logs)
    return float(filled / true), abs(float((logs[0] - logs[1])[hole].mean()))


def bench_fill(paths: list[Path]) -> None:
    results: dict[str, list[tuple[float, float, float]]] = {"warp": [], "PyPatchMatch": []}
    for path in paths:
        canvas = Canvas(read_panorama(path, "stretch").panorama)
        for place, radius in holes(canvas):
            sheet = disc(canvas.panorama, place, np.degrees(radius))
            # The peer gets a flat picture, twice as wide as the hole and at native resolution.
            side = int(4 * np.tan(radius) / canvas.grid.pixel_angle)
            window = Window.upright(place, 2 * np.arctan(2 * np.tan(radius)), side)
            truth, hole = (
                canvas.render(window),
                angle_between(window.all_directions(), place) < radius,
            )
            start = time.perf_counter()
            filled = fill(canvas, sheet)
            results["warp"].append(
                (time.perf_counter() - start, *scores(filled.render(window), truth, hole))
            )
            if find_spec("patchmatch"):
                from patchmatch import patch_match

                tone = Tone.fitted(truth, canvas.panorama.is_hdr)
                holed = tone.display_bytes(truth) * ~hole[..., None]
                start = time.perf_counter()
                peer = patch_match.inpaint(holed, hole.astype(np.uint8) * 255, patch_size=3)
                spent = time.perf_counter() - start
                results["PyPatchMatch"].append(
                    (spent, *scores(tone.radiance(peer.astype(np.float32) / 255), truth, hole))
                )
    for name, rows in results.items():
        if rows:
            spent, contrasts, tones = np.transpose(rows)
            print(
                f"{name}: {len(rows)} holes, {spent.mean():.2f} s each; "
                f"contrast {np.median(contrasts):.2f}, "
                f"{((contrasts > 0.7) & (contrasts < 1.4)).sum()} within 0.7 to 1.4; tone error "
                f"{tones.mean():.3f} stops, {(tones < 0.15).sum()} under 0.15"
            )
    if results["PyPatchMatch"]:
        gains = np.subtract(results["PyPatchMatch"], results["warp"])[:, 2]
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        print(f"Hole by hole, warp's tone error is less by {gains.mean():.3f} ± {error:.3f} stops")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--panorama", type=Path, nargs="+", default=sorted(SAMPLES.glob("*.exr")))
    options = parser.parse_args()
    parts: dict[str, Callable[[], None]] = {
        "edit": bench_edit,
        "cli": bench_cli,
        "select": bench_select,
        "memory": bench_memory,
        "fill": lambda: bench_fill(options.panorama),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(parts)}")
    for part in options.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
