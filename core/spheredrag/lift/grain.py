"""Fine detail for invented pixels, borrowed from the most similar place beside them."""

import cv2
import numpy as np

from ..geometry.sphere import Array
from ..image.tone import luminance

_HEADINGS = 12


def donor_offsets(before: Array, after: Array, invented: Array) -> Array:
    """For each invented pixel, the offset to an unedited one that looks like it at working size."""
    offsets = np.zeros((*invented.shape, 2), np.float32)
    padded = cv2.dilate(invented.astype(np.uint8), np.ones((5, 5), np.uint8))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(padded)
    angles = np.arange(_HEADINGS) * 2 * np.pi / _HEADINGS
    headings = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    last = np.array(invented.shape[::-1]) - 1
    for label in range(1, count):
        left, top, width, height, _ = boxes[label]
        rows, columns = np.nonzero(labels[top : top + height, left : left + width] == label)
        rows, columns = rows + top, columns + left
        probes = np.stack([columns, rows], axis=-1)[:: max(1, len(rows) // 400)]
        shifts = np.rint(np.concatenate([headings * (width, height) * k for k in (0.5, 1.1)]))
        wanted = (probes + shifts[:, None]).astype(int)
        x, y = np.moveaxis(np.clip(wanted, 0, last), -1, 0)
        unlike = np.abs(before[y, x] - after[probes[:, 1], probes[:, 0]]).mean(-1)
        outside = (wanted != np.stack([x, y], axis=-1)).any(-1)
        offsets[rows, columns] = shifts[np.argmin((unlike + outside).mean(-1))]
    return offsets


def grain(sharp: Array, blurred: Array) -> Array:
    """The factor by which native pixels differ from their working-size selves, without edges."""
    floor = 1e-3 * float(blurred.mean()) + 1e-12
    stops = np.log2((luminance(sharp) + floor) / (luminance(blurred) + floor))
    # An edge in the donor would print through. Grain lies within a few times the typical value.
    limit = 3 * np.median(np.abs(stops))
    return np.exp2(np.clip(stops, -limit, limit))[:, None]
