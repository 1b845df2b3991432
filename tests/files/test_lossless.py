"""An edit changes its region and nothing else that the file holds."""

import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image

from spheredrag.files.reading import read_panorama
from spheredrag.files.writing import lossless_suffix
from support.images import (
    GROUND,
    MOVE_SUN,
    STRETCH,
    colors,
    edited,
    load,
    save,
    save_parts,
    scenery,
    sunny,
)

KINDS = [
    *((".exr", dtype, channels) for dtype in ("float16", "float32") for channels in (1, 3, 4)),
    *((".png", dtype, channels) for dtype in ("uint8", "uint16") for channels in (1, 2, 3, 4)),
    *((".tif", dtype, 3) for dtype in ("uint8", "uint16", "float16", "float32")),
    (".tiff", "uint16", 1),
    (".tif", "uint8", 4),
    (".hdr", "float32", 3),
    (".webp", "uint8", 3),
    (".webp", "uint8", 4),
    (".EXR", "float16", 3),
    (".PNG", "uint8", 3),
]


@pytest.mark.parametrize(("suffix", "dtype", "channels"), KINDS)
def test_only_the_region_changes(tmp_path, suffix, dtype, channels):
    source = save(tmp_path / f"in{suffix}", scenery(dtype, channels))
    before = load(source)[0]
    assert (before.dtype, before.shape[2]) == (dtype, channels)
    assert load(edited(source))[0].tobytes() == before.tobytes()

    after = load(edited(source, *STRETCH, "--save-region", tmp_path / "region.png"))[0]
    region = np.array(Image.open(tmp_path / "region.png")) > 0
    assert (after.dtype, after.shape) == (before.dtype, before.shape)
    assert (after != before).any()
    assert np.array_equal(after[~region], before[~region])
    if channels in (2, 4):
        assert np.array_equal(after[..., -1], before[..., -1])


@pytest.mark.parametrize(
    ("suffix", "dtype", "attributes"),
    [
        (".exr", "float16", {"compression": "dwab"}),
        (".exr", "float32", {"openexr:lineOrder": "decreasingY"}),
        (".hdr", "float32", {}),
        (".tif", "uint16", {"planarconfig": "separate"}),
        (".tif", "float32", {"tiff:RowsPerStrip": 100}),
        (".tga", "uint8", {}),
        (".png", "uint16", {}),
        (".jpg", "uint8", {}),
        (".webp", "uint8", {}),
    ],
)
def test_reading_in_bands_gives_the_whole_image(tmp_path, monkeypatch, suffix, dtype, attributes):
    monkeypatch.setattr("spheredrag.files.parts._ROWS", 12)
    source = save(tmp_path / f"in{suffix}", scenery(dtype), **attributes)
    assert np.array_equal(read_panorama(source).panorama.pixels, load(source)[0])


@pytest.mark.parametrize("compression", ["dwaa", "dwab", "b44", "pxr24"])
def test_a_lossy_exr_is_written_losslessly(tmp_path, compression):
    source = save(tmp_path / "in.exr", sunny(dtype=np.float16), compression=compression)
    after, header = load(edited(source))
    assert header["compression"] == "zip"
    assert after.tobytes() == load(source)[0].tobytes()


def test_an_exr_keeps_its_attributes_and_compression(tmp_path):
    source = save(tmp_path / "in.exr", sunny(), compression="piz", Copyright="Zoë", lens=8.5)
    header = load(edited(source, *MOVE_SUN))[1]
    assert [header[name] for name in ("compression", "Copyright", "lens")] == ["piz", "Zoë", 8.5]


@pytest.mark.parametrize("options", [MOVE_SUN, STRETCH])
def test_invalid_values_neither_spread_nor_vanish(tmp_path, options):
    pixels = sunny()
    pixels[120, 10:13] = pixels[43, 95:98] = np.array([np.nan, np.inf, -0.003])[:, None]
    after = load(edited(save(tmp_path / "in.exr", pixels), *options))[0]
    assert after[GROUND].tobytes() == pixels[GROUND].tobytes()
    assert not (~np.isfinite(after) & np.isfinite(pixels)).any()
    assert not ((after < 0) & ~(pixels < 0)).any()


def test_a_mipmapped_exr_becomes_one_whole_level(tmp_path):
    config = oiio.ImageSpec()
    config["maketx:fileformatname"] = "openexr"
    source = tmp_path / "in.exr"
    picture = oiio.ImageBuf(sunny())
    assert oiio.ImageBufAlgo.make_texture(oiio.MakeTxEnvLatl, picture, str(source), config)
    output = edited(source, *MOVE_SUN)
    assert np.array_equal(load(output)[0][GROUND], load(source)[0][GROUND])
    assert load(output)[1]["textureformat"] == "LatLong Environment"
    assert oiio.ImageInput.open(str(source)).seek_subimage(0, 1)
    assert not oiio.ImageInput.open(str(output)).seek_subimage(0, 1)


def test_other_parts_survive_and_the_colour_part_is_edited(tmp_path):
    parts = scenery(channels=1), sunny(dtype=np.float16), scenery()
    source = save_parts(tmp_path / "in.exr", {"Z": parts[0]}, *map(colors, parts[1:]))
    after = [load(edited(source, *MOVE_SUN), index) for index in range(3)]
    assert [header["name"] for _, header in after] == ["part0", "part1", "part2"]
    assert [np.array_equal(a[0], p) for a, p in zip(after, parts, strict=True)] == [1, 0, 1]


@pytest.mark.parametrize("a_part_each", [False, True])
def test_of_a_renders_passes_the_combined_one_is_edited(tmp_path, a_part_each):
    passes = colors(sunny(), "ViewLayer.AO."), colors(sunny(), "ViewLayer.Combined.")
    parts = passes if a_part_each else (passes[0] | passes[1],)
    output = edited(save_parts(tmp_path / "in.exr", *parts), *MOVE_SUN)
    changed = set()
    for index, before in enumerate(parts):
        pixels, header = load(output, index)
        after = dict(zip(header.channelnames, np.moveaxis(pixels, -1, 0), strict=True))
        changed |= {name for name in before if not np.array_equal(after[name], before[name])}
    assert changed == set(passes[1])


def test_extra_channels_keep_their_types_and_values(tmp_path):
    ids = np.random.default_rng(0).integers(2**32, size=(128, 256, 1))
    pixels = np.dstack([sunny(60_000), scenery(channels=1), ids / (2**32 - 1)])
    header = oiio.ImageSpec(256, 128, 5, "float")
    header.channelnames = "R", "G", "B", "depth", "id"
    header.channelformats = tuple(map(oiio.TypeDesc, ["half"] * 3 + ["float", "uint"]))
    source = save(tmp_path / "in.exr", pixels, header)
    output = edited(source, *MOVE_SUN, "--light-strength", 4)
    (before, old), (after, new) = (load(path, kind="double") for path in (source, output))
    assert (new.channelnames, new.channelformats) == (old.channelnames, old.channelformats)
    assert np.array_equal(after[..., 3:], before[..., 3:])
    assert np.isfinite(after).all()


def test_a_radiance_file_keeps_its_header(tmp_path):
    source = save(tmp_path / "in.hdr", sunny())
    source.write_bytes(
        source.read_bytes().replace(b"FORMAT", b"# By Zo\xeb\nEXPOSURE=2\nFORMAT", 1)
    )
    assert edited(source).read_bytes() == source.read_bytes()
    assert np.array_equal(load(edited(source, *MOVE_SUN))[0][GROUND], load(source)[0][GROUND])


def test_paths_need_not_be_ascii(tmp_path):
    (folder := tmp_path / "空 é ?").mkdir()
    source = save(folder / "небо.exr", sunny())
    assert np.array_equal(load(edited(source))[0], sunny())


@pytest.mark.parametrize(
    ("suffix", "step"), [(".jpg", ".png"), (".webp", ".png"), (".exr", ".exr"), (".hdr", ".hdr")]
)
def test_steps_are_stored_without_loss(tmp_path, suffix, step):
    source = save(tmp_path / f"in{suffix}", scenery("uint8" if step == ".png" else "float32"))
    assert lossless_suffix(read_panorama(source)) == step
    assert np.array_equal(load(edited(source, suffix=step))[0], load(source)[0])
