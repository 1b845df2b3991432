"""What the interface asks of this version of Blender, as far as that shows without a window."""

import re
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from in_blender import stage
from moves import LEFT, SUN, at, move_sun, sun_is_at


def test_every_icon_exists():
    folder = Path(stage.addon("settings").__file__).parent
    source = "".join(path.read_text() for path in folder.rglob("*.py"))
    named = set(
        re.findall(r'icon="(\w+)"', source) + re.findall(r'"((?:EVENT|MOUSE)_\w+)"', source)
    )
    named.remove("WARNING")  # A dialog's, from another list.
    icons = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items
    assert len(named) > 20 and named <= set(icons.keys())
    tool_icons = Path(bpy.utils.system_resource("DATAFILES", path="icons"))
    assert all((tool_icons / f"{n}.dat").exists() for n in re.findall(r'bl_icon = "(.+)"', source))


def test_every_parameter_of_the_paper_has_a_control(sky):
    limits, parameters = stage.core("data.settings").LIMITS, stage.state().parameters
    stage.state().engine = "PAPER"
    assert (parameters.iterations, parameters.ddim_steps, parameters.gcta) == (80, 50, True)
    for name, (low, _) in limits.items():
        setattr(parameters, name, -1)
        settings = stage.addon("world.draft").read(sky).settings()
        assert getattr(settings, name) == pytest.approx(low)
    stage.state().engine = "DIFFUSION"
    assert not stage.addon("world.draft").read(sky).overrides


def test_the_view_transform_is_baked_without_a_trace(sky):
    look, scene = stage.addon("viewport.look"), bpy.context.scene
    scene.view_settings.view_transform = "Standard"
    before = len(bpy.data.images), len(bpy.data.scenes)
    look.refresh(scene)
    assert (len(bpy.data.images), len(bpy.data.scenes)) == before
    reds = np.exp2(np.linspace(look.DARKEST, look.BRIGHTEST, look.SIZE)).clip(0, 1)
    expected = stage.core("image.srgb").linear_to_srgb(reds)
    assert np.allclose(look.table[0, : look.SIZE, 0], expected, atol=1 / 255)


def test_the_timer_delivers_an_edit_that_runs_in_the_background(sky):
    applying = stage.addon("session.applying")
    bpy.ops.spheredrag.add_drag(handle=at(SUN), target=at(LEFT))
    applying.apply(sky, stage.addon("world.draft").read(sky))
    assert not bpy.ops.spheredrag.apply.poll()
    while applying.current:
        time.sleep(stage.addon("session.events").tick())
    assert sun_is_at(at(LEFT))


def test_a_render_makes_the_worker_give_back_the_gpu(sky):
    move_sun()
    worker = stage.addon("session.worker").running
    stage.render_sphere(16)
    (job,) = worker._jobs.values()
    assert type(job.request).__name__ == "Release"
    worker.wait(job)
