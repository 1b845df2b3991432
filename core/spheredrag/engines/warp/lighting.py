"""Add a lifted light somewhere else, with the same energy."""

from collections.abc import Callable

import cv2
import numpy as np

from ...data.area import Area
from ...data.edit import LightChange
from ...geometry.anchors import Motion
from ...geometry.charts import Cap
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array
from ...geometry.views import Equirect
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import luminance
from .burnout import Burnout
from .lights import Heart, Light
from .painting import Room, paint, smoothly
from .surroundings import Ceiling, Sky
from .unlighting import KNOTS

_SUBSAMPLES = 1_000_000
_Layer = Callable[[Equirect, Array], Array]
"""From a strip and its radiance to the radiance added there, and how far the old is hidden."""


def place(
    canvas: Canvas, light: Light, motion: Motion, change: LightChange, mask: Area | None
) -> Canvas:
    glow, heart = light.glow, light.heart
    gain = change.strength * np.array(change.color, np.float32)
    target = motion.forward(heart.extent.centre)
    caps = [glow.rings.cap(glow.reach), *([light.wash.cap] if light.wash else [])]
    reach = Cap.holding(motion.forward(np.concatenate([cap.rim() for cap in caps])))
    room = Room.of(mask, reach, canvas.grid.pixel_angle)
    width = room.fade_width(target)
    sky = Sky.at(canvas, target, reach) if glow.is_sun else None
    around = sky or Ceiling.at(canvas, target)

    def halo_in(directions: Array) -> Array:
        sources = motion.backward(directions)
        halo = glow.added(sources) * light.halo_scale
        if light.wash:
            halo += light.wash.added(sources)
        return halo * gain * room.fade(directions, width)[..., None] * around.spread(directions)

    def add_halo(strip: Equirect, before: Array) -> tuple[Array, None]:
        halo = smoothly(halo_in, strip, glow.reach / KNOTS)
        return before + halo * around.response(before), None

    sized, extent = _grown_by(heart.extent, motion, change.size, canvas.grid)
    if isinstance(heart, Heart):
        moved = _moved_heart(
            heart, sized, extent, float(motion.growth(heart.extent.centre)), canvas
        )
        layer = _heart_layer(heart, glow.is_sun, moved)
    else:
        assert sky, "Only a sun burns out."
        own_room = Room.of(mask, extent, canvas.grid.pixel_angle)
        layer = _burnout_layer(heart, sized, own_room, sky)
    opacity = min(change.strength, 1) if glow.is_sun else 1

    def add_heart(strip: Equirect, before: Array) -> tuple[Array, None]:
        added, hiding = np.dsplit(layer(strip, before), [3])
        return before * (1 - hiding * opacity) + added * gain, None

    if isinstance(heart, Heart):
        return paint(paint(canvas, reach, add_halo), extent, add_heart)
    # A burnout may be as wide as the halo, so two coats would take twice the memory.
    both = max(reach, extent, key=lambda cap: cap.radius)
    return paint(canvas, both, lambda strip, before: add_heart(strip, add_halo(strip, before)[0]))


def _heart_layer(heart: Heart, is_sun: bool, moved: Sheet) -> _Layer:
    def layer(strip: Equirect, before: Array) -> Array:
        values = moved.read(strip)
        if not is_sun:
            added, hiding = np.dsplit(values, [3])
            added *= _reflected_share(added, hiding, before, heart.backdrop_level)
        return values

    return layer


def _burnout_layer(burnout: Burnout, motion: Motion, room: Room, sky: Sky) -> _Layer:
    """It is as wide as a glow, so it too fades inside the mask and stays behind the skyline."""
    width = room.fade_width(motion.forward(burnout.disc.centre))

    def layer_in(directions: Array) -> Array:
        return burnout.layer(motion.backward(directions)) * room.fade(directions, width)[..., None]

    spacing = min(room.chart.pixel_angle, width / 8)
    return lambda strip, before: smoothly(layer_in, strip, spacing) * sky.openness(before)


def _reflected_share(added: Array, hiding: Array, backdrop: Array, old_level: float) -> Array:
    """The faint fringe of a lamp is a tint of its old backdrop, and would stain a darker one."""
    faintness = (old_level / np.hypot(luminance(added), old_level)) ** 2
    fringe = faintness * smoothstep(hiding[..., 0], 0.9, 0.3)
    return 1 - (fringe * np.maximum(1 - luminance(backdrop) / old_level, 0))[..., None]


def _grown_by(extent: Cap, motion: Motion, size: float, grid: Equirect) -> tuple[Motion, Cap]:
    centre = extent.centre
    motion = Motion(motion.matrix @ (size * np.eye(3) + (1 - size) * np.outer(centre, centre)))
    return motion, Cap.holding(motion.forward(extent.rim())).grown(grid.pixel_angle)


def _moved_heart(heart: Heart, sized: Motion, cap: Cap, nearing: float, canvas: Canvas) -> Sheet:
    """Each new pixel averages what falls in it, so a sun of one pixel neither rings nor aliases.

    `nearing` is the part of its growth that comes from perspective, which alone adds energy.
    """
    sheet, centre = heart.sheet, heart.extent.centre
    box = canvas.grid.around(cap.centre, cap.radius)
    count = int(np.clip(np.sqrt(_SUBSAMPLES / (box.width * box.height)), 1, 8))
    growth = float(sized.growth(centre))
    source = sheet.read(sheet.box.crop(-1, -1, sheet.box.width + 2, sheet.box.height + 2))
    # Pixels near a pole are slivers, which samples from elsewhere would miss.
    for row, area in enumerate(sheet.box.solid_angles()[:, 0], 1):
        if (slivers := int(canvas.grid.pixel_angle**2 / area / count / growth)) > 1:
            source[row] = cv2.blur(source[row][None], (slivers | 1, 1))[0]
    method = cv2.INTER_LINEAR if growth > 1.4 or count == 1 else cv2.INTER_NEAREST
    bands = []
    for strip in resample.strips(box):
        x, y = (
            (np.arange(side * count, dtype=np.float32) + 0.5) / count - 0.5
            for side in strip.shape[::-1]
        )
        x, y = sheet.box.pixels(sized.backward(strip.directions(x, y[:, None])))
        bands.append(fields.resized(cv2.remap(source, x + 1, y + 1, method), strip.shape))
    moved = np.concatenate(bands)
    if canvas.panorama.is_hdr:
        wanted, found = (
            np.tensordot(
                np.broadcast_to(at.solid_angles(), at.shape), np.maximum(values[..., :3], 0), 2
            )
            for at, values in ((sheet.box, sheet.values), (box, moved))
        )
        moved[..., :3] *= (wanted * nearing**2 + 1e-20) / (found + 1e-20)
    return Sheet(box, moved)
