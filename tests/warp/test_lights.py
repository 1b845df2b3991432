from itertools import pairwise

import numpy as np
import pytest

from spheredrag.data.edit import Drag, Edit, LightChange
from spheredrag.engines.warp.subjects import are_lights
from spheredrag.geometry.sphere import angle_between, unit
from spheredrag.image.canvas import Canvas
from spheredrag.image.panorama import Panorama
from spheredrag.image.srgb import linear_to_srgb
from support.traced import (
    AREAS,
    GRID,
    RAYS,
    area_of,
    at,
    changed,
    degrees_from,
    disc,
    gravel,
    sky,
    stops,
    sun,
    warped,
)

SKY = sky()
JOURNEYS = {
    "plain": (at(20, 25), at(-60, 40)),
    "over the seam": (at(179, 30), at(-140, 20)),
    "onto the seam": (at(100, 20), at(180, 35)),
    "from the zenith": (at(40, 89.6), at(-100, 25)),
    "from the very zenith": (at(0, 90), at(60, 30)),
    "to the zenith": (at(0, 20), at(0, 90)),
    "over the pole": (at(10, 70), at(-170, 65)),
}


def light_at(picture, backdrop, direction, radius_deg=25):
    """The energy in each channel and the centre of what a picture adds to its backdrop."""
    added = (picture - backdrop) * (AREAS * (degrees_from(direction) < radius_deg))[..., None]
    return added.sum(axis=(0, 1)), unit(np.tensordot(added[..., 1], RAYS, 2))


def spread_of(picture, direction):
    """The light's standard deviations along its two axes, in degrees."""
    near = degrees_from(direction) < 8
    covariance = np.cov(RAYS[near].T, aweights=(picture[..., 1] * AREAS)[near])
    return np.degrees(np.sqrt(np.linalg.eigvalsh(covariance)[1:]))


@pytest.mark.parametrize("width_deg", [0.2, 1.0])
@pytest.mark.parametrize("journey", JOURNEYS)
def test_a_sun_lands_with_its_energy_and_leaves_plain_sky(journey, width_deg):
    start, end = JOURNEYS[journey]
    before = SKY + sun(start, width_deg, 8000 / width_deg**2)
    after, report = warped(before, (start, end))
    energy, centre = light_at(after, SKY, end)
    assert report.drags[0].subject == "a light"
    assert np.degrees(angle_between(centre, end)) < 0.3
    assert energy == pytest.approx(light_at(before, SKY, start)[0], rel=0.02)
    assert np.abs(stops(after, SKY + sun(end))[degrees_from(start) < 10]).max() < 0.15


@pytest.mark.parametrize("journey", ["from the zenith", "to the zenith"])
def test_a_sun_stays_round_at_any_latitude(journey):
    start, end = JOURNEYS[journey]
    before = SKY + sun(start, 1.5)
    after, _ = warped(before, (start, end))
    assert spread_of(after, end) == pytest.approx(spread_of(before, start), rel=0.04)


@pytest.mark.parametrize("journey", JOURNEYS)
def test_a_lamp_lands_with_its_energy_and_leaves_its_ceiling(journey):
    start, end = JOURNEYS[journey]
    room = gravel()
    before = room + sun(start, 1.5, 200)
    after, _ = warped(before, (start, end))
    energy, centre = light_at(after, room, end)
    assert np.degrees(angle_between(centre, end)) < 0.3
    assert energy == pytest.approx(light_at(before, room, start)[0], rel=0.02)
    assert abs(stops(after, room)[degrees_from(start) < 6].mean()) < 0.15


def test_what_stands_before_the_sun_stays():
    start = at(0, 12)
    trunk = (np.abs(RAYS[..., 1] - 0.07) < 0.02) & (RAYS[..., 0] > 0) & (RAYS[..., 2] < 0.35)
    before = np.where(trunk[..., None], np.float32(0.02), SKY + sun(start))
    after, _ = warped(before, (start, at(120, 40)))
    assert np.abs(stops(after, before)[trunk]).max() < 0.1
    assert after[degrees_from(at(120, 40)) < 10].min() > SKY[:256].min()


def hazy_sun(direction):
    haze = 6 / (1 + degrees_from(direction) / 3) * np.exp(-degrees_from(direction) / 25)
    return sun(direction) + haze[..., None].astype(np.float32)


def test_a_sun_between_buildings_leaves_sky():
    start = at(0, 30)
    gap = (np.abs(RAYS[..., 1]) < 0.15) & (RAYS[..., 2] < 0.72)
    buildings = (degrees_from(start) < 70) & ~gap
    before = np.where(buildings[..., None], np.float32(0.03), SKY + hazy_sun(start))
    after, _ = warped(before, (start, at(180, 40)))
    left = stops(after, SKY)[gap & (degrees_from(start) < 12)]
    # The haze that reaches past the last of the sky cannot be told from the sky, and stays.
    assert 0 < left.min() < left.max() < 1
    assert np.abs(stops(after, before)[buildings]).max() < 0.1


def test_a_sun_beside_a_bright_cloud_takes_only_its_own_glow():
    start, end = at(0, 35), at(180, 35)
    lumps = 1 + 0.5 * np.sin(90 * RAYS[..., 1:2]) * np.sin(90 * RAYS[..., 2:])
    cloud = (degrees_from(at(0, 47)) < 10)[..., None] * 8 * lumps.astype(np.float32)
    after, _ = warped(SKY + hazy_sun(start) + cloud, (start, end))
    assert np.abs(stops(after, SKY)[degrees_from(at(0, 27)) < 5]).max() < 0.3
    assert np.abs(stops(after, SKY + hazy_sun(end))[degrees_from(at(180, 27)) < 5]).max() < 0.4


def test_the_black_ring_that_resizing_puts_round_a_sun_goes_with_it():
    start = at(0, 30)
    before = SKY + sun(start, 0.2, 200_000)
    before[np.abs(degrees_from(start) - 1) < 0.2] = 0
    after, _ = warped(before, (start, at(180, 40)))
    assert np.abs(stops(after, SKY)[degrees_from(start) < 5]).max() < 0.15


def test_strength_color_and_size_change_a_light_in_place():
    place = at(-30, 40)
    before = SKY + sun(place, 1.0)
    after, _ = warped(before, (place, place), light=LightChange(0.5, (1, 2, 3), 2))
    expected = light_at(before, SKY, place)[0] * [0.5, 1, 1.5]
    assert light_at(after, SKY, place)[0] == pytest.approx(expected, rel=0.02)
    assert spread_of(after, place) == pytest.approx(2 * spread_of(before, place), rel=0.05)


def test_a_light_is_copied_and_removed():
    start, end = at(0, 40), at(150, 30)
    before = SKY + sun(start)
    energy = light_at(before, SKY, start)[0]
    copied, _ = warped(before, (start, end), mode="copy")
    assert not changed(before, copied)[degrees_from(start) < 30].any()
    assert light_at(copied, SKY, end)[0] == pytest.approx(energy, rel=0.02)
    removed, _ = warped(before, (start, start), mode="remove")
    assert np.abs(stops(removed, SKY)).max() < 0.15


def test_a_glow_fades_out_before_the_edge_of_a_mask():
    start, end = at(0, 40), at(8, 40)
    before = SKY + sun(start)
    after, _ = warped(before, (start, end), mask=disc(at(4, 40), 12))
    angles = degrees_from(at(4, 40))
    assert not changed(before, after)[angles > 12.01].any()
    assert np.abs(stops(after, before)[angles > 11.5]).max() < 0.05
    assert light_at(after, SKY, end)[0] == pytest.approx(light_at(before, SKY, start)[0], rel=0.02)


def test_a_clipped_sun_in_a_photo_stays_white():
    start, end = at(0, 40), at(120, 50)
    photo = np.rint(255 * linear_to_srgb(np.minimum(0.4 * SKY + 0.3 * sun(start), 1))).astype("u1")
    after, report = warped(photo, (start, end))
    assert report.drags[0].subject == "a light"
    assert after[degrees_from(end) < 1].min() >= 250
    assert after[degrees_from(start) < 3][:, 0].max() < 120


def test_only_what_shines_is_taken_for_a_light():
    place, ball = at(0, 30), at(90, -30)
    pixels = SKY + sun(place)
    pixels[degrees_from(ball) < 5] = 0.9

    def taken(*handles, **options):
        drags = tuple(Drag(handle, at(50, 10)) for handle in handles)
        return are_lights(Canvas(Panorama.of(pixels)), Edit(drags, **options))

    assert taken(place)
    assert taken(at(2, 31))
    assert taken(place, selection=area_of(degrees_from(place) < 3))
    assert taken(ball, subject="light")
    assert not taken(ball)
    assert not taken(place, ball)
    assert not taken(at(20, 30))
    assert not taken(place, subject="object")
    assert not taken(place, mode="stretch")


def test_a_sun_of_one_pixel_keeps_its_energy():
    before = SKY.copy()
    before[3, 700] = 1e6
    start, end = GRID.directions(700.0, 3.0), at(10.1, 20.2)
    after, _ = warped(before, (start, end))
    energy, centre = light_at(after, SKY, end)
    assert energy == pytest.approx(light_at(before, SKY, start)[0], rel=0.02)
    assert np.degrees(angle_between(centre, end)) < 0.3


ROOM = np.full_like(SKY, 0.2)


def bulb(latitude, longitude=0):
    return np.float32([300] * 3) * (degrees_from(at(longitude, latitude)) < 1)[..., None]


def test_a_lamp_takes_its_pool_of_light_along():
    def lit(longitude):
        pool = 1.5 * np.exp(-((degrees_from(at(longitude, 45)) / 4) ** 2))
        return ROOM + bulb(40, longitude) + pool[..., None].astype(np.float32)

    after, _ = warped(lit(0), (at(0, 40), at(180, 40)))
    assert np.abs(stops(after, ROOM)[degrees_from(at(0, 45)) < 15]).max() < 0.3
    assert np.abs(stops(after, lit(180))[degrees_from(at(180, 47)) < 3]).max() < 0.5
    assert light_at(after, ROOM, at(180, 40))[0] == pytest.approx(
        light_at(lit(0), ROOM, at(0, 40))[0], rel=0.02
    )


def test_a_white_panel_beside_a_lamp_stays():
    panel = degrees_from(at(0, 49)) < 6
    before = np.where(panel[..., None], np.float32(0.9), ROOM) + bulb(40)
    after, _ = warped(before, (at(0, 40), at(180, 40)))
    assert np.abs(stops(after, before)[degrees_from(at(0, 51)) < 3]).max() < 0.15


def test_a_lamp_among_dark_trees_leaves_them_dark():
    trees = degrees_from(at(0, 15)) < 7
    backdrop = np.where(trees[..., None], np.float32(0.02), SKY)
    glare = 20 * np.exp(-degrees_from(at(0, 15)) / 0.8, dtype=np.float32)[..., None]
    after, _ = warped(backdrop + bulb(15) + glare, (at(0, 15), at(120, 40)))
    assert stops(after, backdrop)[degrees_from(at(0, 15)) < 6].max() < 1.5


def test_a_lamp_does_not_stain_a_dark_beam_with_its_old_ceiling():
    stain = degrees_from(at(3, 40)) < 2
    beam = (np.abs(RAYS[..., 2] - at(180, 40)[2]) < 0.045) & (degrees_from(at(180, 40)) < 40)
    room = np.where(beam[..., None], np.float32(0.02), 1) * ROOM
    before = np.where(stain[..., None], np.float32([1, 1, 1.3]), 1) * room + bulb(40)
    after, _ = warped(before, (at(0, 40), at(180, 40)))
    landed = after[degrees_from(at(184, 40)) < 0.7]
    assert (landed[:, 2] / landed[:, 0]).max() < 2


def test_a_window_in_a_lamps_glow_keeps_its_light():
    window, distance = degrees_from(at(0, 28)) < 3, degrees_from(at(0, 40))[..., None]
    room = np.where(window[..., None], np.float32(8), ROOM)
    lamp = 150 * (distance < 2.5) + 2 * np.exp(-distance / 5)
    after, _ = warped(room + lamp.astype(np.float32), (at(0, 40), at(180, 40)))
    assert np.abs(stops(after, room)[window]).max() < 0.1


def test_a_second_sun_in_the_glow_of_the_first_keeps_its_energy():
    start, other = at(0, 30), at(16, 30)
    before = SKY + hazy_sun(start) + sun(other)
    after, _ = warped(before, (start, at(180, 40)))
    assert light_at(after, SKY, other, 2)[0] == pytest.approx(
        light_at(SKY + sun(other), SKY, other, 2)[0], rel=0.02
    )


def test_a_spotlight_in_a_lamps_pool_keeps_its_energy():
    pool = 1.5 * np.exp(-((degrees_from(at(0, 45)) / 5) ** 2), dtype=np.float32)[..., None]
    room = ROOM + np.float32(300) * (degrees_from(at(0, 50)) < 0.6)[..., None]
    after, _ = warped(room + bulb(40) + pool, (at(0, 40), at(180, 40)))
    assert light_at(after, ROOM, at(0, 50), 1.5)[0] == pytest.approx(
        light_at(room, ROOM, at(0, 50), 1.5)[0], rel=0.05
    )


def test_sunlit_leaves_beside_the_new_sun_keep_their_colour():
    tree = degrees_from(at(190, 28)) < 3
    leaves = SKY * np.float32([1.2, 0.9, 0.15])
    scene = np.where(tree[..., None], leaves, SKY)
    after, _ = warped(scene + hazy_sun(at(0, 30)), (at(0, 30), at(180, 30)))
    assert np.abs(np.log2(after / scene))[tree].max() < 0.1
    assert stops(after, SKY)[degrees_from(at(170, 28)) < 3].min() > 0.5


def test_a_sky_without_any_blue_takes_the_glow_too():
    red = np.float32([3, 1, 0])
    after, _ = warped((SKY + hazy_sun(at(0, 30))) * red, (at(0, 30), at(180, 30)))
    assert stops(after, SKY * red)[degrees_from(at(170, 28)) < 3].min() > 0.5


def test_a_sun_can_be_moved_again_and_again_over_a_hazy_horizon():
    hazy = SKY * (1 + 3 * np.exp(-np.abs(RAYS[..., 2:]) / 0.25))
    path = [at(0, 20), at(40, 35), at(55, 30), at(30, 45), at(-20, 30)]
    picture = hazy * (1 + 15 * np.exp(-degrees_from(path[0]) / 9))[..., None] + sun(path[0])
    at_once, _ = warped(picture, (path[0], path[-1]))
    for start, end in pairwise(path):
        picture, _ = warped(picture, (start, end))
    open_sky = (RAYS[..., 2] > 0.05) & (degrees_from(path[-1]) > 3)
    assert np.abs(stops(picture, at_once))[open_sky].max() < 0.3


def test_a_light_beside_the_new_sun_is_not_brightened_with_the_sky():
    beacon = degrees_from(at(188, 30)) < 0.6
    scene = np.where(beacon[..., None], np.float32(2000), SKY)
    after, _ = warped(scene + hazy_sun(at(0, 30)), (at(0, 30), at(180, 30)))
    assert after[beacon] == pytest.approx(2000, rel=0.02)
