"""Reading a model's files, never by unpickling, and keeping the last model warm."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from diffusers import AutoencoderKL, UNet2DConditionModel
from diffusers.models.attention import FeedForward
from diffusers.models.resnet import ResnetBlock2D
from transformers import CLIPTextModel, CLIPTokenizer

from ... import devices, memory
from ...errors import SphereDragError, cause_of
from ...runtime import DEFAULT_MODEL, Runtime
from . import blockwise
from .model import Model
from .source import WEIGHTED_PARTS, weights_of

SD15_CONFIG = Path(__file__).with_name("sd15")
"""A single file holds weights only. This folder describes the networks that they fit."""

_warm: dict[str, Model] = {}


def load_model(source: Path, runtime: Runtime) -> Model:
    device = devices.find_device(runtime.device)
    dtypes = _precisions(device, runtime)
    files = [source] if source.is_file() else [weights_of(source / p) for p in WEIGHTED_PARTS]
    stamps = [(f.resolve(), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f]
    fingerprint = repr((stamps, device, dtypes, runtime.compile))
    if fingerprint not in _warm:
        release()
        _warm[fingerprint] = assemble(*_read(source, *dtypes), device, runtime, fingerprint)
    return _warm[fingerprint]


def release() -> None:
    _warm.clear()


def assemble(
    unet: Any,
    vae: Any,
    encode_text: Callable[[str], torch.Tensor],
    device: torch.device,
    runtime: Runtime,
    fingerprint: str,
) -> Model:
    """Freeze the networks, and put them on the device in its best precision and layout."""
    # cuBLAS reads this at its first use, and needs it to give the same result twice.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    for network, dtype in zip((unet, vae), _precisions(device, runtime), strict=True):
        network.eval().requires_grad_(False).to(device, dtype, memory_format=torch.channels_last)
    if device.type == "cpu" and unet.dtype == torch.bfloat16:
        for name, layer in unet.named_modules():
            if name.endswith(".attn1"):
                layer.set_processor(blockwise.process)
    if runtime.compile:
        # Block by block: one graph serves all like blocks, and hooks and attention stay free.
        for block in unet.modules():
            if isinstance(block, ResnetBlock2D | FeedForward):
                block.compile(dynamic=True)
    return Model(unet, vae, lru_cache(16)(encode_text), fingerprint)


def _precisions(device: torch.device, runtime: Runtime) -> tuple[torch.dtype, torch.dtype]:
    if runtime.float32:
        return torch.float32, torch.float32
    return devices.fast_precision(device), devices.wide_precision(device)


def _read(
    source: Path, unet_dtype: torch.dtype, vae_dtype: torch.dtype
) -> tuple[Any, Any, Callable[[str], torch.Tensor]]:
    for library in (diffusers, transformers):
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
    try:
        if source.is_file():
            unet, vae, text_encoder = _read_file(source, unet_dtype)
        else:
            _check_prediction(source)
            unet = _read_part(UNet2DConditionModel, source / "unet", unet_dtype)
            vae = _read_part(AutoencoderKL, source / "vae", vae_dtype)
            text_encoder = _read_part(CLIPTextModel, source / "text_encoder", torch.float32)
        if any(p.is_meta for part in (unet, vae, text_encoder) for p in part.parameters()):
            raise ValueError("some of its weights are missing")
        if unet.config.in_channels != vae.config.latent_channels or unet.config.addition_embed_type:
            raise ValueError("it is an inpainting or XL model")
    except Exception as error:
        # The three libraries raise a dozen kinds of error for a damaged or foreign file.
        if memory.ran_out(error):
            raise
        raise SphereDragError(
            f"Cannot load the model {source}: {cause_of(error)}. "
            "Delete and download it again, or name a Stable Diffusion 1.5 model."
        ) from error
    return unet, vae, partial(_encode_text, text_encoder.float().eval(), source)


def _read_part(kind: Any, folder: Path, dtype: torch.dtype) -> Any:
    variant = "fp16" if str(weights_of(folder)).endswith(".fp16.safetensors") else None
    return kind.from_pretrained(folder, variant=variant, use_safetensors=True, dtype=dtype)


def _read_file(file: Path, dtype: torch.dtype) -> tuple[Any, Any, Any]:
    # bfloat16 would cost the text encoder, which runs in float32, three bits of its weights.
    dtype = torch.float32 if dtype == torch.float32 else torch.float16
    unused = dict.fromkeys(("tokenizer", "scheduler", "safety_checker", "feature_extractor"))
    parts = diffusers.StableDiffusionPipeline.from_single_file(
        str(file), config=str(SD15_CONFIG), local_files_only=True, dtype=dtype, **unused
    )
    return parts.unet, parts.vae, parts.text_encoder


def _check_prediction(folder: Path) -> None:
    if (folder / "scheduler").is_dir():
        config = diffusers.DDIMScheduler.load_config(folder / "scheduler")
        if config.get("prediction_type", "epsilon") != "epsilon":
            raise ValueError("it does not predict noise")


def _read_tokenizer(model: str | Path) -> Any:
    try:
        return CLIPTokenizer.from_pretrained(model, subfolder="tokenizer")
    except (OSError, ValueError) as error:
        raise SphereDragError(
            f"Cannot read the tokenizer of {model} (2 MB). With a single file as the model, "
            "go online once or leave the prompt empty. Otherwise download the model again."
        ) from error


@torch.no_grad()
def _encode_text(encoder: Any, source: Path, prompt: str) -> torch.Tensor:
    config = encoder.config
    length = config.max_position_embeddings
    if source.is_file() and not prompt:
        # A single file has no tokenizer, and this way works offline all the same.
        ids = [config.bos_token_id] + [config.eos_token_id] * (length - 1)
    else:
        tokenizer = _read_tokenizer(DEFAULT_MODEL if source.is_file() else source)
        ids = tokenizer(prompt, padding="max_length", max_length=length, truncation=True).input_ids
    return encoder(torch.tensor([ids]))[0]
