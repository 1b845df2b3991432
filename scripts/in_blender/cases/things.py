"""Furniture and street furniture. A thing that stands has its origin at its foot."""

from collections.abc import Sequence
from typing import Any

import bpy  # isort: skip  # It is what makes bmesh and mathutils importable.
import bmesh
import numpy as np
from mathutils import Matrix
from textures import Array, Painter

Triple = Sequence[float]

# Pairs of a radius and a height, from the floor up.
_PROFILES = {
    "vase": [(0.16, 0), (0.3, 0.3), (0.31, 0.5), (0.15, 0.78), (0.19, 0.9)],
    "barrel": [(0.27, 0), (0.33, 0.25), (0.34, 0.45), (0.33, 0.65), (0.27, 0.9)],
    "pouf": [(0.3, 0), (0.36, 0.1), (0.36, 0.38), (0.28, 0.48)],
    "bollard": [(0.22, 0), (0.22, 0.1), (0.17, 0.14), (0.17, 0.85), (0.1, 0.98)],
    "cone": [(0.32, 0), (0.32, 0.05), (0.25, 0.06), (0.06, 0.85)],
}
# Pairs of a size and a centre.
_JOINERY: dict[str, list[tuple[Triple, Triple]]] = {
    "crate": [((0.6, 0.6, 0.6), (0, 0, 0.3))],
    "cabinet": [((0.42, 0.7, 0.85), (0, 0, 0.425)), ((0.48, 0.76, 0.04), (0, 0, 0.87))],
    "armchair": [
        ((0.65, 0.7, 0.42), (0, 0, 0.21)),
        ((0.16, 0.7, 0.9), (0.28, 0, 0.45)),
        *(((0.65, 0.13, 0.6), (0, side, 0.3)) for side in (-0.36, 0.36)),
    ],
    "table": [
        ((0.7, 1.2, 0.05), (0, 0, 0.72)),
        *(((0.06, 0.06, 0.7), (x, y, 0.35)) for x in (-0.3, 0.3) for y in (-0.55, 0.55)),
    ],
}


def image(pixels: Array) -> Any:
    height, width = pixels.shape[:2]
    made = bpy.data.images.new("texture", width, height, float_buffer=True)
    made.pixels.foreach_set(np.dstack([pixels, np.ones((height, width))]).astype("f").ravel())
    return made


def surface(pixels: Array, period: float | Triple = 1.0) -> Any:
    """A matt material whose texture repeats after `period` metres, from every side."""
    material, nodes, link = _material("ShaderNodeBsdfDiffuse")
    texture = nodes.new("ShaderNodeTexImage")
    texture.image, texture.projection = image(np.clip(pixels, 0, 0.9)), "BOX"
    texture.texture_mapping.scale = 1 / np.broadcast_to(period, 3)
    texture.texture_mapping.translation = 0.5, 0.5, 0.5
    link(nodes.new("ShaderNodeTexCoord").outputs["Object"], texture.inputs["Vector"])
    link(texture.outputs["Color"], nodes["shader"].inputs["Color"])
    return material


def glowing(color: Triple, strength: float) -> Any:
    material, nodes, _ = _material("ShaderNodeEmission")
    nodes["shader"].inputs["Color"].default_value = (*color, 1)
    nodes["shader"].inputs["Strength"].default_value = strength
    return material


def boxes(parts: Sequence[tuple[Triple, Triple]], material: Any) -> Any:
    mesh = bmesh.new()
    for size, centre in parts:
        bmesh.ops.create_cube(mesh, size=1, matrix=Matrix.LocRotScale(centre, None, size))
    return _object(mesh, material)


def ball(radius: float, material: Any, centre: Triple = (0, 0, 0)) -> Any:
    mesh = bmesh.new()
    bmesh.ops.create_icosphere(
        mesh, subdivisions=4, radius=radius, matrix=Matrix.Translation(centre)
    )
    return _object(mesh, material)


def turned(profile: Sequence[tuple[float, float]], material: Any) -> Any:
    mesh = bmesh.new()
    outline = [(0, profile[0][1]), *profile, (0, profile[-1][1])]
    points = [mesh.verts.new((radius, 0, height)) for radius, height in outline]
    edges = [mesh.edges.new(points[index : index + 2]) for index in range(len(points) - 1)]
    bmesh.ops.spin(mesh, geom=points + edges, axis=(0, 0, 1), angle=2 * np.pi, steps=48)
    return _object(mesh, material)


def standing(kind: str, painter: Painter) -> Any:
    material = surface(painter.artwork(), 1.3)
    return (
        turned(_PROFILES[kind], material) if kind in _PROFILES else boxes(_JOINERY[kind], material)
    )


def panel(width: float, height: float, depth: float, painter: Painter) -> Any:
    """A mat or a picture, lying on its back."""
    size = width, height, depth
    return boxes([(size, (0, 0, depth / 2))], surface(painter.framed(), (width, height, 100)))


def _material(kind: str) -> tuple[Any, Any, Any]:
    material = bpy.data.materials.new("surface")
    material.use_nodes = True
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    shader = nodes.new(kind)
    shader.name = "shader"
    link(shader.outputs[0], nodes["Material Output"].inputs["Surface"])
    return material, nodes, link


def _object(mesh: Any, material: Any) -> Any:
    data = bpy.data.meshes.new("thing")
    mesh.to_mesh(data)
    data.materials.append(material)
    made = bpy.data.objects.new("thing", data)
    bpy.context.scene.collection.objects.link(made)
    return made
