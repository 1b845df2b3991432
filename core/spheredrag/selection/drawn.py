"""Selections that the user drew: as a picture of any size, as strokes, or both."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..data.area import Area, Bitmap
from ..geometry.charts import Cap, circles
from ..geometry.sphere import Direction, as_direction
from ..geometry.views import Equirect
from ..image import fields, resample
from ..image.sheet import Sheet

_MARGIN = 4


def regridded(bitmap: Bitmap, grid: Equirect) -> Sheet:
    """A bitmap's coverage on a panorama's own pixels, with a margin of empty ones."""
    sheet = Sheet.of(bitmap)
    across, down = (
        grid.sphere_width / bitmap.sphere_width,
        grid.sphere_height / bitmap.sphere_height,
    )
    margin = _MARGIN + int(down)
    top = max(int(bitmap.top * down) - margin, 0)
    bottom = min(int((bitmap.top + bitmap.height) * down) + margin, grid.sphere_height)
    width = min(int(bitmap.width * across) + 2 * margin, grid.sphere_width)
    sphere = Equirect.whole(grid.sphere_width, grid.sphere_height)
    box = sphere.crop(int(bitmap.left * across) - margin, top, width, bottom - top)
    if across == down == 1:
        return Sheet(box, sheet.read(box))
    values = np.vstack([sheet.render(strip) for strip in resample.strips(box)])
    return Sheet(box, np.rint(values * 255) / 255)


def on_grid(area: Area, grid: Equirect, found: Sheet | None = None) -> Sheet:
    """The area's coverage. Without a bitmap, its strokes touch up what was `found`."""
    base = regridded(area.bitmap, grid) if area.bitmap else found
    if base is not None and not area.strokes:
        return base
    rims = [] if base is None else [base.outline]
    for stroke in area.strokes:
        rims.append(Cap.holding(stroke.points).grown(np.radians(stroke.radius_deg)).rim())
    cap = Cap.holding(np.concatenate(rims) if rims else [1, 0, 0]).grown(_MARGIN * grid.pixel_angle)
    box = grid.around(cap.centre, cap.radius * 1.02)
    bands = [
        Area(None, area.strokes).coverage(
            strip.all_directions(), base.read(strip) if base else np.zeros(strip.shape)
        )
        for strip in resample.strips(box)
    ]
    return Sheet(box, np.vstack(bands))


def touches(bitmap: Bitmap, point: Direction) -> bool:
    """Whether a point is on the bitmap, give or take a pixel or two."""
    return bool(
        bitmap.coverage(circles(point, np.arange(3) * bitmap.grid.pixel_angle, 8)).max() > 0.4
    )


def scattered_points(whole: Sheet) -> list[Direction]:
    """A point on each part of a selection that lies a few degrees from the rest."""
    step = max(1, int(np.radians(1) / whole.box.pixel_angle))
    rows, columns = np.nonzero(whole.values)
    coarse = np.zeros([side // step + 1 for side in whole.box.shape], bool)
    coarse[rows // step, columns // step] = True
    _, labels = cv2.connectedComponents(fields.grown(coarse, 2).view(np.uint8))
    _, firsts = np.unique(labels[rows // step, columns // step], return_index=True)
    return [as_direction(whole.box.directions(columns[i], rows[i])) for i in firsts]


def pieces(whole: Sheet, handles: Sequence[Direction]) -> list[tuple[Sheet, list[int]]]:
    """Share a selection's separate pieces among the handles: each goes with the nearest.

    The handles on one piece stay together.
    """
    if not whole.values.any():
        return []
    if len(handles) == 1:
        return [(whole, [0])]
    count, labels = cv2.connectedComponents((whole.values > 0).view(np.uint8))
    if whole.box.wraps:
        for left, right in np.unique(labels[:, [0, -1]], axis=0):
            if left and right:
                labels[labels == right] = left
    present = [label for label in range(1, count) if (labels == label).any()]
    nearness = np.zeros((len(present), len(handles)))
    x, y = whole.box.pixels(np.array(handles))
    under = labels[
        np.rint(y).astype(int).clip(0, whole.box.height - 1),
        np.rint(x).astype(int).clip(0, whole.box.width - 1),
    ]
    for row, label in enumerate(present):
        outline = whole.box.directions(*fields.contour(labels == label).T.astype(float))
        nearness[row] = np.where(under == label, 1, (outline @ np.transpose(handles)).max(axis=0))
    homes = nearness.argmax(axis=0)
    owners = homes[nearness.argmax(axis=1)]
    owners[homes] = homes
    shares = []
    for home in dict.fromkeys(homes.tolist()):
        own = np.isin(labels, np.array(present)[owners == home])
        shares.append(
            (
                regridded(Sheet(whole.box, whole.values * own).bitmap(), whole.box),
                np.flatnonzero(homes == home).tolist(),
            )
        )
    return shares
