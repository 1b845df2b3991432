import json
import os
from pathlib import Path

import bpy
from in_blender import driver, stage
from mathutils import Vector

WORLDS = Path(os.environ["TEST_WORLDS"])
MINIATURE = json.loads((WORLDS / "miniature.json").read_text())
DRAG_TOOL, HIGHLIGHT_TOOL, BRUSH_TOOL = stage.addon("session.options").TOOLS


def sun():
    return stage.world_direction(300, 80, 512)


def elsewhere():
    return stage.world_direction(270, 62, 512)


def under_the_sky(tool=DRAG_TOOL):
    yield from driver.new_scene(WORLDS / "sky.exr", turn_deg=70)
    yield from driver.look_towards(sun().lerp(elsewhere(), 0.3))
    yield from driver.use_tool(tool)


def drag_the_sun():
    yield from driver.drag(driver.pixel_of(sun()), driver.pixel_of(elsewhere()))
    yield from driver.settled()


def edit():
    return stage.addon("world.draft").read(bpy.context.scene.world)


def in_world(direction):
    texture = stage.addon("world.textures").edited(bpy.context.scene.world)
    return Vector(texture.mapping.to_world(direction))


def miniature_drag():
    """Two clicks, on a turned world, for the paper's method."""
    yield from driver.new_scene(WORLDS / "miniature.png", turn_deg=115)
    grid = stage.core("geometry.views").Equirect.whole(256, 128)
    pixels = (grid.pixels(MINIATURE[point]) for point in ("handle", "target"))
    handle, target = (stage.world_direction(float(x), float(y), 256) for x, y in pixels)
    stage.state().engine = "PAPER"
    stage.state().parameters.lora = False
    stage.state().parameters.ddim_steps = 20
    yield from driver.look_towards(handle)
    yield from driver.press_button("use_tool")
    yield from driver.click(driver.pixel_of(handle))
    yield from driver.click(driver.pixel_of(target))
    return handle, target


def running_job():
    run = stage.addon("session.applying").current
    return run and run.job


def debris():
    return list(driver.FOLDER.rglob(".spheredrag-*"))


def screen():
    """The screen's colours, indexed [y, x] from the bottom left as events are."""
    image = bpy.data.images.load(str((yield from driver.screenshot("screen"))))
    pixels = stage.pixels_of(image)[::-1, :, :3]
    bpy.data.images.remove(image)
    return pixels
