"""Choose which pieces of a picture will cover its hole.

Pieces are large and copied whole, as with a retoucher's clone stamp, so texture keeps its
contrast. Each is the best of all positions in the picture, found by correlation.
"""

from collections.abc import Callable

import cv2
import numpy as np

from ...geometry.sphere import Array, dot
from ...image import fields
from .correlation import Correlator, Misfit
from .likeness import Likeness
from .seams import within_best_seam

Pixel = tuple[int, int]
"""A row and a column."""
Remoteness = Callable[[int, int], Array]
"""For a pixel, a factor of 1 or more on the cost of each source."""

FEATHER = 2
"""How many pixels beyond its own a piece must be able to supply, for blending."""
_COPIED_TRUST = 0.35
_CONTRAST_COST = 0.65
"""At 1, plain squared error, a flat source beats any texture that does not line up exactly."""
_IN_RHYTHM, _SAME_SHIFT = 0.4, 0.7
"""Factors on a pattern's misfit, for a shift that the surroundings or a neighbour vouch for."""
_LOOK_WEIGHT = 2
_POOR_FIT = 0.1
"""A squared error of colour. It is half as much again for each smaller size of piece."""
_BARRED = 1e4


def quilt(
    picture: Array,
    missing: Array,
    hole: Array,
    usable: Array,
    remoteness: Remoteness,
    rng: np.random.Generator,
) -> list[tuple[Array, Pixel]]:
    """Cover the hole in a picture of log radiance from its usable pixels, if any piece fits.

    The hole is a little larger than what is `missing`, to leave room for blending. Gives each
    piece's pixels, and the shift from there to its source.
    """
    depth = float(fields.distance_from(~hole).max())
    radius = int(np.clip(max(0.8 * depth, np.sqrt(hole.sum()) / 5.5), 5, 24))
    room = fields.distance_from(~usable | fields.border(hole.shape)) - FEATHER - 1
    while (room > radius).sum() < 0.05 * usable.sum() and radius > 2:
        radius = radius * 2 // 3
    if not (room > radius).any():
        return []
    board = _Board(Likeness.of(picture, missing), hole, usable, radius, remoteness, rng)
    centres: list[Pixel] = []
    while (centre := board.most_urgent()) is not None:
        board.lay(len(centres), centre)
        centres.append(centre)
    # The first pieces were chosen with one side still open. Now the large ones get another try.
    for label, centre in enumerate(centres[: len(centres) * 3 // 4]):
        if board.radii[label] == radius:
            board.lay(label, centre)
    return board.pieces()


class _Board:
    """The picture while pieces are laid. It is padded, so that every piece's window fits."""

    def __init__(
        self,
        likeness: Likeness,
        hole: Array,
        usable: Array,
        radius: int,
        remoteness: Remoteness,
        rng: np.random.Generator,
    ) -> None:
        self.radius, self.remoteness = radius, remoteness
        self.sizes = [radius]
        while self.sizes[-1] > 6:
            self.sizes.append(int(self.sizes[-1] * 0.6))
        self.reach = reach = (radius + max(4, radius * 2 // 3) + 1) // 2 * 2
        features = np.dstack([likeness.pattern, likeness.look])
        self.source = np.pad(features, [(reach, reach), (reach, reach), (0, 0)], "edge")
        self.features = self.source.copy()
        self.hole, self.certainty = np.pad(hole, reach), np.pad(likeness.certainty, reach)
        self.trust = np.pad(likeness.certainty == 0, reach).astype(np.float32)
        self.is_real = self.trust > 0
        self.labels = np.full(self.hole.shape, -1, np.int32)
        self.shifts: dict[int, Pixel] = {}
        self.radii: dict[int, int] = {}
        self.work = fields.bounds(self.hole, reach)

        self.pattern = Misfit(likeness.pattern, reach, _CONTRAST_COST)
        self.look = Misfit(likeness.look, reach, step=2)
        # The correlations wrap round, and a barred border keeps a piece from doing so.
        flaws = np.where(usable & ~fields.border(hole.shape), likeness.strangeness, _BARRED)
        self.flaws = Correlator([flaws], hole.shape, reach)
        self.rhythm = 1 + (_IN_RHYTHM - 1) * likeness.rhythm
        # A source whose surroundings are hole has nothing there to disagree, so it pays for that.
        self.handicap = 0.08 * fields.blur(hole, 0.6 * reach)
        self.whim = rng.uniform(1, 1.3, self.hole[self.work].shape)
        self.luck = 1 + 0.25 * fields.resized(rng.random((24, 24)), hole.shape)
        self.outwards = np.hypot(
            *np.mgrid[-reach : reach + 1, -reach : reach + 1], dtype=np.float32
        )
        bells = {
            size: np.exp(-((self.outwards * radius / (reach * size)) ** 2)) for size in self.sizes
        }
        self.windows = {size: bell / bell.sum() for size, bell in bells.items()}

    def most_urgent(self) -> Pixel | None:
        """The open pixel with most known round it, and most of all where an edge runs in."""
        still_open = self.hole[self.work] & (self.labels[self.work] < 0)
        if not still_open.any():
            return None
        size, trust = (2 * self.radius + 1,) * 2, self.trust[self.work]
        known = cv2.blur(trust, size)
        edges = cv2.blur(self.features[self.work][..., 1] ** 2 * trust, size) / (known + 1e-6)
        front = still_open & (fields.distance_from(~still_open) <= max(1.5, self.radius / 3))
        urgency = np.where(front, (known + 1e-3) * (edges + 0.03) * self.whim, -1)
        row, column = np.unravel_index(np.argmax(urgency), urgency.shape)
        return int(row) + self.work[0].start, int(column) + self.work[1].start

    def lay(self, label: int, centre: Pixel) -> None:
        """Lay a round piece on a centre, in place of the one with that label if there is one."""
        own = self.labels == label
        self.trust[own & ~self.is_real] = 0
        if radius := self.radii.get(label, 0):
            source = self._best_source(centre, label, radius)
        else:
            source, radius = self._fitting_piece(centre, label)
        self.radii[label] = radius
        self.shifts[label] = source[0] - centre[0], source[1] - centre[1]
        # The same spot stamped twice is what gives cloning away.
        (row, column), span = np.subtract(source, self.reach), self.radius // 2
        self.luck[max(row - span, 0) : row + span, max(column - span, 0) : column + span] *= 1.08

        near, new = _square(centre, radius), self.source[_square(source, radius)]
        difference = new - self.features[near]
        clash = dot(difference, difference) * (self.trust[near] > 0)
        own = own[near] | within_best_seam(clash) & self.hole[near]
        self.labels[near][own] = label
        own &= ~self.is_real[near]
        self.features[near][own] = new[own]
        self.trust[near][own] = _COPIED_TRUST

    def pieces(self) -> list[tuple[Array, Pixel]]:
        """Those that share a shift are one."""
        labels = self.labels[self.reach : -self.reach, self.reach : -self.reach]
        merged: dict[Pixel, Array] = {}
        for label, shift in self.shifts.items():
            merged[shift] = (labels == label) | merged.get(shift, False)
        return [(own, shift) for shift, own in merged.items() if own.any()]

    def _fitting_piece(self, centre: Pixel, label: int) -> tuple[Pixel, int]:
        """The source and radius of the largest piece that fits well.

        A curve, or a corner of two surfaces, is nowhere else in the picture in one large piece.
        """
        # Beside small pieces, it would be a waste to try the largest.
        touching = self._labels_in(_square(centre, self.radius // 2)) - {label}
        smallest = min((self.radii[other] for other in touching), default=self.radius)
        first = max(self.sizes.index(smallest) - 1, 0)
        for level, radius in list(enumerate(self.sizes))[first:]:
            source = self._best_source(centre, label, radius)
            is_last = radius == self.sizes[-1]
            if is_last or self._color_error(centre, source, radius) < _POOR_FIT * 1.5**level:
                break
        return source, radius

    def _best_source(self, centre: Pixel, label: int, radius: int) -> Pixel:
        around, window = _square(centre, self.reach), self.windows[radius]
        row, column = centre[0] - self.reach, centre[1] - self.reach
        height, width = self.luck.shape
        wanted, trust = self.features[around], self.trust[around]

        costs = self.pattern(wanted[..., :2], trust * window)
        costs *= self.rhythm[height - row : 2 * height - row, width - column : 2 * width - column]
        for down, across in {self.shifts[other] for other in self._labels_in(around) - {label}}:
            if 0 <= row + down < height and 0 <= column + across < width:
                costs[row + down, column + across] *= _SAME_SHIFT
        weights = np.maximum(trust, self.certainty[around]) * window
        costs += self.look(wanted[..., 2:], _LOOK_WEIGHT * weights)
        copied = fields.grown((self.outwards <= radius) & self.hole[around], FEATHER)
        flaws = np.maximum(self.flaws([copied])[:height, :width], 0)
        costs += (self.handicap + flaws * float(4 / copied.sum())) * weights.sum() + 1e-4
        costs *= self.remoteness(row, column) * self.luck
        costs[flaws > _BARRED / 2] = np.inf
        row, column = divmod(int(costs.argmin()), width)
        return row + self.reach, column + self.reach

    def _color_error(self, centre: Pixel, source: Pixel, radius: int) -> float:
        """The mean square, against the pixels that are there already and without their grain."""
        around = _square(centre, self.reach)
        new, old = self.source[_square(source, self.reach)], self.features[around]
        trust, window = self.trust[around][::2, ::2], self.windows[radius][::2, ::2]
        gaps = fields.blur_within(new[::2, ::2, 2:5] - old[::2, ::2, 2:5], trust, 2.0)
        return float(np.vdot(dot(gaps, gaps), trust * window) / (np.vdot(trust, window) + 1e-12))

    def _labels_in(self, at: tuple[slice, slice]) -> set[int]:
        return set(np.flatnonzero(np.bincount(self.labels[at].ravel() + 1)[1:]).tolist())


def _square(centre: Pixel, radius: int) -> tuple[slice, slice]:
    row, column = centre
    return np.s_[row - radius : row + radius + 1, column - radius : column + radius + 1]
