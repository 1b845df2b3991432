"""The paper's method on the miniature, judged by the picture that comes out."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from spheredrag import Cancelled, SphereDragError
from spheredrag.bench.miniature import GRID, scene
from spheredrag.data.area import Area, Bitmap, Stroke
from spheredrag.engines.diffusion import cache
from spheredrag.engines.diffusion.model import Model
from spheredrag.geometry.sphere import distance_to_arc
from support.miniature import BRIEF, RUNTIME, edited, load, paper

WITH_LORA = {**BRIEF, "lora": True, "lora_steps": 3}


@pytest.fixture
def cold(monkeypatch):
    monkeypatch.setattr(cache, "cached", lambda name, compute: compute())


def raised(s, rows=32):
    """The picture slid up to about 52° north. The model knows no shapes stretched by projection."""
    before, after = (
        np.pad(x[rows:], ((0, rows), (0, 0), (0, 0)), "edge") for x in (s.before, s.after)
    )
    x, y = GRID.pixels([s.handle, s.target])
    handle, target = map(tuple, GRID.directions(x, y - rows).tolist())
    return replace(s, before=before, after=after, handle=handle, target=target)


def mean_scores(scenes, **overrides):
    """The share of the way that is left, and of the unedited picture's error."""
    results = [(s, edited(s.before, paper(s.drag, lora=False, **overrides))) for s in scenes]
    return np.mean([(s.way_left(result), s.pixel_error(result)) for s, result in results], axis=0)


def test_shape_moves_mid_image():
    way_left, error = mean_scores(scene(seed) for seed in range(3))
    assert way_left < 0.6 and error < 1


def test_shape_crosses_the_seam_with_ar_and_is_torn_without():
    scenes = [scene(seed, "seam") for seed in range(3)]
    way_left, error = mean_scores(scenes)
    assert way_left < 0.5 and error < 1
    way_left, error = mean_scores(scenes, ar=False)
    assert way_left > 0.5 and error > 1


def test_shape_moves_at_high_latitude():
    way_left, _ = mean_scores(raised(scene(seed)) for seed in range(3))
    assert way_left < 0.7


def test_shape_moves_with_every_part_on():
    s = scene(0)
    assert s.way_left(edited(s.before, paper(s.drag))) < 0.7


def test_edit_is_the_same_at_any_longitude():
    s = scene(0)
    x, y = GRID.pixels([s.handle, s.target])
    shift = 255 - round(x.mean())
    handle, target = map(tuple, GRID.directions(x + shift, y).tolist())
    here = edited(s.before, paper(s.drag, **BRIEF))
    turned = paper(replace(s.drag, handle=handle, target=target), **BRIEF)
    there = edited(np.roll(s.before, shift, axis=1), turned)
    assert (here != s.before).any()
    assert np.abs(np.roll(here, shift, axis=1) - there.astype(int)).mean() < 0.05


def test_only_the_mask_or_the_default_region_changes():
    s = scene(1)
    settings = {**BRIEF, "learning_rate": 0.2}
    changed = (edited(s.before, paper(s.drag, **settings)) != s.before).any(-1)
    assert changed.any()
    assert distance_to_arc(GRID.all_directions()[changed], s.handle, s.target).max() < np.radians(
        45
    )

    white = s.selection & (np.arange(128) % 32 < 24)[:, None]
    mask = Area(Bitmap.of(white * np.uint8(255), GRID))
    changed = (edited(s.before, paper(s.drag, mask=mask, **settings)) != s.before).any(-1)
    assert changed.any() and not changed[~white].any()


def test_pins_and_several_drags_are_all_tracked():
    first, second = scene(0), scene(1, "seam")
    steps = []
    edit = paper(first.drag, second.drag, pins=((0.0, 1.0, 0.0),), **BRIEF)
    edited(first.before, edit, progress=steps.append)
    tracked = [step.handles for step in steps if step.handles]
    assert len(tracked) == BRIEF["iterations"]
    np.testing.assert_allclose(tracked[0], [first.handle, second.handle], atol=0.04)


def test_same_seed_gives_the_same_result_and_another_another(cold):
    s = scene(0)
    first, again, other = (
        edited(s.before, paper(s.drag, seed=seed, **WITH_LORA)) for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()


def test_lora_and_inversion_serve_the_next_edit():
    s = scene(5)

    def run(drag):
        steps = []
        pixels = edited(s.before, paper(drag, **WITH_LORA), progress=steps.append)
        return pixels, {step.stage for step in steps} & {"Training the LoRA", "Inverting"}

    first, again, elsewhere = run(s.drag), run(s.drag), run(scene(5, "seam").drag)
    assert first[1] == {"Training the LoRA", "Inverting"}
    assert again[1] == set() and (again[0] == first[0]).all()
    assert elsewhere[1] == {"Inverting"}


def test_cache_stays_within_its_limit_and_survives_damage(monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 10_000)
    for number in range(5):
        cache.cached(f"entry{number}", lambda: {"a": torch.ones(1000)})
    folder = cache._file("").parent
    assert 0 < sum(file.stat().st_size for file in folder.iterdir()) <= 10_000
    cache._file("entry4").write_bytes(b"damaged")
    assert cache.cached("entry4", lambda: {"a": torch.zeros(1)})["a"].tolist() == [0]


@pytest.mark.parametrize("stage", ["Training the LoRA", "Inverting", "Dragging", "Denoising"])
def test_cancelling_stops_within_a_step_and_leaves_the_model_as_it_was(stage, cold):
    s, steps = scene(0), []
    expected = edited(s.before, paper(s.drag, **BRIEF))

    def cancel(step):
        steps.append(step)
        if (step.stage, step.done) == (stage, 1):
            raise Cancelled

    with pytest.raises(Cancelled):
        edited(s.before, paper(s.drag, **WITH_LORA), progress=cancel)
    assert (steps[-1].stage, steps[-1].done) == (stage, 1)
    assert (edited(s.before, paper(s.drag, **BRIEF)) == expected).all()


def short_of_memory(monkeypatch, even_when_frugal):
    features = Model.features

    def failing(model, *arguments):
        if even_when_frugal or not model.frugal:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        return features(model, *arguments)

    monkeypatch.setattr(Model, "features", failing)


def test_short_of_memory_it_uses_less(monkeypatch):
    short_of_memory(monkeypatch, even_when_frugal=False)
    s = scene(0)
    assert (edited(s.before, paper(s.drag, learning_rate=0.2, **BRIEF)) != s.before).any()
    assert not load().frugal


def test_out_of_memory_is_one_message_with_a_remedy(monkeypatch):
    short_of_memory(monkeypatch, even_when_frugal=True)
    with pytest.raises(SphereDragError, match=r"^Ran out of memory\. .*warp engine\.$"):
        edited(scene(0).before, paper(scene(0).drag, **BRIEF))


def test_mask_that_allows_nothing_is_refused():
    nothing = Area(strokes=(Stroke(((1.0, 0.0, 0.0),), 180, erase=True),))
    with pytest.raises(SphereDragError, match="mask leaves nothing"):
        edited(scene(0).before, paper(scene(0).drag, mask=nothing, **BRIEF), RUNTIME)
