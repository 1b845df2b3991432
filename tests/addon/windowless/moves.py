import bpy
from in_blender import stage

SUN, LEFT, RIGHT = (300, 80), (270, 62), (340, 70)


def at(pixel):
    return stage.world_direction(*pixel, 512)


def move_sun(start=SUN, end=LEFT):
    bpy.ops.spheredrag.add_drag(handle=at(start), target=at(end))
    assert bpy.ops.spheredrag.apply(engine="WARP") == {"FINISHED"}


def sun_is_at(direction):
    return stage.degrees_between(stage.brightest_direction(), direction) < 1


def path_of(image):
    return stage.addon("world.storage").file_of(image)
