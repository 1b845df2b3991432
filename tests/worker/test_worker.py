"""The real worker process, through the add-on's own client."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from spheredrag.files.reading import read_panorama
from spheredrag.geometry.sphere import as_direction
from spheredrag.geometry.views import Equirect
from spheredrag.worker.pictures import texels
from support import worlds
from support.extension import backend, bundled

protocol, edits = bundled("data.protocol"), bundled("data.edit")
MACHINE = protocol.Machine()
PLACES = [
    as_direction(Equirect.whole(512, 256).directions(*p)) for p in (worlds.SUN_PIXEL, (250, 60))
]
MOVE = edits.Edit((edits.Drag(*PLACES),), engine="warp")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    log = tmp_path_factory.mktemp("worker") / "log"
    with closing(backend("client").Client(Path(sys.executable), {}, log)) as client:
        yield client


@pytest.fixture
def sky(tmp_path):
    worlds.save(tmp_path / "sky.exr", worlds.sky())
    return protocol.Source(str(tmp_path / "sky.exr"), "linear")


def ask(client, request):
    answers = []
    client.wait(client.submit(request, answers.append))
    (answer,) = answers
    return answer


def start_worker(preparation=""):
    script = preparation + "import spheredrag.worker.__main__"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", script], **pipes)


def tell(worker, lines):
    worker.stdin.write(lines)
    worker.stdin.flush()


def next_answer(worker):
    messages = (protocol.from_line(line)[1] for line in worker.stdout)
    return next(type(said).__name__ for said in messages if isinstance(said, protocol.Answer))


def pixels_of(path):
    return read_panorama(path).panorama.pixels


def test_a_source_is_unchanged_in_memory_by_an_edit_of_it(client, sky, tmp_path):
    first, again = (
        ask(client, protocol.Apply(sky, MOVE, MACHINE, str(tmp_path / n))) for n in "ab"
    )
    assert np.array_equal(pixels_of(first.path), pixels_of(again.path))
    assert pixels_of(first.path)[60, 250, 0] > 1000


def test_a_file_that_was_rewritten_is_read_again(client, sky, tmp_path):
    opening = protocol.Open(sky, str(tmp_path / "texels.npy"), str(tmp_path / "luminance.npy"))
    assert ask(client, opening).width == 512
    worlds.save(sky.path, worlds.sky(256, 128))
    assert ask(client, opening).width == 256


def test_the_preview_holds_only_what_changes(client, sky, tmp_path):
    (thing,) = ask(client, protocol.Select(sky, MOVE)).things
    assert thing.kind == "light"
    left, top, *_ = ask(client, protocol.Preview(sky, MOVE, str(tmp_path / "fill.npy"))).box
    fill = np.load(tmp_path / "fill.npy")
    assert fill[60 - round(top * 256), 250 - round(left * 512)] > 1000
    assert 0 < fill[80 - round(top * 256), 300 - round(left * 512)] < 2
    assert np.count_nonzero(fill) < 512 * 256 / 4


def test_texels_keep_any_brightness_to_a_percent():
    colors = np.random.default_rng(0).uniform(0, 1, (999, 3)) * np.logspace(-6, 9, 999)[:, None]
    bits = texels(colors.astype(np.float32)).view(np.uint32)
    levels = np.stack([bits >> 15 & 255, bits >> 7 & 255, (bits & 127) * 2], axis=-1)
    unpacked = (levels + np.array([0.5, 0.5, 1])) * np.exp2((bits >> 23) - 135.0)[:, None]
    assert (np.abs(unpacked - colors).max(axis=1) < 0.01 * colors.max(axis=1)).all()
    assert texels(np.zeros((1, 3), np.float32)) != 0


def test_a_cancelled_or_failed_job_does_not_disturb_the_next(client, sky, tmp_path):
    answers = []
    missing = protocol.Source(str(tmp_path / "missing.exr"), "linear")
    client.submit(protocol.Select(missing, MOVE), answers.append)
    client.cancel(client.submit(protocol.Select(sky, MOVE), answers.append))
    client.wait(client.submit(protocol.Select(sky, MOVE), answers.append))
    assert [type(answer).__name__ for answer in answers] == ["Failed", "Stopped", "Selected"]
    assert "missing.exr" in answers[0].message


def test_it_shrugs_off_noise():
    with start_worker() as worker:
        tell(worker, b"\xff{\n" + protocol.to_line(1, protocol.Release()))
        said = [protocol.from_line(worker.stdout.readline())[1] for _ in range(3)]
        assert [type(message).__name__ for message in said] == ["Ready", "Failed", "Done"]


def test_a_result_that_blender_ends_without_collecting_is_deleted(sky, tmp_path):
    with start_worker() as worker:
        for number in (1, 2):
            request = protocol.Apply(sky, MOVE, MACHINE, str(tmp_path / str(number)))
            tell(worker, protocol.to_line(number, request))
            assert next_answer(worker) == "Applied"
        (tmp_path / "1/result.exr").replace(tmp_path / "collected.exr")
    assert worker.returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["collected.exr", "sky.exr"]


def test_nothing_is_left_when_blender_ends_during_a_save(sky, tmp_path):
    """The worst moment, made certain: a file appears just after the folder has been emptied."""
    preparation = """
import os, sys, threading
from spheredrag.worker import jobs

def write_panorama(file, canvas, path):
    def rmdir(*arguments, real=os.rmdir, **options):
        os.rmdir = real
        path.touch()
        real(*arguments, **options)

    os.rmdir = rmdir
    print("saving", file=sys.stderr, flush=True)
    threading.Event().wait()

jobs.write_panorama = write_panorama
"""
    request = protocol.Apply(sky, MOVE, MACHINE, str(tmp_path / "job"))
    with start_worker(preparation) as worker:
        tell(worker, protocol.to_line(1, request))
        assert b"saving\n" in worker.stderr
        worker.stdin.close()
        assert worker.wait(10) == 0
    assert list(tmp_path.iterdir()) == [tmp_path / "sky.exr"]


def test_an_idle_worker_drops_its_models():
    preparation = """
from spheredrag import pipeline
from spheredrag.worker import server
server.IDLE_SECONDS, pipeline.release = 0.01, lambda: print("released", flush=True)
"""
    with start_worker(preparation) as worker:
        tell(worker, protocol.to_line(1, protocol.Release()))
        assert [worker.stderr.readline().strip() for _ in range(2)] == [b"released"] * 2


def test_an_interpreter_without_the_libraries_is_explained(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / ("env/Scripts/python.exe" if os.name == "nt" else "env/bin/python")
    with closing(backend("client").Client(python, {}, tmp_path / "log")) as client:
        message = ask(client, protocol.Release()).message
    assert "numpy" in message and "Repair" in message


@pytest.mark.slow
def test_a_hundred_edits_in_a_row_leave_its_memory_flat(client, tmp_path):
    """As the add-on makes them: open, select, preview, apply, and go on from the result."""
    samples = Path(sys.modules["spheredrag"].__file__).with_name("samples")
    path, grid = samples / "sunset.exr", Equirect.whole(1024, 512)
    paths = [[(614, 246), (560, 200)], [(292, 322), (300, 330)], [(800, 100), (810, 95)]]
    scratch, sizes = [str(tmp_path / name) for name in ("a.npy", "b.npy")], []
    for number in range(100):
        points = paths[number % 3][:: -1 if number // 3 % 2 else 1]
        drag = edits.Drag(*(as_direction(grid.directions(*point)) for point in points))
        edit = edits.Edit((drag,), engine="warp", mode="stretch" if number % 3 == 2 else "move")
        source = protocol.Source(str(path), "linear")
        ask(client, protocol.Open(source, *scratch))
        ask(client, protocol.Select(source, edit))
        ask(client, protocol.Preview(source, edit, scratch[0]))
        applied = ask(client, protocol.Apply(source, edit, MACHINE, str(tmp_path / str(number))))
        path = Path(applied.path).replace(tmp_path / f"step{number % 2}.exr")
        sizes.append(psutil.Process(client.pid).memory_info().rss / 1e6)
    early, late = np.median(sizes[10:30]), np.median(sizes[80:])
    print(f"Resident memory: {early:.0f} MB over edits 11-30, {late:.0f} MB over edits 81-100")
    assert late < early * 1.05
