"""A picture of an edit in perspective: before on the left, after on the right."""

import cv2
import numpy as np

from ..data.edit import Edit
from ..geometry.charts import Cap, Window
from ..geometry.sphere import Array, arc
from .canvas import Canvas
from .tone import Tone

_GAP = 6
_NARROWEST, _WIDEST = np.radians([50, 110])
_ONE_VIEW = np.radians(22)
"""A drag with a greater radius gets one row for its handle and another for its target."""
_MOST_ROWS = 6
_RED, _BLUE, _WHITE, _BLACK = (235, 64, 52), (40, 130, 255), (255, 255, 255), (0, 0, 0)


def before_and_after(before: Canvas, after: Canvas, edit: Edit, side: int = 640) -> Array:
    """RGB bytes, with a row for each place that the edit touches. The drags are on the left."""
    rows = []
    for cap in _places(after, edit)[:_MOST_ROWS]:
        fov = float(np.clip(2.6 * cap.radius, _NARROWEST, _WIDEST))
        window = Window.upright(cap.centre, fov, side, side * 3 // 4)
        old, new = before.render(window), after.render(window)
        tone = Tone.fitted(old, before.panorama.is_hdr)
        left = _with_drags(tone.display_bytes(old), window, edit)
        rows.append(
            np.hstack([left, np.zeros((window.height, _GAP, 3), np.uint8), tone.display_bytes(new)])
        )
    return np.vstack(
        [np.pad(row, [(_GAP * bool(i), 0), (0, 0), (0, 0)]) for i, row in enumerate(rows)]
    )


def _places(after: Canvas, edit: Edit) -> list[Cap]:
    touched = _touched(after)
    groups: list[list[Array]] = []
    for drag in edit.drags:
        for point in np.array(
            [drag.handle] if edit.mode == "remove" else [drag.handle, drag.target]
        ):
            group = next((g for g in groups if Cap.holding([*g, point]).radius < _ONE_VIEW), None)
            if group is None:
                groups.append(group := [])
            group.append(point)
    if not groups:
        return [Cap.holding(touched if len(touched) else [1, 0, 0])]
    caps = [Cap.holding(group) for group in groups]
    nearness = touched @ np.transpose([cap.centre for cap in caps])
    for index, cap in enumerate(caps):
        if (own := nearness[nearness.argmax(axis=1) == index, index]).size:
            extent = float(np.arccos(np.clip(np.quantile(own, 0.05), -1, 1)))
            caps[index] = Cap(cap.centre, max(1.3 * cap.radius, extent))
    return caps


def _touched(canvas: Canvas) -> Array:
    """An even sprinkling of the directions that have changed."""
    step = max(1, canvas.grid.sphere_height // 256)
    points = [np.zeros((0, 3))]
    for patch in canvas.patches:
        rows, columns = np.nonzero(patch.changed[::step, ::step])
        points.append(patch.box.directions(columns * step, rows * step))
    return np.concatenate(points)


def _with_drags(picture: Array, window: Window, edit: Edit) -> Array:
    def dot(direction: Array, color: tuple[int, int, int]) -> None:
        x, y = window.pixels(direction)
        if window.contains(x, y):
            for radius, paint in ((6, _BLACK), (5, color)):
                cv2.circle(
                    picture, (round(float(x)), round(float(y))), radius, paint, -1, cv2.LINE_AA
                )

    for drag in edit.drags:
        if edit.mode != "remove":
            x, y = window.pixels(arc(drag.handle, drag.target, np.linspace(0, 1, 200)))
            path = np.rint(np.c_[x, y][window.contains(x, y)] * 16).astype(np.int32)
            for width, color in ((3, _BLACK), (1, _WHITE)):
                cv2.polylines(picture, [path], False, color, width, cv2.LINE_AA, shift=4)
            dot(np.array(drag.target), _BLUE)
        dot(np.array(drag.handle), _RED)
    for pin in edit.pins:
        dot(np.array(pin), _WHITE)
    return picture
