"""Finding, downloading and loading models."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch

import spheredrag
from spheredrag import SphereDragError
from spheredrag.engines.diffusion import loading, source
from spheredrag.runtime import Runtime
from support.miniature import MODEL, RUNTIME, load
from support.sd15 import write_single_file


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(MODEL, tmp_path / "model"))


def assert_same_weights(first, second):
    for network in ("unet", "vae"):
        ours, theirs = (getattr(model, network).state_dict() for model in (first, second))
        assert ours.keys() == theirs.keys()
        assert all(torch.equal(ours[name], theirs[name]) for name in ours)
    assert torch.equal(first.embed(""), second.embed(""))


def test_single_file_gives_the_folders_model(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "SD15_CONFIG", MODEL)
    file = write_single_file(MODEL, tmp_path / "Mödel.safetensors")
    assert_same_weights(load(replace(RUNTIME, model=str(file))), load())


def test_folder_with_only_half_precision_variants(copy):
    for file in copy.glob("*/*.safetensors"):
        file.rename(file.with_suffix(".fp16.safetensors"))
    assert_same_weights(load(replace(RUNTIME, model=str(copy))), load())


def test_pickles_are_never_opened(copy, tmp_path):
    (tmp_path / "model.ckpt").touch()
    with pytest.raises(SphereDragError, match="pickle"):
        source.find_model(Runtime(str(tmp_path / "model.ckpt")))
    weights = copy / "unet" / "diffusion_pytorch_model.safetensors"
    weights.rename(weights.with_suffix(".bin"))
    with pytest.raises(SphereDragError, match=r"\.safetensors weights"):
        source.find_model(Runtime(str(copy)))


@pytest.mark.parametrize("part", ["unet", "vae", "text_encoder"])
def test_damaged_model_is_one_line(copy, part):
    weights = source.weights_of(copy / part)
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(SphereDragError, match=r"^Cannot load the model .*download it again.*$"):
        load(replace(RUNTIME, model=str(copy)))


def test_foreign_single_file_is_one_line():
    with pytest.raises(SphereDragError, match=r"^Cannot load the model .*$"):
        load(replace(RUNTIME, model=str(source.weights_of(MODEL / "vae"))))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in hub that serves the miniature into an empty cache."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    names = [file.relative_to(MODEL).as_posix() for file in MODEL.rglob("*.*")]
    names += ["unet/diffusion_pytorch_model.bin", "safety_checker/model.safetensors"]
    listing = [SimpleNamespace(rfilename=name, size=2_000_000) for name in names]
    state = SimpleNamespace(fetched=[], breaks_at=None)

    def fetch(name, file, tqdm_class):
        if file == state.breaks_at:
            raise huggingface_hub.utils.httpx.ReadError("connection reset")
        repository = tmp_path / f"models--{name.replace('/', '--')}"
        for path in (repository / "refs/main", repository / "snapshots/0" / file):
            path.parent.mkdir(parents=True, exist_ok=True)
        (repository / "refs/main").write_text("0")
        shutil.copy(MODEL / file, path)
        tqdm_class(initial=0, total=2_000_000).update(2_000_000)
        state.fetched.append(file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)
    monkeypatch.setattr(
        huggingface_hub, "model_info", lambda *_, **__: SimpleNamespace(siblings=listing)
    )
    return state


def test_default_model_is_not_downloaded_unasked(hub):
    with pytest.raises(SphereDragError, match="spheredrag download"):
        source.find_model(Runtime())
    assert not hub.fetched


def test_named_model_is_downloaded_once_and_a_broken_download_goes_on(hub):
    hub.breaks_at = "unet/diffusion_pytorch_model.safetensors"
    with pytest.raises(SphereDragError, match=r"^Cannot download .*connection reset.*try again"):
        source.find_model(Runtime("studio/miniature"))
    assert not source.is_installed("studio/miniature")

    hub.breaks_at, steps = None, []
    folder = source.find_model(Runtime("studio/miniature"), steps.append)
    assert steps[-1].done == steps[-1].total > 1
    assert_same_weights(load(replace(RUNTIME, model=str(folder))), load())
    hub.fetched.clear()
    assert source.find_model(Runtime("studio/miniature")) == folder and not hub.fetched


@pytest.mark.slow
def test_sd15s_real_architecture_from_a_single_file(tmp_path):
    script = Path(__file__).parents[2] / "scripts" / "random_sd15.py"
    subprocess.run([sys.executable, script, tmp_path / "sd15"], check=True)
    file = write_single_file(tmp_path / "sd15", tmp_path / "sd15.safetensors")
    shutil.rmtree(tmp_path / "sd15")
    model = loading.load_model(file, Runtime())
    parameters = sum(weight.numel() for weight in model.unet.parameters())
    assert (model.size, parameters) == (512, 859_520_964)

    shapes = []
    model.unet.up_blocks[2].register_forward_hook(lambda *call: shapes.append(call[2].shape))
    sample = Path(spheredrag.__file__).with_name("samples") / "courtyard.exr"
    result = spheredrag.edit(
        sample, drags=[((75, 345), (1000, 350))], engine="diffusion", preset="paper",
        model=str(file), lora_steps=1, strength=0.05, ddim_steps=20, iterations=2,
    )  # fmt: skip
    loading.release()
    file.unlink()
    assert set(shapes) == {(2, 640, 64, 64), (1, 640, 64, 128)}
    assert result.region.any() and np.isfinite(result.pixels).all()


@pytest.mark.parametrize("keep", [True, False])
def test_a_model_stays_loaded_unless_the_caller_is_done_with_it(keep):
    model = load()
    spheredrag.edit(np.ones((8, 16, 3), np.float32), keep_models=keep)
    assert (load() is model) == keep
