"""Render one scene before and after each of its changes. scripts/make_cases.py runs this in bpy.

Beside the panoramas it leaves changes.json, with each moved point's direction before and after.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import scenes
import things
from mathutils import Vector
from scenes import EYE, Move
from textures import Array, Painter, sky

_SUN_RADIUS_DEG = 2.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["room", "square"])
    parser.add_argument("style", choices=["day", "dusk", "cartoon"])
    for name in ("seed", "width", "samples"):
        parser.add_argument(name, type=int)
    parser.add_argument("changes", nargs="*", help="Default: all.")
    asked = parser.parse_args()

    _set_up(asked.width, asked.samples)
    dusk = asked.style == "dusk"
    painter = Painter(np.random.default_rng(asked.seed), asked.style == "cartoon")
    scene = getattr(scenes, asked.kind)(painter, dusk)
    clouds = painter.noise(0.3)

    def shine(sun: Array | None) -> None:
        if sun is not None:
            _set_sky(sky(clouds, sun, dusk))

    shine(scene.sun)
    _render(asked.folder / "before.exr")
    listed = {}
    for name in asked.changes or scene.changes:
        change = scene.changes[name]
        drags = [_drag(move) for move in change.moves]
        if change.sun is not None:
            drags.append([scene.sun.tolist(), change.sun.tolist(), _SUN_RADIUS_DEG])
        listed[name] = {"tags": change.tags, "drags": drags}
        _swap(change.moves)
        shine(change.sun)
        _render(asked.folder / f"{name}.exr")
        _swap(change.moves)
        shine(None if change.sun is None else scene.sun)
    (asked.folder / "changes.json").write_text(json.dumps(listed))


def _set_up(width: int, samples: int) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    render, cycles = scene.render, scene.cycles
    render.engine, render.use_persistent_data = "CYCLES", True
    render.resolution_x, render.resolution_y = width, width // 2
    render.image_settings.file_format, render.image_settings.color_mode = "OPEN_EXR", "RGB"
    render.image_settings.color_depth = "16"
    cycles.samples, cycles.max_bounces = samples, 2
    cycles.use_adaptive_sampling = cycles.use_light_tree = False
    cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "FAST"
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.camera.data.type, scene.camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
    scene.camera.location, scene.camera.rotation_euler = EYE, (np.pi / 2, 0, -np.pi / 2)
    scene.collection.objects.link(scene.camera)


def _set_sky(pixels: Array) -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.use_nodes = True
    tree = world.node_tree
    texture = tree.nodes.new("ShaderNodeTexEnvironment")
    texture.image = things.image(pixels)
    tree.links.new(texture.outputs["Color"], tree.nodes["Background"].inputs["Color"])


def _drag(move: Move) -> list[Any]:
    """Where the camera sees one point of the thing's surface, and how large the thing looks."""
    bpy.context.view_layer.update()
    thing, matrix = move.thing, move.thing.matrix_world
    centre = sum(map(Vector, thing.bound_box), Vector()) / 8
    eye = matrix.inverted() @ EYE
    point = thing.ray_cast(eye, (centre - eye).normalized())[1]
    handle, target = ((place @ point - EYE).normalized() for place in (matrix, move.after))
    radius = max(handle.angle(matrix @ vertex.co - EYE) for vertex in thing.data.vertices)
    return [list(handle), list(target), np.degrees(radius)]


def _swap(moves: list[Move]) -> None:
    for move in moves:
        move.thing.matrix_world, move.after = move.after, move.thing.matrix_world.copy()


def _render(path: Path) -> None:
    if not path.exists():
        partial = path.with_suffix(".partial.exr")
        bpy.context.scene.render.filepath = str(partial)
        bpy.ops.render.render(write_still=True)
        partial.replace(path)


if __name__ == "__main__":
    main()
