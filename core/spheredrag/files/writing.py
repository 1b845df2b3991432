"""Write edited panoramas and pictures."""

from pathlib import Path

import OpenImageIO as oiio
from PIL import Image

from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..image.canvas import Canvas
from ..image.compose import compose
from .atomic import replacing
from .reading import PanoramaFile


def check_output(source: Path, output: Path, overwrite_input: bool = False) -> None:
    if not overwrite_input and output.exists() and source.exists() and output.samefile(source):
        raise SphereDragError(f"{output} is the input. Name another file, or --overwrite-input.")


def write_panorama(source: PanoramaFile, canvas: Canvas, path: Path | str) -> tuple[str, ...]:
    compose(canvas)
    header = oiio.ImageSpec(source.header)
    header["compression"] = "zip"
    header["oiio:UnassociatedAlpha"] = 1
    with replacing(path) as temporary:
        image = oiio.ImageOutput.create(str(temporary))
        image.open(str(temporary), header)
        image.write_image(source.panorama.pixels)
        image.close()
    return ()


def write_picture(pixels: Array, path: Path | str) -> None:
    with replacing(path) as temporary:
        Image.fromarray(pixels).save(temporary)
