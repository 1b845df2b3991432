"""Small panorama files, made and read without the code under test, and the command line."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from spheredrag.cli.main import main
from spheredrag.geometry.sphere import angle_between
from spheredrag.geometry.views import Equirect

GRID = Equirect.whole(256, 128)
SUN, TARGET = (100, 40), (150.5, 30.5)
MOVE_SUN = "--drag", "100,40:150.5,30.5", "--subject", "light", "--engine", "warp"
STRETCH = "--drag", "100,40:104,37", "--mode", "stretch", "--engine", "warp"
GROUND = slice(112, None)
"""Rows that neither edit reaches."""

_TYPES = {"uint8": "uint8", "uint16": "uint16", "float16": "half", "float32": "float"}


def scenery(dtype=np.float32, channels=3, shape=GRID.shape):
    """A gradient with grain, so that any resampling or recompression shows."""
    grain = np.random.default_rng(0).uniform(-0.02, 0.02, (*shape, channels))
    values = np.linspace(0.6, 0.2, shape[0])[:, None, None] + grain
    white = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1
    return (values * white).astype(dtype)


def sunny(peak=5000.0, dtype=np.float32, at=SUN, channels=3):
    pixels = scenery(dtype, channels)
    pixels[at[1] : at[1] + 2, at[0] : at[0] + 2, :3] = np.multiply(peak, (1, 0.8, 0.5))
    return pixels


def header_for(pixels, **attributes):
    height, width, channels = pixels.shape
    header = oiio.ImageSpec(width, height, channels, _TYPES[pixels.dtype.name])
    if channels == 2:
        header.channelnames, header.alpha_channel = ("Y", "A"), 1
    for name, value in {"oiio:UnassociatedAlpha": 1, "tiff:half": 1, **attributes}.items():
        header[name] = value
    return header


def save(path, pixels, header=None, **attributes):
    image = oiio.ImageOutput.create(str(path))
    assert image.open(str(path), header or header_for(pixels, **attributes))
    assert image.write_image(pixels)
    image.close()
    return Path(path)


def save_parts(path, *parts):
    """An EXR with a part for each dictionary of channels, named part0, part1 and so on."""
    pictures = [np.dstack(list(channels.values())) for channels in parts]
    headers = [header_for(pixels, name=f"part{index}") for index, pixels in enumerate(pictures)]
    for header, channels in zip(headers, parts, strict=True):
        header.channelnames = tuple(channels)
    image = oiio.ImageOutput.create(str(path))
    assert image.open(str(path), tuple(headers))
    for index, pixels in enumerate(pictures):
        assert index == 0 or image.open(str(path), headers[index], "AppendSubimage")
        assert image.write_image(pixels)
    image.close()
    return Path(path)


def colors(pixels, layer=""):
    return {layer + primary: pixels[..., index] for index, primary in enumerate("RGB")}


def load(path, part=0, kind="unknown"):
    config = oiio.ImageSpec()
    config["oiio:UnassociatedAlpha"] = 1
    image = oiio.ImageInput.open(str(path), config)
    assert image, oiio.geterror()
    header = image.spec(part, 0)
    pixels = image.read_image(part, 0, 0, header.nchannels, kind)
    assert pixels is not None, image.geterror()
    image.close()
    return pixels, header


def edit(source, output, *options):
    return main(["edit", str(source), "-o", str(output), *map(str, options)])


def edited(source, *options, suffix=None):
    output = source.with_name("out" + (suffix or source.suffix))
    assert edit(source, output, *options) == 0
    return output


def refusal(capfd, source, output, *options):
    """The one line with which the edit fails, having left its folder as it was."""
    before = {path: path.read_bytes() for path in source.parent.iterdir() if path.is_file()}
    capfd.readouterr()
    assert edit(source, output, *options) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert {p: p.read_bytes() for p in source.parent.iterdir() if p.is_file()} == before
    return line


def flux(pixels, at, radius_deg=12):
    """The light of each channel that comes from around a pixel."""
    near = angle_between(GRID.all_directions(), GRID.directions(*at)) < np.radians(radius_deg)
    return np.einsum("yx,yxc->c", near * GRID.solid_angles(), pixels[..., :3].astype(float))
