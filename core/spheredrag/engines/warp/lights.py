"""Lift a light off the panorama, with its glow."""

from dataclasses import dataclass

import numpy as np

from ...data.area import Area
from ...geometry.charts import Cap, Chart
from ...geometry.easing import smoothstep
from ...geometry.sphere import angle_between, unit
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import luminance
from .burnout import Burnout
from .fill import fill
from .glow import Glow, Rings, fit_glow
from .scenery import Scenery
from .unlighting import without_glow, without_wash
from .washes import Wash, find_wash

_GLARE = np.radians(1.5)
"""So near a sun, the lens has left nothing of the sky."""


@dataclass(frozen=True, eq=False)
class Heart:
    """The middle of a light, in native pixels."""

    sheet: Sheet
    """Three channels of radiance that it adds to the glow, and how far it hides the backdrop."""
    extent: Cap
    backdrop_level: float
    """The luminance behind it."""


@dataclass(frozen=True, eq=False)
class Light:
    """A light apart from its backdrop: a smooth glow, and its heart."""

    glow: Glow
    halo_scale: float
    heart: Heart | Burnout
    wash: Wash | None


def lift(
    canvas: Canvas, core: Sheet, scenery: Scenery, mask: Area | None, seed: int
) -> tuple[Light, Canvas]:
    """The light whose shining pixels are `core`, and the panorama without it."""
    rings, is_sun = _rings(canvas, core, scenery)
    glow = fit_glow(canvas, rings, is_sun, scenery.sky is not None)
    cleared, halo_scale = without_glow(canvas, glow, mask)
    if is_sun and rings.girth and not canvas.panorama.is_hdr:
        burnout = Burnout.of(canvas, Cap(rings.centre, rings.girth), glow.reach)
        return Light(glow, halo_scale, burnout, None), cleared
    wash = None
    if is_sun:
        extent = rings.cap(1.5 * rings.first)
        box = canvas.grid.around(extent.centre, extent.radius)
        directions = box.all_directions()
        inner = smoothstep(rings.distance(directions), 1.5 * rings.first, rings.first)
    else:
        body = _fitting(canvas, core, glow)
        if wash := find_wash(cleared, body):
            cleared = without_wash(cleared, wash, mask)
        cleared = fill(cleared, body, seed)
        extent = Cap(rings.centre, float(angle_between(body.outline, rings.centre).max()))
        extent = extent.grown(2 * canvas.grid.pixel_angle)
        box, inner = body.box, body.values
        directions = box.all_directions()

    before = canvas.read(box)
    behind = (glow.backdrop(directions) if is_sun else cleared.read(box)) + glow.added(directions)
    if wash:
        behind += wash.added(directions)
    # A fitting that is darker than the glow behind it darkens any backdrop by as much.
    hiding = (1 - (before / (behind + 1e-20)).min(axis=2)).clip(0, 1) * (not is_sun)
    if not canvas.panorama.is_hdr:
        hiding = np.maximum(hiding, fields.blur(core.read(box), 1.0))
    added = np.maximum(before - behind * (1 - hiding[..., None]), 0)
    sheet = Sheet(box, (np.dstack([added, hiding]) * inner[..., None]).astype(np.float32))
    level = float(np.median(luminance(behind))) + 1e-9
    return Light(glow, halo_scale, Heart(sheet, extent, level), wash), cleared


def _rings(canvas: Canvas, core: Sheet, scenery: Scenery) -> tuple[Rings, bool]:
    """Also whether the light is a sun: one without a fitting, whose glow fills much of the sky."""
    areas = core.values * core.box.solid_angles()
    brightness = luminance(canvas.read(core.box))
    directions = core.box.all_directions()
    # In a photo the core is white, except where something stands in front of it.
    weights = areas * (brightness + 1e-9) if canvas.panorama.is_hdr else areas
    centre = unit(np.tensordot(weights, directions, 2))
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
