"""In 8 bits a sun is a burnt-out patch, often as wide as a hand and cut by the skyline."""

import numpy as np
import pytest

from spheredrag.data.edit import Drag, Edit
from spheredrag.engines.warp.subjects import are_lights
from spheredrag.geometry.sphere import angle_between, unit
from spheredrag.image.canvas import Canvas
from spheredrag.image.panorama import Panorama
from spheredrag.image.srgb import linear_to_srgb
from spheredrag.image.tone import Tone
from support.traced import AREAS, RAYS, area_of, at, degrees_from, warped

BLUE = np.array([0.1, 0.17, 0.35])
GRASS = np.array([0.12, 0.16, 0.03])
HILLS = RAYS[..., 2] < 0.03 + 0.02 * np.sin(14 * np.arctan2(RAYS[..., 1], RAYS[..., 0]))
LOW, HIGH, TARGET = at(0, 6), at(0, 50), at(140, 45)


def photo(glare=0.0, ground=GRASS):
    radiance = np.where(HILLS[..., None], ground, BLUE + np.asarray(glare)[..., None])
    return np.rint(255 * linear_to_srgb(np.minimum(radiance, 1))).astype(np.uint8)


def glare(direction, burnt_deg):
    return 0.85 * (burnt_deg / (degrees_from(direction) + 1e-3)) ** 2


def is_light(picture, handle):
    return are_lights(Canvas(Panorama.of(picture)), Edit((Drag(handle, TARGET),)))


def white(picture):
    return picture.min(axis=-1) >= 245


@pytest.mark.parametrize("start", [LOW, HIGH], ids=["low", "high"])
@pytest.mark.parametrize("burnt_deg", [3, 7, 12, 20])
def test_the_sun_lands_round_and_leaves_sky(start, burnt_deg):
    before = photo(glare(start, burnt_deg))
    after, report = warped(before, (start, TARGET))
    assert report.drags[0].subject == "a light"

    landed = white(after)
    centre = unit(np.tensordot(landed * AREAS, RAYS, 2))
    radius = np.degrees(np.sqrt((landed * AREAS).sum() / np.pi))
    assert np.degrees(angle_between(centre, TARGET)) < 0.2 * burnt_deg
    assert radius == pytest.approx(burnt_deg, rel=0.25)
    assert degrees_from(centre)[landed].max() < 1.1 * radius + 0.3
    old_place = white(before)
    assert after[old_place][:, 0].max() < photo()[old_place][:, 0].max() + 70


def test_sunlit_ground_below_it_stays_ground():
    before = photo(glare(LOW, 20), ground=4 * GRASS)
    after, _ = warped(before, (LOW, TARGET))
    _, green, blue = after[RAYS[..., 2] < -0.02].T
    assert (blue < 0.7 * green).all()


def test_it_sets_behind_the_hills():
    before = photo(glare(HIGH, 10))
    after, _ = warped(before, (HIGH, at(140, 5)))
    assert white(after)[~HILLS & (degrees_from(at(140, 5)) < 6)].all()
    assert not white(after)[HILLS].any()


def test_it_fades_inside_a_mask():
    before = photo(glare(HIGH, 8))
    mask = area_of((degrees_from(HIGH) < 40) | (degrees_from(TARGET) < 20))
    after, _ = warped(before, (HIGH, TARGET), mask=mask)
    rim = np.abs(degrees_from(TARGET) - 18.5) < 0.5
    assert white(after)[degrees_from(TARGET) < 4].all()
    assert np.abs(after.astype(int) - before)[rim].max() < 12


def test_an_oval_sun_leaves_no_ghost():
    before = photo(sum(glare(at(azimuth, 40), 2) for azimuth in (-6, -3, 0, 3, 6)))
    after, _ = warped(before, (at(0, 40), TARGET))
    assert np.ptp(after[white(before)][:, 0]) < 15


@pytest.mark.parametrize("place", [LOW, HIGH], ids=["a dome", "a cloud"])
@pytest.mark.parametrize("radius_deg", [3, 8, 20])
def test_a_white_thing_against_the_sky_is_no_sun(place, radius_deg):
    picture = photo(np.clip(radius_deg - degrees_from(place), 0, 1))
    assert not is_light(picture, place)


def test_a_sun_under_a_soft_highlight_curve_is_found():
    haze = 1 + 3 * np.exp(-np.abs(RAYS[..., 2:]) / 0.25)
    sky = 3 * BLUE * haze * (1 + 12 / (degrees_from(LOW) + 0.1))[..., None]
    assert is_light(Tone(shoulder=True).display_bytes(np.where(HILLS[..., None], GRASS, sky)), LOW)


def test_pale_haze_in_a_gap_of_the_skyline_is_no_sun():
    gap = at(0, 2.5)
    assert not is_light(photo(0.68 * np.exp(-degrees_from(gap) / 25)), gap)
