"""Read panoramas and masks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..data.area import Bitmap
from ..errors import SphereDragError
from ..geometry.views import Equirect
from ..image.panorama import Panorama, Transfer


@dataclass(frozen=True, eq=False)
class PanoramaFile:
    path: Path
    panorama: Panorama
    header: oiio.ImageSpec


def read_panorama(
    path: Path | str, layout: str = "auto", transfer: Transfer | None = None
) -> PanoramaFile:
    config = oiio.ImageSpec()
    config["oiio:UnassociatedAlpha"] = 1
    image = oiio.ImageInput.open(str(path), config)
    if image is None:
        raise SphereDragError(f"Cannot read {path}: {oiio.geterror().splitlines()[0]}")
    header = image.spec()
    panorama = Panorama.of(image.read_image(header.format))
    image.close()
    panorama.transfer = transfer or panorama.transfer
    return PanoramaFile(Path(path), panorama, header)


def read_mask(path: Path | str, grid: Equirect) -> Bitmap:
    values = oiio.ImageBuf(str(path)).get_pixels(oiio.UINT8)[..., 0]
    return Bitmap.of(np.ascontiguousarray(values), Equirect.whole(*values.shape[::-1]))
