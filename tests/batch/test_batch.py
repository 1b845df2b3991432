import json
import os
import socket
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from spheredrag.cli.main import main
from support.images import MOVE_SUN, STRETCH, edit, load, save, sunny


@pytest.fixture
def folder(tmp_path):
    source = save(tmp_path / "in.exr", sunny())
    for name, options in (("sun", MOVE_SUN), ("stretch", STRETCH)):
        stored = tmp_path / f"{name}.json"
        assert edit(source, tmp_path / f"{name}.exr", *options, "--save-edit", stored) == 0
    return tmp_path


def item(output, edit="sun.json", input="in.exr"):
    return {"input": input, "output": output, "edit": edit}


def manifest(folder, items):
    (folder / "batch.json").write_text(json.dumps({"version": 1, "items": items}))
    return str(folder / "batch.json")


def run(folder, items):
    status = main(["batch", manifest(folder, items), "--report", str(folder / "report.json")])
    outcomes = json.loads((folder / "report.json").read_text())["items"]
    assert status == any(outcome["error"] for outcome in outcomes)
    return [outcome["error"] or outcome["status"] for outcome in outcomes]


def same(first, second):
    return np.array_equal(load(first)[0], load(second)[0])


def test_edits_from_files_inline_and_in_turn(folder):
    inline = json.loads((folder / "sun.json").read_text())
    items = [item("new/a.exr"), item("b.exr", inline), item("c.exr", ["sun.json", "stretch.json"])]
    assert run(folder, items) == ["done"] * 3
    assert same(folder / "new/a.exr", folder / "sun.exr")
    assert same(folder / "b.exr", folder / "sun.exr")
    assert edit(folder / "sun.exr", folder / "both.exr", *STRETCH) == 0
    assert same(folder / "c.exr", folder / "both.exr")


def test_a_proxys_edit_replays_on_the_original(folder):
    save(folder / "big.exr", cv2.resize(sunny(), (2048, 1024), interpolation=cv2.INTER_NEAREST))
    assert run(folder, [item("out.exr", input="big.exr")]) == ["done"]
    shrunk = cv2.resize(load(folder / "out.exr")[0], (256, 128), interpolation=cv2.INTER_AREA)
    places = (np.argwhere(p[..., 0] > 500).mean(0) for p in (shrunk, load(folder / "sun.exr")[0]))
    assert np.linalg.norm(np.subtract(*places)) < 0.6


def test_bad_items_cost_only_themselves(folder):
    (folder / "broken.json").write_text("{")
    cases = {
        "No such file": item("a.exr", input="gone.exr"),
        "not valid JSON": item("b.exr", "broken.json"),
        "output must be given": {"input": "in.exr", "edit": "sun.json"},
        "is the input": item("in.exr"),
        "done": item("c.exr"),
        "output of item 5": item("c.exr", "stretch.json"),
    }
    for cause, outcome in zip(cases, run(folder, list(cases.values())), strict=True):
        assert cause in outcome
    assert same(folder / "c.exr", folder / "sun.exr")
    assert np.array_equal(load(folder / "in.exr")[0], sunny())


def test_only_what_changed_is_redone(folder):
    items = [item(f"{name}.exr") for name in "abcd"]
    run(folder, items)
    items[1]["edit"] = "stretch.json"
    (folder / "c.exr").unlink()
    os.truncate(folder / "d.exr", 100)
    assert run(folder, items) == ["skipped", "done", "done", "done"]
    save(folder / "in.exr", sunny(900))
    assert run(folder, items) == ["done"] * 4


def test_a_killed_batch_resumes(folder):
    items = [item(f"out/{number}.exr") for number in range(24)]
    command = [sys.executable, "-m", "spheredrag", "batch", manifest(folder, items)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not (folder / "out/3.exr").exists() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    stamps = [(folder / f"out/{number}.exr").stat().st_mtime_ns for number in range(3)]
    outcomes = run(folder, items)
    assert outcomes[:3] == ["skipped"] * 3
    assert outcomes[-1] == "done"
    assert stamps == [(folder / f"out/{number}.exr").stat().st_mtime_ns for number in range(3)]
    assert len(outputs := list((folder / "out").iterdir())) == len(items)
    assert all(same(output, folder / "sun.exr") for output in outputs)


def test_two_processes_write_the_same_files_as_one(folder):
    names = "sun", "stretch", "stretch", "sun", "sun"
    alone, shared = (
        [item(f"{way}/{number}.exr", f"{name}.json") for number, name in enumerate(names)]
        for way in ("alone", "shared")
    )
    run(folder, alone)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    options = ["--num_processes", "2", "--main_process_port", port, "-m", "spheredrag"]
    command = [*launch, *options, "batch", manifest(folder, shared)]
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.check_output(command, env=variables, text=True, timeout=300)
    assert printed.count("wrote") == len(names)
    assert printed.count("5 done") == 1
    for number in range(len(names)):
        first, second = (folder / way / f"{number}.exr" for way in ("alone", "shared"))
        assert first.read_bytes() == second.read_bytes()
