"""The flat-image baseline: cut, shift by whole pixels, paste, and inpaint with Telea's method.

It is given the warp engine's selection, so that it differs in geometry and filling alone.
"""

import cv2
import numpy as np

from ..data.area import Area, Stroke
from ..data.edit import Edit
from ..engines.warp.subjects import Subject
from ..image.canvas import Canvas, Patch
from ..image.tone import Tone

_DISC_DEG = 5.0


def run(canvas: Canvas, edit: Edit, subjects: tuple[Subject, ...]) -> Canvas:
    grid = canvas.grid
    source, directions = canvas.read(grid), grid.all_directions()
    cuts = []
    for subject in subjects:
        drag = edit.drags[subject.drags[0]]
        disc = () if subject.bitmap else (Stroke((drag.handle,), _DISC_DEG),)
        x, y = grid.pixels([drag.handle, drag.target])
        shift = round(y[1] - y[0]), round(x[1] - x[0])
        cuts.append((Area(subject.bitmap, disc).coverage(directions) > 0.5, shift))

    hole = np.zeros(grid.shape, np.uint8)
    for cut, _ in cuts:
        hole |= cv2.dilate(cut.astype(np.uint8), np.ones((5, 5), np.uint8))
    tone = Tone.fitted(source, canvas.panorama.is_hdr)
    inpainted = cv2.inpaint(tone.display_bytes(source), hole, 3, cv2.INPAINT_TELEA)
    radiance, changed = source.copy(), hole.astype(bool)
    radiance[changed] = tone.radiance(np.minimum(inpainted[changed], 254) / np.float32(255))
    for cut, shift in cuts:
        start = np.argwhere(cut)
        inside = ((start + shift >= 0) & (start + shift < grid.shape)).all(axis=1)
        here, there = tuple(start[inside].T), tuple((start[inside] + shift).T)
        radiance[there], changed[there] = source[here], True
    if edit.mask is not None:
        changed &= edit.mask.coverage(directions) > 0
    return canvas.painted(Patch(grid, radiance, changed))
