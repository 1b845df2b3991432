"""docs/guide.md from top to bottom, in an empty user folder and with a real installation."""

import os
import subprocess
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from in_blender import stage
from moves import path_of


def drag(start, end):
    bpy.ops.spheredrag.add_drag(
        handle=stage.world_direction(*start), target=stage.world_direction(*end)
    )


def test_the_guide(tmp_path):
    assert "SPHEREDRAG_PYTHON" not in os.environ
    settings, setup = stage.addon("settings").settings(), stage.addon("session.setup")
    settings.wheels = os.environ["TEST_WHEELS"]
    environment = settings.environment
    assert environment.state.name == "MISSING"

    setup.begin(setup.install())
    while setup.current and not setup.current.step.stage.startswith("Installing"):
        setup.advance()
        time.sleep(0.02)
    bpy.ops.spheredrag.cancel()
    assert environment.state.name == "INCOMPLETE"
    bpy.ops.spheredrag.set_up()
    assert environment.state.name == "READY"

    # All that it needs is here now.
    bpy.context.preferences.system.use_online_access = False
    stage.open_world(stage.SAMPLES / "sunset.exr")
    drag((614, 246), (560, 200))
    bpy.ops.spheredrag.apply()
    assert (
        stage.degrees_between(stage.brightest_direction(1024), stage.world_direction(560, 200))
        < 1.5
    )

    with_sun = stage.pixels_of(stage.shown())
    drag((292, 322), (340, 385))
    bpy.ops.spheredrag.apply()
    assert "SAM" not in stage.addon("session.notices").latest.text
    with_bollard = stage.pixels_of(stage.shown())
    assert (with_bollard[385, 340] != with_sun[385, 340]).any()

    stage.state().mode = "REMOVE"
    drag((340, 385), (340, 385))
    bpy.ops.spheredrag.apply()
    final = stage.pixels_of(stage.shown())
    assert (final[385, 340] != with_bollard[385, 340]).any()

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert np.array_equal(stage.pixels_of(stage.shown()), final)
    stage.state().shown_step = 1
    bpy.ops.spheredrag.export_edit(filepath=str(tmp_path / "sun.json"))
    replay = [
        os.environ["TEST_CLI_PYTHON"],
        "-m",
        "spheredrag",
        "edit",
        stage.SAMPLES / "sunset.exr",
    ]
    subprocess.run(
        [*replay, "-o", tmp_path / "replay.exr", "--replay", tmp_path / "sun.json"], check=True
    )
    replayed = bpy.data.images.load(str(tmp_path / "replay.exr"))
    assert stage.pixels_of(replayed) == pytest.approx(with_sun)

    # Only here does diffusion run on Blender's own Python, with the libraries that suit it.
    settings.model = os.environ["TEST_MODEL"]
    for preset in ("FAST", "PAPER"):
        stage.open_world(Path(os.environ["TEST_WORLDS"], "miniature.png"))
        before, parameters = stage.pixels_of(stage.shown()), stage.state().parameters
        parameters.lora_steps, parameters.iterations, parameters.ddim_steps = 2, 4, 6
        drag((500, 250), (560, 250))
        bpy.ops.spheredrag.apply(engine="DIFFUSION", preset=preset)
        assert (stage.pixels_of(stage.shown()) != before).any()

    bpy.ops.spheredrag.remove_environment()
    assert environment.state.name == "MISSING"
    assert path_of(stage.shown()).exists()
