import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from spheredrag.geometry.anchors import motion
from spheredrag.geometry.charts import Cap, Chart
from spheredrag.geometry.deformation import Deformation
from spheredrag.geometry.sphere import angle_between, dot, unit
from support.traced import GRID, RAYS, at, changed, degrees_from, disc, sky, warped

LABELLED = (2 + RAYS).astype(np.float32)
"""Each pixel's colour is its direction, so the result tells where its pixels came from."""

places = st.builds(at, st.floats(-180, 180), st.floats(-90, 90))


def sources(*drags, **options):
    after, report = warped(LABELLED, *drags, mode="stretch", **options)
    return unit(after.astype(np.float64) - 2), changed(LABELLED, after), report


def source_at(origins, direction):
    return unit(origins[degrees_from(direction) < 0.6].mean(axis=0))


def orientation(directions):
    """Positive wherever the picture is not folded."""
    corner = directions[:-1, :-1]
    return dot(np.cross(directions[:-1, 1:] - corner, directions[1:, :-1] - corner), -corner)


@pytest.mark.parametrize(
    "drag", [(at(0, 10), at(0, 25)), (at(172, -10), at(-170, 0)), (at(20, 80), at(-160, 78))]
)
def test_a_stretch_meets_its_target_holds_its_pin_and_does_not_fold(drag):
    pin = unit(np.add(*drag) / 2 + 0.35 * unit(np.cross(*drag)))
    origins, _, report = sources(drag, pins=(tuple(pin),))
    assert np.degrees(angle_between(source_at(origins, drag[1]), drag[0])) < 0.15
    assert np.degrees(angle_between(source_at(origins, pin), pin)) < 0.15
    assert report.drags[0].tracker_estimate_remaining_deg < 0.05
    assert (orientation(origins[6:-6]) / orientation(RAYS[6:-6])).min() > 0


def test_a_stretch_fades_to_nothing_at_the_edge_of_the_mask():
    origins, touched, _ = sources((at(0, 0), at(8, 3)), mask=disc(at(2, 0), 16))
    angles = degrees_from(at(2, 0))
    assert not touched[angles > 16].any()
    assert np.degrees(angle_between(origins, RAYS))[angles > 15.5].max() < 0.2
    assert np.degrees(angle_between(source_at(origins, at(8, 3)), at(0, 0))) < 0.15


def test_the_mask_radius_is_the_reach():
    _, touched, _ = sources((at(0, 0), at(4, 0)), mask_radius_deg=8)
    assert 8 < degrees_from(at(2, 0))[touched].max() < 10.5


def test_a_drag_stops_short_of_a_pin_in_its_way_and_says_so():
    origins, _, report = sources((at(0, 0), at(20, 0)), (at(10, 0), at(10, 0)))
    assert 10 < report.drags[0].tracker_estimate_remaining_deg < 14
    assert report.drags[1].subject == "a pin"
    assert "short" in report.notes[0]
    assert np.degrees(angle_between(source_at(origins, at(10.5, 0)), at(10.5, 0))) < 1


def test_a_hill_grows_and_the_ground_before_it_stays():
    before = sky() * np.random.default_rng(0).uniform(0.9, 1.1, (*GRID.shape, 1)).astype("f4")
    before[(degrees_from(at(0, -60)) < 70) & (RAYS[..., 2] > 0)] = 0.1
    after, report = warped(before, (at(0, 9), at(0, 18)))
    assert report.drags[0].subject == "a stretch"
    assert after[degrees_from(at(0, 17)) < 1].max() < 0.11
    assert not changed(before, after)[RAYS[..., 2] < -0.04].any()


@settings(max_examples=25, phases=[Phase.generate])
@given(places, st.lists(st.tuples(*[st.floats(-0.25, 0.25)] * 4), min_size=1, max_size=3))
def test_no_flow_folds(centre, offsets):
    chart = Chart.around(Cap(np.array(centre), 0.8), 0.02, 80)
    x, y, to_x, to_y = 40 + 50 * np.transpose(offsets)
    deformation = Deformation(chart.directions(x, y), chart.directions(to_x, to_y), 0.4)
    if deformation.room().min() > 0.03:
        rows, columns = np.mgrid[:80, :80]
        tiny = np.array([0, 0.01])[:, None, None]
        squares = chart.directions(columns + tiny, rows + tiny[:, None])
        assert (orientation(deformation.backward(squares)) / orientation(squares)).min() > -1e-3
        assert (
            angle_between(deformation.backward(deformation.targets), deformation.handles).max()
            < 2e-3
        )


@given(st.sampled_from(["sky", "standing", "flat", "wall"]), places, places)
def test_every_motion_meets_its_target_and_can_be_undone(anchor, handle, target):
    move = motion(anchor, handle, target)
    assert angle_between(move.forward(handle), target) < 1e-6
    assert angle_between(move.backward(target), handle) < 1e-6
    assert np.linalg.det(move.matrix) > 0


def test_a_hill_before_a_dawn_gives_its_glow_no_edge():
    glow = 6 * np.exp(-((degrees_from(at(0, 4)) / 9) ** 2))[..., None] * (1, 0.7, 0.4)
    hills = RAYS[..., 2:] < 0.07
    before = np.where(hills, 0.02, sky() + glow).astype(np.float32)
    after, _ = warped(before, (at(0, 4), at(0, 14)), mode="stretch")
    above = np.log2(after[:, 512, 0][RAYS[:, 512, 2] > np.sin(np.radians(16))])
    assert np.abs(np.diff(above)).max() < 0.25
