"""Install the add-on, build worlds, and see what Cycles makes of them."""

import importlib
import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

PACKAGE = "bl_ext.user_default.spheredrag"
SAMPLES = Path(__file__).parents[2] / "core/spheredrag/samples"


def install(archive: str | Path) -> None:
    bpy.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=True
    )
    assert PACKAGE in bpy.context.preferences.addons


def addon(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.spheredrag_addon.{name}")


def core(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.core.spheredrag.{name}")


def state() -> Any:
    return bpy.context.scene.world.spheredrag


def node(kind: str) -> Any:
    return next(node for node in bpy.context.scene.world.node_tree.nodes if node.type == kind)


def shown() -> Any:
    return addon("world.textures").edited(bpy.context.scene.world).image


def open_world(path: str | Path, turn_deg: float = 0) -> None:
    """An empty scene, lit by a panorama."""
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.ops.spheredrag.open_hdri(filepath=str(path))
    node("MAPPING").inputs["Rotation"].default_value[2] = math.radians(turn_deg)


def world_direction(x: float, y: float, width: int = 1024) -> Vector:
    """Where a pixel of the panorama is in a world that `open_world` made."""
    azimuth = math.tau * (0.5 - (x + 0.5) / width)
    azimuth -= node("MAPPING").inputs["Rotation"].default_value[2]
    elevation = math.pi * (0.5 - (y + 0.5) / (width / 2))
    ring = math.cos(elevation)
    return Vector((ring * math.cos(azimuth), ring * math.sin(azimuth), math.sin(elevation)))


def pixels_of(image: Any) -> Any:
    """(height, width, channels), with the top row first."""
    pixels = np.empty((*reversed(image.size), image.channels), np.float32)
    image.pixels.foreach_get(pixels.reshape(-1))
    return pixels[::-1]


def add_camera(direction: Vector, fov_deg: float) -> Any:
    scene = bpy.context.scene
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.rotation_euler = Vector(direction).to_track_quat("-Z", "Y").to_euler()
    camera.data.angle = math.radians(fov_deg)
    scene.collection.objects.link(camera)
    scene.camera = camera
    return camera


def add_mirror_ball(location: Vector, roughness: float = 0.08) -> Any:
    bpy.ops.mesh.primitive_uv_sphere_add(location=location, segments=48, ring_count=24)
    ball, material = bpy.context.object, bpy.data.materials.new("Chrome")
    ball.data.shade_smooth()
    ball.select_set(False)
    material.use_nodes = True
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Metallic"].default_value, inputs["Roughness"].default_value = 1, roughness
    ball.data.materials.append(material)
    return ball


def render(width: int, height: int, samples: int = 4) -> Any:
    """Linear RGB from Cycles through the scene's camera, with the top row first."""
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.world.cycles.sampling_method = "NONE"  # Its importance map would take the most time.
    scene.cycles.samples, scene.cycles.use_denoising = samples, False
    scene.render.resolution_x, scene.render.resolution_y = width, height
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(Path(bpy.app.tempdir, "render.exr"))
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    pixels = pixels_of(image)[..., :3]
    bpy.data.images.remove(image)
    return pixels


def render_sphere(width: int = 256) -> Any:
    """The world as Cycles sees it, laid out as an unrotated panorama."""
    camera = add_camera(Vector((1, 0, 0)), 90)
    camera.data.type, camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
    pixels = render(width, width // 2)
    bpy.data.objects.remove(camera)
    return pixels


def centre_of(weights: Any) -> Vector:
    """The weighted mean direction of a panorama's pixels."""
    grid = core("geometry.views").Equirect.whole(*weights.shape[::-1])
    total = (weights * grid.solid_angles()).reshape(-1) @ grid.all_directions().reshape(-1, 3)
    return Vector(total).normalized()


def brightest_direction(width: int = 256) -> Vector:
    brightness = render_sphere(width).sum(axis=-1)
    return centre_of(np.where(brightness > brightness.max() / 4, brightness, 0))


def degrees_between(a: Any, b: Any) -> float:
    return math.degrees(Vector(a).angle(Vector(b)))
