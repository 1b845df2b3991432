"""The loop's geometry: where each handle is pushed (GCTA) and where it is looked for (SSRT).

It is worked out beforehand for every cell of the feature grid, so that the loop only looks it up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.sphere import Array, angle_between, dot, tangent_towards, unit
from ...geometry.views import View, pixel_grid

ARRIVAL_CELLS = 2
WIDEST_SEARCH = 6
"""The most that SSRT stretches the search region. It gets there at 80° of latitude."""


@dataclass(frozen=True)
class Grid:
    """The cells on which handles move: a view at half its resolution."""

    view: View

    @property
    def shape(self) -> tuple[int, int]:
        return self.view.height // 2, self.view.width // 2

    @property
    def cell_angle(self) -> float:
        return 2 * self.view.pixel_angle

    def all_cells(self) -> Array:
        return pixel_grid(self.shape, np.float64)

    def directions(self, cells: Array) -> Array:
        return self.view.directions(2 * cells[..., 0] + 0.5, 2 * cells[..., 1] + 0.5)

    def position(self, directions: ArrayLike) -> Array:
        return (np.stack(self.view.pixels(directions), axis=-1) - 0.5) / 2

    def nearest_cell(self, directions: ArrayLike) -> Array:
        last = np.array(self.shape[::-1]) - 1
        return np.clip(np.rint(self.position(directions)), 0, last).astype(np.int64)


def straight_steps(grid: Grid, target: Array) -> Array:
    """Eq. 1: from each cell, the unit step straight across the image. Zero once arrived."""
    way = target - grid.all_cells()
    return unit(way) * (np.linalg.norm(way, axis=-1, keepdims=True) >= ARRIVAL_CELLS)


def great_circle_steps(grid: Grid, handle: Array, target: Array) -> Array:
    """Eq. 20-26: from each cell, the unit step along the drag's great circle. Zero once arrived."""
    cells = grid.all_cells()
    here, start, end = (grid.directions(points) for points in (cells, handle, target))
    normal = unit(np.cross(start, end))
    abreast = unit(here - dot(here, normal)[..., None] * normal)
    # Eq. 22 runs parallel to the circle, and alone would lead a drifted handle past its target.
    drifted = angle_between(abreast, end) < 2 * angle_between(here, abreast)
    way = np.where(drifted[..., None], tangent_towards(here, end), unit(end - abreast))
    steps = grid.position(here + 1e-6 * way) - cells
    arrived = angle_between(here, end) < (ARRIVAL_CELLS - 1e-6) * grid.cell_angle
    return unit(steps) * ~arrived[..., None]


def search_radii(grid: Grid, radius: int) -> Array:
    """Eq. 9-10: round each cell, the radii in x and y that span the same solid angle anywhere."""
    cells = grid.all_cells()
    spans = [
        angle_between(grid.directions(cells - half), grid.directions(cells + half))
        for half in np.eye(2) / 2
    ]
    stretch = np.minimum(grid.cell_angle / np.stack(spans, axis=-1), WIDEST_SEARCH)
    return np.rint((radius + 0.5) * stretch - 0.5).astype(np.int64)
