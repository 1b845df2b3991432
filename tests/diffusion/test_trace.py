"""With the spherical parts and LoRA off, each stage does what DragDiffusion's own code did."""

import numpy as np
import pytest
import torch
from PIL import Image

from spheredrag.data.settings import DiffusionSettings
from spheredrag.engines.diffusion.drag import Course, DragLoop
from spheredrag.engines.diffusion.frames import Frame
from spheredrag.engines.diffusion.stages import Stages
from spheredrag.engines.diffusion.steering import Grid
from spheredrag.geometry.views import Equirect
from spheredrag.progress import silent
from support.miniature import MINIATURE, load

TRACE = dict(np.load(MINIATURE / "trace" / "trace.npz"))
FLAT = DiffusionSettings(lora=False, ar=False, gcta=False, ssrt=False)


def picture(name, mode="RGB"):
    return np.asarray(Image.open(MINIATURE / "trace" / name).convert(mode), np.float32) / 255


def rms(values):
    return float(np.sqrt(np.mean(np.square(np.asarray(values)))))


@pytest.fixture(scope="module")
def stages():
    return Stages(load(), FLAT, "", 0, silent)


@pytest.fixture(scope="module")
def frame():
    view = Equirect.whole(256, 128)
    handles, targets = view.directions([96, 176], [56, 62]), view.directions([112, 172], [56, 48])
    editable = picture("mask.png", "L") > 0
    return Frame(view, editable, np.zeros(view.shape, np.float32), (0, 1), handles, targets)


@pytest.fixture
def loop(stages, frame):
    course = Course(stages.model, Grid(frame.view), frame.handles, frame.targets, FLAT)
    inverted, prompt = torch.tensor(TRACE["inverted"]), stages.conditioning.prompt
    editable = stages.latent_mask(frame.editable)
    return DragLoop(stages.model, stages.schedule, inverted, prompt, editable, course, FLAT)


def test_prompt_embedding(stages):
    np.testing.assert_allclose(stages.conditioning.prompt, TRACE["prompt_embedding"], atol=1e-5)


def test_encoding_and_inversion(stages):
    latents = stages.invert(picture("input.png")).latents
    assert stages.schedule.timesteps[-1] == 681
    assert len(latents) == 1 + 35
    np.testing.assert_allclose(latents[0], TRACE["latent"], atol=1e-4)
    np.testing.assert_allclose(latents[-1], TRACE["inverted"], atol=1e-3)


def test_first_gradient(loop):
    gradient = loop.gradient().numpy()
    assert rms(gradient - TRACE["first_gradient"]) < 1e-3 * rms(TRACE["first_gradient"])


def test_first_iterations_tightly(loop):
    for iteration in range(6):
        assert loop.cells.tolist() == TRACE["handles"][iteration].tolist()
        assert loop.loss().item() == pytest.approx(TRACE["losses"][iteration], rel=1e-3)
        loop.push()
        loop.track()


def test_whole_loop_loosely(stages, frame):
    inverted = torch.tensor(TRACE["inverted"])
    dragged, handles = stages.drag(frame, inverted, stages.latent_mask(frame.editable))
    assert np.abs(Grid(frame.view).nearest_cell(handles) - TRACE["handles"][-1]).max() <= 2
    moved = rms(TRACE["dragged"] - TRACE["inverted"])
    assert rms(dragged.numpy() - TRACE["dragged"]) < 0.4 * moved


def test_denoising(stages, frame):
    inversion = stages.invert(picture("input.png"))
    inversion.latents[-1] = torch.tensor(TRACE["inverted"])
    editable = stages.latent_mask(frame.editable)
    _, latent = stages.denoise(frame, torch.tensor(TRACE["dragged"]), inversion, editable)
    result = stages.model.decode(latent).numpy()
    assert np.abs(result - picture("result.png")).max() < 1.1 / 255
