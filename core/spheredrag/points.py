"""Points as people give them, in pixels or degrees, turned into directions."""

import math
from collections.abc import Sequence

from .errors import SphereDragError
from .geometry.sphere import Direction, as_direction, from_angles
from .geometry.views import Equirect

Point = Sequence[float]


def to_direction(point: Point, grid: Equirect, degrees: bool) -> Direction:
    try:
        x, y = map(float, point)
    except (TypeError, ValueError) as error:
        raise SphereDragError(f"{point!r} is no point. Give two numbers, x and y.") from error
    if degrees:
        if not (abs(x) <= 360 and abs(y) <= 90):
            raise SphereDragError(
                f"The point {x:g},{y:g} is off the sphere. Give a longitude from -360 to 360, "
                "then a latitude from -90 to 90."
            )
        return as_direction(from_angles(math.radians(x), math.radians(y)))
    if not grid.contains(x, y):
        raise SphereDragError(
            f"The point {x:g},{y:g} is off the image. Give x from 0 to {grid.width - 1} "
            f"and y from 0 to {grid.height - 1}."
        )
    return as_direction(grid.directions(x, y))
