"""Metadata, JPEG tables, crops and gain maps."""

import io
import json

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.JpegImagePlugin import get_sampling

from spheredrag.files.reading import read_panorama
from support.images import GRID, STRETCH, edited, header_for, load, refusal, save, scenery

ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MAKE = 0x010F


def xmp(namespace, address, **values):
    properties = " ".join(f'{namespace}:{name}="{value}"' for name, value in values.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:{namespace}="{address}" {properties}/></rdf:RDF></x:xmpmeta>'
    ).encode()


def gpano(width=512, height=256, left=0, top=0):
    """Of a sphere of 512×256, so twice the size of the picture: stale, as after a resize."""
    return xmp(
        "GPano", "http://ns.google.com/photos/1.0/panorama/", ProjectionType="equirectangular",
        CroppedAreaImageWidthPixels=width, CroppedAreaImageHeightPixels=height,
        CroppedAreaLeftPixels=left, CroppedAreaTopPixels=top,
        FullPanoWidthPixels=512, FullPanoHeightPixels=256,
    )  # fmt: skip


def photo(path, shape=GRID.shape, **options):
    exif = Image.Exif()
    exif[MAKE] = "Theta"
    blocks = {"exif": exif, "icc_profile": ICC, "xmp": gpano(), **options}
    Image.fromarray(scenery(np.uint8, shape=shape)).save(path, **blocks)
    return path


def handle_of(source, *options):
    stored = source.with_name("edit.json")
    edited(source, *options, "--mode", "stretch", "--engine", "warp", "--save-edit", stored)
    return json.loads(stored.read_text())["drags"][0]["handle"]


@pytest.mark.parametrize("first", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("second", [".jpg", ".png", ".webp"])
def test_gpano_exif_and_icc_survive(tmp_path, first, second):
    between = edited(photo(tmp_path / "in.jpg"), suffix=first).rename(tmp_path / f"step{first}")
    with Image.open(edited(between, *STRETCH, suffix=second)) as result:
        assert result.info["icc_profile"] == ICC
        assert result.getexif()[MAKE] == "Theta"
        assert b"GPano:FullPanoWidthPixels" in result.info["xmp"]
        assert first == ".tif" or result.info["xmp"] == gpano()


@pytest.mark.parametrize(("quality", "subsampling"), [(60, 2), (97, 0)])
def test_a_jpeg_keeps_its_tables(tmp_path, quality, subsampling):
    iptc = b"\xff\xed\x00\x10Photoshop 3.0\x00"
    source = photo(tmp_path / "in.JPG", quality=quality, subsampling=subsampling, extra=iptc)
    output = edited(source)
    with Image.open(source) as before, Image.open(output) as after:
        assert after.quantization == before.quantization
        assert get_sampling(after) == subsampling
        assert np.abs(np.array(after, int) - np.array(before, int)).mean() < 0.3
    assert iptc in output.read_bytes()


@pytest.mark.parametrize(("width", "stays"), [(8192, True), (8200, False)])
def test_a_jpeg_stays_progressive_unless_it_is_huge(tmp_path, width, stays):
    Image.new("RGB", (width, 16)).save(tmp_path / "in.jpg", progressive=True)
    with Image.open(edited(tmp_path / "in.jpg", "--layout", "band")) as result:
        assert ("progressive" in result.info) == stays


@pytest.mark.parametrize("suffix", [".jpg", ".webp"])
def test_a_stale_crop_is_scaled_and_honoured(tmp_path, suffix):
    source = photo(tmp_path / f"in{suffix}", (60, 120), xmp=gpano(240, 120, 100, 40))
    assert handle_of(source, "--drag", "30,20:34,20") == pytest.approx(GRID.directions(80, 40))
    stretched = handle_of(source, "--drag", "59.5,29.5:62,30", "--layout", "stretch")
    assert stretched == pytest.approx((1, 0, 0))


def test_a_picture_that_is_not_two_to_one_needs_a_layout(tmp_path, capfd):
    source = save(tmp_path / "in.png", scenery(np.uint8, shape=(64, 256)))
    assert "--layout stretch" in refusal(capfd, source, tmp_path / "out.png", *STRETCH)
    band = handle_of(source, "--drag", "100,20:104,20", "--layout", "band")
    assert band == pytest.approx(GRID.directions(100, 52))


@pytest.mark.parametrize("shape", [(128, 257), (127, 256), (129, 256)])
def test_a_pixel_off_two_to_one_is_two_to_one(tmp_path, shape):
    source = save(tmp_path / "in.png", scenery(np.uint8, shape=shape))
    assert load(edited(source, *STRETCH))[0].shape[:2] == shape


@pytest.mark.parametrize(
    ("shape", "corner", "point"),
    [((70, 200), (30, 20), (130, 60)), ((140, 270), (-7, -6), (100, 40))],
)
def test_an_exrs_display_window_is_the_sphere(tmp_path, shape, corner, point):
    pixels = scenery(shape=shape)
    header = header_for(pixels)
    header.x, header.y, header.full_width, header.full_height = *corner, 256, 128
    source = save(tmp_path / "in.exr", pixels, header)
    assert handle_of(source, "--drag", "100,40:104,37") == pytest.approx(GRID.directions(*point))
    after, written = load(tmp_path / "out.exr")
    assert (written.roi, written.roi_full) == (header.roi, header.roi_full)
    assert 0 < (after != pixels).mean() < 0.5
    grids = (read_panorama(path).panorama.grid for path in (source, edited(source, suffix=".jpg")))
    first, second = ((g.shape, g.left, g.top, g.sphere_width) for g in grids)
    assert first == second


def ultra_hdr(path):
    """White with a gain of 16 stops in its upper half."""
    address = "http://ns.adobe.com/hdr-gain-map/1.0/"
    levels = np.zeros((64, 128), np.uint8)
    levels[:32] = 255
    gain_map = Image.fromarray(levels)
    gain_map.encoderinfo = {"xmp": xmp("hdrgm", address, GainMapMax=16, OffsetSDR=0, OffsetHDR=0)}
    stream = io.BytesIO()
    Image.new("RGB", (256, 128), "white").save(
        stream,
        "MPO",
        save_all=True,
        append_images=[gain_map],
        xmp=xmp("hdrgm", address, Version="1.0"),
    )
    path.write_bytes(stream.getvalue())
    return path


def test_a_gain_map_keeps_its_range_or_is_refused(tmp_path, capfd):
    source = ultra_hdr(tmp_path / "in.jpg")
    assert ".exr" in refusal(capfd, source, tmp_path / "out.jpg", *STRETCH)
    radiance = load(edited(source, suffix=".exr"))[0]
    assert radiance[[10, 120], 0, 0] == pytest.approx([65_536, 1], rel=0.01)
    assert read_panorama(source, transfer="srgb").panorama.pixels.dtype == np.uint8
