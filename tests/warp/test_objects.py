from dataclasses import replace

import numpy as np
import pytest

from spheredrag import SphereDragError
from spheredrag.data.area import Area, Bitmap
from spheredrag.geometry.sphere import unit
from spheredrag.geometry.views import Equirect
from support.traced import (
    RAYS,
    UP,
    Card,
    area_of,
    at,
    changed,
    degrees_from,
    disc,
    gravel,
    sky,
    stops,
    warped,
)

GRAVEL = gravel()
X, Y = np.eye(3)[:2]


def far(longitude, latitude):
    return Card.facing_us(at(longitude, latitude), 0.3, 0.25, upright=False)


def standing(x, y):
    return Card.facing_us([x, y, -1.1], 0.7, 0.8)


RUG = Card(np.array([-2.0, 0.5, -1.5]), 0.4 * X, 0.3 * Y)
PANEL = Card(np.array([0.7, 0.1, 2.0]), 0.4 * X, 0.3 * Y)
POSTER = Card(np.array([-2.5, 0.9, 0.5]), 0.5 * unit([0.4, 1, 0]), 0.35 * UP)
MOVES = {
    "sky, over the seam": ("sky", far(170, 20), far(-165, 35)),
    "sky, beside the pole": ("sky", far(30, 30), far(-90, 85)),
    "standing, nearer": ("standing", standing(3, 0.5), standing(1.8, -1)),
    "standing, onto the seam": ("standing", standing(-2, 1), standing(-2.8, 0)),
    "flat, over the seam": ("flat", RUG, RUG.shifted(0.3, -1.2, 0)),
    "flat, onto the nadir": ("flat", RUG, RUG.shifted(2, -0.5, 0)),
    "standing, from the nadir": ("standing", RUG.shifted(1.9, -0.4, 0), RUG),
    "flat, over the zenith": ("flat", PANEL, PANEL.shifted(-1.5, 0, 0)),
    "flat, from the zenith": ("flat", PANEL.shifted(-0.7, 0, 0), PANEL.shifted(0.8, 0, 0)),
    "wall, over the seam": ("wall", POSTER, POSTER.shifted(-0.48, -1.2, 0.3)),
}


def misfit(picture, card):
    """In stops rms, on the card."""
    inside = card.covers(0.85)
    return np.sqrt(np.mean(np.log2(picture / card.over(picture))[inside] ** 2))


def moved(old, new, *points, backdrop=GRAVEL, **options):
    drags = [(old.point(*point), new.point(*point)) for point in points or [(0.2, -0.3)]]
    return warped(old.over(backdrop), *drags, selection=area_of(old.covers()), **options)


@pytest.mark.parametrize("move", MOVES)
def test_an_object_moves_as_its_anchor_says(move):
    anchor, old, new = MOVES[move]
    after, report = moved(
        old, new, (0, 0) if anchor in ("sky", "standing") else (0.2, -0.3), anchor=anchor
    )
    assert misfit(after, new) < 0.08
    assert abs(stops(after, GRAVEL)[old.covers() & ~new.covers(1.2)].mean()) < 0.15
    assert not changed(old.over(GRAVEL), after)[~old.covers(4) & ~new.covers(4)].any()
    assert report.drags[0].tracker_estimate_remaining_deg < 0.01


@pytest.mark.parametrize(
    ("move", "backdrop", "words"),
    [
        ("sky, over the seam", sky(), "far"),
        ("standing, nearer", GRAVEL, "standing"),
        ("flat, over the seam", GRAVEL, "flat"),
        ("flat, over the zenith", GRAVEL, "flat"),
        ("wall, over the seam", GRAVEL, "wall"),
    ],
)
def test_the_anchor_is_guessed_and_told(move, backdrop, words):
    _, old, new = MOVES[move]
    assert words in moved(old, new, backdrop=backdrop)[1].drags[0].subject


def test_two_drags_turn_and_scale():
    new = Card(RUG.centre + Y, 0.5 * unit(X + Y), 0.375 * unit(Y - X))
    after, _ = moved(RUG, new, (-0.5, 0), (0.6, 0.3), anchor="flat")
    assert misfit(after, new) < 0.08


def test_a_pin_on_an_object_is_a_pivot():
    new = replace(RUG, across=0.4 * Y, along=-0.3 * X)
    after, _ = moved(RUG, new, (0.7, 0), anchor="flat", pins=(RUG.point(),))
    assert misfit(after, new) < 0.08


def test_more_drags_bend_and_each_meets_its_target():
    card = Card.facing_us(at(180, 20), 0.7, 0.2, upright=False)
    before = card.over(GRAVEL)
    drags = [(card.point(u, 0), card.point(u, v)) for u, v in [(-0.8, 1), (0, -1.5), (0.8, 1)]]
    after, _ = warped(before, *drags, selection=area_of(card.covers()), anchor="sky")
    for handle, target in drags:
        old, new = (
            p[degrees_from(d) < 0.5].mean(axis=0) for p, d in [(before, handle), (after, target)]
        )
        assert new == pytest.approx(old, rel=0.05)


def test_separate_pieces_of_a_selection_follow_their_own_drags():
    starts, ends = [far(0, 20), far(60, 20)], [far(60, 20), far(120, 40)]
    before = starts[0].over(starts[1].over(GRAVEL))
    drags = [(old.point(), new.point()) for old, new in zip(starts, ends, strict=True)]
    selection = area_of(starts[0].covers() | starts[1].covers())
    after, _ = warped(before, *drags, selection=selection, anchor="sky")
    assert max(misfit(after, card) for card in ends) < 0.08


def shadow(card):
    floor = 1.5 * RAYS[..., :2] / np.maximum(-RAYS[..., 2:], 1e-3)
    return 1 - 0.7 * np.exp(-((floor - card.centre[:2]) ** 2).sum(axis=2) / 0.35**2)[..., None]


def test_a_contact_shadow_goes_with_its_object():
    old, new = standing(2, 0), standing(0, 2)
    after, _ = moved(
        old, new, (0, 0), backdrop=(GRAVEL * shadow(old)).astype("f4"), anchor="standing"
    )
    left, cast = ((shadow(card)[..., 0] < 0.7) & ~card.covers(1.05) for card in (old, new))
    assert abs(stops(after, GRAVEL)[left].mean()) < 0.15
    assert abs(stops(after, GRAVEL * shadow(new))[cast].mean()) < 0.25


def test_a_shadow_does_not_carry_the_green_of_what_grew_in_it():
    old, new = standing(2, 0), standing(0, 2)
    mossy = (GRAVEL * shadow(old) ** [1.3, 0.7, 1.3]).astype("f4")
    after, _ = moved(old, new, (0, 0), backdrop=mossy, anchor="standing")
    cast = (shadow(new)[..., 0] < 0.7) & ~new.covers(1.05)
    red, green, _ = np.log2(after / GRAVEL)[cast].mean(axis=0)
    assert red < -0.5 and green - red < 0.1


def test_a_copy_leaves_the_original():
    _, old, new = MOVES["standing, nearer"]
    after, _ = moved(old, new, (0, 0), anchor="standing", mode="copy")
    assert misfit(after, new) < 0.08
    assert not changed(old.over(GRAVEL), after)[old.covers(1.1)].any()


def test_nothing_changes_outside_the_mask_and_the_report_says_so():
    old, new = far(0, 20), far(40, 20)
    after, report = moved(old, new, (0, 0), anchor="sky", mask=disc(old.point(), 20))
    assert not changed(old.over(GRAVEL), after)[degrees_from(old.point()) > 20.01].any()
    assert report.drags[0].tracker_estimate_remaining_deg > 10
    assert "short" in report.notes[0]


def test_a_selection_of_another_resolution_fits():
    old, new = far(175, 20), far(120, 30)
    coarse = Bitmap.of(old.covers()[::2, ::2].astype(np.uint8) * 255, Equirect.whole(512, 256))
    after, _ = warped(
        old.over(GRAVEL), (old.point(), new.point()), selection=Area(coarse), anchor="sky"
    )
    assert misfit(after, new) < 0.08


def test_bad_values_beside_an_object_do_not_spread():
    old, new = far(0, 20), far(40, 20)
    before = old.over(GRAVEL)
    before[200, 470:473] = np.array([np.nan, np.inf, -1])[:, None]
    after, _ = warped(before, (old.point(), new.point()), selection=area_of(old.covers()))
    assert (~np.isfinite(after)).sum() <= 6
    assert (after < 0).sum() <= 3
    assert np.abs(stops(after[old.covers()], GRAVEL[old.covers()])).max() < 2


def test_an_empty_selection_and_a_removal_of_nothing_are_refused():
    with pytest.raises(SphereDragError, match="selection is empty"):
        warped(GRAVEL, (at(0, 0), at(9, 0)), selection=area_of(np.zeros(GRAVEL.shape[:2])))
    with pytest.raises(SphereDragError, match="nothing to remove"):
        warped(GRAVEL, mode="remove")
