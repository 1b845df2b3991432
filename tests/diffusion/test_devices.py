"""One path serves every device and precision."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from spheredrag import SphereDragError, devices
from spheredrag.bench.miniature import GRID, scene
from spheredrag.data.settings import PRESETS
from spheredrag.engines.diffusion import blockwise, cache, loading, lora
from spheredrag.engines.diffusion.drag import Course, DragLoop
from spheredrag.engines.diffusion.frames import Frame
from spheredrag.engines.diffusion.stages import Stages
from spheredrag.engines.diffusion.steering import Grid
from spheredrag.progress import silent
from support.miniature import BRIEF, MODEL, RUNTIME, edited, paper


class CpuTensorGuard(torch.overrides.TorchFunctionMode):
    """Fails on any call that mixes a device's tensors with the CPU's, which `meta` lets pass."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        leaves = torch.utils._pytree.tree_leaves((arguments, keywords))
        places = {t.device.type for t in leaves if isinstance(t, torch.Tensor) and t.ndim}
        assert len(places) <= 1, f"{function} got tensors on {places}"
        return function(*arguments, **(keywords or {}))


@pytest.mark.parametrize("preset", ["paper", "fast"])
def test_no_tensor_is_left_on_the_cpu_and_no_stage_waits_for_the_device(preset, monkeypatch):
    """A `meta` tensor has no values, so any read of one raises."""
    monkeypatch.setattr(cache, "cached", lambda name, compute: compute())
    adamw = torch.optim.AdamW  # Its fused kernel exists for every device but this one.
    monkeypatch.setattr(torch.optim, "AdamW", lambda *given, fused, **more: adamw(*given, **more))
    parts = loading._read(MODEL, torch.float32, torch.float32)
    model = loading.assemble(*parts, torch.device("meta"), RUNTIME, "meta")
    settings = replace(PRESETS[preset], ddim_steps=2, lora_steps=1)
    s = scene(0)
    repaint = s.selection.astype(np.float32)
    frame = Frame(GRID, s.selection, repaint, (0,), np.array([s.handle]), np.array([s.target]))
    stages = Stages(model, settings, "a disc", 0, silent)
    display = s.before / np.float32(255)
    weights = lora.train(model, display[:, :128], stages.conditioning.prompt, settings, 0, silent)
    with CpuTensorGuard(), lora.applied(model, weights):
        inversion, editable = stages.invert(display), stages.latent_mask(frame.editable)
        course = Course(model, Grid(GRID), frame.handles, frame.targets, settings)
        prompt, inverted = stages.conditioning.prompt, inversion.latents[-1]
        loop = DragLoop(model, stages.schedule, inverted, prompt, editable, course, settings)
        loop.push()
        loop.track()
        _, latent = stages.denoise(frame, loop.latent.detach(), inversion, editable)
        picture = model.decode(latent)
    assert picture.is_meta and picture.shape == (128, 256, 3)
    assert loop.cells.is_meta and all(factor.is_meta for factor in weights.values())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_gives_the_gradient_of_full_precision(dtype, monkeypatch):
    monkeypatch.setattr(devices, "fast_precision", lambda device: dtype)
    s, settings = scene(0), replace(PRESETS["paper"], ddim_steps=4)
    gradients = []
    for runtime in (RUNTIME, replace(RUNTIME, float32=False)):
        model = loading.load_model(MODEL, runtime)
        stages = Stages(model, settings, "", 0, silent)
        inverted = stages.invert(s.before / np.float32(255)).latents[-1]
        course = Course(model, Grid(GRID), np.array([s.handle]), np.array([s.target]), settings)
        prompt, editable = stages.conditioning.prompt, stages.latent_mask(s.selection)
        loop = DragLoop(model, stages.schedule, inverted, prompt, editable, course, settings)
        gradients.append(loop.gradient().flatten())
    assert model.dtype == dtype
    assert torch.cosine_similarity(*gradients, dim=0) > 0.9


def test_blockwise_attention_is_torchs_with_its_gradients(monkeypatch):
    monkeypatch.setattr(blockwise, "_BLOCK_ENTRIES", 7 * 20)
    random = torch.Generator().manual_seed(0)
    inputs = [
        torch.randn(3, tokens, 8, generator=random).requires_grad_() for tokens in (30, 20, 20)
    ]
    ours = blockwise.attend(*inputs)
    theirs = torch.nn.functional.scaled_dot_product_attention(*inputs, scale=1)
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(result.square().sum(), inputs) for result in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_lora_trains_in_half_precision(dtype, monkeypatch):
    monkeypatch.setattr(devices, "fast_precision", lambda device: dtype)
    model = loading.load_model(MODEL, replace(RUNTIME, float32=False))
    display, settings = scene(0).before[:, 64:192] / np.float32(255), PRESETS["paper"]
    weights = lora.train(
        model, display, model.embed(""), replace(settings, lora_steps=2), 0, silent
    )
    ups = torch.cat([factor.flatten() for name, factor in weights.items() if name.endswith("up")])
    assert ups.dtype == torch.float32 and ups.isfinite().all() and ups.any()


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_device_that_is_not_there_is_named(name):
    with pytest.raises(SphereDragError, match=name):
        devices.find_device(name)


@pytest.mark.slow
def test_compiled_blocks_give_the_same_picture():
    s = scene(0)
    edit = paper(s.drag, **BRIEF)
    compiled = edited(s.before, edit, replace(RUNTIME, compile=True))
    assert np.abs(compiled - edited(s.before, edit).astype(int)).mean() < 0.1


@pytest.mark.cuda
@pytest.mark.parametrize("preset", ["paper", "fast"])
def test_cuda_moves_the_shape_in_half_precision_and_repeats_itself(preset, monkeypatch):
    monkeypatch.setattr(cache, "cached", lambda name, compute: compute())
    s, cuda = scene(0), replace(RUNTIME, device="cuda", float32=False)
    edit = replace(paper(s.drag), preset=preset, anchor="sky")
    first, again = (edited(s.before, edit, cuda) for _ in range(2))
    assert loading.load_model(MODEL, cuda).dtype == torch.float16
    assert s.way_left(first) < 0.7
    assert (first == again).all()


@pytest.mark.cuda
def test_cuda_memory_is_given_back():
    from spheredrag import pipeline

    s = scene(0)
    edited(s.before, paper(s.drag, **BRIEF), replace(RUNTIME, device="cuda", float32=False))
    held = torch.cuda.memory_reserved()
    pipeline.release()
    assert torch.cuda.memory_reserved() < held
