"""Panoramas for the tests that run in Blender, which has none of the libraries that make them."""

import json
import re

import numpy as np
import OpenImageIO as oiio
from PIL import Image

from spheredrag.bench.miniature import scene
from spheredrag.geometry.sphere import angle_between
from spheredrag.geometry.views import Equirect
from spheredrag.image.srgb import linear_to_srgb

from .images import colors, save_parts

SUN_PIXEL = 300, 80
GPANO = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
    b'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
    b'xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" '
    b'GPano:ProjectionType="equirectangular" GPano:FullPanoWidthPixels="1024" '
    b'GPano:FullPanoHeightPixels="512" GPano:CroppedAreaImageWidthPixels="512" '
    b'GPano:CroppedAreaImageHeightPixels="256" GPano:CroppedAreaLeftPixels="100" '
    b'GPano:CroppedAreaTopPixels="50"/></rdf:RDF></x:xmpmeta>'
)


def sky(width=512, height=256, sun=5000.0):
    """A blue sky over grainy ground, with a sun where `SUN_PIXEL` is at a width of 512."""
    directions = Equirect.whole(width, height).all_directions()
    up = directions[..., 2:]
    radiance = np.where(up > 0, np.array([0.2, 0.3, 0.55]) * (1.2 - 0.5 * up), [0.12, 0.1, 0.07])
    radiance *= np.random.default_rng(0).uniform(0.97, 1.03, (height, width, 1))
    radiance[angle_between(directions, Equirect.whole(512, 256).directions(*SUN_PIXEL)) < 0.03] = (
        sun
    )
    return radiance.astype(np.float32)


def save(path, pixels, kind=None, **attributes):
    image = oiio.ImageBuf(np.ascontiguousarray(pixels))
    image.specmod()["oiio:UnassociatedAlpha"] = 1
    for name, value in attributes.items():
        image.specmod()[name] = value
    assert image.write(str(path), kind or image.spec().format), image.geterror()


def write_all(folder):
    folder.mkdir()
    save(folder / "sky.exr", sky())
    tripod = sky()
    tripod[-10:] = 0.005
    save(folder / "tripod.exr", tripod)
    save_parts(folder / "multi_part.exr", colors(sky()), colors(sky()[::-1]))
    passes = colors(sky(), "ViewLayer.Combined.") | colors(sky()[::-1], "ViewLayer.DiffCol.")
    save_parts(folder / "render_passes.exr", passes)
    _write_miniature(folder)
    (folder / "files").mkdir()
    _write_floats(folder / "files")
    _write_photos(folder / "files")
    (folder / "truncated.exr").write_bytes((folder / "sky.exr").read_bytes()[:200_000])
    return folder


def _write_miniature(folder):
    shapes = scene(1)
    save(folder / "miniature.png", shapes.before)
    facts = {"handle": shapes.handle, "target": shapes.target, "color": shapes.color.tolist()}
    (folder / "miniature.json").write_text(json.dumps(facts))


def _write_floats(folder):
    save(folder / "half.exr", sky(), "half")
    save(folder / "dwaa.exr", sky(), "half", compression="dwaa")
    save(folder / "beyond_half.hdr", sky(sun=222_208))
    save(folder / "float.tif", sky())
    save(folder / "Größe 空.EXR", sky())
    save(folder / "not_two_to_one.exr", sky(512, 200))
    faulty = sky()
    faulty[200, 20], faulty[201, 20], faulty[202, 20] = np.nan, np.inf, -0.1
    save(folder / "nan_inf_negative.exr", faulty)

    layered = oiio.ImageBuf(np.dstack([sky(), np.ones((256, 512, 2), np.float32)]))
    layered.specmod().channelnames = "R", "G", "B", "A", "Z"
    assert layered.write(str(folder / "extra_channels.exr"))
    windowed = oiio.ImageBuf(sky())
    windowed.set_origin(40, 30)
    windowed.set_full(0, 700, 0, 350, 0, 1)
    assert windowed.write(str(folder / "data_window.exr"))
    source = oiio.ImageBuf(sky())
    assert oiio.ImageBufAlgo.make_texture(oiio.MakeTxTexture, source, str(folder / "mipmapped.exr"))


def _write_photos(folder):
    display = linear_to_srgb(np.minimum(sky(), 1))
    eight, sixteen = (np.rint(display * np.iinfo(t).max).astype(t) for t in (np.uint8, np.uint16))
    save(folder / "sixteen_bits.png", sixteen)
    save(folder / "grey.png", eight[..., :1])
    save(folder / "alpha.png", np.dstack([eight, np.full(eight.shape[:2], 200, np.uint8)]))
    save(folder / "targa.tga", eight)
    Image.fromarray(eight).save(folder / "photo.webp")
    _write_ultra_hdr(folder / "gain_map.jpg", Image.fromarray(eight))
    Image.fromarray(eight).save(folder / "cropped_gpano.jpg", xmp=GPANO)


def _write_ultra_hdr(path, base):
    def xmp(attributes):
        described = b'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" '
        return re.sub(rb'xmlns:GPano.*"', described + attributes, GPANO)

    gain_map = Image.new("L", (256, 128), 255)
    gain_map.encoderinfo = {"xmp": xmp(b'hdrgm:GainMapMax="4" hdrgm:HDRCapacityMax="4"')}
    base.save(path, "MPO", save_all=True, append_images=[gain_map], xmp=xmp(b""))
