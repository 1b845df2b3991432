"""Rooms and squares, each with the moves that make its cases.

Every move has a sector of longitude to itself, so that nothing hides the thing before or after.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import things
from mathutils import Matrix, Vector
from textures import Array, Painter

EYE = Vector((0, 0, 1.5))


@dataclass
class Move:
    thing: Any
    after: Any
    """Its matrix after the move."""


@dataclass
class Change:
    tags: list[str]
    moves: list[Move] = field(default_factory=list)
    sun: Array | None = None


@dataclass
class Scene:
    changes: dict[str, Change]
    sun: Array | None = None


class Stage:
    """Puts things near the places that it is told, by the luck of the seed."""

    def __init__(self, painter: Painter, kinds: list[str]) -> None:
        self.painter, self.random = painter, painter.random
        self.kinds = list(self.random.permutation(kinds))

    def turn(self, longitude: float) -> Any:
        return Matrix.Rotation(-np.radians(longitude + self.random.uniform(-4, 4)), 4, "Z")

    def spot(self, longitude: float, distance: float) -> Any:
        """On the floor. A thing that stands is turned as it goes, to show the camera one side."""
        reach = distance * self.random.uniform(0.93, 1.07)
        return self.turn(longitude) @ Matrix.Translation((reach, 0, 0))

    def stand(self, start: tuple[float, float], end: tuple[float, float]) -> Move:
        thing = things.standing(self.kinds.pop(), self.painter)
        askew = Matrix.Rotation(self.random.uniform(-0.5, 0.5), 4, "Z")
        thing.matrix_world = self.spot(*start) @ askew
        return Move(thing, self.spot(*end) @ askew)

    def slide(self, thing: Any, height: float, start: float, end: float) -> Move:
        """Within a level plane, from right above or below the camera."""
        longitude = self.random.uniform(-40, 40)
        askew = Matrix.Rotation(self.random.uniform(0, np.pi), 4, "Z")
        first, last = (
            Matrix.Translation(self.spot(*where).translation + Vector((0, 0, height))) @ askew
            for where in ((longitude, start), (longitude + self.random.uniform(70, 170), end))
        )
        thing.matrix_world = first
        return Move(thing, last)

    def hang(self, longitude: float, distance: float, size: float, start: Any, end: Any) -> Move:
        """On the wall that faces the camera from a longitude. Places are (leftwards, height)."""
        thing = things.panel(size * 0.75, size, 0.03, self.painter)
        wall = Matrix.Rotation(-np.radians(longitude), 4, "Z")
        upright = Matrix.Rotation(-np.pi / 2, 4, "Y")
        first, last = (
            wall @ Matrix.Translation((distance, *(place + self.random.uniform(-0.1, 0.1, 2))))
            for place in (start, end)
        )
        thing.matrix_world = first @ upright
        return Move(thing, last @ upright)

    def direction(self, longitude: float, latitude: float) -> Any:
        return self.turn(longitude) @ Matrix.Rotation(-np.radians(latitude), 4, "Y")


def room(painter: Painter, dusk: bool) -> Scene:
    random, plain = painter.random, painter.mottled
    stage = Stage(painter, ["vase", "pouf", "crate", "cabinet", "armchair", "barrel"])
    x, y, top = random.uniform(3.9, 4.3), random.uniform(3.9, 4.5), random.uniform(2.9, 3.2)
    planks, tiles = ((0.36, 0.2, 0.1), 2, 16, 0.375), ((0.45, 0.43, 0.4), 6, 6)
    floor = things.surface(painter.tiles(*(planks if random.random() < 0.5 else tiles)), 3)
    things.boxes([((2 * x, 2 * y, 0.2), (0, 0, -0.1))], floor)
    things.boxes(
        [((2 * x, 2 * y, 0.2), (0, 0, top + 0.1))], things.surface(plain([0.75] * 3, 0.02), 3)
    )
    paper = things.surface(painter.wallpaper(0.5 + 0.2 * painter.color()), 2.5)
    bricks = things.surface(painter.tiles((0.45, 0.25, 0.18), 8, 24, 0.5), 2.4)
    things.boxes([((0.2, 2 * y, top), (s * (x + 0.1), 0, top / 2)) for s in (-1, 1)], paper)
    things.boxes([((2 * x, 0.2, top), (0, s * (y + 0.1), top / 2)) for s in (-1, 1)], bricks)
    daylight = things.glowing((0.5, 0.6, 1) if dusk else (0.9, 0.95, 1), 1.5 if dusk else 14)
    things.boxes([((0.02, 0.7, 1.2), (x, s, 1.8)) for s in (-0.8, 0, 0.8)], daylight)
    things.boxes([((0.7, 0.02, 1.2), (s, y, 1.8)) for s in (-0.4, 0.4)], daylight)
    for longitude in (-135, 45):
        things.standing("table", painter).matrix_world = stage.spot(longitude, 4.3)
    lamp = things.turned([(0.16, -0.05), (0.2, 0)], things.glowing((1, 0.8, 0.55), 120))
    return Scene(
        {
            **_on_the_floor(stage, 1.0),
            "picture": Change(["wall"], [stage.hang(90, y, 1.1, (0.9, 1.75), (-0.5, 2.1))]),
            "picture-seam": Change(
                ["wall", "seam"], [stage.hang(180, x, 1.1, (0.4, 1.9), (-0.9, 2.0))]
            ),
            "lamp": Change(["light", "pole"], [stage.slide(lamp, top, 0.25, 1.3)]),
        }
    )


def square(painter: Painter, dusk: bool) -> Scene:
    random = painter.random
    stage = Stage(painter, ["bollard", "cone", "barrel", "crate", "vase", "cabinet"])
    grounds = (
        painter.tiles((0.3, 0.29, 0.27), 8, 12, 0.5),
        painter.mottled((0.1, 0.17, 0.04), 0.3, 1.3),
        painter.mottled((0.14, 0.14, 0.15), 0.18, 1.4),
    )
    things.boxes([((600, 600, 1), (0, 0, -0.5))], things.surface(grounds[random.integers(3)], 4))
    leaves = things.surface(painter.mottled((0.05, 0.11, 0.03), 0.6, 1.0), 5)
    bark = things.surface(painter.mottled((0.12, 0.08, 0.05)))
    for longitude in range(-170, 180, 20):
        place = stage.spot(longitude, random.uniform(22, 34))
        if random.random() < 0.5:
            width, height = random.uniform(6, 10), random.uniform(4, 9)
            facade = things.surface(painter.tiles(0.2 + 0.4 * painter.color(), 4, 4), 6)
            parts = [things.boxes([((6, width, height), (0, 0, height / 2))], facade)]
        else:
            crowns = random.uniform((-1, -1.5, 3.5), (1, 1.5, 5.5), (4, 3)).tolist()
            parts = [things.turned([(0.3, 0), (0.2, 4)], bark)]
            parts += [things.ball(random.uniform(1.2, 2), leaves, centre) for centre in crowns]
        for part in parts:
            part.matrix_world = place
    balloon = things.ball(5, things.surface(painter.artwork(), 13))
    first, last = (
        Matrix.Translation(EYE) @ stage.direction(*where) @ Matrix.Translation((50, 0, 0))
        for where in ((-110, 78), (-60, 55))
    )
    balloon.matrix_world = first
    low, high = (22, 33) if dusk else (38, 55)
    suns = [np.array(stage.direction(*where).col[0][:3]) for where in ((172, low), (-150, high))]
    manhole = things.turned([(0.4, 0), (0.4, 0.008)], things.surface(0.4 * painter.artwork(), 0.9))
    manhole.matrix_world = Matrix.Translation(stage.spot(178, 1.55).translation)
    slid = Matrix.Translation(stage.spot(-140, 1.8).translation)
    changes = {
        **_on_the_floor(stage, 1.15),
        "manhole": Change(["flat", "seam"], [Move(manhole, slid)]),
        "balloon": Change(["sky", "pole"], [Move(balloon, last)]),
        "sun": Change(["light", "seam"], sun=suns[1]),
    }
    return Scene(changes, suns[0])


def _on_the_floor(stage: Stage, scale: float) -> dict[str, Change]:
    def stand(*places: float) -> Move:
        start, near, end, far = places
        return stage.stand((start, near * scale), (end, far * scale))

    mat = things.panel(0.65, 0.45, 0.008, stage.painter)
    return {
        "nearer": Change(["standing"], [stand(-5, 3.1, 18, 2.3)]),
        "across-seam": Change(["standing", "seam"], [stand(177, 2.9, -155, 2.7)]),
        "long": Change(["standing", "long"], [stand(48, 2.6, 140, 2.8)]),
        "two": Change(
            ["standing", "several"], [stand(-112, 2.7, -88, 3.0), stand(-58, 2.9, -35, 2.6)]
        ),
        "mat": Change(["flat", "pole"], [stage.slide(mat, 0, 0.2, 0.85)]),
    }
