"""Deciding, at working size, which flow explains each pixel, and which pixels none does."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.easing import ramp
from ..geometry.sphere import Array
from ..geometry.views import View
from ..image import fields
from ..image.tone import Tone
from ..parallel import each
from .flow import Flow, Seed, candidate_flows

_HIGHLIGHT = 0.97
"""Above this display value a picture says nothing reliable about brightness."""
_BRIGHTEST_INVENTION = 0.995
_MOST_DRIFT = 0.06
"""Outside the mask, a smaller change is a tint on the whole picture. A larger one is a phantom."""


@dataclass(frozen=True)
class Working:
    """An edit as the model made it. The pictures hold display values from 0 to 1."""

    view: View
    tone: Tone
    before: Array
    reproduced: Array
    """The model's own copy of `before`."""
    after: Array
    editable: Array


@dataclass(frozen=True)
class Layer:
    """Native pixels, moved by one flow."""

    offsets: Array
    weight: Array
    gain: Array
    """Per channel. It is 1 unless the model shaded the content differently."""


@dataclass(frozen=True)
class Layers:
    still: Layer
    moved: list[Layer]
    invented: Array
    """The model's own radiance, matched in colour to what surrounds it."""
    invented_weight: Array


def separate(working: Working, seeds: list[Seed]) -> Layers:
    """The weights of the layers and of the invented pixels add up to 1."""
    reproduced = working.reproduced
    drift = working.after - reproduced
    tinted = ~working.editable & (fields.channel_max(np.abs(drift)) < _MOST_DRIFT)
    after = working.after - _spread(drift, tinted)
    flows = candidate_flows(working.view, reproduced, after, seeds)
    fits = each(lambda flow: _Fit(flow, working, after), list(flows))
    best = np.argmin([fit.cost for fit in fits], axis=0)
    best[~working.editable] = 0
    layers, shown = [], np.zeros_like(after)
    for index, fit in enumerate(fits):
        weight = cv2.blur((best == index).astype(np.float32), (3, 3)) * fit.alike
        layers.append(Layer(fit.flow.offsets, _snapped(weight), fit.gain(working.tone)))
        shown += layers[-1].weight[..., None] * (fit.shaded - after)
    explained = sum((layer.weight for layer in layers), np.zeros_like(fits[0].cost))
    offset = _spread(shown / np.maximum(explained, 1e-3)[..., None], explained > 0.9)
    invented = working.tone.radiance(np.minimum(after + offset, _ceiling(working.tone)))
    moved = [layer for layer in layers[1:] if layer.weight.any()]
    return Layers(layers[0], moved, invented, _snapped(1 - explained))


class _Fit:
    """How well one flow explains the edited picture."""

    def __init__(self, flow: Flow, working: Working, after: Array) -> None:
        self.flow = flow
        self.source, copy = flow.pull(working.before), flow.pull(working.reproduced)
        # The model's own copy shares the edit's blur and tint, unless the model misread it there.
        errors = _error(after - copy), _error(after - self.source)
        expected = np.where((errors[0] < errors[1])[..., None], copy, self.source)
        residual, error = after - expected, np.minimum(*errors)
        error += ramp(flow.distortion(), 0.5, 1.0) * 0.2
        # A flat area fits every flow, and takes the one that fits the edges round it.
        self.cost = error + 0.5 * cv2.blur(error, (15, 15)) + flow.penalty
        # The model redraws texture loosely, so more error is forgiven where both show some.
        contrast = np.minimum(_contrast(after), _contrast(expected))
        self.alike = 1 - ramp(error, 0.03 + 0.6 * contrast, 0.05 + 0.9 * contrast)
        if not flow.offsets.any():
            # What has left has a fringe too faint for working size, which would stay as a ghost.
            self.alike = cv2.erode(self.alike, np.ones((5, 5), np.uint8))
            self.cost += 0.02 * (1 - self.alike)
        differs = ramp(error, 0.015 + 0.25 * contrast, 0.03 + 0.4 * contrast)
        # In smooth parts only the shading is the model's to give, not its noise.
        shading = fields.blur_within(differs[..., None] * residual, self.alike, 2)
        at_edges = ramp(contrast, 0.02, 0.05)[..., None]
        self.shaded = self.source + shading + at_edges * (differs[..., None] * residual - shading)

    def gain(self, tone: Tone) -> Array:
        new, old = (tone.radiance(np.clip(x, 0.05, _HIGHLIGHT)) for x in (self.shaded, self.source))
        return np.clip(new / old, 0.25, 4)


def _ceiling(tone: Tone) -> float:
    """Near white, undoing the shoulder would turn the model's rounding into a lamp."""
    return _BRIGHTEST_INVENTION if tone.shoulder else 1.0


def _error(residual: Array) -> Array:
    return np.sqrt(cv2.GaussianBlur(fields.channel_max(residual**2), (5, 5), 1))


def _contrast(image: Array) -> Array:
    variance = cv2.blur(image**2, (5, 5)) - cv2.blur(image, (5, 5)) ** 2
    return np.sqrt(np.maximum(fields.channel_max(variance), 0))


def _snapped(weight: Array) -> Array:
    """Rounding errors must not count as a change, or let a sun shine through."""
    return np.round(np.clip(weight, 0, 1), 4)


def _spread(values: Array, known: Array) -> Array:
    """A smooth field that follows the values where they are known, and fills in between."""
    return fields.blur(fields.spread(values, known), 3)
