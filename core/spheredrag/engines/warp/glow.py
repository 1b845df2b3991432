"""Separate a light's glow from the sky or ceiling that it lies on.

As in Perez's sky model, radiance is a backdrop that changes with height, times a factor that
falls with the distance from the light. Both are fitted on rings round the light, robustly, so
that trees, clouds and furniture count for nothing.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import polynomial

from ...geometry.charts import Cap, circles
from ...geometry.easing import smoothstep
from ...geometry.sphere import Array, angle_between, dot, facing
from ...image import fields
from ...image.canvas import Canvas
from ...image.tone import luminance
from .clear_sky import LEAST_RINGS, SPARSE, clear_sky

_RINGS_PER_OCTAVE, _SPOKES = 8, 512
_SUN_REACH, _LAMP_REACH = np.radians([55, 22])
_HEIGHT_KNOTS = np.sin(np.radians([0, 1.5, 3, 6, 10, 16, 25, 40, 60]))
_RAY_ROOTS = np.radians(9)
_ROLLED_OFF = np.radians(12)
"""So far from a photo's sun, a level sky may be the camera's doing, and not the glow's end."""
_FLAT, _RISE = 0.025, 0.25
"""The glow ends where going on dims the log radiance by less than one, or lifts it by the other."""


@dataclass(frozen=True, eq=False)
class Rings:
    """Polar coordinates round a light. Its spine is its centre, or many points if it is long."""

    centre: Array
    spine: Array
    girth: float
    """How far the light reaches from its spine. Distance counts from there."""
    first: float
    """The distance of ring 0. The others follow in a geometric series."""

    def distance(self, directions: Array) -> Array:
        offsets = (directions - self.centre.astype(np.float32)).reshape(-1, 3)
        spine = (self.spine - self.centre).astype(np.float32)
        nearest = np.concatenate(
            [
                (dot(spine, spine)[:, None] - 2 * spine @ part.T).min(axis=0) + dot(part, part)
                for part in np.array_split(offsets, 1 + len(offsets) * len(spine) // 2**18)
            ]
        ).reshape(directions.shape[:-1])
        return 2 * np.arcsin(np.sqrt(nearest.clip(0, 4)) / 2) - self.girth

    def cap(self, distance: float) -> Cap:
        """Holds everything within that distance."""
        extent = float(angle_between(self.spine, self.centre).max())
        return Cap(self.centre, extent).grown(self.girth + distance)

    def radii(self, count: int) -> Array:
        return self.first * 2 ** (np.arange(count) / _RINGS_PER_OCTAVE)

    def directions(self, count: int) -> Array:
        """(rings, spokes, 3)"""
        radii = self.radii(count)
        trial = self.girth + np.geomspace(self.first / 2, radii[-1] + self.cap(0).radius, 64)
        reached = self.distance(circles(self.centre, trial, _SPOKES))
        outwards = np.minimum.accumulate(reached[::-1])[::-1]
        angles = np.stack([np.interp(radii, spoke, trial) for spoke in outwards.T], axis=1)
        sideways = circles(self.centre, [np.pi / 2], _SPOKES)
        return np.cos(angles)[..., None] * self.centre + np.sin(angles)[..., None] * sideways

    def look_up(self, table: Array, directions: Array) -> Array:
        _, left, up = np.moveaxis(directions @ facing(self.centre).astype(np.float32), -1, 0)
        spoke = np.arctan2(-left, up) % (2 * np.pi) * (table.shape[1] / (2 * np.pi))
        ring = _RINGS_PER_OCTAVE * np.log2(np.maximum(self.distance(directions) / self.first, 1))
        closed = np.concatenate([table, table[:, :1]], axis=1).astype(np.float32)
        x, y = spoke.astype(np.float32), ring.astype(np.float32)
        return cv2.remap(closed, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True, eq=False)
class Glow:
    rings: Rings
    is_sun: bool
    reach: float
    slopes: Array
    """Of the backdrop's log radiance, on the terms of `_terms`."""
    levels: Array
    """The backdrop's log radiance on each ring."""
    lift: Array
    """What the light adds to that on each ring and spoke, streaks of flare included."""
    halo: Array
    """The radiance that it adds there, evened out where something hid it."""
    veil: float
    """From 0 to 1: how much it also brightens what stands in front."""
    has_ground: bool

    def backdrop(self, directions: Array) -> Array:
        level = self.rings.look_up(self.levels[:, None], directions)
        return np.exp(level + _terms(directions, self.rings.centre, self.is_sun) @ self.slopes)

    def factor(self, directions: Array) -> Array:
        return np.exp(self.rings.look_up(self.lift, directions))

    def unveiled(self, radiance: Array, factor: Array) -> Array:
        """What stands in front of the light, without the haze that the light gives it."""
        return radiance / (1 + self.veil * np.maximum(luminance(factor) - 1, 0))[..., None]

    def added(self, directions: Array) -> Array:
        return self.rings.look_up(self.halo, directions)


def fit_glow(canvas: Canvas, rings: Rings, is_sun: bool, has_sky: bool) -> Glow:
    is_burnt_out = is_sun and not canvas.panorama.is_hdr
    farthest = _SUN_REACH if is_sun else _LAMP_REACH
    if is_burnt_out:  # The patch is itself the inner part of the glow.
        farthest = max(farthest - rings.cap(0).radius, _LAMP_REACH)
    count = max(int(np.log2(farthest / rings.first) * _RINGS_PER_OCTAVE) + 1, LEAST_RINGS)
    directions, radii = rings.directions(count), rings.radii(count)
    octaves = range(0, count, _RINGS_PER_OCTAVE)
    radiance = np.concatenate(
        [
            canvas.sample(directions[i : i + _RINGS_PER_OCTAVE], radii[i] * 2 * np.pi / _SPOKES)
            for i in octaves
        ]
    )
    logs = np.log(radiance + 1e-3 * np.median(radiance[-1]) + 1e-9)
    below = (directions[..., 2] < 0.005) & is_sun & (rings.centre[2] > -0.03)
    likeliest = clear_sky(logs, directions[..., 2], below) if is_sun else ~below
    logs, directions, radii, below = (
        part[: len(likeliest)] for part in (logs, directions, radii, below)
    )
    terms = _terms(directions, rings.centre, is_sun).astype(np.float32)
    few = np.s_[:, SPARSE]
    profile, slopes, trust = _fit(logs[few], terms[few], ~below[few], likeliest[few])
    if is_sun and has_sky:
        profile = _steadied(profile, radii, float(trust.mean()))
    residual = logs - terms @ slopes - profile[:, None]

    last = _last_ring(profile, radii > _ROLLED_OFF * is_burnt_out)
    lift = np.maximum(_tapered(profile, radii, last), 0)
    has_ground = bool(below.any() and np.median(np.abs(residual[below])) > 0.12)
    in_front = (luminance(residual) < -0.5) | below & has_ground
    veil = _veil(luminance(logs[few]), luminance(lift), directions[few][..., 2], in_front[few])
    broad, rays = _streaks(residual, ~in_front, is_sun & (np.abs(directions[..., 2]) < 0.06))
    outwards = radii[:, None, None] / radii[last]
    # Flare starts at the light. Wires that happen to point at it do not.
    roots = cv2.dilate(
        rays[radii <= max(_RAY_ROOTS, radii[2])].max(axis=0)[None], np.ones((1, 5), np.uint8)
    )
    rays = rays.clip(-np.abs(roots), 1.3 * np.abs(roots)) * smoothstep(outwards, 1, 0.6).astype(
        np.float32
    )
    backdrop = _ring_means(np.exp(terms[few] @ slopes), trust) * np.exp(profile - lift)
    if is_sun:
        # The means have a cusp where the rings reach the horizon, and it would travel as a rim.
        trend = polynomial.polyfit(radii[: last + 1], np.log(backdrop[: last + 1]), 2)
        backdrop = np.exp(polynomial.polyval(np.minimum(radii, radii[last]), trend).T)

    inner = smoothstep(outwards, 0.5, 0.15)
    table = lift[:, None] + rays + broad * (inner if is_sun else smoothstep(outwards, 1, 0.5))
    # A lamp's glow may be lopsided by design. A sun's is so only because of the horizon.
    shape = rays * smoothstep(radii, 1.7 * _RAY_ROOTS, _RAY_ROOTS)[
        :, None, None
    ] + broad * inner * (not is_sun)
    halo = backdrop[:, None] * np.expm1(np.maximum(lift[:, None] + shape, 0))
    return Glow(
        rings, is_sun, float(radii[last]), slopes, profile - lift, table, halo, veil, has_ground
    )


def _terms(directions: Array, centre: Array, is_sun: bool) -> Array:
    """What the backdrop may depend on: a tilt, and for a sky the height above the horizon."""
    tilt = directions @ facing(centre)[:, 1:].astype(np.float32)
    if not is_sun:
        return 3 * tilt
    low, high = _HEIGHT_KNOTS[:-1].astype(np.float32), _HEIGHT_KNOTS[1:].astype(np.float32)
    ramps = ((directions[..., 2:] - low) / (high - low)).clip(0, 1)
    return np.concatenate([tilt[..., :1], ramps], axis=-1)


def _fit(logs: Array, terms: Array, allowed: Array, likeliest: Array) -> tuple[Array, Array, Array]:
    """Each ring's level, the backdrop's slopes, and how far each sample agrees with them.

    The slopes come only from differences within rings, so they cannot absorb the glow.
    """
    slopes = np.zeros((terms.shape[-1], 3), np.float32)
    for tolerance in (0.7, 0.5, 0.4, 0.3, 0.3, 0.3):
        rest = logs - terms @ slopes
        levels = [np.median(ring[keep], axis=0) for ring, keep in zip(rest, likeliest, strict=True)]
        misfit = np.minimum(np.abs(rest - np.array(levels)[:, None]).max(axis=-1) / tolerance, 1)
        trust = ((1 - misfit**2) ** 2 * allowed + 1e-4 * likeliest).astype(np.float32)
        x, y = (
            (values - _ring_means(values, trust)[:, None]).reshape(trust.size, -1)
            for values in (terms, logs)
        )
        weighted = x.T * trust.ravel()
        slopes = np.linalg.solve(weighted @ x + 0.5 * np.eye(len(slopes)), weighted @ y).astype(
            np.float32
        )
    return _ring_means(logs - terms @ slopes, trust), slopes, trust


def _ring_means(values: Array, weights: Array) -> Array:
    return np.einsum("rs,rsc->rc", weights, values) / weights.sum(axis=1, keepdims=True)


def _steadied(profile: Array, radii: Array, agreement: float) -> Array:
    """A sky dims steadily away from its sun. A dip or a step is a ring through leaves or cloud."""
    steady = np.median(sliding_window_view(np.pad(profile, [(2, 2), (0, 0)], "edge"), 5, 0), -1)
    levels = luminance(steady)
    if (levels[radii < _RAY_ROOTS] < levels[-1] - _RISE).any():
        return profile  # No sun after all, but a lamp among dark trees.
    steady = steady[[ring + levels[ring:].argmax() for ring in range(len(steady))]]
    # Where few samples agree, only the trend is to be believed.
    rings = np.arange(len(steady))
    slope, start = np.polyfit(rings, steady, 1)
    doubt = smoothstep(np.array(agreement), 0.2, 0.1)
    return fields.mix(steady, start + slope * rings[:, None], doubt).astype(np.float32)


def _last_ring(profile: Array, may_end: Array) -> int:
    """A globe or a shade makes a short plateau, so the glow must stay level for a good while."""
    ahead = 3 * _RINGS_PER_OCTAVE // 2
    drops = [(ring - profile[i : i + ahead]).max() for i, ring in enumerate(profile)]
    level_from = int(np.argmax(np.append(np.less(drops, _FLAT) & may_end, True)))
    last = min(level_from + _RINGS_PER_OCTAVE // 2, len(profile) - 1)
    # What grows brighter again further out is a lit surface, or the sky beyond dark trees.
    levels = luminance(profile[: last + 1])
    if (rises := levels > np.minimum.accumulate(levels) + _RISE).any():
        return max(int(levels[: rises.argmax()].argmin()), 2)
    return last


def _tapered(profile: Array, radii: Array, last: int) -> Array:
    """The profile above its level at the last ring, brought in level so that no rim shows."""
    slope = np.minimum(
        (profile[last] - profile[last - 2]) / np.log(radii[last] / radii[last - 2]), 0
    )
    outer = np.minimum(radii / radii[last], 1)[:, None]
    lift = profile - profile[last] - slope * (outer**4 - 1) / 4
    lift[last:] = 0
    smooth = cv2.GaussianBlur(lift, (1, 5), 1.0, borderType=cv2.BORDER_REPLICATE)
    return fields.mix(lift, smooth, smoothstep(np.arange(len(lift)), 2, 8)) * (outer < 1)


def _streaks(residual: Array, clear: Array, on_horizon: Array) -> tuple[Array, Array]:
    """What stays the same along a spoke for an octave is the light's doing, and no cloud.

    Gives the broad unevenness of the glow, and the thin rays of flare.
    """
    around = np.pad(residual * clear[..., None], [(0, 0), (16, 16), (0, 0)], "wrap")
    ridges = cv2.morphologyEx(around, cv2.MORPH_TOPHAT, np.ones((1, 21), np.uint8))
    windows = sliding_window_view(np.pad(ridges, [(3, 3), (0, 0), (0, 0)], "edge"), 7, axis=0)
    rays = np.median(windows, axis=-1)
    # A gap between branches is as thin and bright as a ray, and so is the horizon.
    busy = np.pad(~clear | on_horizon, [(0, 0), (16, 16)], "wrap").view(np.uint8)
    quiet = 1 - fields.blur(cv2.dilate(busy, np.ones((5, 25), np.uint8)), 1.5)
    rays = (rays - np.median(rays, axis=1, keepdims=True)) * quiet[..., None]
    trust = np.exp(-((np.abs(around - rays).max(axis=-1) / 0.3) ** 2)) * np.pad(
        clear, [(0, 0), (16, 16)], "wrap"
    )
    weighted = np.dstack([(around - rays) * trust[..., None], trust])
    sums = cv2.GaussianBlur(weighted, (31, 17), sigmaX=5, sigmaY=3, borderType=cv2.BORDER_REPLICATE)
    return (sums[..., :3] / (sums[..., 3:] + 0.05))[:, 16:-16], rays[:, 16:-16]


def _veil(logs: Array, lift: Array, heights: Array, in_front: Array) -> float:
    """The share of the glow that best explains the foreground, compared at equal heights."""
    rings, _ = np.nonzero(in_front)
    if len(rings) < 100:
        return 0.0
    _, bands = np.unique(np.rint(heights[in_front] * 60), return_inverse=True)
    shares = np.linspace(0, 1, 11) ** 2
    errors = []
    for share in shares:
        rest = logs[in_front] - np.log1p(share * np.expm1(np.maximum(lift[rings], 0)))
        errors.append(np.abs(rest - (np.bincount(bands, rest) / np.bincount(bands))[bands]).mean())
    return float(shares[np.argmin(errors)]) if min(errors) < 0.95 * errors[0] else 0.0
