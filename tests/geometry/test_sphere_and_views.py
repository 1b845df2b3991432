import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spheredrag.geometry.charts import Window
from spheredrag.geometry.sphere import (
    angle_between,
    arc,
    distance_to_arc,
    enclosing_cap,
    facing,
    from_angles,
    to_angles,
    unit,
)
from spheredrag.geometry.views import Equirect

directions = st.builds(from_angles, st.floats(-np.pi, np.pi), st.floats(-np.pi / 2, np.pi / 2))
views = st.one_of(
    directions.map(lambda centre: Equirect.whole(64, 32, facing(centre))),
    st.builds(Window.upright, directions, st.floats(0.1, 2.2), st.just(48), st.just(32)),
)


@pytest.mark.parametrize(
    ("direction", "u", "v"),
    [
        ((1, 0, 0), 0.5, 0.5),
        ((0, 1, 0), 0.25, 0.5),
        ((1, 0, 1), 0.5, 0.75),
        ((1, 2, 3), 0.323792, 0.796116),
        ((-2, -1, -1), 0.926208, 0.366140),
    ],
)
def test_directions_fall_where_cycles_looks_them_up(direction, u, v):
    x, y = Equirect.whole(1000, 500).pixels(np.array(direction, float))
    assert ((x + 0.5) / 1000, 1 - (y + 0.5) / 500) == pytest.approx((u, v), abs=1e-6)


@given(views, st.floats(0, 47), st.floats(0, 31))
def test_pixels_survive_the_trip_through_directions(view, x, y):
    assert view.pixels(view.directions(x, y)) == pytest.approx((x, y), abs=1e-6)


@given(views, st.integers(0, 47), st.integers(1, 30))
def test_solid_angle_agrees_with_the_local_scale(view, x, y):
    area = np.linalg.norm(np.cross(*view.jacobian(x, y).T))
    assert np.broadcast_to(view.solid_angles(), view.shape)[y, x] == pytest.approx(area, rel=1e-3)


def test_pixels_cover_the_sphere_once():
    assert Equirect.whole(64, 32).solid_angles().sum() * 64 == pytest.approx(4 * np.pi)


@given(directions)
def test_facing_keeps_the_horizon_level_and_does_not_mirror(direction):
    rotation = facing(direction)
    np.testing.assert_allclose(rotation[:, 0], direction, atol=1e-7)
    np.testing.assert_allclose(rotation.T @ rotation, np.eye(3), atol=1e-9)
    assert np.linalg.det(rotation) == pytest.approx(1)
    assert rotation[2, 1] == pytest.approx(0, abs=1e-9)


def test_window_shows_the_panorama_the_same_way_round():
    window, panorama = Window.upright([1, 0, 0], 1.0, 33), Equirect.whole(64, 32)
    x, y = panorama.pixels(window.directions(30.0, 2.0))
    assert x > 32 and y < 15


def test_window_does_not_see_behind_itself():
    window = Window.upright([1, 0, 0], 1.0, 33)
    assert not window.contains(*window.pixels([-1.0, 0.0, 0.0]))


@given(directions, directions, st.floats(0, 1))
def test_arc_is_the_shortest_way_at_an_even_pace(start, end, fraction):
    way = angle_between(start, end)
    assume(way < 3.1)
    point = arc(start, end, fraction)
    assert angle_between(start, point) == pytest.approx(fraction * way, abs=1e-7)
    assert angle_between(point, end) == pytest.approx((1 - fraction) * way, abs=1e-7)


def test_midpoint_across_the_seam_is_on_the_seam():
    view = Equirect.whole(1024, 512)
    middle = arc(view.directions(1000.0, 255.5), view.directions(23.0, 255.5), 0.5)
    assert abs(to_angles(middle)[0]) == pytest.approx(np.pi)


@given(directions, directions, directions)
def test_distance_to_arc_is_that_to_its_nearest_point(point, start, end):
    assume(angle_between(start, end) < 3.1)
    nearest = angle_between(point, arc(start, end, np.linspace(0, 1, 2000))).min()
    assert distance_to_arc(point[None], start, end)[0] == pytest.approx(nearest, abs=1e-3)


@given(directions, st.floats(0.01, 2.5))
def test_rectangle_round_a_cap_holds_all_of_it(centre, radius):
    grid = Equirect.whole(128, 64)
    every = grid.all_directions()
    box = grid.around(centre, radius)
    assert box.contains(*box.pixels(every[angle_between(every, centre) < radius])).all()
    assert 0 <= box.top <= 64 - box.height and box.width <= 128


@given(directions, st.floats(0.02, 1.2))
def test_enclosing_cap_is_nearly_the_least(centre, radius):
    around = np.linspace(0, 2 * np.pi, 40)
    rim = np.stack([np.full(40, 1 / np.tan(radius)), np.cos(around), np.sin(around)], axis=-1)
    assert radius - 1e-3 < enclosing_cap(unit(rim) @ facing(centre).T)[1] < 1.08 * radius
