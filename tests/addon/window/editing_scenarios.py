"""The artist's ways to a new world."""

import bpy
import numpy as np
from common import (
    BRUSH_TOOL,
    DRAG_TOOL,
    HIGHLIGHT_TOOL,
    MINIATURE,
    WORLDS,
    debris,
    drag_the_sun,
    edit,
    elsewhere,
    in_world,
    miniature_drag,
    running_job,
    screen,
    sun,
    under_the_sky,
)
from in_blender import driver, stage
from in_blender.stage import degrees_between
from mathutils import Vector


def two_clicks_and_apply_move_a_shape_by_the_papers_method_for_good():
    handle, target = yield from miniature_drag()
    assert degrees_between(_shape(), handle) < 1.5
    yield from driver.press_button("spheredrag.apply")
    tracked = set()
    while job := running_job():
        tracked.update(job.step.handles)
        yield 0.03
    assert len(tracked) > 2
    assert (
        min(degrees_between(in_world(p), target) for p in tracked)
        < degrees_between(handle, target) / 2
    )

    project = driver.FOLDER / "project"
    project.mkdir()
    with driver.in_viewport():
        bpy.ops.wm.save_as_mainfile(filepath=str(project / "scene.blend"))
    yield from driver.new_scene(None)
    project.rename(project := driver.FOLDER / "moved project")
    with driver.in_viewport():
        bpy.ops.wm.open_mainfile(filepath=str(project / "scene.blend"))
    yield from driver.frames(3)
    assert degrees_between(_shape(), target) < 0.75 * degrees_between(handle, target)


def _shape():
    display = stage.core("image.srgb").linear_to_srgb(np.maximum(stage.render_sphere(), 0))
    return stage.centre_of(np.linalg.norm(display - MINIATURE["color"], axis=-1) < 0.24)


def the_sun_is_dragged_from_inside_then_undone_and_redone():
    yield from under_the_sky()
    yield from drag_the_sun()
    assert stage.addon("session.previews").known.fill.edit == edit()
    yield from driver.press("RET")
    yield from driver.settled()
    assert not edit().drags
    result = stage.shown().name
    assert degrees_between(stage.brightest_direction(), elsewhere()) < 1

    yield from driver.press("Z", ctrl=True)
    assert stage.shown().name == "sky.exr"
    assert len(edit().drags) == 1
    assert degrees_between(stage.brightest_direction(), sun()) < 1
    yield from driver.press("Z", ctrl=True, shift=True)
    assert stage.shown().name == result
    assert degrees_between(stage.brightest_direction(), elsewhere()) < 1


def an_edit_arrives_while_the_artist_models():
    yield from under_the_sky()
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(location=(0, 0, -50))
    yield from drag_the_sun()
    yield from driver.event("RET", "PRESS")
    yield from driver.press("TAB")
    yield from driver.settled()
    assert bpy.data.objects["Cube"].mode == "EDIT"
    yield from driver.press("TAB")
    assert degrees_between(stage.brightest_direction(), elsewhere()) < 1


def the_sun_is_dragged_on_the_globe_after_turning_it():
    yield from under_the_sky()
    view_before = driver.space().region_3d.view_matrix.copy()
    yield from driver.press("V")
    first = _brightest_pixel((yield from screen()))
    x, y = driver.middle()
    yield from driver.drag((x, y), (x - 60, y + 30), "MIDDLEMOUSE")
    second = _brightest_pixel((yield from screen()))
    assert np.allclose(np.subtract(second, first), (-60, 30), atol=18)
    assert driver.space().region_3d.view_matrix == view_before

    yield from driver.drag(second, (second[0] + 110, second[1] + 40))
    (drag,) = edit().drags
    assert degrees_between(in_world(drag.handle), sun()) < 1
    yield from driver.press("RET")
    yield from driver.settled()
    assert degrees_between(stage.brightest_direction(), in_world(drag.target)) < 1.5
    third = _brightest_pixel((yield from screen()))
    assert np.allclose(np.subtract(third, second), (110, 40), atol=5)
    assert not bpy.data.objects


def _brightest_pixel(pixels):
    x, y = driver.middle()
    window = pixels[y - 190 : y + 190, x - 190 : x + 190].min(axis=-1)
    rows, columns = np.nonzero(window > 0.9 * window.max())
    return round(np.median(columns)) + x - 190, round(np.median(rows)) + y - 190


def the_content_follows_the_mouse_and_matches_the_rendered_world():
    yield from under_the_sky()
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.preview_samples = "CYCLES", 1
    scene.world.cycles.sampling_method = "NONE"
    stage.node("BACKGROUND").inputs["Strength"].default_value = 0.6
    driver.space().overlay.show_overlays = False
    drawn_sun = _brightest_pixel((yield from screen()))
    driver.space().shading.type = "RENDERED"
    old, new = (driver.pixel_of(place)[::-1] for place in (sun(), elsewhere()))
    for _ in range(100):  # Until Cycles has drawn its one sample.
        yield from driver.pause(0.3)
        if (rendered := (yield from screen()))[old].min() > 0.95:
            break
    assert np.allclose(_brightest_pixel(rendered), drawn_sun, atol=1)
    assert rendered[new].min() < 0.8

    driver.space().overlay.show_overlays = True
    yield from driver.hold(old[::-1], new[::-1])
    yield from driver.settled()
    assert (yield from screen())[new].min() > 0.95
    yield from driver.press("ESC")
    yield from driver.release()
    assert (yield from screen())[new].min() < 0.8
    assert not edit().drags

    yield from drag_the_sun()
    filled = (yield from screen())[old[0] - 8, old[1] + 3]
    assert np.allclose(filled, rendered[old[0] - 8, old[1] + 40], atol=0.015)


def a_painted_mask_crosses_the_seam_and_the_pole_and_confines_the_edit():
    yield from under_the_sky(BRUSH_TOOL)
    options = bpy.context.window_manager.spheredrag
    options.layer, options.brush_radius = "MASK", np.radians(10)
    yield from driver.press("RIGHT_BRACKET")
    assert np.degrees(options.brush_radius) > 12

    def paint(start, end, **modifiers):
        start, end = (stage.world_direction(*pixel, 512) for pixel in (start, end))
        yield from driver.look_towards(start + end)
        yield from driver.drag(driver.pixel_of(start), driver.pixel_of(end), **modifiers)

    yield from paint((490, 128), (22, 128))
    yield from paint((100, 20), (356, 20))
    yield from paint((30, 128), (34, 128), ctrl=True)
    grid = stage.core("geometry.views").Equirect.whole(1024, 512)
    mask = edit().mask.coverage(grid.all_directions()) > 0
    assert mask[256, [0, 1023]].all() and mask[0].all()
    assert not mask[256, 55] and not mask[256, 512]
    yield from driver.frames(20)
    overlay = stage.addon("viewport.overlay")._mask.raster.values
    assert mask[overlay > 0.51].all() and not mask[overlay <= 0].any()

    before = stage.pixels_of(stage.shown())
    stage.state().mode = "STRETCH"
    handle, target = (stage.world_direction(x, y, 512) for x, y in ((505, 128), (505, 121)))
    yield from driver.look_towards(handle)
    yield from driver.use_tool(DRAG_TOOL)
    yield from driver.drag(driver.pixel_of(handle), driver.pixel_of(target))
    allowed = edit().mask.coverage(type(grid).whole(512, 256).all_directions()) > 0
    yield from driver.press("RET")
    yield from driver.settled()
    changed = (stage.pixels_of(stage.shown()) != before).any(axis=-1)
    assert changed[:, -10:].any() and changed[:, :3].any()
    assert not changed[~allowed].any()


def clicks_and_the_brush_refine_an_objects_selection():
    yield from driver.new_scene(stage.SAMPLES / "courtyard.exr")
    pixels = (75, 345), (95, 385), (25, 365), (1003, 272)
    dog, leg, paving, post = (stage.world_direction(*pixel) for pixel in pixels)
    yield from driver.look_towards(dog)
    yield from driver.use_tool(DRAG_TOOL)

    def selected(direction):
        ((thing, _),) = stage.addon("session.previews").things_of(edit())
        return thing.bitmap.coverage(np.array([direction]))[0] > 0.5

    yield from driver.click(driver.pixel_of(dog))
    yield from driver.settled()
    assert selected(leg) and not selected(paving) and not selected(post)
    yield from driver.click(driver.pixel_of(leg), ctrl=True)
    yield from driver.settled()
    assert selected(dog) and not selected(leg)
    yield from driver.press("X")
    yield from driver.click(driver.pixel_of(post), shift=True)
    yield from driver.settled()
    assert (len(edit().include), len(edit().exclude)) == (1, 0)
    assert selected(dog) and selected(post)
    yield from driver.press("X")

    yield from driver.use_tool(BRUSH_TOOL)
    yield from driver.click(driver.pixel_of(paving))
    yield from driver.settled()
    assert selected(dog) and selected(paving)


def a_tripod_is_painted_and_removed():
    yield from driver.new_scene(WORLDS / "tripod.exr")
    down = Vector((0, 0.001, -1))
    yield from driver.look_towards(down)
    yield from driver.use_tool(BRUSH_TOOL)
    options = bpy.context.window_manager.spheredrag
    options.layer, options.brush_radius = "SELECTION", np.radians(9)
    stage.state().mode = "REMOVE"
    yield from driver.click(driver.pixel_of(down))
    yield from driver.settled()
    assert stage.addon("session.previews").known.fill.edit == edit()
    yield from driver.press("RET")
    yield from driver.settled()
    assert np.allclose(stage.pixels_of(stage.shown())[-10:, :, :3], (0.12, 0.1, 0.07), rtol=0.15)


def a_highlight_lands_where_it_is_dragged_and_the_sun_lamp_follows():
    yield from under_the_sky(HIGHLIGHT_TOOL)
    ahead = Vector((-sun().x, -sun().y, 0)).normalized()
    with driver.in_viewport():
        stage.add_mirror_ball(ahead * 5)
    stage.add_camera(ahead, 40)
    lamp = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    lamp.data.energy, lamp.rotation_euler = 0, sun().to_track_quat("Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(lamp)
    driver.space().region_3d.view_perspective = "CAMERA"
    yield from driver.frames(3)

    def highlight():
        """Where on the screen Cycles has it."""
        brightness = stage.render(200, 200, 16).sum(axis=-1)
        rows, columns = np.nonzero(brightness > brightness.max() / 3)
        half = np.tan(np.radians(20))
        x, y = (columns.mean() + 0.5) / 100 - 1, 1 - (rows.mean() + 0.5) / 100
        return driver.pixel_of_point(
            bpy.context.scene.camera.matrix_world @ Vector((x * half, y * half, -1))
        )

    x, y = highlight()
    yield from driver.frames(3)
    goal = x + 55, y - 12
    yield from driver.drag((x + 3, y - 3), goal)
    yield from driver.settled()
    assert np.linalg.norm(np.subtract(highlight(), goal)) < 3
    bpy.data.objects.remove(bpy.data.objects["Sphere"])
    assert degrees_between(lamp.matrix_world.col[2].xyz, stage.brightest_direction()) < 1.5
    assert not debris()
