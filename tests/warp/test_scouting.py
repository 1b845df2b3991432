"""Which of a segmenter's proposals is taken for the thing. Here the proposals are scripted."""

import numpy as np
import pytest

from spheredrag.image import fields
from spheredrag.image.canvas import Canvas
from spheredrag.image.panorama import Panorama
from spheredrag.selection import finding, sam
from spheredrag.selection.prompts import Proposal
from support.traced import RAYS, Card, at, degrees_from, paving

INNER, OUTER = (Card.facing_us([3, 0, 0], side, side) for side in (0.5, 1.2))


def scouted(monkeypatch, surround, propose):
    """The area of the choice, over the inner card's."""
    pixels = paving()
    pixels[OUTER.covers()] = np.broadcast_to(surround, RAYS.shape)[OUTER.covers()]
    pixels[INNER.covers()] = 0.02, 0.02, 0.6
    window = finding.Window.upright(at(0, 0), np.radians(80), 128)
    inner, outer = (
        Canvas(Panorama.of(card.covers().astype(np.float32))).render(window)[..., 0] > 0.5
        for card in (INNER, OUTER)
    )

    class Scripted:
        def __init__(self, picture):
            pass

        def propose(self, prompt):
            offers = propose(inner, outer, is_first=np.allclose(prompt.inside, 255.5))
            return [Proposal(np.where(m, 8, -8).astype(np.float32), score) for m, score in offers]

    monkeypatch.setattr(sam, "SamSegmenter", Scripted)
    look = finding._scout(Canvas(Panorama.of(pixels)), at(0, 0), np.radians(80), by_model=True)
    return look.proposal.area / inner.sum()


def test_a_clear_outline_counts_although_the_model_doubts_it(monkeypatch):
    def propose(inner, outer, is_first):
        return [(inner, 0.9), (outer, 0.05)]

    assert scouted(monkeypatch, (0.7, 0.1, 0.1), propose) > 4


@pytest.mark.parametrize("is_plain", [True, False])
def test_a_poster_goes_with_its_motif_and_a_wall_does_not(monkeypatch, is_plain):
    def propose(inner, outer, is_first):
        return [(inner if is_first else outer & ~fields.shrunk(inner, 0.5), 0.9)]

    stripes = (degrees_from(at(0, 90)) % 6 < 3)[..., None] | is_plain
    surround = np.where(stripes, (0.7, 0.1, 0.1), (0.05, 0.8, 0.1))
    assert (scouted(monkeypatch, surround, propose) < 1.2) == is_plain
