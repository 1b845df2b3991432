"""What a segmenter is asked, and what it answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..image import fields


@dataclass(frozen=True, eq=False)
class Prompt:
    """Points are rows of (x, y) in the picture's pixels."""

    inside: Array
    outside: Array = field(default_factory=lambda: np.zeros((0, 2)))
    box: tuple[float, float, float, float] | None = None
    """Left, top, right and bottom."""
    previous: Array | None = None
    """The logits of the proposal that this prompt corrects."""


@dataclass(frozen=True, eq=False)
class Proposal:
    logits: Array
    """Positive on the thing. They cover the picture, at a lower resolution."""
    score: float
    """The segmenter's own opinion, from 0 to 1."""

    @cached_property
    def mask(self) -> Array:
        return self.logits > 0

    @property
    def area(self) -> int:
        return int(self.mask.sum())

    @property
    def stability(self) -> float:
        """Near 1 if the outline is crisp, so that it hardly depends on the threshold."""
        return float((self.logits > 1).sum() / max(int((self.logits > -1).sum()), 1))

    @property
    def is_convincing(self) -> bool:
        """The model scores a whole thing low when it hesitates between it and a part."""
        return (self.stability > 0.78 and self.score > 0.2) or (
            self.stability > 0.65 and self.score > 0.4
        )

    def stands_out_in(self, picture: Array) -> bool:
        """A click on one blot of a rug can leave the whole rug with no score, but with an edge."""
        return self.is_enclosed and self.stability > 0.78 and closedness(picture, self.mask) > 0.85

    @property
    def is_four_sided(self) -> bool:
        outline = fields.contour(self.mask)
        corners = cv2.approxPolyDP(cv2.convexHull(outline), 0.03 * len(outline), closed=True)
        return len(corners) == 4 and bool(0.79 < cv2.contourArea(corners) / self.area < 1.05)

    @property
    def is_enclosed(self) -> bool:
        return not (self.mask & fields.border(self.mask.shape)).any()


def closedness(picture: Array, mask: Array) -> float:
    """The part of a mask's outline along which a picture of display values changes colour."""
    x, y = fields.contour(mask).T
    within, beyond = (fields.blur_within(picture, side, 1.5)[y, x] for side in (mask, ~mask))
    return float(np.mean(np.linalg.norm(within - beyond, axis=1) > 0.07))


class Segmenter(Protocol):
    def propose(self, prompt: Prompt) -> list[Proposal]: ...
