"""What the pieces of a fill are compared by."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry.easing import smoothstep
from ...geometry.sphere import Array, dot
from ...image import fields
from .correlation import Correlator

_OPPONENTS = np.array([[0.27, 2, 0], [0.27, -2, -1.5], [0.27, 0, 1.5]], np.float32)
"""From log RGB to brightness and two colour differences, which count for more."""


@dataclass(frozen=True, eq=False)
class Likeness:
    pattern: Array
    """Fine lines and broad edges, both blind to exposure. Zero in the hole."""
    look: Array
    """Colour and roughness. In the hole they are guessed from its rim."""
    certainty: Array
    """Of that guess: high where the rim is all alike."""
    strangeness: Array
    """How unlike anything at the rim each pixel is. This keeps other things out of the fill."""
    rhythm: Array
    """For each shift, from 0 to 1, how clearly the pattern round the hole repeats after it.

    It has twice the picture's size, and no shift is in its middle.
    """

    @classmethod
    def of(cls, picture: Array, hole: Array) -> "Likeness":
        """For a picture of log radiance."""
        known, distances = ~hole, fields.distance_from(hole)
        near, rim = known & (distances <= 12), known & (distances <= 3)
        grey = picture @ np.full(3, 1 / 3, np.float32)
        detail = (grey - fields.blur_within(grey, known, 2.0)) * known
        edges = (grey - fields.blur_within(grey, known, 6.0)) * known
        grain = 2 * float(np.median(np.abs(detail[near]))) + 0.004
        fine = detail / (np.abs(detail) + 2 * grain)
        broad = 1.5 * edges / (np.abs(edges) + 6 * grain + 0.1)

        energy = fields.blur_within(detail**2 + 0.3 * edges**2, known, 3.5)
        roughness = 0.35 * np.log(energy + 0.3 * grain**2)
        color = fields.blur_within(picture, known, 2.0) @ _OPPONENTS
        # An edge that meets the rim says nothing about the middle of the hole, so guess it calm.
        calm = cv2.erode(np.where(known, roughness, roughness.max()), np.ones((7, 7), np.uint8))
        guess = fields.spread(np.dstack([color, np.minimum(roughness, calm + 0.25)]), known)
        look = np.where(known[..., None], np.dstack([color, roughness]), guess)
        doubt = fields.spread(dot(color, color), known) - dot(guess[..., :3], guess[..., :3])
        certainty = (0.05 + 0.6 / (1 + np.maximum(doubt, 0) / 0.03)) * hole

        # A speck is lost in the blurred colour, and would be seen at once if it were doubled.
        specks = np.abs(detail) > 1.5 * np.quantile(np.abs(detail[near]), 0.995) + 0.1
        strangeness = np.minimum(_gaps(color, color[rim]), 1) + 0.5 * fields.grown(specks, 2.5)
        return cls(np.dstack([fine, broad]), look, certainty, strangeness, _rhythm(fine, distances))


def _gaps(colors: Array, palette: Array) -> Array:
    """The squared distance from each colour to the nearest of a palette."""
    palette = palette[:: 1 + len(palette) // 64]
    products = -2 * palette @ colors.reshape(-1, 3).T + dot(palette, palette)[:, None]
    return np.maximum(products.min(axis=0).reshape(colors.shape[:2]) + dot(colors, colors), 0)


def _rhythm(fine: Array, distances: Array) -> Array:
    """One piece sees too little to keep step with a wallpaper or a paving. The whole rim does."""
    known = (distances > 0).astype(np.float32)
    near = known * np.exp(-distances / (0.12 * max(fine.shape)))
    # Lines count whether they catch the light or lie in shade.
    lines = (np.abs(fine) - fields.blur_within(np.abs(fine), known, 4.0)) * known
    power, shape = fine**2 + lines**2, [2 * side for side in fine.shape]
    agreement = Correlator([fine, lines], shape)([fine * near, lines * near])
    scale = Correlator([power, known], shape)([near, power * near]) + 0.3 * np.vdot(power, near)
    likeness = np.roll(2 * agreement / (scale + 1e-6), fine.shape, axis=(0, 1))
    chance = max(float(np.sqrt(np.mean(likeness**2))), 0.015)
    return smoothstep(likeness, 3 * chance, 8 * chance)
