"""The lift alone. The "model" here returns the true edit, tone-mapped and at working size."""

import cv2
import numpy as np
import pytest

from spheredrag.geometry.charts import Window
from spheredrag.geometry.sphere import angle_between, arc, distance_to_arc, facing, from_angles
from spheredrag.geometry.views import Equirect
from spheredrag.image import resample
from spheredrag.image.canvas import Canvas, Patch
from spheredrag.image.panorama import Panorama
from spheredrag.image.tone import Tone, luminance
from spheredrag.lift.layers import Working
from spheredrag.lift.lift import lift

GRID = Equirect.whole(4096, 2048)


def at(longitude, latitude):
    return from_angles(np.radians(longitude), np.radians(latitude))


def texture(seed, shape, finest=0.8):
    """Equal contrast in every octave, as photographs have."""
    random = np.random.default_rng(seed)
    octaves = []
    for size in (1, 2, 4, 8, 16, 32):
        noise = random.standard_normal((shape[0] // size, shape[1] // size), np.float32)
        octaves.append(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC))
    return cv2.GaussianBlur(sum(octaves), (0, 0), finest) / 2


@pytest.fixture(scope="module")
def sky():
    colour = np.array([0.3, 0.45, 0.7], np.float32)
    return Canvas(Panorama.of(np.exp2(0.08 * texture(0, GRID.shape))[..., None] * colour))


def with_thing(canvas, centre, paint):
    box = GRID.around(centre, np.radians(12))
    local = box.all_directions() @ facing(centre).astype(np.float32)
    radiance = paint(canvas.read(box), local).astype(np.float32)
    return canvas.painted(Patch(box, radiance, np.ones(box.shape, bool)))


def ball(behind, local):
    skin = np.exp2(0.6 * texture(1, (256, 256)))[..., None] * np.float32([0.7, 0.3, 0.1])
    surface = resample.look_up(skin, Window.upright([1, 0, 0], np.radians(22), 256), local)
    cover = np.clip((np.radians(6) - angle_between(local, [1, 0, 0])) / GRID.pixel_angle, 0, 1)
    return behind + cover[..., None] * (surface - behind)


def sun(behind, local):
    degrees = np.degrees(angle_between(local, [1, 0, 0]))
    glow = 6 * np.exp(-degrees / 1.0)
    return behind + (2e5 * np.exp(-((degrees / 0.12) ** 2)) + glow)[..., None]


def working(kind, before, after, start, end):
    middle = arc(start, end, 0.5)
    view = Window.upright(middle, np.radians(100), 512)
    if kind == "panorama":
        view = Equirect.whole(1024, 512, facing(middle * [1, 1, 0]))
    tone = Tone.fitted(before.render(view), is_hdr=True)
    old, new = (tone.display_bytes(c.render(view)) / np.float32(255) for c in (before, after))
    editable = distance_to_arc(view.all_directions(), start, end) < np.radians(14)
    return Working(view, tone, old, old, new, editable)


def roughly(start, end):
    """Where a tracker might leave the handle: short, and off to one side."""
    return [(start, arc(arc(start, end, 0.9), [0, 0, 1], 0.01))]


MOVES = [((10, 5), (25, 9)), ((172, -20), (-174, -16)), ((-60, 50), (-38, 46))]


@pytest.mark.parametrize("kind", ["panorama", "window"])
@pytest.mark.parametrize("move", MOVES)
def test_moved_object_has_under_half_the_error_of_upsampling(sky, kind, move):
    start, end = at(*move[0]), at(*move[1])
    before, truth = with_thing(sky, start, ball), with_thing(sky, end, ball)
    small = working(kind, before, truth, start, end)
    box = GRID.around(end, np.radians(7))
    directions = box.all_directions()
    lifted = before.painted(*lift(before, small, roughly(start, end))).read(box)
    upsampled = small.tone.radiance(resample.look_up(small.after, small.view, directions))
    on_ball = angle_between(directions, end) < np.radians(6.2)
    ours, theirs = (
        np.sqrt(np.mean(np.log2(picture / truth.read(box))[on_ball] ** 2))
        for picture in (lifted, upsampled)
    )
    assert ours < 0.5 * theirs


@pytest.mark.parametrize("kind", ["panorama", "window"])
@pytest.mark.parametrize("move", MOVES)
def test_white_spot_arrives_with_its_energy(sky, kind, move):
    start, end = at(*move[0]), at(*move[1])
    before, truth = with_thing(sky, start, sun), with_thing(sky, end, sun)
    small = working(kind, before, truth, start, end)
    lifted = before.painted(*lift(before, small, roughly(start, end)))

    def energy(canvas, centre):
        box = GRID.around(centre, np.radians(4))
        return (luminance(canvas.read(box) - sky.read(box)) * box.solid_angles()).sum()

    assert energy(lifted, end) == pytest.approx(energy(before, start), rel=0.02)
    assert abs(energy(lifted, start)) < 0.002 * energy(before, start)


@pytest.mark.parametrize("kind", ["panorama", "window"])
def test_uncovered_area_gets_the_grain_and_tone_of_its_surroundings(sky, kind):
    start = at(10, 5)
    before = with_thing(sky, start, ball)
    small = working(kind, before, sky, start, start)
    box = GRID.around(start, np.radians(4))
    filled, truth = (
        np.log2(luminance(c.read(box))) for c in (before.painted(*lift(before, small, [])), sky)
    )
    ours, true = ((x - cv2.GaussianBlur(x, (0, 0), 1.5)).std() for x in (filled, truth))
    assert 0.7 < ours / true < 1.4
    assert abs((filled - truth).mean()) < 0.03


def test_edit_that_changes_nothing_returns_the_source(sky):
    start, end = at(10, 5), at(25, 9)
    before = with_thing(with_thing(sky, start, ball), end, sun)
    small = working("panorama", before, before, start, end)
    assert lift(before, small, [(start, end)]) == []

    # Nor do a model's blur and tint count as a change.
    copy = cv2.GaussianBlur(small.before, (0, 0), 1) * np.float32([0.95, 1, 0.97])
    flawed = Working(small.view, small.tone, small.before, copy, copy + 0.01, small.editable)
    assert lift(before, flawed, [(start, end)]) == []
