"""What a glance at the whole panorama tells: how bright it is, and whether it has a sky."""

from dataclasses import dataclass

import numpy as np

from ...geometry.sphere import Array
from ...image.canvas import Canvas
from ...image.tone import luminance

_SAMPLE_ROWS = 64


@dataclass(frozen=True, eq=False)
class Scenery:
    brightness: float
    """The median luminance."""
    sky: Array | None
    """Its median colour. None indoors."""

    @classmethod
    def of(cls, canvas: Canvas) -> "Scenery":
        grid, step = canvas.grid, max(1, canvas.grid.height // _SAMPLE_ROWS)
        radiance = canvas.panorama.decode(canvas.panorama.pixels[::step, ::step])
        heights = grid.directions(0, np.arange(0, grid.height, step))[:, 2]
        brightness = float(np.median(luminance(radiance))) + 1e-9
        above, below = radiance[(heights > 0.3) & (heights < 0.95)], radiance[heights < -0.1]
        if not above.size or not below.size:
            return cls(brightness, None)
        sky = np.median(above, axis=(0, 1)) + 1e-9
        over_ground = luminance(sky) / (np.median(luminance(below)) + 1e-9)
        is_blue = sky[2] > 1.25 * sky[0] and over_ground > 0.08
        is_overcast = sky[2] > 0.9 * sky[0] and over_ground > 2.5
        return cls(brightness, sky if is_blue or is_overcast else None)

    def looks_like_sky(self, radiance: Array) -> Array:
        """Blue, or at least as bright as the sky overhead, as haze and clouds are."""
        if self.sky is None:
            return np.zeros(radiance.shape[:-1], bool)
        relative = luminance(radiance) / luminance(self.sky)
        red, blue = radiance[..., 0], radiance[..., 2]
        return (blue > 1.25 * red) & (relative > 0.4) | (blue > 0.9 * red) & (relative > 0.7)
