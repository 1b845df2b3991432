"""Guesses at where each pixel of an edited picture came from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry.sphere import Array, facing
from ..geometry.views import View, pixel_grid
from ..image.fields import channel_max, channel_sum
from ..image.resample import interpolate

Seed = tuple[Array, Array]
"""The direction in which a handle started, and the one in which it was last seen."""

_FEWEST_MATCHES = 24
_RIGID_PENALTY = 0.003
_DENSE_PENALTY = 0.008


@dataclass(frozen=True)
class Flow:
    offsets: Array
    """(height, width, 2): from each pixel to its origin, in x and y."""
    penalty: float = 0.0
    """Added to its error, so that the simplest flow that fits is preferred."""

    def pull(self, image: Array) -> Array:
        if not self.offsets.any():
            return image
        origins = pixel_grid(image.shape) + self.offsets
        return interpolate(image, origins[..., 0], origins[..., 1])

    def distortion(self) -> Array:
        """How fast the offsets change. Near 1 it tears or smears, which explains any picture."""
        down, across = np.gradient(self.offsets, axis=(0, 1))
        return np.sqrt(channel_sum(down**2) + channel_sum(across**2))


def candidate_flows(view: View, before: Array, after: Array, seeds: list[Seed]) -> Iterator[Flow]:
    """Standing still comes first."""
    still = Flow(np.zeros((*view.shape, 2), np.float32))
    yield still
    changed = cv2.dilate(channel_max(np.abs(after - before)), np.ones((5, 5), np.uint8)) > 0.03
    if not seeds or not changed.any():
        return
    yield _refined(still, before, after)
    textured = channel_max(np.abs(cv2.Laplacian(cv2.GaussianBlur(after, (0, 0), 1), -1))) > 0.002
    # In the view's own axes, so that the flows do not depend on where the sphere was turned to.
    turn, view = view.rotation, replace(view, rotation=np.eye(3))
    for start, end in seeds:
        first, last = (facing(np.round(point @ turn, 6)) for point in (start, end))
        rigid = _rigid(view, first @ last.T)
        # First the matches nearest the handle, which are surely on its object, and then all.
        for share in (1 / 3, 1):
            dense = _refined(rigid, before, after)
            matched = changed & textured & (channel_max(np.abs(dense.pull(before) - after)) < 0.05)
            if (fitted := _fit(view, dense, matched, first, last, share)) is not None:
                rigid = _rigid(view, fitted)
        yield from (rigid, dense)


def _rigid(view: View, backward: Array) -> Flow:
    """The flow of a homography of directions, which is how a plane or a far thing moves."""
    origins = view.pixels(view.all_directions() @ backward.T.astype(np.float32))
    offsets = np.stack(origins, axis=-1) - pixel_grid(view.shape)
    if view.wraps:
        offsets[..., 0] -= np.rint(offsets[..., 0] / view.width) * view.width
    return Flow(np.clip(offsets, -view.width, view.width), _RIGID_PENALTY)


def _refined(flow: Flow, before: Array, after: Array) -> Flow:
    """Add the optical flow that is left after this one."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(0)
    # Coarser levels would see the background, and pull a small object's flow over to it.
    finder.setCoarsestScale(2)
    rest = Flow(finder.calc(*_greys(after, flow.pull(before)), None))
    return Flow(rest.offsets + rest.pull(flow.offsets), _DENSE_PENALTY)


def _fit(
    view: View, dense: Flow, matched: Array, first: Array, last: Array, share: float
) -> Array | None:
    """The homography on which most matches agree, fitted in the planes that touch the seed."""
    y, x = np.nonzero(matched)
    here = view.directions(x, y) @ last
    origins = view.directions(*(np.stack([x, y]) + dense.offsets[y, x].T)) @ first
    usable = np.flatnonzero((here[:, 0] > 0.3) & (origins[:, 0] > 0.3))
    if len(usable) < _FEWEST_MATCHES:
        return None
    nearest = usable[np.argsort(-here[usable, 0])][: max(_FEWEST_MATCHES, int(share * len(usable)))]
    planes = [points[nearest, 1:] / points[nearest, :1] for points in (here, origins)]
    homography, _ = cv2.findHomography(*planes, cv2.RANSAC, 0.4 * view.pixel_angle)
    if homography is None:
        return None
    # OpenCV's homogeneous coordinate comes last, and a view's forward axis first.
    return first @ np.roll(homography, 1, axis=(0, 1)) @ last.T


def _greys(first: Array, second: Array) -> list[Array]:
    """Along the colour axis on which they differ most, as luminance can miss a coloured thing."""
    difference = (first - second).reshape(-1, 3)[::7]
    axis = np.linalg.eigh(difference.T @ difference + 1e-6)[1][:, -1]
    greys = np.stack([first @ axis, second @ axis])
    scale = 255 / max(float(np.ptp(greys)), 1e-3)
    return list(np.rint((greys - greys.min()) * scale).astype(np.uint8))
