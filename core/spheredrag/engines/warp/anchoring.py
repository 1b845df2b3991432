"""Guess from its outline and its surroundings what an object is anchored to."""

import cv2
import numpy as np

from ...geometry.anchors import KnownAnchor
from ...geometry.charts import Chart, Window
from ...geometry.sphere import Array, Direction, as_direction, from_angles, to_angles, unit
from ...image import fields
from ...image.canvas import Canvas
from ...image.sheet import Sheet
from ...image.tone import Tone, luminance
from .scenery import Scenery
from .shadows import find_shadow
from .surfaces import has_one_backdrop

_LEVEL = np.sin(np.radians(2))


def guess_anchor(canvas: Canvas, coverage: Sheet, scenery: Scenery) -> KnownAnchor:
    heights = coverage.outline[:, 2]
    if coverage.cap.centre[2] < -0.9:
        return "flat"
    if heights.max() < -_LEVEL:
        is_flat = _lies_flat(coverage) and not _casts_shadow(canvas, coverage)
        return "flat" if is_flat else "standing"
    if heights.min() < -3 * heights.max():
        return "standing"
    if scenery.sky is not None:
        above, below = sky_around(canvas, coverage, scenery)
        if below > 0.5:
            return "sky"
        if above >= 0.3 and not has_one_backdrop(canvas, coverage):
            return "standing"
    elif heights.min() > 0.5 or (heights.min() > 0.2 and _lies_flat(coverage)):
        return "flat"
    reaches_down = heights.min() < (-0.25 if scenery.sky is None else 0)
    if reaches_down and not has_one_backdrop(canvas, coverage):
        return "standing"
    # With no line to tell of a wall, keeping its size and shape is the least that can go wrong.
    return "sky" if _voted_turn(canvas, coverage) is None else "wall"


def sky_around(canvas: Canvas, coverage: Sheet, scenery: Scenery) -> tuple[float, float]:
    """How much of what lies just above an object is sky, and how much just below."""
    chart = Chart.around(
        coverage.cap.grown(0.4 * coverage.cap.radius + 0.02), canvas.grid.pixel_angle, 64
    )
    thing = fields.grown(coverage.render(chart) > 0.1, 1.5)
    sky = scenery.looks_like_sky(canvas.render(chart)) & (chart.all_directions()[..., 2] > 0)
    rims = (np.roll(thing, shift, axis=0) & ~thing for shift in (-4, 4))
    above, below = (float(sky[rim].mean()) if rim.any() else 0.0 for rim in rims)
    return above, below


def _casts_shadow(canvas: Canvas, coverage: Sheet) -> bool:
    shadow = find_shadow(canvas, coverage, "standing")
    return shadow is not None and bool(shadow.depth[..., 1].max() > 0.5)


def _lies_flat(coverage: Sheet) -> bool:
    """Seen from straight above, a flat thing is a circle, a rectangle or at least as wide as long.

    Whatever has height is drawn out away from the camera, and fans out as it goes.
    """
    outline = coverage.outline
    if np.abs(outline[:, 2]).min() > 0.7 and abs(coverage.cap.centre[2]) > np.cos(
        coverage.cap.radius
    ):
        return True
    plan = (100 * outline[:, :2] / np.abs(outline[:, 2:])).astype(np.float32)
    _, sides, _ = cv2.minAreaRect(plan)
    area = cv2.contourArea(plan)
    if len(plan) < 12 or area <= 0:
        return False
    away = unit(plan.mean(axis=0))
    length, width = np.ptp(plan @ away), np.ptp(plan @ [away[1], -away[0]])
    is_rectangle = area > 0.92 * sides[0] * sides[1] and length < 2 * width
    is_round = (
        area > 0.72 * length * width
        and length < 1.25 * width
        and area > 0.95 * cv2.contourArea(cv2.convexHull(plan))
    )
    return bool(is_rectangle or is_round)


def wall_normal(canvas: Canvas, coverage: Sheet) -> Direction:
    longitude = to_angles(coverage.cap.centre)[0] + (_voted_turn(canvas, coverage) or 0.0)
    return as_direction(from_angles(longitude, 0.0))


def _voted_turn(canvas: Canvas, coverage: Sheet) -> float | None:
    """How far the wall is turned from facing us. Its level lines meet on the horizon, and vote."""
    cap = coverage.cap
    window = Window.upright(cap.centre, float(np.clip(3.5 * cap.radius, 0.9, 2.0)), 384)
    radiance = canvas.render(window)
    grey = np.rint(255 * luminance(Tone.fitted(radiance, is_hdr=True).display(radiance))).astype(
        np.uint8
    )
    facing_us = float(to_angles(cap.centre)[0])
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    if found is None:
        return None
    x, y = found.reshape(-1, 2, 2).T.astype(np.float64)
    starts, ends = window.directions(x, y)
    planes = np.cross(starts, ends)
    lengths, planes = np.linalg.norm(planes, axis=1), unit(planes)
    remoteness = np.arccos((unit(starts + ends) @ cap.centre).clip(-1, 1)) / (
        1.3 * cap.radius + 0.1
    )
    # An upright line fits no wall better than another, and one along the horizon fits them all.
    telling = (np.abs(planes[:, 2]) > 0.1) & (np.abs(planes[:, 2]) < 0.9995)
    weights = telling * lengths**2 / (1 + remoteness**4)
    turns = np.radians(np.arange(-70, 70.1, 0.5))
    misses: Array = from_angles(facing_us + turns + np.pi / 2, 0.0) @ planes.T
    votes = np.exp(-((misses / 0.015) ** 2)) @ weights * np.cos(turns) ** 0.5
    is_clear = votes.max() > (0.3 * min(cap.radius, 0.3) + 0.02) ** 2
    return float(turns[votes.argmax()]) if is_clear else None
