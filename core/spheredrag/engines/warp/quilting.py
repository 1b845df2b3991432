"""Choose which pieces of a picture will cover its hole.

Pieces are large and copied whole, as with a retoucher's clone stamp, so texture keeps its
contrast. Each is the best of all positions in the picture, found by one correlation.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry.sphere import Array
from ...image import fields

FEATHER = 2
"""How many pixels beyond its own a piece must be able to supply, for blending."""
_COPIED_TRUST = 0.35
_GUIDE_TRUST = 0.04
_SHARP = 2
"""The first features are sharp. The rest are smooth enough to be guessed inside the hole."""


@dataclass(frozen=True, eq=False)
class Quilt:
    labels: Array
    """Which piece covers each pixel, or -1."""
    shifts: list[tuple[int, int]]
    """From each piece to its source, in rows and columns."""


def quilt(
    picture: Array, hole: Array, usable: Array, row_cost: float, rng: np.random.Generator
) -> Quilt | None:
    """Cover the hole in a picture of log radiance from its usable pixels, if any piece fits.

    `row_cost` is how much worse a shift up or down is than one sideways.
    """
    depth = float(fields.distance_from(~hole).max())
    radius = int(np.clip(max(0.6 * depth, np.sqrt(hole.sum()) / 7), 4, 20))
    while (sources := _sources(usable, radius)).sum() < 0.15 * usable.sum() and radius > 2:
        radius = radius * 2 // 3
    if not sources.any():
        return None
    board = _Board(picture, hole, sources, radius, row_cost, rng)
    centres: list[tuple[int, int]] = []
    while (centre := board.most_urgent()) is not None:
        board.lay(len(centres), centre)
        centres.append(centre)
    # The first pieces were chosen with one side still open. Now each has neighbours all round.
    for label, centre in enumerate(centres):
        board.lay(label, centre)
    return Quilt(board.labels[board.inner], list(board.shifts.values()))


def _sources(usable: Array, radius: int) -> Array:
    size = 2 * (radius + FEATHER) + 1
    kernel = np.ones((size, size), np.uint8)
    return cv2.erode(usable.view(np.uint8), kernel, borderValue=(0,)).view(bool)


def _features(picture: Array, hole: Array) -> Array:
    """Fine lines, broad edges, colour and roughness. The first two are blind to exposure."""
    known = ~hole
    grey = picture.mean(axis=2)
    fine = grey - fields.blur_within(grey, known, 2.0)
    broad = grey - fields.blur_within(grey, known, 6.0)
    grain = 2 * float(np.median(np.abs(fine[fields.grown(hole, 12) & known]))) + 0.004
    fine = fine / (np.abs(fine) + 2 * grain)
    broad = broad / (np.abs(broad) + 6 * grain + 0.1)
    roughness = fields.blur_within(np.abs(fine), known, 2.5)
    color = fields.blur_within(picture, known, 1.0)
    red, green, blue = np.moveaxis(color, -1, 0)
    smooth = np.dstack(
        [0.8 * color.mean(axis=2), 2 * (red - green), 1.5 * (blue - green), 2 * roughness]
    )
    return np.dstack([fine * known, 1.5 * broad * known, fields.spread(smooth, known)])


class _Board:
    """The picture's features while pieces are laid, padded so that every window fits."""

    def __init__(
        self,
        picture: Array,
        hole: Array,
        sources: Array,
        radius: int,
        row_cost: float,
        rng: np.random.Generator,
    ) -> None:
        self.radius, self.rng = radius, rng
        self.reach = reach = radius + max(4, radius * 2 // 3)
        self.inner = np.s_[reach:-reach, reach:-reach]
        self.source = np.pad(_features(picture, hole), [(reach, reach)] * 2 + [(0, 0)], "edge")
        self.features = self.source.copy()
        self.open = np.pad(hole, reach)
        self.trust = np.pad(~hole, reach).astype(np.float32)
        self.labels = np.full(self.open.shape, -1, np.int32)
        self.shifts: dict[int, tuple[int, int]] = {}
        self.work = fields.bounds(self.open, reach)
        self.whim = rng.uniform(1, 1.3, self.open[self.work].shape)

        self.size = tuple(cv2.getOptimalDFTSize(side) for side in self.open.shape)
        squares = self.source**2
        planes = squares[..., :_SHARP].sum(axis=2), squares[..., _SHARP:].sum(axis=2)
        self.spectra = [self._spectrum(p) for p in (*planes, *np.moveaxis(self.source, -1, 0))]
        self.barred = np.where(sources, 0, np.inf).astype(np.float32)
        self.luck = 1 + 0.25 * fields.resized(rng.random((24, 24)), hole.shape)
        self.row_cost = row_cost
        across = cv2.getGaussianKernel(2 * reach + 1, 0.7 * reach, cv2.CV_32F)
        self.window = across @ across.T

    def most_urgent(self) -> tuple[int, int] | None:
        """The open pixel with most known round it, and most of all where an edge runs in."""
        still_open, trust = self.open[self.work], self.trust[self.work]
        if not still_open.any():
            return None
        size = (2 * self.radius + 1,) * 2
        known = cv2.blur(trust, size)
        edges = cv2.blur(self.features[self.work][..., 1] ** 2 * trust, size) / (known + 1e-6)
        front = still_open & (fields.distance_from(~still_open) <= max(1.5, self.radius / 3))
        urgency = np.where(front, (known + 1e-3) * (edges + 0.03) * self.whim, -1)
        row, column = np.unravel_index(np.argmax(urgency), urgency.shape)
        return int(row) + self.work[0].start, int(column) + self.work[1].start

    def lay(self, label: int, centre: tuple[int, int]) -> None:
        """Lay a new piece on the open pixels round a centre, or choose a laid one's source anew."""
        near = _square(centre, self.radius)
        own = self.labels[near] == label if label in self.shifts else self.open[near].copy()
        self.trust[near][own] = 0
        source = self._best_source(centre)
        self.shifts[label] = source[0] - centre[0], source[1] - centre[1]
        self.features[near][own] = self.source[_square(source, self.radius)][own]
        self.labels[near][own] = label
        self.trust[near][own] = _COPIED_TRUST
        self.open[near][own] = False

    def _best_source(self, centre: tuple[int, int]) -> tuple[int, int]:
        around = _square(centre, self.reach)
        wanted = self.features[around]
        sharp = self.trust[around] * self.window
        smooth = np.maximum(self.trust[around], _GUIDE_TRUST) * self.window
        weighted = np.dstack([sharp] * _SHARP + [smooth] * (wanted.shape[2] - _SHARP)) * wanted
        kernels = sharp, smooth, *np.moveaxis(-2 * weighted, -1, 0)
        product = np.zeros(self.size, np.float32)
        for spectrum, kernel in zip(self.spectra, kernels, strict=True):
            product += cv2.mulSpectrums(spectrum, self._spectrum(kernel), 0, conjB=True)
        height, width = self.barred.shape
        errors = cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[:height, :width]
        errors = np.maximum(errors + np.vdot(weighted, wanted), 0) + 1e-4
        rows = (np.arange(height, dtype=np.float32) + self.reach - centre[0]) * self.row_cost
        columns = np.arange(width, dtype=np.float32) + self.reach - centre[1]
        remoteness = 1 + (rows[:, None] ** 2 + columns**2) / max(height, width) ** 2
        costs = errors * remoteness * self.luck + self.barred
        row, column = np.unravel_index(np.argmin(costs), costs.shape)
        # The same spot stamped twice is what gives cloning away.
        self.luck[_square((row, column), self.radius // 2 + 1)] *= 1.12
        return int(row) + self.reach, int(column) + self.reach

    def _spectrum(self, plane: Array) -> Array:
        padded = np.zeros(self.size, np.float32)
        padded[: plane.shape[0], : plane.shape[1]] = plane
        return cv2.dft(padded, nonzeroRows=plane.shape[0])


def _square(centre: tuple[int, int], radius: int) -> tuple[slice, slice]:
    row, column = centre
    return np.s_[row - radius : row + radius + 1, column - radius : column + radius + 1]
