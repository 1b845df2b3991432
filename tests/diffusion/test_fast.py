"""The fast preset on the miniature: the warp, then the model, then the loop."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from spheredrag.bench.miniature import GRID, scene
from spheredrag.data.area import Area, Bitmap
from spheredrag.data.edit import Drag, Edit
from spheredrag.engines.diffusion.engine import refine
from spheredrag.engines.warp import engine as warp
from spheredrag.geometry.sphere import angle_between, arc, as_direction
from spheredrag.image.canvas import Canvas, Patch
from spheredrag.image.panorama import Panorama
from spheredrag.image.tone import Tone
from spheredrag.progress import silent
from support.miniature import edited, load

PLACES = ("middle", "seam", "high", "pole")


def fast(s, **fields):
    selection = Area(Bitmap.of(s.selection * np.uint8(255), GRID))
    return Edit((s.drag,), selection=selection, anchor="sky", engine="diffusion", **fields)


def shown(outcome):
    return Tone().display_bytes(outcome.canvas.read(GRID))


def badly_filled(s):
    """The warp's result, with coloured blocks in the hole."""
    warped = warp.run(Canvas(Panorama.of(s.before)), fast(s))
    hole = s.selection & (np.abs(s.after - s.before.astype(int)).max(-1) > 60)
    blocks = np.random.default_rng(0).random((32, 64, 3), np.float32) ** 2.2
    blocks = cv2.resize(blocks, (256, 128), interpolation=cv2.INTER_NEAREST)
    spoiled = warped.canvas.painted(Patch(GRID, blocks, hole, hole.astype(np.float32)))
    return replace(warped, canvas=spoiled)


def test_shapes_arrive_anywhere_on_the_sphere():
    scenes = [scene(seed, PLACES[seed % 4]) for seed in range(24)]
    results = [(s, edited(s.before, fast(s))) for s in scenes]
    way_left, error = np.mean([(s.way_left(r), s.pixel_error(r)) for s, r in results], axis=0)
    assert way_left < 0.10 and error < 0.35


def test_model_mends_a_bad_fill():
    errors = []
    for s in (scene(seed, PLACES[seed]) for seed in range(4)):
        start = badly_filled(s)
        mended = refine(load(), start, fast(s), silent)
        errors.append([s.pixel_error(shown(outcome)) for outcome in (start, mended)])
    before, after = np.mean(errors, axis=0)
    assert after < 0.6 * before


def test_loop_brings_a_short_warp_nearer():
    ways = []
    for s in (scene(seed, PLACES[seed]) for seed in range(4)):
        short = Drag(s.handle, as_direction(arc(s.handle, s.target, 0.4)))
        start = warp.run(Canvas(Panorama.of(s.before)), replace(fast(s), drags=(short,)))
        edits = fast(s, overrides={"iterations": 0}), fast(s)
        ways.append([s.way_left(shown(refine(load(), start, edit, silent))) for edit in edits])
    without_loop, with_loop = np.mean(ways, axis=0)
    assert without_loop > 0.5 and with_loop < 0.75 * without_loop


def test_loop_does_not_run_when_the_warp_has_arrived():
    s, steps = scene(0), []
    edited(s.before, fast(s), progress=steps.append)
    stages = {step.stage for step in steps}
    assert "Denoising" in stages and not stages & {"Dragging", "Training the LoRA"}


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"prompt": "a red box"}, {"overrides": {"strength": 0.25}}]
)
def test_seed_prompt_and_strength_each_give_another_take(change):
    s = scene(0)
    start = badly_filled(s)
    first, again, other = (
        shown(refine(load(), start, edit, silent)) for edit in (fast(s), fast(s), fast(s, **change))
    )
    assert (first == again).all() and (first != other).any()


def test_both_ends_of_a_long_drag_get_a_window_and_the_way_between_stays():
    s, steps = scene(0), []
    x, y = GRID.pixels(s.handle)
    target = as_direction(GRID.directions(x + 100.5, y - 4.5))
    result = edited(
        s.before, replace(fast(s), drags=(Drag(s.handle, target),)), progress=steps.append
    )
    assert sum((step.stage, step.done) == ("Denoising", 0) for step in steps) == 2
    assert angle_between(s.locate(result), target) < np.radians(3)
    between = angle_between(GRID.all_directions(), arc(s.handle, target, 0.5)) < np.radians(15)
    assert (result == s.before)[between].all()


def test_removal_is_repainted():
    s = scene(2)
    result = edited(s.before, replace(fast(s, mode="remove"), drags=(Drag(s.handle, s.handle),)))
    assert np.linalg.norm(result / 255 - s.color, axis=-1).min() > 0.2
