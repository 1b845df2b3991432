"""Deform the picture smoothly round the drags."""

from dataclasses import dataclass

import numpy as np

from ...data.edit import Edit
from ...geometry.charts import Cap, Chart
from ...geometry.deformation import Deformation, arcs
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array, Direction, angle_between, dot, unit
from ...geometry.views import Equirect
from ...image import fields, resample
from ...image.canvas import Canvas
from .painting import Room, paint, smoothly
from .scenery import Scenery

_REACH_PER_LENGTH = 3.5
_LEAST_REACH, _MOST_REACH = np.radians([15, 60])
_ABOVE_GROUND = np.radians(2)


def stretch(
    canvas: Canvas, edit: Edit, drags: list[int], pins: list[Direction], scenery: Scenery
) -> tuple[Canvas, Array]:
    """The stretched picture, and where each of the drags' handles has landed."""
    handles = np.array([edit.drags[index].handle for index in drags])
    targets = np.array([edit.drags[index].target for index in drags])
    reach = float(
        np.clip(
            _REACH_PER_LENGTH * angle_between(handles, targets).max(), _LEAST_REACH, _MOST_REACH
        )
    )
    paths = arcs(handles, targets, 64)
    # Walls stay upright in a stretch that keeps clear of the poles.
    if (to_pole := np.radians(87) - np.arcsin(np.abs(paths[..., 2]).max().clip(0, 1))) > reach / 2:
        reach = min(reach, float(to_pole))
    if edit.mask_radius_deg is not None:
        reach = float(np.radians(edit.mask_radius_deg))
    cap = Cap.holding(paths).grown(reach)
    room = Room.of(edit.mask, cap, canvas.grid.pixel_angle)
    # A hill grows from the horizon, and the ground before it stays. A mask overrules that.
    in_the_sky = scenery.sky is not None and paths[..., 2].min() > _ABOVE_GROUND
    on_ground = in_the_sky and edit.mask is None
    haze = _Haze.around(canvas, cap, handles, scenery) if in_the_sky else None

    def depth(directions: Array) -> Array:
        return np.maximum(directions[..., 2] + 0.02, 0) if on_ground else room.depth(directions)

    ends = _reachable(paths, depth(paths), pins, max(canvas.grid.pixel_angle, reach / 100))
    held = np.reshape(pins, (-1, 3))
    bounded = on_ground or room.depths is not None
    deformation = Deformation(
        np.vstack([handles, held]), np.vstack([ends, held]), reach, depth if bounded else None
    )
    spacing = float(np.clip(deformation.room().min() / 16, reach / 200, reach / 50))

    def shader(strip: Equirect, before: Array) -> tuple[Array, Array | None]:
        shift = smoothly(
            lambda at: deformation.backward(at) - at,
            strip.crop(0, 0, strip.width + 1, strip.height + 1),
            spacing,
        )
        down, across = shift[1:, :-1] - shift[:-1, :-1], shift[:-1, 1:] - shift[:-1, :-1]
        strain = np.sqrt(dot(down, down) + dot(across, across))
        shift = shift[:-1, :-1]
        moves = dot(shift, shift) > (0.01 * strip.pixel_angle) ** 2
        if not moves.any():
            return before, None
        directions = strip.all_directions()[moves]
        sources = unit(directions + shift[moves])
        strain = strain[moves] / strip.pixel_angle
        values = canvas.sample(sources)
        if (squeezed := strain > 1).any():
            filtered = canvas.sample(sources[squeezed], 2 * strip.pixel_angle)
            values[squeezed] = fields.mix(
                values[squeezed], filtered, smoothstep(strain[squeezed], 1, 2)
            )
        if haze is not None:
            values = haze.kept_level(values, sources, directions)
        after, guessed = before.copy(), np.zeros(strip.shape, np.float32)
        after[moves], guessed[moves] = values, smoothstep(strain, 0.3, 1.0)
        return after, guessed

    return paint(canvas, cap, shader), deformation.forward(handles)


@dataclass(frozen=True, eq=False)
class _Haze:
    """A sky pales towards the horizon. Dragged up with a hill, that would make a halo round it."""

    chart: Chart
    floor: float
    """Added before the logarithm: a deep blue sky has hardly any red, and much noise in it."""
    logs: Array
    """The clear sky's log radiance, continued behind whatever hides it."""

    @classmethod
    def around(cls, canvas: Canvas, cap: Cap, handles: Array, scenery: Scenery) -> "_Haze | None":
        chart = Chart.around(cap, canvas.grid.pixel_angle, 192)
        radiance, directions = canvas.render(chart), chart.all_directions()
        floor = 0.3 * float(np.median(radiance)) + 1e-6
        logs = np.log(radiance + floor)
        is_even = np.abs(logs - fields.blur(logs, 1.0)).max(axis=2) < 0.06
        clear = scenery.looks_like_sky(radiance) & (directions[..., 2] > 0) & is_even
        clear &= np.abs(logs - fields.blur_within(logs, clear, 5.0)).max(axis=2) < 0.2
        # Only a handle on the skyline means to move what stands before the sky.
        about = (directions @ handles.T).max(axis=2) > np.cos(12 * chart.pixel_angle)
        if (
            clear.mean() < 0.15
            or is_even[about].all()
            or scenery.looks_like_sky(radiance[about]).mean() > 0.9
        ):
            return None
        sky = fields.blur(fields.spread(logs, clear), 1.0)
        # Where a dawn's glow lies on the skyline, levelling the rest would give it a hard edge.
        above = about & (directions[..., 2] > handles[:, 2].min() + 2 * chart.pixel_angle)
        if above.any() and np.quantile((logs - sky)[above].min(axis=1), 0.75) > 0.2:
            return None
        return cls(chart, floor, sky)

    def kept_level(self, values: Array, sources: Array, directions: Array) -> Array:
        old, new = (
            resample.look_up(self.logs, self.chart, at, smooth=True) for at in (sources, directions)
        )
        gaps = np.log(values + self.floor) - old
        is_sky = smoothstep(np.sqrt(dot(gaps, gaps)), 0.7, 0.35)[:, None]
        return values + (values + self.floor) * np.expm1((new - old) * is_sky)


def _reachable(paths: Array, depths: Array, pins: list[Direction], clearance: float) -> Array:
    """Each path's end, or its last point before the mask's edge, a pin or another handle."""
    blocked = depths < np.minimum(clearance, depths[0])
    blocked |= depths <= 0
    others = np.concatenate(
        [paths, np.broadcast_to(np.reshape(pins, (-1, 3)), (len(paths), len(pins), 3))], axis=1
    )
    gaps = angle_between(paths[:, :, None], others[:, None])
    step = angle_between(paths[0], paths[1]).max()
    blocked |= (gaps < np.minimum(max(2 * clearance, step), 0.99 * gaps[0])).any(axis=2)
    last = np.where(blocked.any(axis=0), np.maximum(blocked.argmax(axis=0) - 1, 0), -1)
    return paths[last, np.arange(paths.shape[1])]
