"""The drag loop: motion supervision and point tracking on an inverted latent."""

import numpy as np
import torch
from torch import Tensor

from ...data.settings import DiffusionSettings
from ...geometry.sphere import Array, as_direction
from ...progress import Progress, Step
from . import steering
from .ddim import Schedule
from .model import Model
from .steering import Grid

_LOSS_SCALE = 256
"""Lifts small gradients clear of float16's underflow. A power of two, so float32 is unaffected."""


class Course:
    """The steering tables of a set of drags, on the device."""

    def __init__(
        self, model: Model, grid: Grid, handles: Array, targets: Array, settings: DiffusionSettings
    ) -> None:
        starts, ends = grid.nearest_cell(handles), grid.nearest_cell(targets)
        steps = [
            steering.great_circle_steps(grid, start, end)
            if settings.gcta
            else steering.straight_steps(grid, end)
            for start, end in zip(starts, ends, strict=True)
        ]
        radii = np.full((*grid.shape, 2), settings.search_radius)
        if settings.ssrt:
            radii = steering.search_radii(grid, settings.search_radius)
        self.grid = grid
        self.wraps = settings.ssrt and grid.view.wraps
        self.starts = model.tensor(starts)
        self.steps = model.tensor(steps)
        self.radii = model.tensor(radii)
        self.widest = radii.max(axis=(0, 1)).tolist()

    def step_from(self, cells: Tensor) -> Tensor:
        return self.steps[torch.arange(len(cells), device=cells.device), cells[:, 1], cells[:, 0]]

    def onto_grid(self, indices: Tensor, axis: int) -> Tensor:
        """Indices along x (axis 0) or y, wrapped or held at the border."""
        size = self.grid.shape[1 - axis]
        return indices % size if self.wraps and axis == 0 else indices.clamp(0, size - 1)

    def read(self, features: Tensor, xs: Tensor, ys: Tensor) -> Tensor:
        """The features, as if upsampled to the grid, at each drag's columns × rows.

        Bilinear upsampling is a matrix on each axis, so only the rows of it that are read are made.
        """
        across = self._weights(xs, 0, features.shape[1])
        down = self._weights(ys, 1, features.shape[0])
        return torch.einsum("nxw,nywc->nyxc", across, torch.einsum("nyh,hwc->nywc", down, features))

    def _weights(self, positions: Tensor, axis: int, coarse: int) -> Tensor:
        def hat(cells: Tensor) -> Tensor:
            at = (self.onto_grid(cells, axis) + 0.5) * (coarse / self.grid.shape[1 - axis]) - 0.5
            nodes = torch.arange(coarse, device=cells.device)
            return (1 - (at.clamp(0, coarse - 1)[..., None] - nodes).abs()).clamp(min=0)

        below = positions.float().floor()
        return torch.lerp(hat(below), hat(below + 1), (positions - below)[..., None])


class DragLoop:
    """`push` and `track` alternate. Neither waits for the device."""

    def __init__(
        self,
        model: Model,
        schedule: Schedule,
        inverted: Tensor,
        prompt: Tensor,
        editable: Tensor,
        course: Course,
        settings: DiffusionSettings,
    ) -> None:
        self._model, self._schedule, self._prompt = model, schedule, prompt
        self._editable, self._course, self._settings = editable, course, settings
        self.latent = inverted.clone().requires_grad_()
        self.cells = course.starts
        self._optimizer = torch.optim.Adam([self.latent], settings.learning_rate)
        self._look()
        x, y = self.cells[:, None].unbind(-1)
        self._first_features = course.read(self._features.detach(), x, y)
        self._first_cleaner = None if self._cleaner is None else self._cleaner.detach()

    def loss(self) -> Tensor:
        """Eq. 8: features one step on are to become the handle's, and the rest is to stay."""
        steps = self._course.step_from(self.cells)
        xs, ys = (self._around(axis, self._settings.patch_radius) for axis in (0, 1))
        here = self._course.read(self._features.detach(), xs, ys)
        ahead = self._course.read(self._features, xs + steps[:, :1], ys + steps[:, 1:])
        motion = ((ahead - here).abs().mean(-1).sum((1, 2)) * steps.any(-1)).sum()
        if self._cleaner is None or self._first_cleaner is None:
            return motion
        stray = ((self._cleaner - self._first_cleaner) * ~self._editable).abs().sum()
        return motion + self._settings.mask_weight * stray

    def gradient(self) -> Tensor:
        (scaled,) = torch.autograd.grad(self.loss() * _LOSS_SCALE, self.latent)
        gradient = torch.nan_to_num(scaled, 0.0, 0.0, 0.0) / _LOSS_SCALE
        return gradient * self._editable if self._cleaner is None else gradient

    def push(self) -> None:
        self.latent.grad = self.gradient()
        self._optimizer.step()

    def track(self) -> None:
        """Eq. 11: each handle goes to the cell nearby that is most like its first self."""
        self._look()
        course = self._course
        xs, ys = (self._around(axis, course.widest[axis]) for axis in (0, 1))
        found = course.read(self._features.detach(), xs, ys)
        distances = (found - self._first_features).abs().sum(-1)
        radii = course.radii[self.cells[:, 1], self.cells[:, 0]]
        beside = (xs - self.cells[:, :1]).abs() > radii[:, :1]
        beyond = (ys - self.cells[:, 1:]).abs() > radii[:, 1:]
        distances = distances.masked_fill(beside[:, None] | beyond[:, :, None], torch.inf)
        best = distances.flatten(1).argmin(1, keepdim=True)
        x, y = xs.gather(1, best % xs.shape[1]), ys.gather(1, best // xs.shape[1])
        self.cells = torch.cat([course.onto_grid(x, 0), course.onto_grid(y, 1)], dim=1)

    def _around(self, axis: int, radius: int) -> Tensor:
        offsets = torch.arange(-radius, radius + 1, device=self.cells.device)
        return self.cells[:, axis, None] + offsets

    def _look(self) -> None:
        last = self._schedule.steps[-1]
        timestep, with_noise = self._schedule.timesteps[last], self._settings.mask_weight > 0
        self._features, noise = self._model.features(
            self.latent, timestep, self._prompt, with_noise
        )
        self._cleaner = None if noise is None else self._schedule.cleaner(self.latent, noise, last)


def drag(loop: DragLoop, course: Course, iterations: int, progress: Progress) -> Array:
    """Run until every handle has arrived. Returns the directions at which they were last seen."""
    for iteration in range(iterations):
        if iteration:
            loop.track()
        # The one read from the device, between a tracking and the next push.
        state = torch.cat([loop.cells, course.step_from(loop.cells)], dim=1).cpu().numpy()
        seen = course.grid.directions(state[:, :2].astype(np.float64))
        progress(Step("Dragging", iteration, iterations, tuple(map(as_direction, seen))))
        if not state[:, 2:].any():
            break
        loop.push()
    return seen
