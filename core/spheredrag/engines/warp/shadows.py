"""Find the contact shadow of an object: the dark basin that it sits in."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry.anchors import KnownAnchor
from ...geometry.charts import Chart
from ...geometry.flow import smoothstep
from ...geometry.sphere import Array
from ...image import fields, resample
from ...image.canvas import Canvas
from ...image.sheet import Sheet

_SIDE = 256
_FAINTEST = 0.04


@dataclass(frozen=True, eq=False)
class Shadow:
    chart: Chart
    depth: Array
    """By how much it lowers the log radiance. It continues a little under the object."""

    def at(self, directions: Array) -> Array:
        return resample.look_up(self.depth, self.chart, directions, smooth=True)

    def outline(self) -> Array:
        return self.chart.directions(
            *fields.contour(fields.grown(self.depth > 0, 1)).T.astype(float)
        )


def find_shadow(canvas: Canvas, coverage: Sheet, anchor: KnownAnchor) -> Shadow | None:
    if anchor in ("sky", "flat"):
        return None
    pixel = canvas.grid.pixel_angle
    cap = coverage.cap.grown(min(0.9 * coverage.cap.radius, 0.35) + 6 * pixel)
    chart = Chart.around(cap, pixel, _SIDE)
    thing = coverage.render(chart) > 0.05
    if not thing.any():
        return None
    size = float(np.sqrt(thing.sum()))
    body = fields.grown(thing, 1)
    reach = max(5.0, (0.7 if anchor == "standing" else 0.4) * size)
    distances = fields.distance_from(_footing(thing, size) if anchor == "standing" else thing)
    zone = (distances < reach) & ~fields.border(chart.shape, 2)
    surround = (distances > 0.6 * reach) & (distances < 1.3 * reach) & ~body
    if surround.sum() < 30:
        return None

    radiance = canvas.render(chart)
    logs = np.log(radiance + 0.01 * np.median(radiance) + 1e-9)
    expected, noise = _surface(logs, surround)
    darkness = (expected - logs).mean(axis=2)
    # Joints and specks belong to the surface. A median drops them and keeps a shadow's edge.
    smooth = cv2.medianBlur(fields.spread(darkness, ~body), 5)
    smooth = fields.blur(smooth, 0.7 + min(noise * 10, 1) * size / 60)
    noise = 1.5 * float(np.median(np.abs(smooth[surround])))

    # A dark surface runs on out of the zone, and a dark neighbour has a bright gap before it.
    outside = ~zone & ~body
    level = fields.flood(np.where(body, smooth.min(), smooth), outside)
    basin = np.where(outside, 0, smooth - np.maximum(level, 0))
    basin = fields.flood(np.maximum(basin, 0), body & zone)
    faintest = max(_FAINTEST, noise)
    basin *= smoothstep(basin, 0.3 * faintest, 1.5 * faintest) * smoothstep(
        distances, reach, 0.7 * reach
    )
    if (basin[~body] > 2 * faintest).sum() < 0.1 * size:
        return None
    depth = fields.blur(
        fields.spread(basin, ~body) * (fields.grown(~body, 3)), 0.8
    ) * ~fields.border(chart.shape)
    return Shadow(chart, np.where(depth > 0.004, depth, 0))


def _footing(thing: Array, size: float) -> Array:
    """The parts of a standing thing that are near the floor: its lower edge, without overhangs."""
    rows = np.arange(len(thing))[:, None]
    lowest = np.where(thing, rows, -1).max(axis=0)
    return thing & (rows > lowest - 0.15 * size) & (rows > lowest.max() - 1.3 * size)


def _surface(logs: Array, samples: Array) -> tuple[Array, float]:
    """The plane through most of the samples' log radiance, and their scatter about it."""
    rows, columns = np.indices(samples.shape, np.float32) / len(samples) - 0.5
    terms = np.dstack([np.ones_like(rows), rows, columns])
    x, y = terms[samples], logs[samples]
    fitted = np.zeros((3, 3))
    fitted[0] = np.median(y, axis=0)
    for _ in range(5):
        errors = np.abs(y - x @ fitted).max(axis=1)
        scatter = float(np.median(errors)) + 1e-3
        weights = 1 / (1 + (errors / (1.5 * scatter)) ** 2)[:, None]
        fitted = np.linalg.lstsq(x * weights, y * weights, rcond=None)[0]
    return terms @ fitted.astype(np.float32), scatter
