"""Select the thing under a handle.

A quick look through a wide window tells how large the thing is. A second look, through a window
fitted to it, gives its outline. Both are kept, so further clicks cost only a prompt.
"""

import zlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry.charts import Cap, Window
from ..geometry.sphere import Array, Direction
from ..image import fields
from ..image.canvas import Canvas
from ..image.sheet import Sheet
from ..image.tone import Tone
from . import matte, sam
from .classical import ClassicalSegmenter
from .prompts import Prompt, Proposal, Segmenter, closedness

_SCOUT_SIDE, _FITTED_SIDE = 512, 768
_USUAL, _WIDE, _NARROW = np.radians([80, 130, 24])
_KEPT_LOOKS = 6
"""Each holds about 10 MB."""


@dataclass(frozen=True, eq=False)
class Found:
    coverage: Sheet
    is_distinct: bool
    """Whether it has a clear outline all round, unlike a hill or a stretch of wall."""
    by_model: bool


@dataclass(frozen=True, eq=False)
class _Look:
    window: Window
    segmenter: Segmenter
    picture: Array
    """Display values, at a quarter of the window's size."""
    proposal: Proposal
    is_distinct: bool = False

    def points(self, directions: Sequence[Direction] | Array) -> Array:
        points = np.stack(self.window.pixels(np.reshape(directions, (-1, 3))), axis=-1)
        return points[self.window.contains(*points.T)]

    def cells(self, points: Array) -> tuple[Array, Array]:
        side = len(self.proposal.logits)
        x, y = ((points + 0.5) * side / self.window.width).astype(int).clip(0, side - 1).T
        return y, x

    def outline(self) -> Array:
        scale = self.window.width / len(self.proposal.logits)
        return self.window.directions(*(fields.contour(self.proposal.mask).T + 0.5) * scale - 0.5)


_looks: OrderedDict[tuple[object, ...], _Look] = OrderedDict()


def find(
    canvas: Canvas,
    handle: Direction,
    include: Sequence[Direction] = (),
    exclude: Sequence[Direction] = (),
) -> Found:
    by_model = sam.is_available()
    look = _remembered_look(canvas, handle, by_model)
    near = [point for point in include if len(look.points([point]))]
    logits = _corrected(look, look.points([handle, *near]), look.points(exclude))
    coverage = matte.refine(canvas, look.window, logits)
    for point in include:
        if point not in near:
            coverage = coverage.united(find(canvas, point, (), exclude).coverage)
    return Found(coverage, look.is_distinct, by_model)


def release() -> None:
    _looks.clear()


def _remembered_look(canvas: Canvas, handle: Direction, by_model: bool) -> _Look:
    key = _fingerprint(canvas), handle, by_model
    _looks[key] = look = _looks.pop(key, None) or _fitted_look(canvas, handle, by_model)
    if len(_looks) > _KEPT_LOOKS:
        _looks.popitem(last=False)
    return look


def _fingerprint(canvas: Canvas) -> tuple[object, ...]:
    """Of the content, because a worker edits one panorama's pixels again and again."""
    pixels, grid = canvas.panorama.pixels, canvas.grid
    step = max(1, grid.height // 256)
    parts = [pixels, *(patch.radiance for patch in canvas.patches)]
    sums = (zlib.crc32(np.ascontiguousarray(part[::step, ::step]).data) for part in parts)
    return pixels.shape, grid.left, grid.top, grid.sphere_width, canvas.panorama.transfer, *sums


def _fitted_look(canvas: Canvas, handle: Direction, by_model: bool) -> _Look:
    scout = _scout(canvas, handle, _USUAL, by_model)
    if not scout.proposal.is_enclosed:
        wide = _scout(canvas, handle, _WIDE, by_model)
        scout = wide if wide.is_distinct else scout
    elif not scout.is_distinct or scout.proposal.area < 30:
        narrow = _scout(canvas, handle, _NARROW, by_model)
        scout = narrow if narrow.is_distinct else scout

    outline = scout.outline()
    cap = Cap.holding([*outline, handle])
    fov = float(np.clip(3.2 * cap.radius, 48 * canvas.grid.pixel_angle, _WIDE))
    window = Window.upright(cap.centre, fov, _FITTED_SIDE)
    segmenter, picture = _segmenter(canvas, window, by_model)
    look = replace(scout, window=window, segmenter=segmenter, picture=picture)
    x, y = window.pixels(outline)
    slack = scout.window.pixel_angle / window.pixel_angle * 3
    box = x.min() - slack, y.min() - slack, x.max() + slack, y.max() + slack
    proposals = look.segmenter.propose(Prompt(look.points([handle]), box=box))
    hull = _hull(np.c_[x, y] / window.width, len(proposals[0].logits))

    def merit(proposal: Proposal) -> float:
        overlap = (proposal.mask & hull).sum() / max(int((proposal.mask | hull).sum()), 1)
        return float(proposal.score + proposal.stability + 2 * overlap)

    look = replace(look, proposal=max(proposals, key=merit))
    return replace(look, proposal=_tidied(look, look.proposal, look.points([handle])))


def _hull(points: Array, side: int) -> Array:
    """A square mask of the convex hull of points, which run from 0 to 1 across it."""
    corners = cv2.convexHull((points.clip(-1, 2) * side).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((side, side), np.uint8), corners, 1) > 0


def _scout(canvas: Canvas, handle: Direction, fov: float, by_model: bool) -> _Look:
    """Of the nested things under the handle, take the largest that is distinct: not its parts."""
    window = Window.upright(handle, fov, _SCOUT_SIDE)
    segmenter, picture = _segmenter(canvas, window, by_model)
    click = np.full((1, 2), (_SCOUT_SIDE - 1) / 2)
    proposals = segmenter.propose(Prompt(click))
    look = _Look(window, segmenter, picture, proposals[0])
    proposals = [_tidied(look, proposal, click) for proposal in proposals]
    if by_model:
        crisp = [p for p in proposals if p.is_convincing or p.stands_out_in(picture)]
    else:
        crisp = [p for p in proposals if p.is_convincing and p.score > 0.5]
    # What runs out of the window is a surface behind the thing, unless the model is sure of it.
    if things := [
        p for p in crisp if p.is_enclosed or p.score >= max(q.score for q in crisp) - 0.05
    ]:
        edges = {thing: closedness(picture, thing.mask) if by_model else 1 for thing in things}
        outlined = [thing for thing in things if edges[thing] > max(edges.values()) - 0.3]
        chosen = max(outlined, key=lambda proposal: proposal.area)
        if by_model and chosen.is_enclosed and (whole := _whole_round(look, chosen, click)):
            chosen = _whole_round(look, whole, click) or whole
        if by_model:
            chosen = _with_limbs(look, chosen, click)
        return replace(look, proposal=chosen, is_distinct=chosen.is_enclosed)
    return replace(look, proposal=max(proposals, key=lambda p: p.score + p.stability))


def _with_limbs(look: _Look, thing: Proposal, click: Array) -> Proposal:
    """Thin legs are faint in a wide window, and the second look must not cut them off."""
    faint = (thing.logits > -2.5) & ~thing.mask
    color = np.median(look.picture[thing.mask], axis=0)
    limbs = faint & ~fields.grown(fields.shrunk(faint, 2.5), 4)
    limbs &= np.linalg.norm(look.picture - color, axis=2) < 0.12
    whole = _tidied(look, replace(thing, logits=np.where(limbs, 1, thing.logits)), click)
    return whole if whole.is_enclosed and whole.area < 1.6 * thing.area else thing


def _whole_round(look: _Look, thing: Proposal, click: Array) -> Proposal | None:
    """The poster that only shows the thing, or the vase on which it is only a blot of glaze."""
    # Round a thing that is a picture itself, the next frame is a stretch of wall.
    solid_angle = thing.mask.mean() * (look.window.width * look.window.pixel_angle) ** 2
    if thing.is_four_sided and solid_angle > 0.1:
        return None
    rim = fields.contour(fields.grown(thing.mask, 2))
    points = (rim[:: 1 + len(rim) // 4] + 0.5) * look.window.width / len(thing.mask)
    pairs = [np.concatenate([click, point]) for point in points[:, None]]
    wholes = []
    for inside in (np.concatenate([click, points]), *points[:, None], *pairs):
        for proposal in look.segmenter.propose(Prompt(inside)):
            if not proposal.is_convincing or proposal.mask[rim[:, 1], rim[:, 0]].mean() < 0.55:
                continue
            logits = np.maximum(proposal.logits, thing.logits)
            whole = _tidied(look, replace(proposal, logits=logits), click)
            # The model leaves a mug out of the table that it stands on, but not a stain.
            is_part = proposal.mask[thing.mask].mean() > 0.8 and proposal.score > 0.6
            fits = whole.is_enclosed and 1.4 * thing.area < whole.area < 15 * thing.area + 400
            # A plain rectangle round a thing is the wall that it hangs on.
            is_poster = (
                fits
                and whole.is_four_sided
                and _is_pictorial(look.picture[proposal.mask & ~thing.mask])
            )
            if fits and (is_part or is_poster):
                wholes.append(whole)
    wholes = [whole for whole in wholes if closedness(look.picture, whole.mask) > 0.9]
    return max(wholes, key=lambda whole: whole.score + whole.stability, default=None)


def _is_pictorial(colors: Array) -> bool:
    return bool(np.abs(colors - np.median(colors, axis=0)).max(axis=1).mean() > 0.08)


def _segmenter(canvas: Canvas, window: Window, by_model: bool) -> tuple[Segmenter, Array]:
    radiance = canvas.render(window)
    picture = Tone.fitted(radiance, canvas.panorama.is_hdr).display(radiance)
    segmenter = sam.SamSegmenter(picture) if by_model else ClassicalSegmenter(picture)
    return segmenter, fields.resized(picture, (window.width // 4,) * 2)


def _tidied(look: _Look, proposal: Proposal, clicks: Array) -> Proposal:
    """Drop the specks that lie apart from the clicked pieces, and close pinholes."""
    seeds = np.zeros_like(proposal.mask)
    seeds[look.cells(clicks)] = True
    mask = proposal.mask | seeds
    kept = mask & fields.connected(fields.grown(mask, len(mask) / 80), seeds)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(
        (~kept).view(np.uint8), connectivity=4
    )
    pinholes = (statistics[:, cv2.CC_STAT_AREA] < 0.01 * kept.sum())[labels] & ~kept
    logits = np.where(mask & ~kept, -4, proposal.logits)
    return replace(proposal, logits=np.where(pinholes | seeds & ~proposal.mask, 4, logits))


def _corrected(look: _Look, inside: Array, outside: Array) -> Array:
    """The look's logits, changed so that every point is on the side that the user said."""
    first = look.proposal

    def misses(mask: Array) -> int:
        return int((~mask[look.cells(inside)]).sum() + mask[look.cells(outside)].sum())

    if not misses(first.mask):
        return first.logits
    proposals = look.segmenter.propose(Prompt(inside, outside, previous=first.logits))
    best = min(proposals, key=lambda p: (misses(p.mask), -p.score))
    logits = best.logits
    # A point that adds must take nothing away, and the other way round.
    if not len(outside):
        logits = np.maximum(logits, first.logits)
    elif len(inside) == 1:
        logits = np.minimum(logits, first.logits)
    for points, others, sign in ((inside, outside, 1), (outside, inside, -1)):
        for point in points[:, None]:
            if sign * logits[look.cells(point)][0] <= 0:
                parts = look.segmenter.propose(Prompt(point, others))
                part = _tidied(look, min(parts, key=lambda p: p.area), point)
                logits = sign * np.maximum(sign * logits, part.logits)
    seeds = np.zeros(logits.shape, bool)
    seeds[look.cells(inside)] = True
    kept = fields.connected(fields.grown((logits > 0) | seeds, 2), seeds)
    return np.where(seeds, np.maximum(logits, 1), np.where(kept, logits, np.minimum(logits, -4)))
