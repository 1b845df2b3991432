import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spheredrag import SphereDragError
from spheredrag.data.area import Area, Bitmap, Stroke
from spheredrag.data.edit import Drag, Edit, LightChange
from spheredrag.geometry.sphere import angle_between, as_direction, from_angles
from spheredrag.geometry.views import Equirect

GRID = Equirect.whole(32, 16)
STORED = Path(__file__).parents[1] / "data" / "edit-v1.json"

directions = st.builds(from_angles, st.floats(-3.14, 3.14), st.floats(-1.57, 1.57)).map(
    as_direction
)
drags = st.tuples(directions, directions).filter(lambda pair: angle_between(*pair) < 3)
pictures = st.integers(0, 999).map(
    lambda seed: np.random.default_rng(seed).choice(
        np.uint8([0, 90, 255]), GRID.shape, p=[0.98, 0.01, 0.01]
    )
)


def several(items, least=0):
    return st.lists(items, min_size=least, max_size=3).map(tuple)


strokes = st.builds(Stroke, several(directions, 1), st.floats(0, 180), st.booleans())
areas = st.builds(Area, st.none() | pictures.map(lambda p: Bitmap.of(p, GRID)), several(strokes))
edits = st.builds(
    Edit,
    drags=several(drags.map(lambda pair: Drag(*pair))),
    pins=several(directions),
    mask=st.none() | areas,
    selection=st.none() | areas,
    light=st.builds(LightChange, strength=st.floats(0, 10)),
    preset=st.sampled_from(["fast", "paper"]),
    overrides=st.fixed_dictionaries(
        {}, optional={"ar": st.booleans(), "strength": st.floats(0.1, 1)}
    ),
    prompt=st.text(),
    seed=st.integers(0, 2**32 - 1),
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=6,
)


def places(value):
    """Every (container, key) in parsed JSON."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@given(edits)
def test_edit_survives_json(edit):
    assert Edit.from_json(edit.to_json()) == edit


@given(st.data(), json_values)
def test_any_damage_to_the_json_is_either_harmless_or_one_line(data, value):
    stored = json.loads(STORED.read_text())
    container, key = data.draw(st.sampled_from(places(stored)))
    container[key] = value
    try:
        edit = Edit.from_json(json.dumps(stored))
        coverage = (edit.mask or Area()).coverage(GRID.all_directions())
    except SphereDragError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert 0 <= coverage.min() <= coverage.max() <= 1


def test_stored_version_1_opens_whole():
    edit = Edit.from_json(STORED.read_bytes())
    stored, written = json.loads(STORED.read_text()), json.loads(edit.to_json())
    assert {name: written[name] for name in stored} == stored
    assert edit.settings().iterations == 20 and edit.mask.bitmap.values.shape == (4, 6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", '"version"'),
        ('{"version": 2}', "Upgrade SphereDrag"),
        ('{"version": 1, "model": "other"}', "no field 'model'"),
        ('{"version": 1, "drags": [{"handle": [1, 0, 0]}]}', r"drags\[0\].target must be given"),
        ('{"version": 1, "pins": [[0, 0, 0]]}', "length 1"),
        ('{"version": 1, "overrides": {"strength": 7}}', "strength is 7"),
    ],
)
def test_malformed_json_names_its_fault(text, cause):
    with pytest.raises(SphereDragError, match=cause):
        Edit.from_json(text)


@given(pictures)
def test_bitmap_gives_its_picture_back_at_any_resolution(picture):
    bitmap = Bitmap.of(picture, GRID)
    doubled = bitmap.coverage(Equirect.whole(64, 32).all_directions())
    np.testing.assert_array_equal(np.rint(doubled * 255), picture.repeat(2, 0).repeat(2, 1))


@given(directions, st.floats(5, 60))
def test_brush_covers_the_same_solid_angle_anywhere(centre, radius):
    grid = Equirect.whole(512, 256)
    covered = Area(strokes=(Stroke((centre,), radius),)).coverage(grid.all_directions())
    cap = 2 * np.pi * (1 - np.cos(np.radians(radius)))
    assert (covered * grid.solid_angles()).sum() == pytest.approx(cap, rel=0.12)
