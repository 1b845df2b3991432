"""Operations on flat float32 pictures and masks that OpenCV lacks."""

from functools import reduce

import cv2
import numpy as np

from ..geometry.sphere import Array

_LAPLACIAN = np.array([[0, -1, 0], [-1, 4, -1], [0, -1, 0]], np.float32)


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image.astype(np.float32, copy=False), (0, 0), sigma)


def resized(image: Array, shape: tuple[int, ...]) -> Array:
    """Averaged when it shrinks and linear when it grows."""
    method = cv2.INTER_AREA if shape[0] < image.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(image.astype(np.float32, copy=False), shape[1::-1], interpolation=method)


def channel_max(image: Array) -> Array:
    """numpy's own reductions take twenty times as long over so short an axis."""
    return reduce(np.maximum, np.moveaxis(image, -1, 0))


def channel_sum(image: Array) -> Array:
    return reduce(np.add, np.moveaxis(image, -1, 0))


def per_pixel(weights: Array, image: Array) -> Array:
    """One weight a pixel, shaped to multiply the image."""
    return weights[..., None] if image.ndim > weights.ndim else weights


def mix(start: Array, end: Array, weights: Array) -> Array:
    """Exactly `start` at weight 0 and exactly `end` at 1, however far apart they are."""
    weights = per_pixel(weights, start)
    return start * (1 - weights) + end * weights


def blur_within(image: Array, weights: Array, sigma: float) -> Array:
    """A blur to which only the weighted pixels contribute."""
    weights = weights.astype(np.float32) + 1e-6
    return blur(image * per_pixel(weights, image), sigma) / per_pixel(blur(weights, sigma), image)


def spread(image: Array, known: Array) -> Array:
    """Continue the known pixels smoothly over the others, by averaging down a pyramid and up."""
    weights = known.astype(np.float32, copy=False)
    return _spread(image * per_pixel(weights, image), weights)


def _spread(weighted: Array, weights: Array) -> Array:
    if max(weights.shape) == 1 or weights.min() > 0.5:
        return weighted / per_pixel(np.maximum(weights, 1e-20), weighted)
    coarse = _spread(cv2.pyrDown(weighted), cv2.pyrDown(weights))
    trust = np.minimum(2 * weights, 1)
    own = weighted * per_pixel(trust / np.maximum(weights, 1e-20), weighted)
    return own + resized(coarse, weights.shape) * per_pixel(1 - trust, weighted)


def integrate(along_x: Array, along_y: Array, free: Array) -> Array:
    """The picture, zero outside `free`, whose forward differences best match the given ones.

    Poisson's equation, by conjugate gradients.
    """
    inside = np.repeat(free[..., None], along_x.shape[2], axis=2).astype(np.float32)
    residual = -(np.diff(along_x, axis=1, prepend=0) + np.diff(along_y, axis=0, prepend=0))
    residual = residual.astype(np.float32) * inside
    solution, heading = np.zeros_like(residual), residual.copy()
    error = first_error = float(np.vdot(residual, residual))
    for _ in range(2 * max(free.shape)):
        if error <= 1e-5 * first_error + 1e-12:
            break
        change = cv2.filter2D(heading, -1, _LAPLACIAN, borderType=cv2.BORDER_CONSTANT) * inside
        step = error / float(np.vdot(heading, change))
        solution += step * heading
        residual -= step * change
        error, previous = float(np.vdot(residual, residual)), error
        heading = residual + error / previous * heading
    return solution


def distance_from(mask: Array) -> Array:
    """In pixels, to the nearest true one."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def grown(mask: Array, radius: float) -> Array:
    return distance_from(mask) <= radius


def shrunk(mask: Array, radius: float) -> Array:
    return distance_from(~mask) > radius


def connected(mask: Array, seeds: Array) -> Array:
    """The pieces of a mask that hold a seed."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    chosen = np.zeros(count, bool)
    chosen[labels[seeds & mask]] = True
    return chosen[labels]


def border(shape: tuple[int, ...], width: int = 1) -> Array:
    frame = np.ones(shape[:2], bool)
    frame[width:-width, width:-width] = False
    return frame


def without_holes(mask: Array) -> Array:
    return ~connected(~mask, border(mask.shape))


def flood(heights: Array, seeds: Array) -> Array:
    """For each pixel, the greatest height that a path from a seed can stay above all the way."""
    level = np.where(seeds, heights, heights.min())
    while True:
        before = level
        for _ in range(8):
            level = np.minimum(cv2.dilate(level, np.ones((3, 3), np.uint8)), heights)
        if np.array_equal(level, before):
            return level


def bounds(mask: Array, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns that hold the mask and a margin round it."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return (
        slice(max(top - margin, 0), min(top + height + margin, mask.shape[0])),
        slice(max(left - margin, 0), min(left + width + margin, mask.shape[1])),
    )


def contour(mask: Array) -> Array:
    """The pixels on the outer edges of a mask, as rows of (x, y)."""
    found, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.concatenate(found)[:, 0] if found else np.zeros((0, 2), np.int32)
