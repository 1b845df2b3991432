"""Find the contact shadow of an object: the dark basin that it sits in."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry.anchors import KnownAnchor
from ...geometry.charts import Chart
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet

_SIDE = 288
_FAINTEST = 0.04
_MOST_GREEN = 0.05


@dataclass(frozen=True, eq=False)
class Shadow:
    chart: Chart
    depth: Array
    """By how much it lowers each channel's log radiance. It runs on a little under the object."""

    softened: Array
    """The same, as it is cast in a new place."""

    def at(self, directions: Array, moved: bool = False) -> Array:
        return resample.look_up(
            self.softened if moved else self.depth, self.chart, directions, smooth=True
        )

    def outline(self) -> Array:
        return self.chart.directions(
            *fields.contour(
                fields.grown(np.abs(self.depth + self.softened).sum(axis=2) > 0, 1)
            ).T.astype(float)
        )


def find_shadow(canvas: Canvas, coverage: Sheet, anchor: KnownAnchor) -> Shadow | None:
    if anchor == "sky":
        return None
    pixel = canvas.grid.pixel_angle
    cap = coverage.cap.grown(min(1.4 * coverage.cap.radius, 0.45) + 6 * pixel)
    chart = Chart.around(cap, pixel, _SIDE)
    thing = coverage.render(chart) > 0.05
    if not thing.any():
        return None
    size, body = float(np.sqrt(thing.sum())), fields.grown(thing, 1)
    distances = fields.distance_from(thing)
    if anchor == "standing":
        on_floor = chart.all_directions()[..., 2] < -0.02
        distances = np.where(on_floor, _from_the_foot(thing, size), 1e4)
    remoteness = np.where(fields.border(chart.shape, 2), 2, distances / max(5.0, 0.8 * size))
    surround = (remoteness > 0.3) & (remoteness < 1.3) & ~body
    if surround.sum() < 30 or not (remoteness[body] < 1).any():
        return None

    radiance = canvas.render(chart)
    logs = np.log(radiance + 0.005 * np.median(radiance) + 1e-9)
    depth = _depth(_surface(logs, surround) - logs, body, remoteness, size)
    if depth is None:
        return None
    return Shadow(chart, depth[..., :3].copy(), _without_foreign_hues(depth[..., 3:]))


def _without_foreign_hues(depth: Array) -> Array:
    """Shade is warmer or cooler than its surface. Much green is from a plant that stands in it."""
    red, green, blue = np.moveaxis(depth, -1, 0)
    limit = _MOST_GREEN * np.abs(depth.mean(axis=2))
    green = green.clip(np.minimum(red, blue) - limit, np.maximum(red, blue) + limit)
    return np.dstack([red, green, blue])


def _depth(darkness: Array, body: Array, remoteness: Array, size: float) -> Array | None:
    """The body's shadow, up to a remoteness of 1, and its softened twin: six channels."""
    grey, outside = darkness.mean(axis=2), (remoteness >= 1) & ~body
    # Joints and specks belong to the surface. A median drops them and keeps a shadow's edge.
    smooth = cv2.medianBlur(fields.spread(grey, ~body), 5)
    grain = float(np.median(np.abs(grey - smooth)[(remoteness < 1.3) & ~body]))
    others = _other_things(darkness, smooth, body, outside, size, grain)
    known = ~body & ~others
    sigma = 0.6 + min(grain * 15, 1) * size / 40
    smooth = fields.blur(fields.spread(smooth, known), sigma)

    # A dark surface runs on out of the zone, and a dark neighbour has a bright gap before it.
    level = fields.flood(np.where(known, smooth, smooth.min()), outside)
    basin = np.where(outside | others, 0, smooth - np.maximum(level, 0))
    basin = fields.flood(np.maximum(basin, 0), body)
    faintest = max(_FAINTEST, 1.5 * grain)
    # On a mottled surface the basin spills early. Its depth still counts from the surface.
    basin += level.clip(0, 2 * grain) * smoothstep(basin, 0, 3 * faintest)
    mottle = np.median(np.abs(smooth - fields.blur(smooth, 4 * sigma))[known]) if known.any() else 0
    is_sure = (basin > max(2 * faintest, 9 * mottle)) & known
    basin *= fields.connected(basin > 0.25 * faintest, is_sure)
    basin *= smoothstep(basin, 0.25 * faintest, faintest) * smoothstep(remoteness, 1, 0.8)
    if is_sure.sum() < 0.1 * size:
        return None

    tint = fields.blur_within(darkness - grey[..., None], known, 2 * sigma)
    soft = basin[..., None] + tint * smoothstep(basin, 0, 0.4)[..., None]
    # A deep shadow hides the surface's pattern, so it can be taken as sharp as it is.
    depth = fields.mix(soft, np.maximum(darkness, soft / 2), smoothstep(basin, 0.6, 1.2))
    # It dies away over the things that stand in it, and keeps no print of their shapes.
    depth = fields.spread(depth, known)
    blurred = fields.blur_within(depth, known, 0.18 * size)
    blurred *= smoothstep(fields.blur(others, 0.22 * size), 0.8, 0.2)[..., None]
    near_others = smoothstep(fields.blur(others, 0.07 * size), 0.05, 0.45)
    # Away from the body the outline owes as much to the old surface as to the light.
    penumbra = np.maximum(near_others, smoothstep(fields.distance_from(body), 0, 0.25 * size))
    softness = smoothstep(fields.blur(cv2.dilate(basin, np.ones((5, 5), np.uint8)), 1.0), 1.0, 0.6)
    both = np.dstack(
        [fields.mix(depth, blurred, share * softness) for share in (near_others, penumbra)]
    )
    shown = smoothstep(fields.distance_from((basin > 0) & known), 0.4 * size, 0.2 * size)
    both *= (shown * fields.grown(~body, 3) * ~fields.border(body.shape))[..., None]
    return np.where(np.abs(both) > 0.003, both, 0)


def _other_things(
    darkness: Array, smooth: Array, body: Array, outside: Array, size: float, grain: float
) -> Array:
    """What is no part of the surface: another colour, hard edges, or darkness from afar."""
    tint = np.abs(fields.blur(darkness - darkness.mean(axis=2, keepdims=True), 1.0)).max(axis=2)
    colored = tint > 0.25 + 0.4 * np.abs(smooth)
    dark = fields.grown(fields.shrunk((smooth > 0.8) & ~body, size / 20), size / 20) & ~body
    from_afar = fields.connected(dark, outside)
    own = fields.grown(body, 2)
    deep = fields.connected((smooth > 0.7) & ~from_afar & ~body, own)
    edges = (
        cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0.25 + 10 * grain
    )
    things = (colored | from_afar) & ~body | edges & ~fields.grown(own | deep, 3)
    return fields.shrunk(fields.grown(things, 0.08 * size + 2), 0.08 * size) & ~body & ~deep


def _from_the_foot(thing: Array, size: float) -> Array:
    """The distance from a standing thing's lower edge. The floor behind is foreshortened."""
    rows = np.arange(len(thing))[:, None]
    lowest = np.where(thing, rows, -1).max(axis=0)
    grounded = np.flatnonzero(lowest > max(lowest.max() - 1.3 * size, -1))
    foot = np.interp(np.arange(len(lowest)), grounded, lowest[grounded])
    hindmost = cv2.erode(foot[None], np.ones((1, int(0.5 * size) | 1), np.uint8))
    return np.maximum(
        fields.distance_from(thing & (rows > foot - 0.15 * size)), 1.6 * (hindmost - rows)
    )


def _surface(logs: Array, samples: Array) -> Array:
    """The gently curved sheet through most of the samples' log radiance."""
    rows, columns = np.indices(samples.shape, np.float32) / len(samples) - 0.5
    terms = np.dstack([np.ones_like(rows), rows, columns, rows**2, rows * columns, columns**2])
    step = 1 + int(samples.sum()) // 4000
    x, y = terms[samples][::step], logs[samples][::step]
    fitted = np.zeros((6, 3))
    fitted[0] = np.median(y, axis=0)
    stiffness = np.diag([0, 1e-4, 1e-4, 3e-4, 3e-4, 3e-4]) * len(x)
    for _ in range(6):
        errors = np.abs(y - x @ fitted).max(axis=1)
        weighted = x.T / (1 + (errors / (1.5 * np.median(errors) + 1e-3)) ** 2) ** 2
        fitted = np.linalg.solve(weighted @ x + stiffness, weighted @ y)
    return terms @ fitted.astype(np.float32)
