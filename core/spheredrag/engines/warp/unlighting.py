"""Take a light's glow and its pool off the panorama, and leave what they lay on."""

import numpy as np

from ...data.area import Area
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array
from ...geometry.views import Equirect
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import luminance
from ...parallel import each
from .glow import Glow
from .painting import Room, paint, smoothly
from .washes import Wash

_GLARE_FADES = 1.8
"""The sky is whole again at this many times the distance of a sun's first ring."""
_PALEST = 4
"""Whatever is brighter than its ceiling by more than this is no paint, but a light."""
KNOTS = 250
"""A glow is worked out at this many points along its radius, and interpolated between."""


def without_glow(canvas: Canvas, glow: Glow, mask: Area | None) -> tuple[Canvas, float]:
    """Also the factor that gives the fitted halo the energy that was taken away."""
    cap = glow.rings.cap(max(glow.reach, 2 * glow.rings.first))
    room = Room.of(mask, cap, canvas.grid.pixel_angle)
    width, first = room.fade_width(cap.centre), glow.rings.first
    energies: dict[int, list[Array]] = {}
    hidden = _in_front_of_glare(canvas, glow) if glow.is_sun else None

    def fields_in(directions: Array) -> Array:
        fade = room.fade(directions, width)[..., None]
        distance = glow.rings.distance(directions)
        glare = smoothstep(distance, _GLARE_FADES * first, first)
        ground = smoothstep(directions[..., 2], -0.01, -0.12) * glow.has_ground
        factor = glow.factor(directions)
        backdrop = glow.backdrop(directions) * factor ** (1 - fade)
        halo = glow.added(directions) * fade
        return np.dstack([backdrop, factor**fade, halo, glare, ground, distance > 1.5 * first])

    def shader(strip: Equirect, before: Array) -> tuple[Array, None]:
        values = smoothly(fields_in, strip, min(glow.reach / KNOTS, first / 3))
        backdrop, factor, halo = (values[..., start : start + 3] for start in (0, 3, 6))
        glare, ground, outer = np.moveaxis(values[..., 9:], -1, 0)
        unveiled = glow.unveiled(before, factor)
        after = fields.mix(_divided(before, unveiled, backdrop, factor), unveiled, ground)
        after = _sparing_other_lights(before, after, backdrop, factor, glow.is_sun)
        after = np.where(factor == 1, before, after)
        if hidden:
            after = fields.mix(after, fields.mix(backdrop, unveiled, hidden.read(strip)), glare)
        weights = (outer * strip.solid_angles()).astype(np.float32)
        energies[strip.top] = [np.tensordot(weights, part, 2) for part in (before - after, halo)]
        return after, None

    cleared = paint(canvas, cap, shader)
    # In the rows' order, whichever thread finished first, so that the sum is always the same.
    taken, modelled = sum((energies[top] for top in sorted(energies)), np.full((2, 3), 1e-20))
    return cleared, float(np.clip(luminance(taken) / luminance(modelled), 0.4, 1.3))


def _in_front_of_glare(canvas: Canvas, glow: Glow) -> Sheet:
    """Dark things that reach into the glare from outside it.

    A resized panorama has a ring of black pixels round its sun, and those do not.
    """
    edge = _GLARE_FADES * glow.rings.first
    cap = glow.rings.cap(edge + 2 * canvas.grid.pixel_angle)
    box = canvas.grid.around(cap.centre, cap.radius)

    def dark_and_outside(strip: Equirect) -> tuple[Array, Array]:
        directions, radiance = strip.all_directions(), canvas.read(strip)
        unveiled = glow.unveiled(radiance, glow.factor(directions))
        dark = smoothstep(luminance(unveiled) / luminance(glow.backdrop(directions)), 0.85, 0.6)
        if glow.has_ground and not canvas.panorama.is_hdr:
            # A photo's glare is wide enough to reach sunlit ground, which is as bright as sky.
            is_ground = smoothstep(directions[..., 2], 0, -0.01)
            dark = np.maximum(dark, is_ground * smoothstep(radiance.min(axis=2), 1, 0.8))
        return dark, glow.rings.distance(directions) > edge

    strips = each(dark_and_outside, list(resample.strips(box)))
    dark, outside = map(np.concatenate, zip(*strips, strict=True))
    return Sheet(box, dark * fields.connected(dark > 0, outside))


def without_wash(canvas: Canvas, wash: Wash, mask: Area | None) -> Canvas:
    room = Room.of(mask, wash.cap, canvas.grid.pixel_angle)
    width = room.fade_width(wash.cap.centre)

    def fields_in(directions: Array) -> Array:
        share = wash.share(directions) * room.fade(directions, width)[..., None]
        return np.dstack([share, wash.added(directions)])

    def shader(strip: Equirect, before: Array) -> tuple[Array, None]:
        share, added = np.dsplit(smoothly(fields_in, strip, wash.chart.pixel_angle / 2), 2)
        return before - np.minimum(before * share, _PALEST * added), None

    return paint(canvas, wash.cap, shader)


def _divided(before: Array, unveiled: Array, backdrop: Array, factor: Array) -> Array:
    """The backdrop loses all of the glow, and what is dark in front of it only its veil.

    What is dark keeps its colour. Between the two, a brighter pixel stays the brighter, so that
    no outline turns inside out.
    """
    divided = before / factor
    spare = np.maximum(unveiled - divided, 0)
    headroom = 0.7 * np.maximum(luminance(0.8 * backdrop - divided), 0)
    share = headroom / (np.hypot(headroom, luminance(spare)) + 1e-20)
    dimmed = divided + spare * share[..., None]
    brightness = luminance(dimmed)
    own_color = before * (brightness / (luminance(before) + 1e-20))[..., None]
    return fields.mix(dimmed, own_color, smoothstep(brightness / luminance(backdrop), 0.8, 0.5))


def _sparing_other_lights(
    before: Array, after: Array, backdrop: Array, factor: Array, is_sun: bool
) -> Array:
    """A window or a second sun shines by itself, so it loses only what the glow added to it."""
    # The silver lining of a cloud is far brighter than the sky, and still the sun's doing.
    least = 30 if is_sun else _PALEST
    shines = smoothstep(luminance(before) / luminance(backdrop * factor), least, 2.5 * least)
    if not shines.any():
        return after
    return fields.mix(after, np.maximum(before - backdrop * (factor - 1), after), shines)
