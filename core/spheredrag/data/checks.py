"""Checks that the data classes make on what users give them."""

import math
from collections.abc import Iterable

from ..errors import SphereDragError
from ..geometry.sphere import Direction


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise SphereDragError(f"{name} is {value}. Give a value from {low} to {high}.")


def check_directions(name: str, directions: Iterable[Direction]) -> None:
    for direction in directions:
        if not abs(math.hypot(*direction) - 1) < 1e-3:
            raise SphereDragError(f"{name} has the direction {direction}. Give one of length 1.")
