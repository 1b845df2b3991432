"""Values on a rectangle of the panorama's own grid, and zero on the rest of the sphere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.area import Bitmap
from ..geometry.charts import Cap
from ..geometry.sphere import Array
from ..geometry.views import Equirect, View
from . import fields, resample
from .panorama import overlaps

_OUTLINE_POINTS = 1500


@dataclass(frozen=True, eq=False)
class Sheet:
    box: Equirect
    values: Array
    """(height, width) or (height, width, channels), in float32."""

    @classmethod
    def of(cls, bitmap: Bitmap) -> "Sheet":
        return cls(bitmap.grid, bitmap.values.astype(np.float32) / 255)

    def bitmap(self) -> Bitmap:
        return Bitmap.of(np.rint(self.values * 255).astype(np.uint8), self.box)

    def read(self, box: Equirect) -> Array:
        return resample.over_the_poles(self._read_between_poles, box)

    def sample(self, directions: Array, pixel_angle: float = 0.0) -> Array:
        return resample.sample(self.read, self.box, directions, pixel_angle)

    def render(self, view: View) -> Array:
        return self.sample(view.all_directions(), view.pixel_angle)

    def united(self, other: "Sheet") -> "Sheet":
        cap = Cap.holding([*self.outline, *other.outline]).grown(2 * self.box.pixel_angle)
        box = self.box.around(cap.centre, cap.radius)
        return Sheet(box, np.maximum(self.read(box), other.read(box)))

    @cached_property
    def outline(self) -> Array:
        """Directions along the edge of a one-channel sheet's non-zero part."""
        points = fields.contour(self.values > 0)
        x, y = points[:: 1 + len(points) // _OUTLINE_POINTS].T.astype(np.float64)
        return self.box.directions(x, y)

    @cached_property
    def cap(self) -> Cap:
        return Cap.holding(self.outline).grown(self.box.pixel_angle)

    def _read_between_poles(self, box: Equirect) -> Array:
        values = np.zeros(box.shape + self.values.shape[2:], np.float32)
        for here, there in overlaps(box, self.box):
            values[here] = self.values[there]
        return values
