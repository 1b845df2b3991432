"""Find where a handle's content is after an edit, without asking the engine.

DINOv2 proposes a place in each of a few windows along the drag. Aligning the thing's pixels then
sharpens each to a fraction of a pixel, and the two scores together choose among them.
"""

from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..data.edit import Drag
from ..geometry.charts import Window
from ..geometry.sphere import Array, arc, unit
from ..image.canvas import Canvas
from . import dino

_TOKENS = 12
_MOST_WINDOWS = 5
_RADIUS = 14
"""The thing's radius, in pixels of a close-up."""
_CLOSE_UP = 12 * _RADIUS + 1
_REACH, _SEARCH = 9, 12
"""Half the template and half the search, in coarse steps of two pixels."""
_ZOOMS = 2.0 ** (np.arange(-3, 4) / 3)
_SHAPES = list(product(np.radians(range(-180, 180, 15)), 2.0 ** (np.arange(-2, 3) / 2.5)))
_POLISHING_STEPS = 40
_FEATURE_WEIGHT = 0.5
_DEFORMATION_COST = 0.03


class Matcher:
    """Knows the thing at one handle."""

    def __init__(self, before: Canvas, drag: Drag, radius_deg: float, device: torch.device) -> None:
        self._device = device
        # Below a few pixels there is no shape to know.
        self._radius = max(np.radians(radius_deg), 4 * before.grid.pixel_angle)
        self._fov = float(np.clip(6 * self._radius, np.radians(18), np.radians(100)))
        count = int(np.clip(np.ceil(drag.angle / (0.7 * self._fov)) + 1, 2, _MOST_WINDOWS))
        centres = arc(drag.handle, drag.target, np.linspace(0, 1, count))
        self._windows = [Window.upright(at, self._fov, _TOKENS * dino.PATCH) for at in centres]

        radiance = before.render(self._close_up(centres[0]))
        near = slice(_CLOSE_UP // 2 - 2 * _RADIUS, _CLOSE_UP // 2 + 2 * _RADIUS + 1)
        self._floor = max(0.2 * float(np.median(radiance[near, near])), 1e-9)
        self._range = np.quantile(np.log(radiance[near, near] + self._floor), [0.01, 0.999])
        self._picture = self._levels(radiance)
        self._templates = _normalised(_templates(self._picture), _weights(_REACH))
        middle = slice(_TOKENS // 2 - 1, _TOKENS // 2 + 1)
        self._descriptor = unit(
            self._features(before, self._windows[:1])[0, middle, middle].sum((0, 1))
        )

    def find(self, after: Canvas) -> Array:
        found = []
        for window, tokens in zip(self._windows, self._features(after, self._windows), strict=True):
            pooled = tokens[:-1, :-1] + tokens[1:, :-1] + tokens[:-1, 1:] + tokens[1:, 1:]
            likeness = unit(pooled) @ self._descriptor
            row, column = np.unravel_index(likeness.argmax(), likeness.shape)
            proposal = window.directions(*((np.array([column, row]) + 1) * dino.PATCH - 0.5))
            direction, fit = self._align(after, proposal)
            found.append((fit + _FEATURE_WEIGHT * float(likeness.max()), direction))
        return max(found, key=lambda scored: scored[0])[1]

    def _levels(self, radiance: Array) -> Array:
        """Logarithms, in which a sun stands out from its glare as a chair does from the floor."""
        low, high = self._range
        return ((np.log(radiance + self._floor) - low) / max(high - low, 0.1)).astype(np.float32)

    def _features(self, canvas: Canvas, windows: list[Window]) -> Array:
        pictures = [self._levels(canvas.render(window)) for window in windows]
        return dino.features(np.clip(pictures, 0, 1), self._device)

    def _close_up(self, centre: Array) -> Window:
        fov = 2 * np.arctan(np.tan(self._radius) * _CLOSE_UP / (2 * _RADIUS))
        return Window.upright(centre, fov, _CLOSE_UP)

    def _align(self, after: Canvas, proposal: Array) -> tuple[Array, float]:
        window = self._close_up(proposal)
        picture = self._levels(after.render(window))
        _, matrix, shift = max((self._search(picture, zoom) for zoom in _ZOOMS), key=lambda s: s[0])
        fit, shift = _polish(self._picture, picture, matrix, shift)
        return window.directions(*(shift + _CLOSE_UP // 2)), fit

    def _search(self, picture: Array, zoom: float) -> tuple[float, Array, Array]:
        """The best of all turns, squashes and shifts at one size."""
        points = _lattice(_REACH + _SEARCH) * 2 * zoom
        region = _sampled(_blurred(picture, zoom), points)
        side = 2 * _REACH + 1
        patches = region.unfold(1, side, 1).unfold(2, side, 1).permute(1, 2, 0, 3, 4).flatten(0, 1)
        fits = _normalised(patches, _weights(_REACH)) @ self._templates.T
        turns, squashes = np.transpose(_SHAPES)
        costs = np.abs(np.log2(squashes)) + abs(np.log2(zoom)) + np.minimum(np.abs(turns), 1)
        scores = fits.numpy() - _DEFORMATION_COST * costs
        place, shape = np.unravel_index(scores.argmax(), scores.shape)
        shift = _lattice(_SEARCH).flatten(0, 1)[place].numpy() * 2 * zoom
        return float(scores.max()), zoom * _shape_matrix(*_SHAPES[shape]), shift


def _shape_matrix(turn: float, squash: float) -> Array:
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return np.diag([squash**-0.25, squash**0.75]) @ rotation


def _templates(picture: Array) -> Tensor:
    source, points = _blurred(picture, 1), 2 * _lattice(_REACH)
    inverses = torch.tensor(np.linalg.inv([_shape_matrix(*shape) for shape in _SHAPES])).float()
    return torch.stack([_sampled(source, points @ inverse.T) for inverse in inverses])


def _polish(source: Array, picture: Array, matrix: Array, shift: Array) -> tuple[float, Array]:
    """Climb to the homography with the best correlation. Returns that, and where the centre is."""
    points, weights = _lattice(2 * _REACH), _weights(2 * _REACH)
    wanted = _normalised(_sampled(_blurred(source, 0.6), points)[None], weights)
    image = _blurred(picture, 0.6 * np.sqrt(abs(np.linalg.det(matrix))))
    start, origin = torch.tensor(matrix).float(), torch.tensor(shift).float()
    # Each of the eight is scaled to move the thing's rim by about a pixel.
    change = torch.zeros(4, 2, requires_grad=True)
    optimiser = torch.optim.Adam([change], betas=(0.7, 0.99))
    with torch.enable_grad():
        for step in range(_POLISHING_STEPS):
            optimiser.param_groups[0]["lr"] = 0.4 * (1 - step / _POLISHING_STEPS) ** 1.5
            depth = 1 + points @ change[3, :, None] / (2 * _RADIUS**2)
            moved = points @ (start + change[:2] / _RADIUS).T / depth + origin + change[2]
            fit = (_normalised(_sampled(image, moved)[None], weights) * wanted).sum()
            optimiser.zero_grad()
            (-fit).backward()
            optimiser.step()
    return fit.item(), shift + change[2].detach().numpy()


def _lattice(reach: int) -> Tensor:
    steps = torch.arange(-reach, reach + 1.0)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)


def _weights(reach: int) -> Tensor:
    """They fade beyond the thing's outline, because its background does not move with it."""
    weights = torch.exp(-((_lattice(reach) / (0.4 * reach)) ** 2).sum(-1) / 2)
    return weights / weights.sum()


def _blurred(picture: Array, sigma: float) -> Tensor:
    return torch.from_numpy(cv2.GaussianBlur(picture, (0, 0), sigma)).permute(2, 0, 1)[None]


def _sampled(image: Tensor, points: Tensor) -> Tensor:
    """`points` are pixels from the close-up's centre."""
    grid = points[None] / (_CLOSE_UP // 2)
    return functional.grid_sample(image, grid, padding_mode="border", align_corners=True)[0]


def _normalised(patches: Tensor, weights: Tensor) -> Tensor:
    """Vectors whose dot products are weighted correlations. A flat patch correlates with none."""
    mean = (patches * weights).sum((2, 3), keepdim=True).mean(1, keepdim=True)
    centred = ((patches - mean) * weights.sqrt()).flatten(1)
    return centred / (centred.square().sum(1, keepdim=True) + 1e-4).sqrt()
