"""Scenes that the miniature model knows, each with the true result of one drag.

A coloured disc or box floats before a sky and a ground. It is far away, so it moves as the `sky`
anchor has it.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..data.edit import Drag
from ..geometry.sphere import (
    Array,
    Direction,
    angle_between,
    as_direction,
    facing,
    from_angles,
    to_angles,
    unit,
)
from ..geometry.views import Equirect

Place = Literal["middle", "seam", "high", "pole"]

GRID = Equirect.whole(256, 128)
_LATITUDES: dict[Place, tuple[float, float]] = {
    "middle": (0, 15),
    "seam": (0, 15),
    "high": (45, 55),
    "pole": (72, 82),
}


@dataclass(frozen=True)
class Scene:
    before: Array
    after: Array
    """sRGB pictures in uint8, on `GRID`."""
    handle: Direction
    target: Direction
    selection: Array
    """Which pixels of `before` show the shape."""
    color: Array

    @property
    def drag(self) -> Drag:
        return Drag(self.handle, self.target)

    def locate(self, picture: Array) -> Array:
        """The centre of mass of the shape's colour, wherever on the sphere it is."""
        distance = np.linalg.norm(picture / 255 - self.color, axis=-1)
        mass = np.clip((0.28 - distance) / 0.08, 0, 1) * GRID.solid_angles()
        return unit(np.einsum("yx,yxc->c", mass, GRID.all_directions()))

    def way_left(self, picture: Array) -> float:
        """The share of the drag that the shape in this picture still has to go."""
        return float(angle_between(self.locate(picture), self.target)) / self.drag.angle

    def pixel_error(self, picture: Array) -> float:
        """The mean difference from the true result, over the unedited picture's."""
        errors = (np.abs(x - self.after.astype(float)).mean(-1) for x in (picture, self.before))
        edited, unedited = ((error * GRID.solid_angles()).sum() for error in errors)
        return float(edited / unedited)


def scene(seed: int, place: Place = "middle") -> Scene:
    random = np.random.default_rng(seed)
    pixel = GRID.pixel_angle
    longitude = np.pi if place == "seam" else random.uniform(-1, 1)
    latitude = np.radians(random.uniform(*_LATITUDES[place]))
    heading = random.uniform(-0.4, 0.4) + np.pi * random.integers(2)
    half = random.uniform(6, 9) * pixel
    sideways = np.sin(half) * np.array([0, np.cos(heading), np.sin(heading)])
    middle = facing(from_angles(longitude, latitude))
    handle, target = (middle @ ([np.cos(half), 0, 0] + sign * sideways) for sign in (1, -1))

    directions = GRID.all_directions()
    background = _background(random, directions)
    # One channel is high and another low, which sets it well apart from the greyish background.
    color = random.permutation(random.uniform([0.75, 0.1, 0.2], [0.9, 0.25, 0.8]))
    radius, is_disc = random.uniform(16, 20) * pixel, random.random() < 0.6

    def cover(centre: Array) -> Array:
        local = directions @ facing(centre)
        if is_disc:
            distance = angle_between(local, [1, 0, 0])
        else:
            distance = np.arctan2(np.abs(local[..., 1:]).max(-1), local[..., 0]) / 0.85
        return np.clip((radius - distance) / pixel + 0.5, 0, 1)

    covers = cover(handle), cover(target)
    before, after = (
        np.rint(255 * (background + share[..., None] * (color - background))).astype(np.uint8)
        for share in covers
    )
    return Scene(before, after, as_direction(handle), as_direction(target), covers[0] > 0.5, color)


def _background(random: np.random.Generator, directions: Array) -> Array:
    latitude = to_angles(directions)[1][..., None]
    # Without a clear horizon, the model sees shapes that are not there.
    sky, ground = (
        random.uniform(*greys) + random.uniform(-0.06, 0.06, 3) + 0.1 * latitude / np.pi
        for greys in ((0.5, 0.6), (0.28, 0.36))
    )
    horizon = random.uniform(-0.8, -0.5)
    return sky + np.clip((horizon - latitude) / GRID.pixel_angle + 0.5, 0, 1) * (ground - sky)
