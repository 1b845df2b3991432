"""Guesses at where each pixel of an edited picture came from."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..image.resample import interpolate

_FEWEST_MATCHES = 24


@dataclass(frozen=True)
class Flow:
    offsets: Array
    """(height, width, 2): from each pixel to its origin, in x and y."""
    penalty: float
    """Added to its error, so that the simplest flow that fits is preferred."""

    def pull(self, image: Array) -> Array:
        if not self.offsets.any():
            return image
        rows, columns = np.indices(image.shape[:2], dtype=np.float32)
        return interpolate(image, columns + self.offsets[..., 0], rows + self.offsets[..., 1])

    def distortion(self) -> Array:
        """How fast the offsets change. Near 1 it tears or smears, which explains any picture."""
        return np.sqrt(sum((slope**2).sum(-1) for slope in np.gradient(self.offsets, axis=(0, 1))))


def candidate_flows(
    before: Array, after: Array, seeds: list[tuple[Array, Array]]
) -> Iterator[Flow]:
    """Flows other than standing still. A seed is a handle's first and last pixel."""
    changed = cv2.dilate(np.abs(after - before).max(-1), np.ones((5, 5), np.uint8)) > 0.03
    if not seeds or not changed.any():
        return
    yield Flow(_dense(before, after, np.zeros(2)), 0.008)
    for start, end in seeds:
        dense = Flow(_dense(before, after, start - end), 0.008)
        yield dense
        matched = changed & (np.abs(dense.pull(before) - after).max(-1) < 0.05)
        if (rigid := _affine(before, after, dense.offsets, matched, end)) is not None:
            yield Flow(rigid, 0.003)


def _dense(before: Array, after: Array, seed: Array) -> Array:
    """Optical flow that only has to find what the seed leaves."""
    whole = np.rint(seed).astype(int)
    shifted = np.roll(before, (-whole[1], -whole[0]), axis=(0, 1))
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(0)
    # Coarser levels would see the background, and pull a small object's flow over to it.
    finder.setCoarsestScale(2)
    return finder.calc(*_greys(after, shifted), None) + whole.astype(np.float32)


def _greys(first: Array, second: Array) -> list[Array]:
    """Along the colour axis on which they differ most, since luminance can miss a coloured thing."""
    difference = (first - second).reshape(-1, 3)[::7]
    axis = np.linalg.eigh(difference.T @ difference + 1e-6)[1][:, -1]
    greys = np.stack([first @ axis, second @ axis])
    scale = 255 / max(float(np.ptp(greys)), 1e-3)
    return list(np.rint((greys - greys.min()) * scale).astype(np.uint8))


def _affine(
    before: Array, after: Array, offsets: Array, matched: Array, near: Array
) -> Array | None:
    """The one affine motion that most of the textured matches round a point agree on."""
    slopes = np.abs(cv2.Laplacian(cv2.GaussianBlur(after, (0, 0), 1), -1)).max(-1)
    rows, columns = np.nonzero(matched & (slopes > 0.002))
    if len(rows) < _FEWEST_MATCHES:
        return None
    distances = np.hypot(columns - near[0], rows - near[1])
    nearest = np.argsort(distances)[: max(_FEWEST_MATCHES, len(rows) // 3)]
    points = np.stack([columns, rows], axis=-1)[nearest].astype(np.float32)
    origins = points + offsets[rows[nearest], columns[nearest]]
    matrix, inliers = cv2.estimateAffine2D(points, origins, ransacReprojThreshold=0.5)
    if matrix is None:
        return None
    grid = np.stack(np.indices(matched.shape, dtype=np.float32)[::-1], axis=-1)
    return cv2.transform(grid, matrix) - grid
