"""Rebuild an edit from native pixels, taking the model's only where nothing corresponds."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.easing import ramp
from ..geometry.sphere import Array, enclosing_cap
from ..geometry.views import Equirect
from ..image import resample
from ..image.canvas import Canvas, Patch
from ..image.fields import channel_max
from ..parallel import each
from .flow import Seed
from .grain import donor_offsets, grain
from .layers import Layers, Working, separate
from .lights import Entry, LightLedger

FEATHER_PIXELS = 4


def lift(canvas: Canvas, working: Working, seeds: list[Seed]) -> list[Patch]:
    """The patches that make `canvas` show `working.after`."""
    view = working.view
    layers = separate(working, seeds)
    differs = (layers.still.weight < 1) | channel_max(layers.still.gain != 1)
    reached = cv2.dilate(differs.astype(np.uint8), np.ones((3, 3), np.uint8))
    opacity = _feathered(working) * reached
    if not opacity.any():
        return []
    centre, radius = enclosing_cap(view.all_directions()[opacity > 0])
    box = canvas.grid.around(centre, radius + 2 * view.pixel_angle)
    donors = donor_offsets(working.before, working.after, layers.invented_weight * opacity > 0)
    patch = Patch(box, canvas.read(box), np.zeros(box.shape, bool))
    painter = _Painter(canvas, working, layers, opacity, donors, LightLedger(working), patch)
    entries = [entry for own in each(painter.paint, resample.strips(box)) for entry in own]
    painter.lights.settle(entries, patch.radiance)
    return [patch]


def _feathered(working: Working) -> Array:
    """Fades in from the edge of the editable region, and from a window's border."""
    border = 0 if working.view.wraps else 1
    inside = np.pad(working.editable, border).astype(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    return ramp(depth[1:-1, 1:-1] if border else depth, 1, FEATHER_PIXELS)


@dataclass(frozen=True)
class _Painter:
    canvas: Canvas
    working: Working
    layers: Layers
    opacity: Array
    donors: Array
    lights: LightLedger
    patch: Patch

    def paint(self, strip: Equirect) -> list[Entry]:
        """Writes only the strip's own rows, so strips can be painted at once."""
        view, layers = self.working.view, self.layers
        x, y = view.pixels(strip.all_directions())
        opacity = resample.at_pixels(self.opacity, view, x, y, smooth=True)
        rows, columns = np.nonzero(opacity)
        if not rows.size:
            return []
        x, y, opacity = x[rows, columns], y[rows, columns], opacity[rows, columns]
        solid_angle = strip.solid_angles()[rows, 0]
        rows = rows + strip.top - self.patch.box.top

        def smoothly(image: Array, chosen: Array | slice = slice(None)) -> Array:
            return resample.at_pixels(image, view, x[chosen], y[chosen], smooth=True)

        source = self.patch.radiance[rows, columns]
        kept = opacity * smoothly(layers.still.weight)
        result = source * (1 - opacity[:, None] + kept[:, None] * smoothly(layers.still.gain))
        entries = [self.lights.entry(x, y, source, opacity - kept, solid_angle)]
        for layer in layers.moved:
            weight = opacity * smoothly(layer.weight)
            if (chosen := np.flatnonzero(weight)).size:
                from_x, from_y = smoothly(layer.offsets, chosen).T + np.stack([x, y])[:, chosen]
                radiance = self.canvas.sample(view.directions(from_x, from_y)) * smoothly(
                    layer.gain, chosen
                )
                result[chosen] += weight[chosen, None] * radiance
                places = rows[chosen], columns[chosen]
                shares = weight[chosen], solid_angle[chosen]
                entries.append(self.lights.entry(from_x, from_y, radiance, *shares, places))
        weight = opacity * smoothly(layers.invented_weight)
        if (chosen := np.flatnonzero(weight)).size:
            invented = self._invented(x[chosen], y[chosen], smoothly(self.donors, chosen))
            result[chosen] += weight[chosen, None] * invented
        self.patch.changed[rows, columns] = channel_max(np.abs(result - source) > 1e-5 * source)
        self.patch.radiance[rows, columns] = result
        return entries

    def _invented(self, x: Array, y: Array, donor_offsets: Array) -> Array:
        view = self.working.view
        radiance = resample.at_pixels(self.layers.invented, view, x, y)
        if view.pixel_angle < 1.2 * self.canvas.grid.pixel_angle:
            return radiance
        donors = view.directions(x + donor_offsets[:, 0], y + donor_offsets[:, 1])
        sharp, blurred = (self.canvas.sample(donors, angle) for angle in (0.0, view.pixel_angle))
        return radiance * grain(sharp, blurred)
