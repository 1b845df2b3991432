"""Lift a light off the panorama, and add it somewhere else with the same energy."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...data.area import Area
from ...data.edit import LightChange
from ...geometry.anchors import Motion
from ...geometry.charts import Cap, Chart, circles
from ...geometry.flow import smoothstep
from ...geometry.sphere import Array, angle_between, unit
from ...geometry.views import Equirect
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import luminance
from .fill import fill
from .glow import Glow, Rings, fit_glow
from .painting import Room, paint, smoothly
from .scenery import Scenery

_GLARE = np.radians(1.5)
"""So near a sun, the lens has left nothing of the sky."""
_KNOTS = 250
"""A glow is worked out at this many points along its radius, and interpolated between."""
_SUBSAMPLES = 1_000_000


@dataclass(frozen=True, eq=False)
class Light:
    """A light apart from its backdrop: a smooth glow, and its heart in native pixels."""

    glow: Glow
    halo_scale: float
    heart: Sheet
    """Three channels of radiance that it adds to the glow, and how far it hides the backdrop."""
    extent: Cap
    """Of the heart."""


def lift(
    canvas: Canvas, core: Sheet, scenery: Scenery, mask: Area | None, seed: int
) -> tuple[Light, Canvas]:
    """The light whose shining pixels are `core`, and the panorama without it."""
    rings, is_sun = _rings(canvas, core, scenery)
    glow = fit_glow(canvas, rings, is_sun)
    cleared, halo_scale = _without_glow(canvas, glow, mask)
    if is_sun:
        extent = rings.cap(1.5 * rings.first)
        box = canvas.grid.around(extent.centre, extent.radius)
        directions = box.all_directions()
        inner = smoothstep(rings.distance(directions), 1.5 * rings.first, rings.first)
    else:
        body = _fitting(canvas, core, glow)
        cleared = fill(cleared, body, seed)
        extent = Cap(rings.centre, float(angle_between(body.outline, rings.centre).max()))
        extent = extent.grown(2 * canvas.grid.pixel_angle)
        box, inner = body.box, body.values
        directions = box.all_directions()

    before = canvas.read(box)
    behind = (glow.backdrop(directions) if is_sun else cleared.read(box)) + glow.added(directions)
    # A fitting that is darker than the glow behind it darkens any backdrop by as much.
    hiding = (1 - (before / (behind + 1e-20)).min(axis=2)).clip(0, 1) * (not is_sun)
    if not canvas.panorama.is_hdr:
        hiding = np.maximum(hiding, fields.blur(core.read(box), 1.0))
    added = np.maximum(before - behind * (1 - hiding[..., None]), 0)
    heart = Sheet(box, (np.dstack([added, hiding]) * inner[..., None]).astype(np.float32))
    return Light(glow, halo_scale, heart, extent), cleared


def place(
    canvas: Canvas, light: Light, motion: Motion, change: LightChange, mask: Area | None
) -> Canvas:
    glow, centre = light.glow, light.extent.centre
    gain = change.strength * np.array(change.color, np.float32)
    target = motion.forward(centre)
    reach = Cap.holding(motion.forward(glow.rings.cap(glow.reach).rim()))
    room = Room.of(mask, reach, canvas.grid.pixel_angle)
    width = _fade_width(room, target)
    level = np.median(luminance(canvas.sample(circles(target, [0.1, 0.2], 32), 0.02)), axis=1).max()
    has_ground = glow.is_sun and target[2] > 0 and _has_ground(canvas, target)

    def halo_in(directions: Array) -> Array:
        halo = glow.added(motion.backward(directions)) * room.fade(directions, width)[..., None]
        return halo * smoothstep(directions[..., 2:], -0.06, 0.01) if has_ground else halo

    def in_view(before: Array) -> Array:
        """What is much darker than the new backdrop stands in front of it."""
        return smoothstep(luminance(before), 0.1 * level, 0.5 * level + 1e-9)[..., None]

    scale = gain * light.halo_scale

    def add_halo(strip: Equirect, before: Array) -> tuple[Array, None]:
        return before + smoothly(halo_in, strip, glow.reach / _KNOTS) * scale * in_view(
            before
        ), None

    canvas = paint(canvas, reach, add_halo)
    heart = _moved_heart(light, motion, change.size, canvas)
    opacity = min(change.strength, 1) if glow.is_sun else 1

    def add_heart(strip: Equirect, before: Array) -> tuple[Array, None]:
        values = heart.read(strip)
        return before * (1 - values[..., 3:] * opacity) + values[..., :3] * gain, None

    return paint(canvas, _grown_by(light, motion, change.size, canvas.grid)[1], add_heart)


def _has_ground(canvas: Canvas, target: Array) -> bool:
    """Whether anything changes at the horizon below a direction."""
    level = unit([target[0] + 1e-9, target[1], 0.0])
    ring = np.log(canvas.sample(circles(level, [0.12], 32), 0.02)[0] + 1e-9)
    return bool(
        np.abs(np.median(ring[np.r_[-5:6]], axis=0) - np.median(ring[11:22], axis=0)).max() > 0.3
    )


def _rings(canvas: Canvas, core: Sheet, scenery: Scenery) -> tuple[Rings, bool]:
    """Also whether the light is a sun: one without a fitting, whose glow fills much of the sky."""
    areas = core.values * core.box.solid_angles()
    brightness = luminance(canvas.read(core.box))
    directions = core.box.all_directions()
    centre = unit(np.tensordot(areas * (brightness + 1e-9), directions, 2))
    radius, pixel = float(np.sqrt(areas.sum() / np.pi)), canvas.grid.pixel_angle
    dazzles = brightness.max() > 2000 * scenery.brightness and radius < np.radians(2)
    is_sun = bool(dazzles or (scenery.sky is not None and centre[2] > -0.03))
    girth = float(angle_between(core.outline, centre).max())
    if girth < 1.4 * radius + 1.5 * pixel:
        first = max(2 * pixel, 0.2 * radius, _GLARE * is_sun)
        return Rings(centre, centre[None], girth, first), is_sun
    inside = directions[core.values > 0.5]
    spine = np.concatenate([points[:: 1 + len(points) // 32] for points in (core.outline, inside)])
    return Rings(centre, spine, 0.0, max(2 * pixel, 0.4 * radius, _GLARE * is_sun)), is_sun


def _without_glow(canvas: Canvas, glow: Glow, mask: Area | None) -> tuple[Canvas, float]:
    """Also the factor that gives the fitted halo the energy that was taken away."""
    cap = glow.rings.cap(max(glow.reach, 2 * glow.rings.first))
    room = Room.of(mask, cap, canvas.grid.pixel_angle)
    width, first = _fade_width(room, cap.centre), glow.rings.first
    taken, modelled = np.full((2, 3), 1e-20)

    def fields_in(directions: Array) -> Array:
        fade = room.fade(directions, width)[..., None]
        distance = glow.rings.distance(directions)
        glare = smoothstep(distance, 1.8 * first, first) * glow.is_sun
        ground = smoothstep(directions[..., 2], -0.01, -0.12) * glow.has_ground
        factor = glow.factor(directions)
        backdrop = glow.backdrop(directions) * factor ** (1 - fade)
        halo = glow.added(directions) * fade
        return np.dstack([backdrop, factor**fade, halo, glare, ground, distance > 1.5 * first])

    def shader(strip: Equirect, before: Array) -> tuple[Array, None]:
        values = smoothly(fields_in, strip, min(glow.reach / _KNOTS, first / 3))
        backdrop, factor, halo = (values[..., start : start + 3] for start in (0, 3, 6))
        glare, ground, outer = np.moveaxis(values[..., 9:], -1, 0)
        unveiled = before / (1 + glow.veil * np.maximum(luminance(factor) - 1, 0))[..., None]
        after = fields.mix(_divided(before, unveiled, backdrop, factor), unveiled, ground)
        hidden = smoothstep(luminance(unveiled) / luminance(backdrop), 0.85, 0.6)
        after = fields.mix(after, fields.mix(backdrop, unveiled, hidden), glare)
        after = np.where((factor == 1) & (glare == 0)[..., None], before, after)
        weights = (outer * strip.solid_angles()).astype(np.float32)
        taken[:] += np.tensordot(weights, before - after, 2)
        modelled[:] += np.tensordot(weights, halo, 2)
        return after, None

    cleared = paint(canvas, cap, shader)
    return cleared, float(np.clip(luminance(taken) / luminance(modelled), 0.4, 1.3))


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


def _fitting(canvas: Canvas, core: Sheet, glow: Glow) -> Sheet:
    """A lamp's shining part, and whatever round it is neither backdrop nor glow."""
    pixel = canvas.grid.pixel_angle
    cap = core.cap.grown(max(1.5 * min(core.cap.radius, 0.06), np.radians(4), 8 * pixel))
    chart = Chart.around(cap, pixel, 256)
    directions = chart.all_directions()
    expected = glow.backdrop(directions) * glow.factor(directions)
    misfit = np.abs(fields.blur(np.log(canvas.render(chart) / expected + 1e-3), 0.8)).max(axis=2)
    rim = fields.border(chart.shape, 2)
    shining = (core.render(chart) > 0.01) | (glow.rings.distance(directions) < glow.rings.first)
    # What runs on out of the picture is a beam or a corner of the room.
    odd = misfit - fields.flood(misfit, rim) > max(0.06, 2 * float(np.median(misfit[rim])))
    body = fields.without_holes(fields.connected(fields.grown(odd | shining, 2), shining) & ~rim)
    box = canvas.grid.around(cap.centre, 1.42 * cap.radius)
    values = resample.look_up(
        fields.blur(body, 0.7) * ~rim, chart, box.all_directions(), smooth=True
    )
    return Sheet(box, np.maximum(values * (values > 0.05), core.read(box)))


def _fade_width(room: Room, centre: Array) -> float:
    """A glow that a mask cuts short dies away over most of the room that it has."""
    return float(np.clip(0.7 * room.depth(centre[None, None])[0, 0], 1e-4, 0.5))


def _grown_by(light: Light, motion: Motion, size: float, grid: Equirect) -> tuple[Motion, Cap]:
    centre = light.extent.centre
    motion = Motion(motion.matrix @ (size * np.eye(3) + (1 - size) * np.outer(centre, centre)))
    return motion, Cap.holding(motion.forward(light.extent.rim())).grown(grid.pixel_angle)


def _moved_heart(light: Light, motion: Motion, size: float, canvas: Canvas) -> Sheet:
    """Each new pixel averages what falls in it, so a sun of one pixel neither rings nor aliases."""
    heart, centre = light.heart, light.extent.centre
    sized, cap = _grown_by(light, motion, size, canvas.grid)
    box = canvas.grid.around(cap.centre, cap.radius)
    count = int(np.clip(np.sqrt(_SUBSAMPLES / (box.width * box.height)), 1, 8))
    growth = float(sized.growth(centre))
    source = heart.read(heart.box.crop(-1, -1, heart.box.width + 2, heart.box.height + 2))
    # Pixels near a pole are slivers, which samples from elsewhere would miss.
    for row, area in enumerate(heart.box.solid_angles()[:, 0], 1):
        if (slivers := int(canvas.grid.pixel_angle**2 / area / count / growth)) > 1:
            source[row] = cv2.blur(source[row][None], (slivers | 1, 1))[0]
    method = cv2.INTER_LINEAR if growth > 1.4 or count == 1 else cv2.INTER_NEAREST
    bands = []
    for strip in resample.strips(box):
        x, y = (
            (np.arange(side * count, dtype=np.float32) + 0.5) / count - 0.5
            for side in strip.shape[::-1]
        )
        x, y = heart.box.pixels(sized.backward(strip.directions(x, y[:, None])))
        bands.append(fields.resized(cv2.remap(source, x + 1, y + 1, method), strip.shape))
    moved = np.concatenate(bands)
    if canvas.panorama.is_hdr:
        wanted, found = (
            np.tensordot(
                np.broadcast_to(at.solid_angles(), at.shape), np.maximum(values[..., :3], 0), 2
            )
            for at, values in ((heart.box, heart.values), (box, moved))
        )
        moved[..., :3] *= (wanted * motion.growth(centre) ** 2 + 1e-20) / (found + 1e-20)
    return Sheet(box, moved)
