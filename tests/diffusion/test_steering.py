"""The geometry of AR, GCTA and SSRT, without a model."""

import numpy as np
import pytest

from spheredrag.engines.diffusion import framing, steering
from spheredrag.engines.diffusion.steering import Grid
from spheredrag.geometry.charts import Window
from spheredrag.geometry.sphere import angle_between, arc, distance_to_arc, from_angles, to_angles
from spheredrag.geometry.views import Equirect

GRID = Grid(Equirect.whole(512, 256))


def at(longitude, latitude):
    return from_angles(np.radians(longitude), np.radians(latitude))


def path(start, end):
    return arc(at(*start), at(*end), np.linspace(0, 1, 1024))


def walk(grid, steps, start):
    """The directions that a handle passes if it always does as it is pushed."""
    position, passed = start.astype(float), []
    for _ in range(2000):
        passed.append(grid.directions(position))
        x, y = np.rint(position).astype(int)
        step = steps[y, x % grid.shape[1]]
        if not step.any():
            return np.array(passed)
        position = position + 0.5 * step
    raise AssertionError("it never arrived")


@pytest.mark.parametrize(
    ("grid", "start", "end"),
    [
        (GRID, (-60, 55), (60, 55)),
        (GRID, (150, -40), (-140, -50)),
        (GRID, (10, -30), (10, 40)),
        (Grid(Window.upright(at(0, 70), 1.8, 256)), (-60, 65), (50, 60)),
    ],
)
def test_handle_follows_the_great_circle(grid, start, end):
    handle, target = grid.nearest_cell(at(*start)), grid.nearest_cell(at(*end))
    passed = walk(grid, steering.great_circle_steps(grid, handle, target), handle)
    ends = grid.directions(handle), grid.directions(target)
    assert distance_to_arc(passed, *ends).max() < grid.cell_angle
    assert angle_between(passed[-1], ends[1]) < 3 * grid.cell_angle


def test_without_gcta_it_leaves_the_great_circle():
    handle, target = GRID.nearest_cell(at(-60, 55)), GRID.nearest_cell(at(60, 55))
    passed = walk(GRID, steering.straight_steps(GRID, target), handle)
    assert distance_to_arc(passed, at(-60, 55), at(60, 55)).max() > np.radians(10)


def test_drifted_handle_and_drifted_pin_come_back():
    handle, target = GRID.nearest_cell(at(-30, 0)), GRID.nearest_cell(at(30, 0))
    for start in (handle, target):
        passed = walk(GRID, steering.great_circle_steps(GRID, start, target), target - (0, 12))
        assert angle_between(passed[-1], GRID.directions(target)) < 3 * GRID.cell_angle


def test_search_region_keeps_its_solid_angle_up_to_the_cap():
    radii = steering.search_radii(GRID, 3)[:, 0]
    cells = Equirect.whole(256, 128)
    areas = (2 * radii + 1).prod(-1) * cells.solid_angles()[:, 0]
    latitudes = np.degrees(to_angles(cells.all_directions()[:, 0])[1])
    np.testing.assert_allclose(areas[np.abs(latitudes) < 80], 49 * GRID.cell_angle**2, rtol=0.13)
    assert (radii[:, 1] == 3).all()
    assert radii[64, 0] == 3 and radii[:, 0].max() <= 4 * steering.WIDEST_SEARCH


def test_ar_centres_a_drag_across_the_seam_by_whole_pixels():
    drag = path((170, 20), (-160, 20))
    view = framing.reprojected(256, drag, drag, full_rotation=False)
    assert view.pixels(drag[512])[0] == pytest.approx(255.5, abs=1.5)
    x, y = view.pixels(Equirect.whole(512, 256).directions(7.0, 40.0))
    assert (x, y) == pytest.approx((round(float(x)), 40), abs=1e-6)


def test_ar_puts_the_seam_in_the_widest_gap():
    drags = np.concatenate([path((170, 0), (-170, 0)), path((-10, 0), (10, 0))])
    view = framing.reprojected(256, drags, path((80, 0), (100, 0)), full_rotation=False)
    assert np.degrees(to_angles(view.directions(-0.5, 100.0))[0]) == pytest.approx(-90, abs=2)


@pytest.mark.parametrize(("latitude", "asked"), [(80, False), (40, True)])
def test_ar_brings_a_drag_to_the_equator_without_tilting_it(latitude, asked):
    drag = path((100, latitude), (140, latitude))
    x, y = framing.reprojected(256, drag, drag, asked).pixels(drag)
    assert np.abs(y - 127.5).max() < 2
    assert x[512] == pytest.approx(255.5, abs=2)


@pytest.mark.parametrize(("apart", "count"), [(8, 1), (60, 2), (170, 2)])
def test_far_ends_get_windows_of_their_own(apart, count):
    ends = np.concatenate([path((x - 4, 5), (x + 4, -5)) for x in (170, 170 + apart)])
    assert len(framing.windows(512, ends, np.pi / 4096)) == count


def test_windows_cover_a_subject_too_wide_for_one():
    ridge = path((-80, 10), (85, 10))
    views = framing.windows(512, ridge, np.pi / 4096)
    assert np.any([view.contains(*view.pixels(ridge)) for view in views], axis=0).all()
