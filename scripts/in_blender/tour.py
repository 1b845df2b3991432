"""Visit every state of the add-on and photograph it. Started by scripts/screenshots.py."""

import math
import os

import bpy

from in_blender import driver, stage
from in_blender.driver import Pixel, Script, screenshot, settled


def at(x: float, y: float) -> Pixel:
    return driver.pixel_of(stage.world_direction(x, y))


def first_steps() -> Script:
    python = os.environ.pop("SPHEREDRAG_PYTHON")
    yield from driver.new_scene(None)
    yield from screenshot("set-up")
    bpy.context.preferences.system.use_online_access = False
    driver.area().tag_redraw()
    yield from screenshot("offline")
    bpy.context.preferences.system.use_online_access = True
    os.environ["SPHEREDRAG_PYTHON"] = python
    driver.area().tag_redraw()
    yield from screenshot("no-hdri")
    driver.area().type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "SphereDrag"
    with bpy.context.temp_override(window=driver.window()):
        bpy.ops.preferences.addon_expand(module=stage.PACKAGE)
    yield from screenshot("preferences")


def sun_and_history() -> Script:
    yield from driver.new_scene(stage.SAMPLES / "sunset.exr")
    yield from driver.look_towards(stage.world_direction(610, 235))
    yield from driver.use_tool("spheredrag.drag_tool")
    yield from screenshot("ready")
    yield from driver.hold(at(614, 246), at(560, 200))
    yield from settled()
    yield from screenshot("sun-held")
    yield from driver.release()
    yield from settled()
    yield from driver.press("V")
    yield from driver.move((120, 150))
    yield from screenshot("globe")
    yield from driver.press("V")
    yield from driver.press("RET")
    yield from settled()

    yield from driver.look_towards(stage.world_direction(335, 335), lens=40)
    yield from driver.click(at(292, 322))
    yield from screenshot("selecting")
    yield from settled()
    yield from screenshot("selected")
    yield from driver.hold(at(292, 322), at(340, 385))
    yield from screenshot("object-held")
    yield from driver.release()
    yield from settled()
    yield from screenshot("drag")
    yield from driver.move(at(340, 385))
    yield from screenshot("hover")
    yield from driver.press("RET")
    yield from settled()
    yield from screenshot("history")


def areas() -> Script:
    yield from driver.new_scene(stage.SAMPLES / "courtyard.exr")
    yield from driver.look_towards(stage.world_direction(45, 335), lens=32)
    yield from driver.use_tool("spheredrag.drag_tool")
    yield from driver.drag(at(75, 345), at(1000, 350))
    yield from settled()
    yield from driver.click(at(95, 385), ctrl=True)
    yield from driver.move(at(30, 290))
    yield from driver.press("P")
    yield from settled()
    yield from screenshot("hints-and-pin")
    yield from driver.press("X")
    yield from driver.move(at(95, 385))
    yield from driver.press("X")
    options = bpy.context.window_manager.spheredrag
    options.layer, options.brush_radius = "MASK", math.radians(19)
    yield from driver.use_tool("spheredrag.brush_tool")
    yield from driver.drag(at(85, 345), at(995, 350))
    options.brush_radius = math.radians(6)
    yield from settled()
    yield from driver.move(at(40, 290))
    yield from screenshot("brush")

    with driver.in_viewport():
        bpy.ops.spheredrag.clear(part="ALL")
    yield from driver.use_tool("spheredrag.drag_tool")
    state = stage.state()
    state.mode, state.use_mask_radius = "STRETCH", True
    yield from driver.hold(at(20, 300), at(35, 280))
    yield from settled()
    yield from screenshot("stretch-held")
    yield from driver.release()
    state.engine = "PAPER"
    state.parameters.lora, state.parameters.ddim_steps = False, 6
    yield from driver.press("RET")
    applying = stage.addon("session.applying")
    yield from driver.until(
        lambda: applying.current.job.step.handles and applying.current.job.step.done > 8
    )
    yield from screenshot("running")
    yield from driver.press("ESC")
    stage.addon("settings").settings().model = "missing.safetensors"
    yield from driver.press("RET")
    yield from settled()
    yield from screenshot("failed")
    stage.node("TEX_ENVIRONMENT").projection = "MIRROR_BALL"
    yield from screenshot("mirror-ball")


def highlight() -> Script:
    yield from driver.new_scene(stage.SAMPLES / "sunset.exr")
    ahead = stage.world_direction(190, 275)
    with driver.in_viewport():
        ball = stage.add_mirror_ball(ahead * -12, roughness=0.22)
    inputs = ball.active_material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = 0.12, 0.16, 0.24, 1
    yield from driver.look_towards(ahead, lens=55)
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.preview_samples = "CYCLES", 8
    scene.world.cycles.sampling_method, scene.world.cycles.sample_map_resolution = "MANUAL", 512
    driver.space().shading.type = "RENDERED"
    yield from driver.use_tool("spheredrag.highlight_tool")
    centre = ball.location
    sun = stage.world_direction(614, 246)
    x, y = driver.pixel_of_point(centre + (sun - ahead).normalized())
    yield from driver.pause(10)
    yield from driver.hold((x - 7, y + 5), (x - 100, y + 55))
    yield from screenshot("highlight")
    yield from driver.release()
    yield from settled()
    yield from driver.pause(10)
    yield from screenshot("highlight-moved")


def panels() -> Script:
    """The closed panels, opened by hiding the others."""
    yield from driver.new_scene(stage.SAMPLES / "sunset.exr")
    editing = stage.addon("panels.editing")
    for kind in (editing.SPHEREDRAG_PT_main, editing.SPHEREDRAG_PT_markers):
        bpy.utils.unregister_class(kind)
    driver.area().tag_redraw()
    yield from driver.frames(4)
    sidebar = driver.region("UI")
    for below in (42, 14):
        yield from driver.click((sidebar.x + 90, sidebar.y + sidebar.height - below))
        yield from driver.pause(0.6)
    yield from screenshot("advanced")
    for kind in (editing.SPHEREDRAG_PT_main, editing.SPHEREDRAG_PT_markers):
        bpy.utils.register_class(kind)


def tour() -> Script:
    for part in (first_steps, sun_and_history, areas, highlight, panels):
        yield from part()


driver.run(tour())
