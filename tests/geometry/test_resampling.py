import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spheredrag.geometry.charts import Window
from spheredrag.geometry.sphere import from_angles
from spheredrag.geometry.views import Equirect
from spheredrag.image.canvas import Canvas, Patch
from spheredrag.image.compose import compose
from spheredrag.image.panorama import Panorama
from spheredrag.image.tone import Tone

GRID = Equirect.whole(512, 256)


def canvas_of(pixels):
    return Canvas(Panorama.of(pixels.astype(np.float32)))


@pytest.mark.parametrize("centre", [(1, 2, 3), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
@pytest.mark.parametrize("size", [24, 200])
def test_seam_and_poles_resample_like_anywhere_else(centre, size):
    window = Window.upright(centre, 1.2, size)
    seen = canvas_of(GRID.all_directions() + 1).render(window)
    np.testing.assert_allclose(seen - 1, window.all_directions(), atol=4e-3)


def test_rows_past_a_pole_come_from_the_opposite_meridian():
    pixels = np.random.default_rng(0).random((256, 512, 3), np.float32)
    canvas = canvas_of(pixels)
    np.testing.assert_array_equal(canvas.read(GRID.crop(10, -2, 1, 2))[::-1, 0], pixels[:2, 266])
    np.testing.assert_array_equal(canvas.read(GRID.crop(10, 256, 1, 2))[::-1, 0], pixels[-2:, 266])


def test_sun_moved_by_half_a_pixel_does_not_ring():
    pixels = np.ones((256, 512, 3))
    pixels[100, 200] = 2e5
    x, y = np.meshgrid(np.arange(190, 210) + 0.5, np.arange(90, 110) + 0.5)
    assert canvas_of(pixels).sample(GRID.directions(x, y)).min() == pytest.approx(1)


@pytest.mark.parametrize("width", [64, 100, 150])
def test_shrinking_averages_a_fine_pattern_away(width):
    stripes = np.broadcast_to((np.arange(512) % 2)[:, None], (256, 512, 3))
    assert canvas_of(stripes).render(Equirect.whole(width, width // 2)).std() < stripes.std() / 4


def test_a_32k_pole_is_within_reach():
    pixels = np.broadcast_to(np.float16(2), (16384, 32768, 3))
    seen = Canvas(Panorama.of(pixels)).render(Window.upright((0, 0, 1), 0.01, 64))
    np.testing.assert_allclose(seen, 2)


def test_invalid_values_do_not_spread():
    pixels = np.ones((256, 512, 3))
    pixels[100, 200] = np.nan, np.inf, -1
    seen = canvas_of(pixels).render(Window.upright(GRID.directions(200.0, 100.0), 0.2, 64))
    assert np.isfinite(seen).all() and seen.min() >= 0


@given(st.floats(-np.pi, np.pi), st.floats(-1.5, 1.5))
def test_patch_changes_its_own_pixels_and_no_others(longitude, latitude):
    centre = from_angles(longitude, latitude)
    box = GRID.around(centre, 0.25)
    inside = box.all_directions() @ centre > np.cos(0.2)
    canvas = canvas_of(np.zeros((256, 512, 3)))
    painted = canvas.painted(Patch(box, np.ones((*box.shape, 3), np.float32), inside))
    seen = painted.read(GRID)
    assert not canvas.read(GRID).any()
    compose(painted)
    np.testing.assert_array_equal(canvas.panorama.pixels, seen)
    nearness = GRID.all_directions() @ centre - np.cos(0.2)
    assert seen[nearness > 1e-5].all() and not seen[nearness < -1e-5].any()


rectangles = st.builds(
    GRID.crop, st.integers(-3, 3), st.integers(0, 3), st.integers(1, 5), st.integers(1, 5)
)


@given(rectangles, rectangles, st.sampled_from([np.float16, np.float32]))
def test_any_rectangle_shows_a_patch_down_to_one_row_or_column(box, read, dtype):
    rng = np.random.default_rng(0)
    patch = Patch(box, rng.random((*box.shape, 3)).astype(dtype), rng.random(box.shape) < 0.7)
    painted = canvas_of(np.full((256, 512, 3), 2)).painted(patch)
    seen = painted.read(read)
    compose(painted)
    np.testing.assert_array_equal(seen, Canvas(painted.panorama).read(read))


def test_tone_mapping_is_invertible_and_follows_the_exposure():
    radiance = np.geomspace(1e-3, 1e2, 300, dtype=np.float32).reshape(10, 10, 3)
    tone = Tone.fitted(radiance, is_hdr=True)
    np.testing.assert_allclose(tone.radiance(tone.display(radiance)), radiance, rtol=1e-3)
    brighter = Tone.fitted(1000 * radiance, is_hdr=True).display(1000 * radiance)
    np.testing.assert_allclose(brighter, tone.display(radiance), atol=1e-5)
