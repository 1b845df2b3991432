"""What a point of the artist's model mirrors, and which light of the HDRI that is."""

import math

import bpy
import numpy as np
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector, interpolate

from ...core.spheredrag.geometry.sphere import Array, unit
from ...core.spheredrag.geometry.views import Equirect
from ..session.gesture import Pixel

_SPREAD = math.radians(9)
"""How far a click may miss a light. A few pixels on a curved surface are several degrees."""


def mirrored(context: bpy.types.Context, pixel: Pixel) -> Vector | None:
    """The world direction that the surface under a pixel reflects into the view."""
    view = context.region, context.region_data, pixel
    ray = view3d_utils.region_2d_to_vector_3d(*view)
    origin = view3d_utils.region_2d_to_origin_3d(*view, clamp=context.space_data.clip_end)
    depsgraph = context.evaluated_depsgraph_get()
    is_hit, point, normal, face, thing, matrix = context.scene.ray_cast(depsgraph, origin, ray)
    if not is_hit:
        return None
    smooth = _shading_normal(thing.evaluated_get(depsgraph), face, point, matrix)
    # The face's number is of another mesh where the hit is on an instance.
    return ray.reflect(smooth if smooth and abs(smooth.dot(normal)) > 0.5 else normal)


def nearest_light(luminance: Array, direction: Array) -> Array:
    """The centre of the brightest thing near a direction."""
    grid = Equirect.whole(*luminance.shape[::-1])
    box = grid.around(direction, 3 * _SPREAD)
    columns = np.arange(box.left, box.left + box.width)
    near = luminance[box.top : box.top + box.height].take(columns, axis=1, mode="wrap")
    # Squared, so that a small sun outweighs the wide sky around it.
    weights = np.square(near / max(near.max(), 1e-20)) * box.solid_angles().astype(np.float32)
    directions = box.all_directions().reshape(-1, 3)
    for spread in (_SPREAD, _SPREAD / 2, _SPREAD / 3):
        closeness = np.exp((directions @ direction.astype(np.float32) - 1) / spread**2)
        centre = (weights.reshape(-1) * closeness) @ directions
        direction = unit(centre) if centre.any() else direction
    return direction


def _shading_normal(
    thing: bpy.types.Object, face: int, point: Vector, matrix: Matrix
) -> Vector | None:
    if thing.type != "MESH" or face >= len(thing.data.polygons):
        return None
    mesh, to_local = thing.data, matrix.inverted_safe()
    polygon = mesh.polygons[face]
    corners = [mesh.vertices[index].co for index in polygon.vertices]
    normal = Vector()
    weights = interpolate.poly_3d_calc(corners, to_local @ point)
    for weight, corner in zip(weights, polygon.loop_indices, strict=True):
        normal += mesh.corner_normals[corner].vector * weight
    return (to_local.to_3x3().transposed() @ normal).normalized()
