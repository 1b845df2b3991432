"""Each gives one message with a remedy, and changes nothing."""

import os
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import bpy
import pytest
from in_blender import stage
from moves import LEFT, SUN, at, move_sun, sun_is_at


@contextmanager
def refused(words):
    def snapshot():
        files = sorted(Path(os.environ["SPHEREDRAG_HOME"]).rglob("*.*"))
        return stage.shown(), len(bpy.data.images), len(stage.state().markers), files

    before = snapshot()
    with pytest.raises(RuntimeError, match=words) as error:
        yield
    assert len(str(error.value).strip().splitlines()) == 1
    assert snapshot() == before


@pytest.fixture
def dragged(sky):
    bpy.ops.spheredrag.add_drag(handle=at(SUN), target=at(LEFT))


@pytest.fixture
def settings():
    yield (settings := stage.addon("settings").settings())
    for name in ("model", "python", "wheels", "folder"):
        settings.property_unset(name)
    bpy.context.preferences.system.use_online_access = True


def test_opposite_points(sky):
    with refused("opposite.*two steps"):
        bpy.ops.spheredrag.add_drag(handle=(1, 2, 3), target=(-1, -2, -3))


def test_a_point_that_is_nowhere_on_the_image(sky):
    with refused("nowhere on the image. Give"):
        bpy.ops.spheredrag.add_drag(handle=(0, 0, 0), target=(1, 0, 0))


def test_nothing_dragged(sky):
    with refused("Nothing is dragged"):
        bpy.ops.spheredrag.apply()


def test_a_missing_model(dragged, settings, tmp_path):
    settings.model = str(tmp_path / "gone.safetensors")
    with refused("does not exist. Check"):
        bpy.ops.spheredrag.apply(engine="DIFFUSION", preset="PAPER")


def test_a_missing_interpreter(dragged, settings, tmp_path):
    settings.python = str(tmp_path / "python")
    with refused("Cannot start.*preferences"):
        bpy.ops.spheredrag.apply()


def test_no_set_up(dragged, monkeypatch):
    monkeypatch.delenv("SPHEREDRAG_PYTHON")
    with refused("Press Set Up"):
        bpy.ops.spheredrag.apply()


def test_set_up_honours_offline_mode(sky, settings):
    bpy.context.preferences.system.use_online_access = False
    with refused("offline. Allow online access"):
        bpy.ops.spheredrag.set_up()
    with refused("offline. Allow online access"):
        bpy.ops.spheredrag.download_model()


def test_a_missing_file(worlds, tmp_path):
    stage.open_world(copy := shutil.copy(worlds / "sky.exr", tmp_path))
    bpy.ops.spheredrag.add_drag(handle=at(SUN), target=at(LEFT))
    Path(copy).unlink()
    with refused("missing.*Find Missing Files"):
        bpy.ops.spheredrag.apply()


def test_a_truncated_file(worlds):
    stage.open_world(worlds / "truncated.exr")
    bpy.ops.spheredrag.add_drag(handle=at(SUN), target=at(LEFT))
    with refused("truncated.exr"):
        bpy.ops.spheredrag.apply()


@contextmanager
def worker_limited(kind, limit_of):
    pid = stage.addon("session.worker").running.pid
    limits = resource.prlimit(pid, kind)
    resource.prlimit(pid, kind, (limit_of(pid), limits[1]))
    yield
    resource.prlimit(pid, kind, limits)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits a running process")
def test_running_out_of_memory(sky, tmp_path):
    move_sun()
    large = bpy.data.images.new("Large", 8192, 4096)
    large.save(filepath=str(tmp_path / "large.png"))
    stage.open_world(tmp_path / "large.png")
    bpy.ops.spheredrag.add_drag(handle=at(SUN), target=at(LEFT))

    def little_more(pid):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[0])
        return pages * resource.getpagesize() + 40_000_000

    with worker_limited(resource.RLIMIT_AS, little_more), refused("memory.*Close other programs"):
        bpy.ops.spheredrag.apply(engine="WARP")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits a running process")
def test_a_full_disk(sky):
    move_sun()
    bpy.ops.spheredrag.add_drag(handle=at(LEFT), target=at(SUN))
    with worker_limited(resource.RLIMIT_FSIZE, lambda pid: 100_000), refused("Cannot write"):
        bpy.ops.spheredrag.apply(engine="WARP")
    bpy.ops.spheredrag.apply(engine="WARP")
    assert sun_is_at(at(SUN))
