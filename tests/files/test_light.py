"""What happens to suns between one file and the next."""

import numpy as np
import pytest

from spheredrag.errors import SphereDragError
from spheredrag.image.canvas import Canvas, Patch
from spheredrag.image.compose import compose
from spheredrag.image.panorama import Panorama
from support.images import GRID, MOVE_SUN, SUN, TARGET, edited, flux, load, save, scenery, sunny

LIGHT = "--subject", "light", "--engine", "warp"


def gained(after, at):
    return flux(after, at) - flux(scenery(), at)


@pytest.mark.parametrize("suffix", [".exr", ".hdr", ".tif"])
def test_a_sun_beyond_half_floats_moves_whole_and_without_ringing(tmp_path, suffix):
    source = save(tmp_path / f"in{suffix}", sunny(222_208))
    after = load(edited(source, *MOVE_SUN))[0]
    assert gained(after, TARGET) == pytest.approx(gained(load(source)[0], SUN), rel=0.01)
    assert after.min() > 0.15


@pytest.mark.parametrize("target", [(60, 3), (255.4, 64), (30.5, 20.5)])
def test_a_tiny_sun_keeps_its_energy_at_any_latitude(tmp_path, target):
    drag = "100,40:{},{}".format(*target)
    after = load(edited(save(tmp_path / "in.exr", sunny()), "--drag", drag, *LIGHT))[0]
    assert gained(after, target) == pytest.approx(gained(sunny(), SUN), rel=0.01)


def test_a_sun_that_outgrows_half_floats_widens(tmp_path, capfd):
    pixels = sunny(60_000, np.float16)
    after = load(edited(save(tmp_path / "in.exr", pixels), *MOVE_SUN, "--light-strength", 5))[0]
    assert after.dtype == np.float16
    assert np.isfinite(after).all()
    assert gained(after, TARGET) == pytest.approx(5 * gained(pixels, SUN), rel=0.01)
    assert "energy is kept" in capfd.readouterr().out


def too_bright(x, y, changed):
    panorama = Panorama.of(scenery(np.float16))
    radiance = scenery()
    radiance[y, x] = 3e6, 2e6, 1e6
    return Canvas(panorama, (Patch(GRID, radiance, changed),)), radiance


@pytest.mark.parametrize(("x", "y"), [(0, 64), (255, 30), (17, 0), (128, 127)])
def test_widening_works_at_the_seam_and_the_poles_and_stays_in_the_region(x, y):
    changed = np.ones(GRID.shape, bool)
    changed[:, 1::4] = False
    changed[y, x] = True
    canvas, radiance = too_bright(x, y, changed)
    compose(canvas)
    after = canvas.panorama.pixels
    assert flux(after, (x, y), 30) == pytest.approx(flux(radiance, (x, y), 30), rel=2e-3)
    assert np.array_equal(after[~changed], scenery(np.float16)[~changed])


def test_a_sun_with_no_room_to_widen_is_refused():
    changed = np.zeros(GRID.shape, bool)
    changed[64, 9] = True
    with pytest.raises(SphereDragError, match="Widen the mask"):
        compose(too_bright(9, 64, changed)[0])


def test_an_edit_over_the_zenith_brings_no_floor_into_the_sky(tmp_path):
    pixels = scenery()
    pixels[64:] = 0, 50, 0
    options = "--drag", "60,3:188,4", "--mode", "stretch", "--engine", "warp"
    after = load(edited(save(tmp_path / "in.exr", pixels), *options))[0]
    assert (after[:16] != pixels[:16]).any()
    assert after[:16].max() < 1


def test_repeated_edits_do_not_drift(tmp_path):
    path = save(tmp_path / "in.exr", sunny())
    for drag in ["100.5,40.5:20.25,25.75", "20.25,25.75:100.5,40.5"] * 3:
        edited(path, "--drag", drag, *LIGHT).replace(path)
    weights = np.maximum(load(path)[0][..., 0] - 1, 0) * GRID.solid_angles()
    centre = GRID.pixels(np.einsum("yx,yxc->c", weights, GRID.all_directions()))
    assert centre == pytest.approx((100.5, 40.5), abs=0.1)


def test_a_panorama_wider_than_opencv_can_remap(tmp_path):
    pixels = scenery(np.float16, shape=(96, 32_768))
    options = "--drag", "32760,48:4,48", "--mode", "stretch", "--mask-radius", 0.3
    source = save(tmp_path / "in.exr", pixels, compression="none")
    after = load(edited(source, *options, "--layout", "band", "--engine", "warp"))[0]
    assert (after[:, :8] != pixels[:, :8]).any()
    assert np.array_equal(after[:, 2000:-2000], pixels[:, 2000:-2000])
