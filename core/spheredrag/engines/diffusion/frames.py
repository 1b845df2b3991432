"""Cutting an edit into frames: a view each, with what may change in it and what is to move."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...data.edit import Edit
from ...data.settings import DiffusionSettings
from ...errors import SphereDragError
from ...geometry.sphere import Array, angle_between, arc, distance_to_arc
from ...geometry.views import Equirect, View
from ...image import resample
from ...image.canvas import Canvas
from ...lift.lift import FEATHER_PIXELS
from . import framing
from .steering import ARRIVAL_CELLS, Grid

_REACH_CELLS = 4
"""The least reach of the default region, in latent cells."""
_WIDEST_REACH = np.radians(45)
_SURVEYED_PIXELS = 2000


@dataclass(frozen=True)
class Frame:
    view: View
    editable: Array
    """Which pixels may change."""
    repaint: Array
    """From 0 to 1: how far each pixel is a guess that the model is to make anew."""
    drags: tuple[int, ...]
    """The edit's drags that the loop is to bring to their targets here."""
    handles: Array
    targets: Array
    """Of those drags, then of the pins in view."""


@dataclass(frozen=True)
class Planner:
    edit: Edit
    settings: DiffusionSettings
    canvas: Canvas
    """The picture to start from. Its patches tell what was guessed."""
    handles: Array
    """Where each drag's content is in that picture."""
    size: int
    cell: int

    @property
    def targets(self) -> Array:
        return np.array([drag.target for drag in self.edit.drags]).reshape(-1, 3)

    def frames(self) -> list[Frame]:
        ways = angle_between(self.handles, self.targets)
        moving = np.flatnonzero(ways > self.canvas.grid.pixel_angle / 2)
        work = np.concatenate([self._paths(moving), self._guessed_directions()])
        if not len(work):
            return []
        views = self._views(work, moving)
        frames = [self._frame(views, index, moving) for index in range(len(views))]
        if self.edit.mask and not any(frame.editable.any() for frame in frames):
            raise SphereDragError(
                "The mask leaves nothing to change at the drags. Paint it larger."
            )
        return [
            frame
            for frame in frames
            if frame.editable.any() and (frame.drags or frame.repaint.any())
        ]

    def _views(self, work: Array, moving: Array) -> list[View]:
        if self.settings.windows:
            return [*framing.windows(self.size, work, self.canvas.grid.pixel_angle)]
        whole = Equirect.whole(2 * self.size, self.size)
        if not self.settings.ar:
            return [whole]
        directions = whole.all_directions()
        region = directions[self._editable(whole, directions, moving, self._guessed(directions))]
        return [framing.reprojected(self.size, work, region, self.settings.full_rotation)]

    def _frame(self, views: list[View], index: int, moving: Array) -> Frame:
        view = views[index]
        centres = np.array([other.rotation[:, 0] for other in views])

        def belongs(directions: Array) -> Array:
            """Where windows overlap, the one that shows it nearest its centre does the work."""
            shown = np.stack(
                [other.contains(*other.pixels(directions)) for other in views], axis=-1
            )
            return shown[..., index] & (np.argmax(directions @ centres.T + 2 * shown, -1) == index)

        ways = angle_between(self.handles, self.targets)
        far = ways >= ARRIVAL_CELLS * Grid(view).cell_angle
        own = np.flatnonzero(far & belongs(self.handles))
        if not view.contains(*view.pixels(self.targets[own])).all():
            raise SphereDragError(
                "A drag is too long for one window. Shorten it, or set windows=false."
            )
        still = np.array([*self.edit.pins, *self.targets[~far]]).reshape(-1, 3)
        still = still[view.contains(*view.pixels(still))]
        directions = view.all_directions()
        repaint = self._guessed(directions) * belongs(directions)
        editable = self._editable(view, directions, own, repaint)
        handles, targets = (
            np.concatenate([ends[own], still]) for ends in (self.handles, self.targets)
        )
        return Frame(view, editable, repaint * editable, tuple(own.tolist()), handles, targets)

    def _editable(self, view: View, directions: Array, drags: Array, repaint: Array) -> Array:
        allowed = np.full(view.shape, True)
        if self.edit.mask is not None:
            allowed = self.edit.mask.coverage(directions) > 0
            if not self.settings.warp_first:
                return allowed
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * FEATHER_PIXELS + 1,) * 2)
        editable = cv2.dilate((repaint > 0.05).astype(np.uint8), disc) > 0
        for handle, target in zip(self.handles[drags], self.targets[drags], strict=True):
            reach = self._reach(float(angle_between(handle, target)), view.pixel_angle)
            editable |= distance_to_arc(directions, handle, target) <= reach
        return editable & allowed

    def _reach(self, way: float, pixel_angle: float) -> float:
        if self.edit.mask_radius_deg is not None:
            return np.radians(self.edit.mask_radius_deg)
        return min(max(_REACH_CELLS * self.cell * pixel_angle, 0.75 * way), _WIDEST_REACH)

    def _paths(self, drags: Array) -> Array:
        fractions = np.linspace(0, 1, 2 * self.size)
        arcs = [arc(self.handles[index], self.targets[index], fractions) for index in drags]
        return np.array(arcs).reshape(-1, 3)

    def _guessed_directions(self) -> Array:
        """A few thousand directions that stand for all the guessed pixels."""
        found = [np.empty((0, 3))]
        for patch in self.canvas.patches:
            if patch.guessed is not None:
                rows, columns = np.nonzero((patch.guessed > 0.05) & patch.changed)
                # Evenly from a list in reading order.
                stride = max(1, len(rows) // _SURVEYED_PIXELS)
                found.append(patch.box.directions(columns[::stride], rows[::stride]))
        return np.concatenate(found)

    def _guessed(self, directions: Array) -> Array:
        guessed = np.zeros(directions.shape[:-1], np.float32)
        for patch in self.canvas.patches:
            inside = patch.box.contains(*patch.box.pixels(directions))
            if inside.any():
                own = np.zeros(patch.box.shape) if patch.guessed is None else patch.guessed
                layers = np.dstack([own, patch.changed]).astype(np.float32)
                values, cover = resample.look_up(
                    layers, patch.box, directions[inside], smooth=True
                ).T
                guessed[inside] += cover * (values - guessed[inside])
        return guessed
