import numpy as np
import pytest

from spheredrag import SphereDragError
from support.traced import (
    RAYS,
    area_of,
    at,
    changed,
    contrast,
    degrees_from,
    gravel,
    paving,
    sky,
    stops,
    warped,
)

GRAVEL, PAVING = gravel(), paving()


def refilled(truth, place, radius_deg=9, **options):
    hole = degrees_from(place) < radius_deg
    before = np.where(hole[..., None], np.array([0.9, 0.1, 0.6], np.float32), truth)
    return warped(before, selection=area_of(hole), mode="remove", **options)[0], hole


@pytest.mark.parametrize(
    ("truth", "place"),
    [
        *((GRAVEL, at(*place)) for place in [(30, 5), (180, -25), (0, -90), (70, 84)]),
        *((PAVING, at(*place)) for place in [(30, -35), (180, -50), (0, -90)]),
    ],
)
def test_a_fill_has_the_true_contrast_and_tone(truth, place):
    after, hole = refilled(truth, place)
    assert 0.7 < contrast(after, hole) / contrast(truth, hole) < 1.4
    assert abs(stops(after, truth)[hole].mean()) < 0.15
    assert not changed(truth, after)[degrees_from(place) > 25].any()


@pytest.mark.parametrize("place", [at(180, -45), at(0, -90)])
def test_the_joints_of_a_paving_run_on_through_the_hole(place):
    after, hole = refilled(PAVING, place, 12)
    assert np.corrcoef(after[hole][:, 0], PAVING[hole][:, 0])[0, 1] > 0.85


def test_the_horizon_and_the_sky_s_gradient_run_on_through_the_hole():
    truth = sky()
    after, hole = refilled(truth, at(180, 2), 12)
    assert np.abs(stops(after, truth)[hole & (np.abs(RAYS[..., 2]) > 0.015)]).max() < 0.15


def test_a_lamp_beside_the_hole_is_not_copied():
    truth = GRAVEL.copy()
    for longitude in (-14, 14):
        truth[degrees_from(at(longitude, 10)) < 1] = 300
    for seed in range(3):
        after, hole = refilled(truth, at(0, 10), seed=seed)
        assert after[hole].max() < 1.2 * GRAVEL.max()


def test_a_seed_repeats_and_another_gives_another_fill():
    first, again, other = (refilled(GRAVEL, at(0, -30), seed=seed)[0] for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert changed(first, other)[degrees_from(at(0, -30)) < 8].mean() > 0.5


@pytest.mark.parametrize("radius_deg", [100, 181])
def test_a_selection_of_most_of_the_sphere_is_refused(radius_deg):
    with pytest.raises(SphereDragError, match="too large"):
        refilled(GRAVEL, at(10, -60), radius_deg)


def test_the_parts_of_a_selection_are_removed_wherever_they_lie():
    holes = np.any([degrees_from(at(*p)) < 4 for p in [(0, 0), (180, 10), (50, -90)]], axis=0)
    before = np.where(holes[..., None], np.float32(9), GRAVEL)
    after, _ = warped(before, selection=area_of(holes), mode="remove")
    assert np.abs(stops(after, GRAVEL)[holes]).max() < 1.5


@pytest.mark.parametrize("radius_deg", [0.3, 50, 80])
def test_a_hole_of_any_size_is_filled(radius_deg):
    after, hole = refilled(GRAVEL, at(10, -60), radius_deg)
    assert np.abs(np.log2(after[hole][:, 0] / after[hole][:, 1])).max() < 0.5


@pytest.mark.parametrize("longitude", [0, 40, 180])
def test_a_curved_kerb_is_not_broken_by_the_hole(longitude):
    kerb = np.abs(degrees_from(at(0, -90)) - 50) < 2
    truth = np.where(kerb[..., None], GRAVEL * np.float32([4, 0.5, 0.5]), GRAVEL)
    after, hole = refilled(truth, at(longitude, -40), 12)
    is_red = after[..., 0] > 3 * after[..., 1]
    assert is_red.any(axis=0).all()
    assert np.abs(degrees_from(at(0, -90))[is_red & hole] - 50).max() < 7
