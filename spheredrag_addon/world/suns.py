"""Sun lamps that stand in for a light of the HDRI, and follow it."""

import math

import bpy
from mathutils import Matrix, Vector

from ...core.spheredrag.data.edit import Edit
from ...core.spheredrag.geometry.anchors import motion
from ...core.spheredrag.geometry.sphere import Array, angle_between
from .mapping import Mapping
from .state import HistoryStep

_ALIGNED = math.radians(5)


def following(
    world: bpy.types.World, edit: Edit, mapping: Mapping
) -> list[tuple[bpy.types.Object, Array, Array]]:
    """The lamps that shine from a handle, with their directions before and after the edit."""
    if edit.mode not in ("auto", "move") or edit.subject == "object":
        return []
    scenes = [scene for scene in bpy.data.scenes if scene.world == world]
    objects = {thing for scene in scenes for thing in scene.objects if not thing.library}
    moves = []
    for lamp in (thing for thing in objects if thing.type == "LIGHT" and thing.data.type == "SUN"):
        before = mapping.to_picture(_shines_from(lamp))
        drags = [drag for drag in edit.drags if angle_between(drag.handle, before) < _ALIGNED]
        if drags:
            after = motion("sky", drags[0].handle, drags[0].target).forward(before)
            moves.append((lamp, before, after))
    return moves


def remember(step: HistoryStep, lamp: bpy.types.Object, direction: Array) -> None:
    aim = next((aim for aim in step.suns if aim.lamp == lamp), None) or step.suns.add()
    aim.lamp, aim.direction = lamp, direction


def turn(old: HistoryStep, new: HistoryStep, mapping: Mapping) -> None:
    """Aim the lamps as `new` has them, except those that the artist has turned away since."""
    was = {aim.lamp: tuple(aim.direction) for aim in old.suns if aim.lamp}
    for aim in new.suns:
        if aim.lamp not in was or was[aim.lamp] == tuple(aim.direction):
            continue
        now = _shines_from(aim.lamp)
        if angle_between(mapping.to_picture(now), was[aim.lamp]) < _ALIGNED:
            swing = now.rotation_difference(Vector(mapping.to_world(tuple(aim.direction))))
            location, rotation, scale = aim.lamp.matrix_world.decompose()
            aim.lamp.matrix_world = Matrix.LocRotScale(location, swing @ rotation, scale)


def _shines_from(lamp: bpy.types.Object) -> Vector:
    return lamp.matrix_world.col[2].xyz.normalized()
