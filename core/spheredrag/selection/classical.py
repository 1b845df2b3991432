"""Outlines from colour alone, by GrabCut, for machines that do not have SAM."""

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..image import fields
from .prompts import Prompt, Proposal, closedness

_SIDE = 192
_TRIAL_RADII = (0.1, 0.22, 0.42)
"""Of the picture's side. With one click, the thing's size is unknown."""


class ClassicalSegmenter:
    def __init__(self, picture: Array) -> None:
        self._scale = _SIDE / len(picture)
        self._picture = np.rint(fields.resized(picture, (_SIDE, _SIDE)) * 255).astype(np.uint8)

    def propose(self, prompt: Prompt) -> list[Proposal]:
        inside, outside = self._dots(prompt.inside), self._dots(prompt.outside)
        if prompt.previous is not None:
            wanted, unwanted = self._patch(inside), self._patch(outside)
            # An edge that blends into the backdrop has neither colour, and goes with its patch.
            outside |= fields.grown(unwanted, 5) & ~wanted
            guesses = [((prompt.previous > 0) | wanted) & ~outside]
        elif prompt.box is not None:
            left, top, right, bottom = (max(round(side * self._scale), 0) for side in prompt.box)
            guesses = [np.zeros_like(inside)]
            guesses[0][top : bottom + 1, left : right + 1] = True
        else:
            guesses = [fields.grown(inside, radius * _SIDE) for radius in _TRIAL_RADII]
        return [self._cut(guess, inside, outside) for guess in guesses]

    def _dots(self, points: Array) -> Array:
        dots = np.zeros((_SIDE, _SIDE), bool)
        x, y = (points * self._scale).astype(int).clip(0, _SIDE - 1).T
        dots[y, x] = True
        return fields.grown(dots, 1.5)

    def _patch(self, dots: Array) -> Array:
        """The dots, and what adjoins them in much the same colour."""
        patch = dots.copy()
        count, labels = cv2.connectedComponents(dots.view(np.uint8))
        for dot in (labels == label for label in range(1, count)):
            gaps = np.linalg.norm(self._picture - self._picture[dot].mean(axis=0), axis=2)
            patch |= fields.connected(gaps < 30, dot) & fields.grown(dot, 0.4 * _SIDE)
        return patch

    def _cut(self, guess: Array, inside: Array, outside: Array) -> Proposal:
        labels = np.where(guess, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
        allowed = fields.grown(guess, 8) & ~fields.border(guess.shape, 2)
        labels[~allowed | outside] = cv2.GC_BGD
        labels[inside] = cv2.GC_FGD
        at = fields.bounds(allowed | inside, 24)
        part, models = labels[at].copy(), np.zeros((2, 1, 65))
        cv2.setRNGSeed(0)
        cv2.grabCut(
            self._picture[at].copy(),
            part,
            (0, 0, 1, 1),
            models[0],
            models[1],
            3,
            cv2.GC_INIT_WITH_MASK,
        )
        labels[at] = part
        mask = fields.without_holes(fields.connected(labels % 2 == 1, inside)) & ~outside
        logits = 8 * (fields.distance_from(~mask) - fields.distance_from(mask)).clip(-3, 3)
        return Proposal(
            logits,
            closedness(self._picture / np.float32(255), mask) ** 2
            if mask.sum() > 2 * inside.sum()
            else 0.0,
        )
