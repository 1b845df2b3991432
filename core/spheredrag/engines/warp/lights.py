"""Lift a light off the panorama, and add it somewhere else with the same energy."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...data.area import Area
from ...data.edit import LightChange
from ...geometry.anchors import Motion
from ...geometry.charts import Cap, Chart, circles
from ...geometry.flow import smoothstep
from ...geometry.sphere import Array, unit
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
_SPACING = np.radians(0.2)
_SUBSAMPLES = 1_000_000


@dataclass(frozen=True, eq=False)
class Light:
    """A light apart from its backdrop: a smooth glow, and its heart in native pixels."""

    glow: Glow
    halo_scale: Array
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
    spine = Cap(rings.centre, float(np.arccos((rings.spine @ rings.centre).min().clip(-1, 1))))
    cleared, energy = _without_glow(
        canvas, glow, spine.grown(max(glow.reach, 2 * rings.first)), mask
    )
    extent = spine.grown(2.5 * rings.first)
    if not is_sun:
        body = _fitting(canvas, core, glow, spine)
        cleared = fill(cleared, body, seed)
        extent = spine.grown(
            max(2.5 * rings.first, 1.3 * body.cap.radius + 3 * canvas.grid.pixel_angle)
        )

    box = canvas.grid.around(extent.centre, extent.radius)
    directions = box.all_directions()
    before, after = canvas.read(box), cleared.read(box)
    inner = smoothstep(
        rings.distance(directions), *(extent.radius - spine.radius) * np.array([1, 0.75])
    )
    halo = glow.added(directions)
    hiding = np.zeros(box.shape, np.float32)
    if is_sun:
        inner *= smoothstep(luminance(after) / luminance(glow.backdrop(directions)), 0.6, 0.9)
    else:
        hiding = (1 - luminance(before) / (luminance(after + halo) + 1e-9)).clip(0, 1) * body.read(
            box
        )
    if not canvas.panorama.is_hdr:
        hiding = np.maximum(hiding, smoothstep(luminance(before), 0.85, 1) * core.read(box))
    added = (before - (after + halo) * (1 - hiding[..., None])) * inner[..., None]
    heart = Sheet(box, np.dstack([added, hiding * inner]).astype(np.float32))
    return Light(glow, energy, heart, extent), cleared


def place(
    canvas: Canvas, light: Light, motion: Motion, change: LightChange, mask: Area | None
) -> Canvas:
    glow, centre = light.glow, light.extent.centre
    gain = change.strength * np.array(change.color, np.float32)
    target = motion.forward(centre)
    reach = Cap.holding(motion.forward(Cap(centre, light.extent.radius + glow.reach).rim()))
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
        return before + smoothly(halo_in, strip, _SPACING) * scale * in_view(before), None

    canvas = paint(canvas, reach, add_halo)
    heart = _moved_heart(light, motion, change.size, canvas)

    def add_heart(strip: Equirect, before: Array) -> tuple[Array, None]:
        values = heart.read(strip)
        added = np.maximum(values[..., :3] * gain, -0.5 * before)
        return before * (1 - values[..., 3:]) + added, None

    return paint(canvas, _grown_by(light, motion, change.size, canvas.grid)[1], add_heart)


def _has_ground(canvas: Canvas, target: Array) -> bool:
    """Whether anything changes at the horizon below a direction."""
    level = unit([target[0] + 1e-9, target[1], 0.0])
    ring = np.log(canvas.sample(circles(level, [0.12], 32), 0.02)[0] + 1e-9)
    return bool(
        np.abs(np.median(ring[np.r_[-5:6]], axis=0) - np.median(ring[11:22], axis=0)).max() > 0.3
    )


def _rings(canvas: Canvas, core: Sheet, scenery: Scenery) -> tuple[Rings, bool]:
    areas = core.values * core.box.solid_angles()
    brightness = luminance(canvas.read(core.box))
    directions = core.box.all_directions()
    centre = unit(np.tensordot(areas * (brightness + 1e-9), directions, 2))
    radius, pixel = float(np.sqrt(areas.sum() / np.pi)), canvas.grid.pixel_angle
    dazzles = brightness.max() > 2000 * scenery.brightness and radius < np.radians(2)
    is_round = core.cap.radius < 1.5 * radius + 2 * pixel
    if dazzles or (scenery.sky is not None and is_round and centre[2] > -0.03):
        return Rings(centre, centre[None], max(_GLARE, 1.2 * core.cap.radius + 2 * pixel)), True
    if is_round:
        return Rings(centre, centre[None], 1.2 * core.cap.radius + pixel), False
    spine = core.outline[:: 1 + len(core.outline) // 48]
    return Rings(centre, spine, max(2 * pixel, 0.4 * radius)), False


def _without_glow(canvas: Canvas, glow: Glow, cap: Cap, mask: Area | None) -> tuple[Canvas, Array]:
    """Also the factor that gives the fitted halo the energy that was taken away."""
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
        return np.dstack([backdrop, factor**fade, halo, glare, ground, distance > 2 * first])

    def shader(strip: Equirect, before: Array) -> tuple[Array, None]:
        values = smoothly(fields_in, strip, min(_SPACING, first / 4))
        backdrop, factor, halo = (values[..., start : start + 3] for start in (0, 3, 6))
        glare, ground, outer = np.moveaxis(values[..., 9:], -1, 0)
        unveiled = before / (1 + glow.veil * np.maximum(factor - 1, 0))
        after = fields.mix(_divided(before, unveiled, backdrop, factor), unveiled, ground)
        after = fields.mix(after, np.minimum(unveiled, backdrop), glare)
        after = np.where((factor == 1) & (glare == 0)[..., None], before, after)
        weights = (outer * strip.solid_angles()).astype(np.float32)
        taken[:] += np.tensordot(weights, before - after, 2)
        modelled[:] += np.tensordot(weights, halo, 2)
        return after, None

    cleared = paint(canvas, cap, shader)
    return cleared, np.clip(luminance(taken) / luminance(modelled), 0.3, 1.5).astype(np.float32)


def _divided(before: Array, unveiled: Array, backdrop: Array, factor: Array) -> Array:
    """The backdrop loses all of the glow, and what is dark in front of it only its veil.

    Between the two, a brighter pixel stays the brighter, so that no outline turns inside out.
    """
    divided = before / factor
    spare = np.maximum(unveiled - divided, 0)
    headroom = 0.6 * np.maximum(luminance(backdrop - divided), 0)
    share = headroom / (np.hypot(headroom, luminance(spare)) + 1e-20)
    return divided + spare * share[..., None]


def _fitting(canvas: Canvas, core: Sheet, glow: Glow, spine: Cap) -> Sheet:
    """A lamp's shining part, and whatever round it is neither backdrop nor glow."""
    pixel = canvas.grid.pixel_angle
    cap = core.cap.grown(max(1.5 * min(core.cap.radius, 0.06), np.radians(3), 8 * pixel))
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
    values = resample.look_up(body.astype(np.float32), chart, box.all_directions(), smooth=True)
    return Sheet(box, np.maximum(values, core.read(box)))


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
