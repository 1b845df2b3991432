"""The surface that engines work on: a panorama with float patches laid over it.

The panorama is never copied or changed, so the cost of an edit follows the edited area, and the
picture before the edit stays at hand.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..geometry.views import Equirect, View
from . import resample
from .panorama import Panorama, overlaps


@dataclass(frozen=True, eq=False)
class Patch:
    box: Equirect
    """A rectangle of the panorama's grid, between the poles and no wider than the sphere."""
    radiance: Array
    """The finished pixels: (height, width, 3) in float32, or float16 over an 8-bit picture."""
    changed: Array
    """Which of them count. The others leave what is below them."""
    guessed: Array | None = None
    """From 0 to 1: how far each pixel was made up (a fill, an outline, stretched texture)."""


@dataclass(frozen=True, eq=False)
class Canvas:
    panorama: Panorama
    patches: tuple[Patch, ...] = ()

    @property
    def grid(self) -> Equirect:
        return self.panorama.grid

    def painted(self, *patches: Patch) -> "Canvas":
        return replace(self, patches=self.patches + patches)

    def read(self, box: Equirect) -> Array:
        """A fresh array of the radiance in any rectangle of the grid."""
        return resample.over_the_poles(self._read_between_poles, box)

    def sample(self, directions: Array, pixel_angle: float = 0.0) -> Array:
        """The radiance in any directions, filtered for samples that are `pixel_angle` apart."""
        return resample.sample(self.read, self.grid, directions, pixel_angle)

    def render(self, view: View) -> Array:
        return self.sample(view.all_directions(), view.pixel_angle)

    def changed(self, box: Equirect) -> Array:
        """Which pixels of a rectangle between the poles the patches have touched."""
        changed = np.zeros(box.shape, bool)
        for patch in self.patches:
            for here, there in overlaps(box, patch.box):
                changed[here] |= patch.changed[there]
        return changed

    def _read_between_poles(self, box: Equirect) -> Array:
        radiance = self._read_source(box)
        for patch in self.patches:
            for here, there in overlaps(box, patch.box):
                painted = patch.radiance[there].astype(np.float32, copy=False)
                cv2.copyTo(painted, patch.changed[there].view(np.uint8), radiance[here])
        return radiance

    def _read_source(self, box: Equirect) -> Array:
        grid, pixels = self.grid, self.panorama.pixels
        top, left = box.top - grid.top, (box.left - grid.left) % grid.sphere_width
        if 0 <= top <= grid.height - box.height and left + box.width <= grid.width:
            return self.panorama.decode(pixels[top : top + box.height, left : left + box.width])
        # Beyond a partial panorama's border, its nearest pixel continues.
        slack = (grid.sphere_width - grid.width) // 2
        columns = (left + slack + np.arange(box.width)) % grid.sphere_width - slack
        rows = np.clip(top + np.arange(box.height), 0, grid.height - 1)
        band = pixels[rows[0] : rows[-1] + 1].take(columns, axis=1, mode="clip")
        return self.panorama.decode(band if len(band) == len(rows) else band[rows - rows[0]])
