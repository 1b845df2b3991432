"""How much of a moved light's glow each pixel round its new place takes.

That is the glow, times `spread` of the pixel's direction, times `response` to its radiance.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import polynomial

from ...geometry.charts import Cap, circles
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array, angle_between, unit
from ...image.canvas import Canvas
from ...image.tone import luminance

_BRIGHTEST_SKY = 8
"""Anything brighter shines by itself."""
_RINGS, _SPOKES = 16, 64


@dataclass(frozen=True, eq=False)
class Ceiling:
    backdrop: Array

    @classmethod
    def at(cls, canvas: Canvas, target: Array) -> "Ceiling":
        return cls(_backdrop(canvas, target))

    def spread(self, directions: Array) -> Array | float:
        return 1.0

    def response(self, radiance: Array) -> Array:
        """A dark beam reflects less of a lamp's light than the ceiling does."""
        return np.minimum(2 * luminance(_over(radiance, self.backdrop)), 1)[..., None]


@dataclass(frozen=True, eq=False)
class Sky:
    """Haze and clouds brighten in proportion to themselves.

    Lifting a glow off divides, and so undoes just that. If the glow were added evenly, the next
    move would take the horizon's haze along.
    """

    backdrop: Array
    sun: Array
    has_ground: bool
    brightest: float
    """Of the sky at the sun. What is brighter takes no more glow for that."""
    levels: Array
    """Polynomials in the distance from the sun, for the log of the open sky's mean response."""

    @classmethod
    def at(cls, canvas: Canvas, sun: Array, reach: Cap) -> "Sky":
        has_ground = bool(sun[2] > 0) and _has_ground(canvas, sun)
        # A photo's pale haze has no room left below white.
        brightest = _BRIGHTEST_SKY if canvas.panorama.is_hdr else 1
        even = cls(_backdrop(canvas, sun), sun, has_ground, brightest, np.zeros((1, 3)))
        radii = np.linspace(0, reach.radius, _RINGS + 1)[1:]
        directions = circles(sun, radii, _SPOKES)
        radiance, above = canvas.sample(directions, radii[0] / 2), even.spread(directions)
        openness = (above * even.openness(radiance)).sum(axis=1) + 1e-3
        means = ((above * even.response(radiance)).sum(axis=1) + 1e-3) / openness
        # A smooth curve, or a cloud on one side would draw a ring on the other.
        levels = polynomial.polyfit(radii, np.log(means), 2, w=np.sqrt(openness[:, 0] + 1))
        return replace(even, levels=levels)

    def spread(self, directions: Array) -> Array:
        distance = angle_between(directions, self.sun)[..., None]
        evenly = np.exp(-polynomial.polyval(distance, self.levels, tensor=False))
        return evenly * smoothstep(directions[..., 2:], -0.06, 0.01) if self.has_ground else evenly

    def response(self, radiance: Array) -> Array:
        relative = _over(radiance, self.backdrop)
        share = _openness(relative) / np.maximum(luminance(relative) / self.brightest, 1)
        return relative * share[..., None]

    def openness(self, radiance: Array) -> Array:
        """From 0 for what stands before the sky, to 1."""
        return _openness(_over(radiance, self.backdrop))[..., None]


def _backdrop(canvas: Canvas, target: Array) -> Array:
    rings = np.median(canvas.sample(circles(target, [0.1, 0.2], 32), 0.02), axis=1)
    return rings[luminance(rings).argmax()]


def _over(radiance: Array, backdrop: Array) -> Array:
    floor = 0.01 * backdrop.max() + 1e-9
    return (radiance + floor) / (backdrop + floor)


def _openness(over_sky: Array) -> Array:
    """Sunlit leaves and walls can be as bright as the sky, but only clouds have as much blue."""
    red, green, blue = np.moveaxis(over_sky, -1, 0)
    warmth = np.maximum(np.maximum(red, green) / blue, 1)
    return smoothstep(blue / np.sqrt(warmth), 0.15, 0.55)


def _has_ground(canvas: Canvas, target: Array) -> bool:
    """Whether anything changes at the horizon below a direction."""
    level = unit([target[0] + 1e-9, target[1], 0.0])
    ring = np.log(canvas.sample(circles(level, [0.12], 32), 0.02)[0] + 1e-9)
    return bool(
        np.abs(np.median(ring[np.r_[-5:6]], axis=0) - np.median(ring[11:22], axis=0)).max() > 0.3
    )
