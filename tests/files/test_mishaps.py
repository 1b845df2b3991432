"""Each mishap gives one line, a failing status and no debris."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest

from spheredrag.files import splicing, writing
from support.images import MOVE_SUN, edit, edited, load, refusal, save, scenery, sunny

KINDS = [
    (".exr", "f4"),
    (".hdr", "f4"),
    (".tif", "u2"),
    (".png", "u1"),
    (".png", "u2"),
    (".jpg", "u1"),
    (".webp", "u1"),
]


@pytest.mark.parametrize("share", [0, 0.002, 0.5, 0.97])
@pytest.mark.parametrize(("suffix", "dtype"), KINDS)
def test_a_truncated_file(tmp_path, capfd, suffix, dtype, share):
    source = save(tmp_path / f"in{suffix}", scenery(dtype))
    os.truncate(source, int(share * source.stat().st_size))
    line = refusal(capfd, source, tmp_path / f"out{suffix}")
    assert source.name in line
    assert ("truncated" if source.stat().st_size else "empty") in line


@pytest.mark.parametrize("missing", [5, 5000])
@pytest.mark.parametrize(("suffix", "dtype"), KINDS)
def test_a_full_disk_leaves_the_old_output(tmp_path, capfd, suffix, dtype, missing):
    resource = pytest.importorskip("resource")
    source = save(tmp_path / f"in{suffix}", scenery(dtype))
    output = edited(source)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (output.stat().st_size - missing, limits[1]))
    try:
        line = refusal(capfd, source, output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"Cannot write {output}: {os.strerror(errno.EFBIG)}" in line


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "in.exr", sunny())


def test_a_read_only_folder(source, capfd, monkeypatch):
    def deny(path):
        raise PermissionError(errno.EACCES, "Permission denied")

    # Permissions do not bind root, which CI runs as.
    monkeypatch.setattr(Path, "touch", deny)
    assert "Permission denied" in refusal(capfd, source, source.with_name("out.exr"), *MOVE_SUN)


@pytest.mark.parametrize(("writer", "name"), [(splicing, "out.exr"), (writing, "out.tif")])
def test_ctrl_c_while_writing(source, capfd, monkeypatch, writer, name):
    def interrupted(parts, format, path):
        path.write_bytes(b"half a file")
        raise KeyboardInterrupt

    monkeypatch.setattr(writer, "write_parts", interrupted)
    assert edit(source, source.with_name(name)) == 130
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_the_input_is_overwritten_only_when_asked(source, capfd, link):
    output = source.with_name("link.exr") if link else source
    if link:
        link(output, source)
    assert "--overwrite-input" in refusal(capfd, source, output, *MOVE_SUN)
    assert edit(source, output, *MOVE_SUN, "--overwrite-input") == 0
    assert not np.array_equal(load(output)[0], sunny())


@pytest.mark.parametrize(
    ("name", "cause"), [("out.gif", ".exr"), ("out", ".exr"), ("no/out.exr", "does not exist")]
)
def test_an_output_that_cannot_be(source, capfd, name, cause):
    assert cause in refusal(capfd, source, source.parent / name)


def test_an_input_that_is_none(tmp_path, capfd):
    assert "No such file" in refusal(capfd, tmp_path / "in.exr", tmp_path / "out.exr")
    (tmp_path / "in.exr").write_text("<html>Not found</html>")
    assert "no image" in refusal(capfd, tmp_path / "in.exr", tmp_path / "out.exr")


@pytest.mark.parametrize("height", [25_000, 400_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, capfd, height):
    source = tmp_path / "in.hdr"
    source.write_text(f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {2 * height}\n")
    os.truncate(source, 2**22)
    assert "too large" in refusal(capfd, source, tmp_path / "out.hdr")


def test_webp_cannot_hold_16k(tmp_path, capfd):
    source = save(tmp_path / "in.png", np.zeros((8, 16_384, 3), np.uint8))
    assert "16,383" in refusal(capfd, source, tmp_path / "out.webp", "--layout", "band")
