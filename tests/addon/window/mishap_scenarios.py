"""Whatever interrupts a job, nothing is left behind and the next edit works."""

import os
import signal
from pathlib import Path

import bpy
from common import debris, drag_the_sun, elsewhere, miniature_drag, running_job, under_the_sky
from in_blender import driver, stage


def _in_the_middle_of_a_job():
    yield from miniature_drag()
    stage.state().parameters.lora = True
    stage.state().parameters.lora_steps = 2000
    yield from driver.press("RET")
    yield from driver.until(lambda: running_job().step.done > 1)
    assert debris()
    return stage.addon("session.worker").running.pid


def _all_is_well(is_unchanged=True):
    yield from driver.settled()
    assert not debris()
    assert not is_unchanged or stage.shown().name == "miniature.png"
    yield from under_the_sky()
    yield from drag_the_sun()
    yield from driver.press("RET")
    yield from driver.settled()
    assert stage.degrees_between(stage.brightest_direction(), elsewhere()) < 1


def escape_cancels():
    yield from _in_the_middle_of_a_job()
    yield from driver.press("ESC")
    assert not running_job()
    assert len(stage.state().markers) == 1
    yield from _all_is_well()


def undo_takes_back_the_drag():
    yield from _in_the_middle_of_a_job()
    yield from driver.press("Z", ctrl=True)
    yield from _all_is_well()


def another_file_is_loaded():
    yield from _in_the_middle_of_a_job()
    yield from driver.new_scene(None)
    yield from _all_is_well(is_unchanged=False)


def the_world_is_deleted():
    yield from _in_the_middle_of_a_job()
    bpy.data.worlds.remove(bpy.context.scene.world)
    yield from _all_is_well(is_unchanged=False)


def the_worker_is_killed():
    pid = yield from _in_the_middle_of_a_job()
    os.kill(pid, signal.SIGKILL)
    yield from driver.settled()
    assert "killed" in stage.addon("session.notices").latest.text
    assert not Path(f"/proc/{pid}").exists()
    yield from _all_is_well()


def the_add_on_is_disabled():
    pid = yield from _in_the_middle_of_a_job()
    with driver.in_viewport():
        bpy.ops.preferences.addon_disable(module=stage.PACKAGE)
    assert not Path(f"/proc/{pid}").exists()
    assert not debris()
    yield from driver.click(driver.middle())
    with driver.in_viewport():
        bpy.ops.preferences.addon_enable(module=stage.PACKAGE)
    yield from _all_is_well()
