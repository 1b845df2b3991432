"""Rows that an edit leaves alone are copied, and the file is what encoding them all would give."""

import numpy as np
import pytest

from spheredrag.files import writing
from spheredrag.files.reading import read_panorama
from spheredrag.image.canvas import Canvas, Patch
from support.images import header_for, load, save, scenery

SHAPE = 600, 1200


def paint_and_write(source, path, top=250):
    box = source.panorama.grid.crop(1190, top, 20, 12)
    patch = Patch(box, np.full((*box.shape, 3), 4, np.float32), np.ones(box.shape, bool))
    writing.write_panorama(source, Canvas(source.panorama, (patch,)), path)
    written = load(path, kind=source.part.header.format)[0]
    assert (written[..., :3] == 4).any()
    assert np.array_equal(written, source.part.pixels)


@pytest.fixture
def only_spliced(monkeypatch):
    monkeypatch.setattr(writing, "_write", lambda *_: pytest.fail("every row was encoded"))


@pytest.mark.parametrize("compression", ["none", "rle", "zips", "zip", "piz", "htj2k256"])
@pytest.mark.parametrize("top", [0, 250, 588])
def test_an_exr_is_spliced(tmp_path, only_spliced, compression, top):
    pixels = scenery(np.float16, 4, SHAPE)
    source = save(tmp_path / "in.exr", pixels, compression=compression, Copyright="Zoë")
    paint_and_write(read_panorama(source), tmp_path / "out.exr", top)
    assert load(tmp_path / "out.exr")[1]["Copyright"] == "Zoë"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.exr", "out.exr"]


def test_an_exr_whose_first_row_is_not_zero_is_spliced(tmp_path, only_spliced):
    pixels = scenery(shape=SHAPE)
    header = header_for(pixels)
    header.x, header.y = header.full_x, header.full_y = 5, -37
    paint_and_write(read_panorama(save(tmp_path / "in.exr", pixels, header)), tmp_path / "out.exr")


@pytest.mark.parametrize("suffix", [".exr", ".hdr"])
def test_each_of_several_saves_holds_the_edits_before_it(tmp_path, only_spliced, suffix):
    source = read_panorama(save(tmp_path / f"in{suffix}", scenery(shape=SHAPE)))
    paint_and_write(source, tmp_path / f"first{suffix}", top=10)
    paint_and_write(source, tmp_path / f"second{suffix}", top=300)
    paint_and_write(source.saved_as(tmp_path / f"second{suffix}"), tmp_path / f"in{suffix}", 550)


@pytest.mark.parametrize(
    "attributes", [{"openexr:lineOrder": "decreasingY"}, {"compression": "dwaa"}]
)
def test_other_exrs_are_encoded_whole(tmp_path, attributes):
    source = save(tmp_path / "in.exr", scenery(np.float16, shape=SHAPE), **attributes)
    paint_and_write(read_panorama(source), tmp_path / "out.exr")


def test_pixels_that_spell_the_start_of_a_row_do_not_mislead(tmp_path):
    pixels = scenery(shape=SHAPE)
    mark = b"\2\2" + SHAPE[1].to_bytes(2)
    pixels[20, 50:54] = [(0.9, mantissa / 256, 0.5) for mantissa in mark]
    source = save(tmp_path / "in.hdr", pixels)
    assert source.read_bytes().count(mark) > SHAPE[0]
    paint_and_write(read_panorama(source), tmp_path / "out.hdr", top=300)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_nothing_is_copied_from_a_source_that_changed_since_it_was_read(tmp_path, is_deleted):
    source = read_panorama(save(tmp_path / "in.exr", scenery(shape=SHAPE)))
    save(source.path, 0 * scenery(shape=SHAPE))
    if is_deleted:
        source.path.unlink()
    paint_and_write(source, tmp_path / "out.exr")
