"""Panorama files as they come, judged by what Blender itself reads from source and result."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from in_blender import stage
from moves import LEFT, SUN, at, move_sun, path_of, sun_is_at

FILES = sorted(Path(os.environ["TEST_WORLDS"], "files").iterdir())


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_sun_moves_and_the_rest_stays(path):
    stored = path.read_bytes()
    stage.open_world(path)
    source = stage.shown()
    stage.state().subject = "LIGHT"
    move_sun()
    result = stage.shown()
    before, after = stage.pixels_of(source), stage.pixels_of(result)

    assert path.read_bytes() == stored
    assert path_of(result).suffix in (".exr", ".hdr", ".png", ".tif", ".tiff")
    assert (after.shape, result.is_float) == (before.shape, source.is_float)
    horizon = len(before) * 6 // 10
    # Blender decodes JPEG and WebP with other libraries, which round otherwise.
    tolerance = 3 / 255 if path.suffix in (".jpg", ".webp") else 0
    np.testing.assert_allclose(after[horizon:], before[horizon:], rtol=0, atol=tolerance)
    assert np.isfinite(after[:horizon]).all() and after[:horizon].min() >= 0
    assert np.array_equal(after[..., 3], before[..., 3])
    brightness = after[:horizon, :, :3].sum(axis=-1)
    weights = np.zeros(after.shape[:2])
    weights[:horizon] = brightness > 0.9 * brightness.max()
    assert stage.degrees_between(stage.centre_of(weights), at(LEFT)) < 1.5


@pytest.mark.parametrize(
    ("name", "other_layer"), [("multi_part.exr", b"part1"), ("render_passes.exr", b"DiffCol")]
)
def test_a_file_with_layers_is_edited_and_keeps_them(worlds, name, other_layer):
    """Blender gives Python no pixels of such a file, so Cycles is the judge."""
    stage.open_world(worlds / name)
    move_sun()
    assert sun_is_at(at(LEFT))
    assert other_layer in path_of(stage.shown()).read_bytes()


def test_a_sun_beyond_half_floats_keeps_its_energy(worlds):
    def energy():
        pixels = stage.pixels_of(stage.shown())[..., 1]
        return (pixels * stage.core("geometry.views").Equirect.whole(512, 256).solid_angles()).sum()

    stage.open_world(worlds / "files/beyond_half.hdr")
    before = energy()
    move_sun(SUN, (100, 20))
    assert energy() == pytest.approx(before, rel=0.02)


def test_a_jpeg_does_not_degrade_from_step_to_step(worlds):
    stage.open_world(worlds / "files/cropped_gpano.jpg")
    grounds = []
    for start, end in ((SUN, LEFT), (LEFT, SUN)):
        stage.state().subject = "LIGHT"
        move_sun(start, end)
        grounds.append(stage.pixels_of(stage.shown())[150:])
    assert np.array_equal(*grounds)
    assert b"GPano" in path_of(stage.shown()).read_bytes()


@pytest.mark.parametrize("suffix", [".exr", ".hdr", ".tif"])
def test_the_result_is_saved_anywhere(sky, tmp_path, suffix):
    move_sun()
    bpy.ops.spheredrag.save_result(filepath=str(tmp_path / f"final{suffix}"))
    assert [path.name for path in tmp_path.iterdir()] == [f"final{suffix}"]
    stage.open_world(tmp_path / f"final{suffix}", turn_deg=70)
    assert sun_is_at(at(LEFT))


def test_saving_never_overwrites_the_source(sky, worlds):
    move_sun()
    with pytest.raises(RuntimeError, match="Choose another name"):
        bpy.ops.spheredrag.save_result(filepath=str(worlds / "sky.exr"))
