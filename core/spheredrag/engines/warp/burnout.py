"""The sun of a photo, which is lost in a burnt-out patch of sky.

The patch takes its outline from the skyline and the haze. The sun is the disc that fills it.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.charts import Cap, Chart, circles
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array, angle_between
from ...image import fields
from ...image.canvas import Canvas
from ...image.tone import luminance
from .scenery import Scenery

_BURNT = 0.93
"""Of the patch's peak. Cameras roll their highlights off, so it is seldom pure white."""
_WIDEST = np.radians(35)
_SPOKES, _RINGS = 64, 96


@dataclass(frozen=True, eq=False)
class Burnout:
    """A photo's sun as it would look in open sky: round, white, and fading without an edge."""

    disc: Cap
    extent: Cap
    profile: Array
    """The radiance on evenly spaced rings, from the centre to the rim of `extent`."""

    @classmethod
    def of(cls, canvas: Canvas, disc: Cap, reach: float) -> "Burnout":
        """It ends no more than `reach` beyond the disc."""
        extent = disc.grown(min(4 * disc.radius, reach))
        radii = np.linspace(0, extent.radius, _RINGS)
        rings = canvas.sample(circles(disc.centre, radii, _SPOKES), radii[1])
        # Half of a ring may be skyline, and all of an inner one.
        inwards = np.quantile(rings[::-1], 0.7, axis=1)
        return cls(disc, extent, np.maximum.accumulate(inwards)[::-1])

    def layer(self, directions: Array) -> Array:
        """Three channels of radiance that it adds, and how far it hides the sky."""
        distance = angle_between(directions, self.disc.centre) + 1e-9
        rim, middle = np.log([self.extent.radius, 0.6 * self.disc.radius])
        cover = smoothstep(np.log(distance), rim, middle) ** 1.5
        radii = np.linspace(0, self.extent.radius, _RINGS)
        colors = [np.interp(distance, radii, channel) * cover for channel in self.profile.T]
        return np.dstack([*colors, cover])


def find_disc(chart: Chart, picture: Array, summit: Array) -> Cap | None:
    """The disc of the patch at `summit`, if it fits in the chart. `picture` is its luminance."""
    directions, level = chart.all_directions(), _BURNT * float(picture[summit][0])
    above = directions[..., 2] > 0
    patch = fields.connected(picture >= level, summit) & above
    # The disc goes on behind whatever is dark, and ends where the patch fades into the sky.
    skyline = fields.grown(~above | (picture < 0.5 * level), 2)
    fading = (picture < level) & ~skyline
    if not (patch.any() and fading.any()):
        return None
    room = np.where(patch, fields.distance_from(fading), 0)
    centre = directions.reshape(-1, 3)[room.argmax()]
    disc = Cap(centre, float(angle_between(directions[fading], centre).min()))
    is_round = np.pi * room.max() ** 2 > 0.7 * patch.sum()
    if not (is_round or (patch & skyline).any()):
        return None  # It is seen whole, so its shape is its own.
    in_view = angle_between(directions[fields.border(chart.shape)], centre).min() > disc.radius
    # White haze may run on along the horizon, far from the sun.
    is_at_hand = angle_between(directions[summit][0], centre) < 1.5 * disc.radius
    return disc if in_view and is_at_hand and disc.radius < _WIDEST else None


def has_glow(canvas: Canvas, disc: Cap, scenery: Scenery) -> bool:
    """Beside a cloud or a white wall the sky is level. Round a sun it dims, and goes on dimming."""
    step = max(0.35 * disc.radius, 2 * canvas.grid.pixel_angle)
    directions = circles(disc.centre, disc.radius + step * np.array([0.6, 2, 4]), _SPOKES)
    radiance = canvas.sample(directions, step / 2)
    in_sky = (scenery.looks_like_sky(radiance) & (directions[..., 2] > 0)).all(axis=0)
    # As if highlights had not been rolled off, which leaves only a percent between the rings.
    near, middle, far = luminance(radiance) / (1.05 - luminance(radiance))
    dims = in_sky & (near > 1.04 * middle) & (middle > 1.04 * far)
    return bool(dims.sum() > max(0.75 * in_sky.sum(), _SPOKES / 4))
