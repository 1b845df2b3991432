"""Keys and the mouse on markers."""

import math

import numpy as np
from common import drag_the_sun, edit, elsewhere, in_world, sun, under_the_sky
from in_blender import driver, stage
from in_blender.stage import degrees_between


def _offsets():
    """The last drag's degrees to the right and upwards."""
    to_angles, drag = stage.core("geometry.sphere").to_angles, edit().drags[-1]
    return np.degrees(np.subtract(to_angles(drag.target), to_angles(drag.handle)))


def x_and_z_lock_a_drag_and_its_angles_can_be_typed():
    yield from under_the_sky()
    for key, expected in (("X", (-21.1, 0)), ("Z", (0, 12.7))):
        yield from driver.hold(driver.pixel_of(sun()), driver.pixel_of(elsewhere()))
        yield from driver.press(key)
        yield from driver.release()
        assert np.allclose(_offsets(), expected, atol=0.3), _offsets()
        yield from driver.press("Z", ctrl=True)
        assert not edit().drags

    yield from driver.click(driver.pixel_of(sun()))
    yield from driver.press("G")
    keys = ("MINUS", "-"), ("ONE", "1"), ("TWO", "2"), ("TAB", ""), ("FIVE", "5"), ("PERIOD", ".")
    for key, character in (*keys, ("FIVE", "5"), ("RET", "")):
        yield from driver.press(key, character)
    assert np.allclose(_offsets(), (-12, 5.5), atol=1e-3), _offsets()


def markers_are_hovered_moved_pinned_and_deleted():
    yield from under_the_sky()
    yield from drag_the_sun()
    gesture, status = stage.addon("session.gesture"), stage.addon("viewport.status")
    further = stage.world_direction(285, 55, 512)
    yield from driver.move(driver.pixel_of(elsewhere()), 2)
    assert gesture.hovered.part == "target"
    assert ("EVENT_X", "Delete") in status._shown
    yield from driver.drag(driver.pixel_of(elsewhere()), driver.pixel_of(further))
    (drag,) = edit().drags
    assert degrees_between(in_world(drag.target), further) < 0.4

    yield from driver.move(driver.pixel_of(sun()))
    yield from driver.press("P")
    assert (edit().drags, edit().pins) == ((), (drag.handle,))
    yield from driver.move(driver.pixel_of(further))
    assert gesture.hovered is None and not status._shown
    yield from driver.press("P")
    assert len(edit().pins) == 2
    yield from driver.press("X")
    assert edit().pins == (drag.handle,)


def markers_stick_to_the_picture_and_navigation_keeps_working():
    yield from under_the_sky()
    yield from drag_the_sun()
    stage.node("MAPPING").inputs["Rotation"].default_value[2] += math.radians(12)
    view = driver.space().region_3d
    before = view.view_rotation.copy()
    x, y = driver.middle()
    yield from driver.drag((x, y - 200), (x + 15, y - 200), "MIDDLEMOUSE")
    assert view.view_rotation.rotation_difference(before).angle > 0.02
    yield from driver.move(driver.pixel_of(sun()), 2)
    assert stage.addon("session.gesture").hovered.part == "handle"
