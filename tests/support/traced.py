"""Exactly known panoramas, by ray tracing. Nothing here uses the engine's geometry."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from spheredrag import pipeline
from spheredrag.data.area import Area, Bitmap, Stroke
from spheredrag.data.edit import Drag, Edit
from spheredrag.geometry.sphere import angle_between, as_direction, from_angles, unit
from spheredrag.geometry.views import Equirect
from spheredrag.image.compose import compose
from spheredrag.image.panorama import Panorama
from spheredrag.image.tone import luminance

GRID = Equirect.whole(1024, 512)
RAYS = GRID.all_directions().astype(np.float64)
AREAS = np.broadcast_to(GRID.solid_angles(), GRID.shape)
UP = np.array([0.0, 0.0, 1.0])
SUN_COLOR = np.array([1.0, 0.8, 0.5])


def at(longitude, latitude):
    return as_direction(from_angles(np.radians(longitude), np.radians(latitude)))


def degrees_from(direction):
    return np.degrees(angle_between(RAYS, direction))


def disc(direction, radius_deg):
    return Area(strokes=(Stroke((direction,), radius_deg),))


def area_of(coverage):
    return Area(Bitmap.of(np.rint(coverage * 255.0).astype(np.uint8), GRID))


def warped(pixels, *drags, **options):
    """The edited pixels and the report."""
    panorama = Panorama.of(pixels.copy())
    moves = tuple(Drag(as_direction(handle), as_direction(target)) for handle, target in drags)
    result = pipeline.run(panorama, Edit(moves, engine="warp", **options))
    for patch in result.canvas.patches:
        assert np.isfinite(patch.radiance).all()
        assert patch.radiance.min() >= 0
    compose(result.canvas)
    return panorama.pixels, result.report


def changed(before, after):
    return (before != after).any(axis=2)


def stops(picture, truth):
    return np.log2(luminance(picture) / luminance(truth))


def grain(points, fineness, seed=0):
    """Noise of unit variance with no pattern, as a sum of waves through space."""
    rng = np.random.default_rng(seed)
    waves = unit(rng.normal(size=(40, 3))) * fineness * rng.uniform(0.3, 1, (40, 1))
    phases = points.astype(np.float32) @ waves.T.astype(np.float32)
    return np.sin(phases + rng.uniform(0, 7, 40).astype(np.float32)).sum(axis=-1) / np.sqrt(20)


def sky():
    """Brighter towards the horizon, over plain ground."""
    height = RAYS[..., 2:]
    blue = np.array([0.25, 0.4, 0.8]) * (1 + 0.8 * np.exp(-np.abs(height) / 0.2))
    return np.where(height > 0, blue, [0.12, 0.1, 0.06]).astype(np.float32)


def sun(direction, width_deg=0.4, peak=50_000.0):
    """A disc and its glow, to add to a backdrop."""
    angles = degrees_from(direction)
    radiance = peak * np.exp(-((angles / width_deg) ** 2)) + 6 * np.exp(-angles / 3)
    return (radiance[..., None] * SUN_COLOR).astype(np.float32)


def gravel():
    """The same texture everywhere, under light that changes slowly."""
    logs = 0.15 * grain(RAYS, 200) + 0.4 * RAYS[..., 0] + 0.3 * RAYS[..., 2]
    return (np.exp(logs)[..., None] * [0.3, 0.27, 0.22]).astype(np.float32)


def paving():
    """Square tiles with dark joints on a floor 1.5 below the camera, and the sky above."""
    points = 1.5 * RAYS[..., :2] / np.maximum(-RAYS[..., 2:], 0.05)
    turned = points @ np.array([[0.9, 0.436], [-0.436, 0.9]])
    joints = (np.cos(np.pi * turned / 0.3) ** 16).max(axis=-1)
    floor = (1 - 0.5 * joints)[..., None] * [0.3, 0.25, 0.2]
    return np.where(RAYS[..., 2:] < -0.05, floor, sky()).astype(np.float32)


def contrast(picture, where):
    logs = np.log2(luminance(picture)).astype(np.float32)
    return float((logs - cv2.GaussianBlur(logs, (0, 0), 3))[where].std())


@dataclass(frozen=True)
class Card:
    """A patterned rectangle in space. Its axes reach from its centre to its edges."""

    centre: np.ndarray
    across: np.ndarray
    along: np.ndarray

    @classmethod
    def facing_us(cls, centre, width, height, upright=True):
        centre = np.asarray(centre, float)
        across = unit(np.cross(centre, UP))
        along = UP if upright else unit(np.cross(across, centre))
        return cls(centre, across * width / 2, along * height / 2)

    def shifted(self, *by):
        return replace(self, centre=self.centre + by)

    def point(self, u=0.0, v=0.0):
        return as_direction(self.centre + u * self.across + v * self.along)

    def coordinates(self, rays=RAYS):
        local = rays @ np.linalg.inv(np.column_stack([self.centre, self.across, self.along])).T
        depth = np.maximum(local[..., 0], 1e-9)
        return local[..., 1] / depth, local[..., 2] / depth

    def covers(self, extent=1.0):
        return np.abs(self.coordinates()).max(axis=0) < extent

    def over(self, backdrop):
        u, v = self.coordinates()
        inside = self.covers()
        u, v = u[inside], v[inside]
        logs = np.stack([0.5 * np.sin(5 * u + 1), 0.5 * np.sin(4 * v + 2 * u), 0.6 * u * v], -1)
        picture = backdrop.copy()
        picture[inside] = np.exp(logs) * [0.9, 0.3, 0.1]
        return picture
