"""Between a viewport's pixels and the picture's directions, from inside or on a globe."""

from dataclasses import dataclass

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...core.spheredrag.geometry.sphere import Array, facing, from_angles
from ..session.gesture import Pixel
from ..session.options import options
from ..world.mapping import Mapping

_GLOBE_SHARE = 0.42


@dataclass(frozen=True, eq=False)
class Projection:
    to_plane: Array
    """From a pixel (x, y, 1) to the camera's image plane, or to the globe's unit disc."""
    to_world: Array
    """From that plane, or from the hemisphere over that disc, to a direction in the world."""
    is_globe: bool
    mapping: Mapping

    @classmethod
    def of(cls, context: bpy.types.Context, mapping: Mapping) -> "Projection":
        width, height = context.region.width, context.region.height
        if shows_globe(context):
            left, right = free_span(context)
            radius = _GLOBE_SHARE * min(right - left, height) * options().globe_zoom
            to_plane = _scaling((left + right) / 2, height / 2, radius, radius)
            forward, leftward, up = facing(from_angles(*options().globe_angles)).T
            # The far half, as seen from the centre. From outside, the picture would be mirrored.
            return cls(to_plane, np.column_stack([-leftward, up, forward]), True, mapping)
        to_clip = np.array(context.region_data.perspective_matrix)[[0, 1, 3], :3]
        to_plane = _scaling(width / 2, height / 2, width / 2, height / 2)
        return cls(to_plane, np.linalg.inv(to_clip), False, mapping)

    def direction(self, pixel: Pixel) -> Array:
        """Beside the globe, that of the nearest point of its rim."""
        x, y, z = self.to_plane @ (*pixel, 1)
        if self.is_globe:
            z = np.sqrt(max(0, 1 - x * x - y * y))
        return self.mapping.to_picture(self.to_world @ (x, y, z))

    def hits(self, pixel: Pixel) -> bool:
        return not self.is_globe or bool(np.hypot(*(self.to_plane @ (*pixel, 1))[:2]) <= 1)

    def pixels(self, directions: ArrayLike) -> tuple[Array, Array]:
        """Where (n, 3) directions are drawn, and which of them face us."""
        local = self.mapping.to_world(directions) @ np.linalg.inv(self.to_world).T
        depth = local[:, 2:]
        plane = local[:, :2] / (1 if self.is_globe else np.maximum(depth, 1e-3))
        to_pixel = np.linalg.inv(self.to_plane)
        return plane @ to_pixel[:2, :2].T + to_pixel[:2, 2], depth[:, 0] > 1e-3


def shows_globe(context: bpy.types.Context) -> bool:
    """An orthographic or panoramic view has no perspective picture of the world to work on."""
    view, camera = context.region_data, context.space_data.camera
    is_camera = view.view_perspective == "CAMERA" and camera and camera.type == "CAMERA"
    is_panoramic = is_camera and camera.data.type == "PANO"
    return bool(options().view == "GLOBE" or not view.is_perspective or is_panoramic)


def free_span(context: bpy.types.Context) -> tuple[int, int]:
    """The columns that the toolbar and the sidebar leave uncovered."""
    widths = {region.type: region.width for region in context.area.regions}
    if not context.preferences.system.use_region_overlap:
        return 0, context.region.width
    return widths["TOOLS"], max(widths["TOOLS"] + 1, context.region.width - widths["UI"])


def ui_scale() -> float:
    """Zero without a window."""
    return bpy.context.preferences.system.ui_scale or 1.0


def mouse(event: bpy.types.Event) -> Pixel:
    return event.mouse_region_x + 0.5, event.mouse_region_y + 0.5


def _scaling(x: float, y: float, across: float, up: float) -> Array:
    return np.array([[1 / across, 0, -x / across], [0, 1 / up, -y / up], [0, 0, 1]])
