"""The per-image LoRA, which teaches the UNet this picture so that the edit keeps its identity."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from diffusers import DDPMScheduler
from torch import Tensor

from ...data.settings import DiffusionSettings
from ...geometry.sphere import Array
from ...progress import Progress, counted
from ...stopwatch import loading
from .ddim import NOISE_SCHEDULE
from .model import Model

Lora = dict[str, Tensor]
"""The two factors of each adapted layer, as `<layer>.down` and `<layer>.up`."""

_CROPS = 16
_BATCH = 4


def train(
    model: Model,
    display: Array,
    prompt: Tensor,
    settings: DiffusionSettings,
    seed: int,
    progress: Progress,
) -> Lora:
    random = torch.Generator().manual_seed(seed)
    means, deviations = _encode_crops(model, display, progress)
    scheduler = DDPMScheduler(**NOISE_SCHEDULE)
    half = model.dtype != torch.float32
    scaler = torch.amp.GradScaler(model.device.type, enabled=model.dtype == torch.float16)
    with _adapters(model, settings.lora_rank, seed) as factors:
        optimizer = torch.optim.AdamW(factors.values(), 5e-4, weight_decay=0.01, fused=True)
        for _ in counted("Training the LoRA", range(settings.lora_steps), progress):
            crops = torch.randint(len(means), (_BATCH,), generator=random).to(model.device)
            timesteps = torch.randint(len(scheduler), (_BATCH,), generator=random).to(model.device)
            jitter, noise = torch.randn(2, _BATCH, *means.shape[1:], generator=random).to(
                model.device
            )
            noisy = scheduler.add_noise(means[crops] + deviations[crops] * jitter, noise, timesteps)
            # The batch's gradient is summed in parts, to fit the memory that the loop needs anyway.
            part = 1 if model.frugal else 2
            for rows in (slice(start, start + part) for start in range(0, _BATCH, part)):
                with torch.autocast(model.device.type, model.dtype) if half else nullcontext():
                    predicted = model.noise(
                        noisy[rows], timesteps[rows], prompt.expand(part, -1, -1)
                    )
                loss = torch.nn.functional.mse_loss(predicted, noise[rows]) * part / _BATCH
                scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
        return {name: factor.detach() for name, factor in factors.items()}


@contextmanager
def applied(model: Model, lora: Lora) -> Iterator[None]:
    """Merge the LoRA into the weights, where it costs no time, and put the old ones back after."""
    originals = {}
    try:
        for name in sorted({key.rpartition(".")[0] for key in lora}):
            weight = model.unet.get_submodule(name).weight
            up, down = (lora[f"{name}.{factor}"].to(model.device) for factor in ("up", "down"))
            originals[weight] = weight.data
            weight.data = (weight.data.float() + up @ down).to(weight.dtype)
        yield
    finally:
        for weight, original in originals.items():
            weight.data = original


def _encode_crops(model: Model, display: Array, progress: Progress) -> tuple[Tensor, Tensor]:
    """Squares spaced evenly round a panorama, or the whole of a square window."""
    height, width = display.shape[:2]
    lefts = [0] if width == height else [crop * width // _CROPS for crop in range(_CROPS)]
    posteriors = [
        model.posterior(display.take(range(left, left + height), axis=1, mode="wrap"))
        for left in counted("Encoding crops", lefts, progress)
    ]
    means, deviations = zip(*posteriors, strict=True)
    return torch.cat(means), torch.cat(deviations)


@contextmanager
def _adapters(model: Model, rank: int, seed: int) -> Iterator[Lora]:
    with loading():
        from peft import LoraConfig, LoraModel
        from peft.tuners.lora import LoraLayer

    targets = ["to_q", "to_k", "to_v", "to_out.0"]
    config = LoraConfig(
        r=rank, lora_alpha=rank, init_lora_weights="gaussian", target_modules=targets
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        tuner = LoraModel(model.unet, config, "image")
    try:
        factors: Lora = {}
        for name, layer in model.unet.named_modules():
            if isinstance(layer, LoraLayer):
                factors[f"{name}.down"] = layer.lora_A["image"].float().weight
                factors[f"{name}.up"] = layer.lora_B["image"].float().weight
        yield factors
    finally:
        tuner.unload()
        vars(model.unet).pop("peft_config", None)
