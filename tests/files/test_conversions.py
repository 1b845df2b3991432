"""Outputs in another format than the input's, and masks in any format."""

from itertools import permutations

import numpy as np
import pytest

from spheredrag.files.reading import read_panorama
from support.images import STRETCH, edited, load, refusal, save, scenery, sunny

DEPTHS = {".exr": "f2", ".hdr": "f4", ".tif": "u2", ".png": "u2", ".jpg": "u1", ".webp": "u1"}


def radiance(path):
    panorama = read_panorama(path).panorama
    return panorama.decode(panorama.pixels)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("first", "second"), list(permutations(DEPTHS, 2)))
def test_every_conversion_keeps_the_brightness(tmp_path, first, second, channels):
    channels = 3 if first in (".hdr", ".webp") else channels
    source = save(tmp_path / f"in{first}", scenery(DEPTHS[first], channels))
    before, after = radiance(source), radiance(edited(source, suffix=second))
    assert after.mean(1) == pytest.approx(before.mean(1), abs=0.004)


def test_eight_bits_become_linear_light(tmp_path):
    source = save(tmp_path / "in.png", np.full((128, 256, 3), 128, np.uint8))
    assert load(edited(source, suffix=".exr"))[0] == pytest.approx(0.2159, abs=1e-3)


def test_highlights_are_compressed_and_that_is_said(tmp_path, capfd):
    pixels = sunny()
    pixels[5, :3] = np.array([1.5, 3, 6])[:, None]
    after = load(edited(save(tmp_path / "in.exr", pixels), suffix=".png"))[0]
    assert after[5, 0, 0] < after[5, 1, 0] < after[5, 2, 0] < 65_535
    assert "5,000 times white" in capfd.readouterr().out


def test_negatives_do_not_turn_bright_in_a_radiance_file(tmp_path):
    pixels = scenery()
    pixels[3, 3:6] = (-0.1, 1, 1), (np.nan, 1, 1), (np.inf, 0, 0)
    after = load(edited(save(tmp_path / "in.exr", pixels), suffix=".hdr"))[0]
    assert after[3, 3:6, 0] == pytest.approx([0, 0, 65_504], rel=0.01)


def test_alpha_is_premultiplied_for_exr_and_back(tmp_path):
    pixels = scenery(np.uint16, 4)
    source = save(tmp_path / "in.png", pixels)
    exr = edited(source, suffix=".exr")
    assert radiance(exr) == pytest.approx(radiance(source) * pixels[..., 3:] / 65_535, abs=1e-5)
    assert np.array_equal(load(edited(exr, suffix=".png"))[0], pixels)


def test_dropped_channels_are_named(tmp_path, capfd):
    edited(save(tmp_path / "in.exr", scenery(channels=4)), suffix=".hdr")
    assert "channels: A" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("suffix", "dtype", "channels", "scale"),
    [
        (".png", "u1", 1, 1),
        (".png", "u2", 3, 0.5),
        (".png", "u1", 4, 2),
        (".png", "u1", 2, 0.25),
        (".exr", "f2", 3, 3),
        (".tif", "f4", 1, 1),
        (".jpg", "u1", 3, 1),
    ],
)
def test_a_mask_of_any_size_depth_and_channels(tmp_path, suffix, dtype, channels, scale):
    mask = np.zeros((int(128 * scale), int(256 * scale), channels), dtype)
    white = np.iinfo(dtype).max if dtype[0] == "u" else 1
    mask[int(28 * scale) : int(52 * scale), int(84 * scale) : int(116 * scale)] = white
    if channels == 4:
        mask[..., :3] = white  # White everywhere, but opaque only where it was painted.
    source = save(tmp_path / "in.exr", scenery())
    after = load(edited(source, *STRETCH, "--mask", save(tmp_path / f"m{suffix}", mask)))[0]
    changed = (after != scenery()).any(-1)
    assert changed.sum() == changed[28:52, 84:116].sum() > 100


def test_a_black_mask_is_refused(tmp_path, capfd):
    mask = save(tmp_path / "mask.png", np.zeros((8, 16, 1), np.uint8))
    source = save(tmp_path / "in.exr", scenery())
    assert "black" in refusal(capfd, source, tmp_path / "out.exr", *STRETCH, "--mask", mask)
