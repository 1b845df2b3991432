"""The command line and the Python function, as users call them."""

import hashlib
import json
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
import torch
from PIL import Image

import spheredrag
from spheredrag import SphereDragError, devices, pipeline
from spheredrag.bench.miniature import GRID, scene
from spheredrag.cli.main import main
from support.miniature import MODEL

SAMPLES = Path(spheredrag.__file__).with_name("samples")
SUNSET = SAMPLES / "sunset.exr"
SUN = ["--drag", "614,246:560,200"]
PAPER = ["--engine", "diffusion", "--preset", "paper", "--model", MODEL, "--float32", "--no-lora"]


def run(*arguments):
    return main([str(argument) for argument in arguments])


def read(path):
    image = oiio.ImageBuf(str(path))
    return image.get_pixels(image.spec().format), image.spec()


def write_hdri(path, pixels):
    image = oiio.ImageBuf(np.ascontiguousarray(pixels))
    image.specmod()["Copyright"] = "Greg Zaal"
    image.specmod()["compression"] = "none"
    assert image.write(str(path))
    return path


def test_8k_hdri_keeps_the_promises_through_the_papers_method(tmp_path):
    large = cv2.resize(read(SUNSET)[0][..., :3].astype(np.float32), (8192, 4096))
    white = np.zeros((4096, 8192), np.uint8)
    cv2.circle(white, (4096, 2400), 700, 255, -1)
    results = []
    for name, shift in (("middle", 0), ("seam", 4096)):
        source = write_hdri(tmp_path / "in.exr", np.roll(large, shift, axis=1))
        Image.fromarray(np.roll(white, shift, axis=1)).save(tmp_path / "mask.png")
        digest = hashlib.sha256(source.read_bytes()).digest()
        drag = f"{(3900 + shift) % 8192},2400:{(4300 + shift) % 8192},2400"
        output, settings = tmp_path / f"{name}.exr", ["--set", "iterations=20"]
        files = ["-o", output, "--mask", tmp_path / "mask.png"]
        assert run("edit", source, *files, "--drag", drag, *PAPER, *settings) == 0
        assert hashlib.sha256(source.read_bytes()).digest() == digest
        pixels, spec = read(output)
        assert (pixels.shape, pixels.dtype, spec["Copyright"]) == (large.shape, "f4", "Greg Zaal")
        results.append(np.roll(pixels, -shift, axis=1))
        output.unlink()
        source.unlink()

    middle, seam = results
    inside = white > 0
    for result in results:
        changed = (result.view(np.uint32) != large.view(np.uint32)).any(-1)
        assert changed.sum() > 10_000 and not changed[~inside].any()
        assert np.isfinite(result).all() and result[changed].min() >= 0
        assert result.max() == large.max() > 100
    assert np.abs(middle - seam)[inside].mean() < 0.1 * np.abs(middle - large)[inside].mean()


@pytest.mark.parametrize(
    ("arguments", "cause", "remedy"),
    [
        ([*SUN, "--engine", "diffusion", "--model", "/no/such/model"], "not exist", "Check its"),
        (["--drag", "1024,10:5,5"], "off the image", "0 to 1023"),
        (["--drag", "10,10:5,nan"], "off the image", "0 to 511"),
        (["--drag", "10,95:0,0", "--degrees"], "off the sphere", "-90 to 90"),
        (["--drag", "100,200:612,311"], "opposite", "Move the target"),
        (["--drag", "100,200"], "no target", "X,Y:X,Y"),
        (["--drag", "a,b:1,2"], "Cannot read", "X,Y"),
        ([*SUN, "--engine", "magic"], "magic", "warp"),
        ([*SUN, "--set", "speed=9"], "no field 'speed'", "iterations"),
        ([*SUN, "--remove", "5,5"], "either drags or removes", "in turn"),
        ([*SUN, "--report", SUNSET], "named twice", "of its own"),
        ([*SUN, *PAPER, "--mode", "copy"], "only drags", "fast preset"),
        ([*SUN, *PAPER, "--device", "cuda:99"], "not available", "doctor"),
    ],
)
def test_mistake_gives_one_line_and_changes_nothing(arguments, cause, remedy, tmp_path, capsys):
    assert run("edit", SUNSET, "-o", tmp_path / "out.exr", *arguments) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and remedy in line
    assert not list(tmp_path.iterdir())


def test_memory_that_really_runs_out_gives_one_line(tmp_path, capsys, monkeypatch):
    from spheredrag.engines.diffusion.model import Model

    monkeypatch.setattr(Model, "decode", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    brief = ["--set", "iterations=1", "--set", "ddim_steps=2"]
    assert run("edit", SUNSET, "-o", tmp_path / "out.exr", *SUN, *PAPER, *brief) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "Ran out of memory" in line and "warp engine" in line
    assert not list(tmp_path.iterdir())


def test_sigterm_while_writing_leaves_no_debris(tmp_path, capsys, monkeypatch):
    from spheredrag.files import writing

    monkeypatch.setattr(writing, "_write", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert run("edit", SUNSET, "-o", tmp_path / "out.exr", *SUN) == 130
    assert capsys.readouterr().err.strip() == "spheredrag: Interrupted."
    assert not list(tmp_path.iterdir())


def test_report_region_preview_and_replay(tmp_path, capsys):
    names = {
        "--report": "r.json",
        "--save-region": "r.png",
        "--preview": "p.png",
        "--save-edit": "e.json",
    }
    extras = [word for flag, name in names.items() for word in (flag, tmp_path / name)]
    assert run("edit", SUNSET, "-o", tmp_path / "out.exr", *SUN, *extras) == 0
    assert "Engine: warp, because" in capsys.readouterr().out
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["engine"] == "warp" and report["seconds"].keys() == {"load", "edit"}
    assert report["drags"][0]["tracker_estimate_remaining_deg"] < 0.3
    result, region = read(tmp_path / "out.exr")[0], np.array(Image.open(tmp_path / "r.png")) > 0
    changed = (result != read(SUNSET)[0]).any(-1)
    assert changed.any() and not changed[~region].any()
    assert np.array(Image.open(tmp_path / "p.png")).std() > 10

    assert run("edit", SUNSET, "-o", tmp_path / "again.exr", "--replay", tmp_path / "e.json") == 0
    np.testing.assert_array_equal(read(tmp_path / "again.exr")[0], result)


def test_degrees_name_the_same_points_as_pixels():
    pixels = read(SUNSET)[0]
    by_pixels = spheredrag.edit(pixels, drags=[((613.5, 245.5), (511.5, 127.5))]).edit.drags[0]
    in_degrees = [((102 * 360 / 1024, 10 * 180 / 512), (0, 45))]
    by_degrees = spheredrag.edit(pixels, drags=in_degrees, degrees=True).edit.drags[0]
    assert by_degrees.handle + by_degrees.target == pytest.approx(
        by_pixels.handle + by_pixels.target
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
def test_array_comes_back_in_its_own_type_and_is_not_touched(dtype):
    s = scene(0)
    source = (
        s.before * (257.0 if dtype == np.uint16 else 1 if dtype == np.uint8 else 0.01)
    ).astype(dtype)
    kept = source.copy()
    drag = np.transpose(GRID.pixels([s.handle, s.target]))
    result = spheredrag.edit(source, drags=[drag], select=s.selection, engine="warp")
    assert (result.pixels.dtype, result.pixels.shape) == (dtype, source.shape)
    np.testing.assert_array_equal(source, kept)
    np.testing.assert_array_equal(result.pixels[~result.region], source[~result.region])
    assert (result.pixels != source).any()


def test_python_names_an_option_that_it_does_not_know():
    with pytest.raises(SphereDragError, match="no field 'engin'"):
        spheredrag.edit(SUNSET, engin="warp")


@pytest.mark.parametrize(
    ("model", "device", "light", "engine", "reason"),
    [
        (MODEL, "cuda", False, "diffusion", "GPU and a model"),
        (MODEL, "cuda", True, "warp", "light"),
        (MODEL, "cpu", False, "warp", "without a GPU"),
        ("/no/such/model", "cuda", False, "warp", "no diffusion model"),
    ],
)
def test_auto_says_which_engine_and_why(model, device, light, engine, reason, monkeypatch):
    monkeypatch.setattr(devices, "find_device", lambda name: torch.device(device))
    monkeypatch.setattr(
        pipeline, "_run_engine", lambda name, canvas, *_: pipeline.Outcome(canvas, ())
    )
    drag = ((614, 246), (560, 200)) if light else ((292, 322), (340, 385))
    report = spheredrag.edit(SUNSET, drags=[drag], model=model).report
    assert report.engine == engine and reason in report.reason


def test_doctor_names_what_is_missing_and_the_remedy(capsys):
    assert run("doctor", "--model", "/no/such/model") == 0
    said = capsys.readouterr().out
    assert (
        torch.__version__ in said and "is not installed" in said and "spheredrag download" in said
    )


def test_help_imports_no_heavy_library():
    code = "import sys, spheredrag.cli.main as m; m.main(['edit', '--help']); print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--drag" in said.stdout and not {"numpy", "torch", "cv2"} & set(said.stdout.split())


def test_the_program_ends_quietly_without_a_standard_output():
    code = "import sys; sys.stdout = None; import spheredrag.__main__"
    said = subprocess.run([sys.executable, "-c", code, "--version"], capture_output=True)
    assert (said.returncode, said.stderr) == (0, b"")


def test_the_program_edits_without_either_stream(tmp_path):
    code = "import sys; sys.stdout = sys.stderr = None; import spheredrag.__main__"
    output = tmp_path / "out.exr"
    subprocess.run([sys.executable, "-c", code, "edit", SUNSET, "-o", output, *SUN], check=True)
    assert output.stat().st_size
