import os
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest

from spheredrag.bench.miniature import scene
from spheredrag.data import codec
from spheredrag.data.area import Area, Stroke
from spheredrag.data.edit import Drag, Edit
from spheredrag.engines.warp import engine
from spheredrag.engines.warp.subjects import Subject, understand
from spheredrag.files.reading import read_panorama
from spheredrag.geometry.sphere import as_direction
from spheredrag.image.canvas import Canvas
from spheredrag.image.comparison import before_and_after
from spheredrag.image.panorama import Panorama
from spheredrag.selection import sam
from support.traced import GRID, RAYS, Card, at, degrees_from, paving, stops, warped

PAVING = paving()
CARD = Card.facing_us([-2.5, 0.1, -1.1], 0.8, 0.8)
COURTYARD = str(files("spheredrag") / "samples" / "courtyard.exr")


@pytest.fixture(params=["classical", "sam"])
def either(request, monkeypatch):
    if request.param == "sam":
        monkeypatch.undo()
        request.getfixturevalue("with_sam")
    return request.param


def subject(pixels, handle, **options):
    edit = Edit((Drag(handle, at(100, -30)),), **options)
    (found,) = understand(Canvas(Panorama.of(pixels)), edit)
    return found


def selected(pixels, handle, **options):
    return subject(pixels, handle, **options).bitmap.coverage(RAYS) > 0.5


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_one_click_selects_an_object_on_the_seam(either):
    pixels = CARD.over(PAVING)
    assert overlap(selected(pixels, CARD.point()), CARD.covers()) > 0.93
    assert bool(subject(pixels, CARD.point()).notes) == (either == "classical")


def test_points_add_and_subtract(either):
    left, right = (degrees_from(at(longitude, -30)) < 5 for longitude in (0, 10))
    pixels = PAVING.copy()
    pixels[left], pixels[right] = (0.9, 0.1, 0.1), (0.1, 0.2, 0.9)
    assert overlap(selected(pixels, at(0, -30), include=(at(10, -30),)), left | right) > 0.9
    assert overlap(selected(pixels, at(0, -30), exclude=(at(10, -30),)), left & ~right) > 0.85


def test_a_click_removes_a_tripod_from_the_nadir(either):
    x, y = np.moveaxis(RAYS[..., :2], -1, 0)
    radius, turn = np.hypot(x, y), np.arctan2(y, x)
    legs = (radius * np.abs(np.sin(1.5 * turn)) < 0.04) & (radius < 0.4)
    tripod = ((radius < 0.12) | legs) & (RAYS[..., 2] < 0)
    before = np.where(tripod[..., None], np.float32(0.01), PAVING)
    after, _ = warped(before, (at(0, -89), at(0, -89)), mode="remove")
    assert stops(after, PAVING)[tripod].min() > -1.5
    assert abs(stops(after, PAVING)[tripod].mean()) < 0.15


def test_a_click_on_a_blot_selects_the_whole_patterned_object(with_sam):
    pixels = PAVING.copy()
    pixels[CARD.covers()] = 0.1, 0.7, 0.1
    for u, v in [(0, 0), (0.6, 0.55), (-0.6, -0.5)]:
        pixels[degrees_from(CARD.point(u, v)) < 2.5] = 0.1, 0.1, 0.8
    assert overlap(selected(pixels, CARD.point()), CARD.covers()) > 0.9


def test_strokes_touch_up_what_was_found():
    extra, gap = at(160, -20), CARD.point(0.5, 0.5)
    strokes = Stroke((extra,), 2), Stroke((gap,), 2, erase=True)
    found = selected(CARD.over(PAVING), CARD.point(), selection=Area(strokes=strokes))
    expected = CARD.covers() & (degrees_from(gap) > 2) | (degrees_from(extra) < 2)
    assert overlap(found, expected) > 0.93


def test_pixels_changed_in_place_are_looked_at_anew():
    pixels = CARD.over(PAVING)
    selected(pixels, CARD.point())
    smaller = Card.facing_us(CARD.centre, 0.4, 0.5)
    pixels[:] = smaller.over(PAVING)
    assert overlap(selected(pixels, CARD.point()), smaller.covers()) > 0.85


def test_a_second_look_embeds_nothing(with_sam, monkeypatch):
    pixels = CARD.over(PAVING)
    first = subject(pixels, CARD.point())
    monkeypatch.setattr(sam.SamSegmenter, "__init__", lambda *_: pytest.fail("embedded again"))
    assert subject(pixels.copy(), CARD.point()) == first


def test_subjects_are_plain_data_and_fit_another_resolution():
    pixels = CARD.over(PAVING)
    found = codec.decode(Subject, codec.encode(subject(pixels, CARD.point())), "subject")
    half = Canvas(Panorama.of(pixels[::2, ::2]))
    outcome = engine.run(half, Edit((Drag(CARD.point(), at(100, -30)),)), subjects=[found])
    there, here = (outcome.canvas.sample(np.array([d])) for d in (at(100, -30), CARD.point()))
    assert there == pytest.approx(half.sample(np.array([CARD.point()])), rel=0.15)
    assert here[0, 0] < 0.35


@pytest.mark.parametrize("place", ["middle", "seam", "high", "pole"])
def test_the_large_flat_shapes_of_the_miniature_move(place, either):
    shapes = scene(3, place)
    after, _ = warped(shapes.before, (shapes.handle, shapes.target))
    assert shapes.way_left(after) < 0.25
    assert shapes.pixel_error(after) < 0.5


def test_the_dog_in_the_courtyard_crosses_the_seam_whole(with_sam):
    before = Canvas(read_panorama(COURTYARD).panorama)
    head, paw, tail, target = (
        as_direction(GRID.directions(*p))
        for p in [(75.0, 345.0), (95.0, 386.0), (124.0, 381.0), (975.0, 350.0)]
    )
    edit = Edit((Drag(head, target),))
    (dog,) = understand(before, edit)
    assert dog.anchor == "standing"
    assert dog.bitmap.coverage(np.array([head, paw, tail])).min() > 0.9
    after = engine.run(before, edit).canvas
    fur = before.sample(np.array([head]), 0.02)
    assert after.sample(np.array([target]), 0.02) == pytest.approx(fur, rel=0.2)
    assert after.sample(np.array([head]), 0.02).max() < 0.4 * fur.max()
    picture = before_and_after(before, after, edit)
    left, right = picture[:, :640], picture[:, -640:]
    assert (left == (235, 64, 52)).all(axis=2).any()
    assert not (right == (235, 64, 52)).all(axis=2).any()


def run_offline(script, **environment):
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", **environment}
    command = [sys.executable, "-c", f"import sys, spheredrag\n{script}", COURTYARD]
    return subprocess.run(
        command, env=environment, check=True, capture_output=True, text=True
    ).stdout


def test_lights_stretches_and_given_selections_import_no_torch():
    script = """
import numpy as np
select = np.zeros((512, 1024), np.uint8)
select[330:370, 60:100] = 255
spheredrag.edit(sys.argv[1], drags=[((75, 345), (975, 350))], select=select, engine="warp")
spheredrag.edit(sys.argv[1], drags=[((75, 345), (95, 350))], mode="stretch", engine="warp")
spheredrag.edit(sys.argv[1].replace("courtyard", "sunset"), drags=[((614, 246), (560, 200))])
print("torch" in sys.modules)
"""
    assert run_offline(script) == "False\n"


def test_offline_without_the_model_colours_serve_and_say_so(tmp_path):
    script = """
done = spheredrag.edit(sys.argv[1], drags=[((75, 345), (975, 350))], engine="warp")
print(done.report.drags[0].subject, done.report.notes, "torch" in sys.modules)
"""
    said = run_offline(script, HF_HUB_CACHE=str(tmp_path))
    assert "standing" in said
    assert "selected by its colours" in said
    assert said.endswith("False\n")
