"""DDIM in both directions: from a picture's latent to noise, and back from the edited noise."""

from contextlib import nullcontext
from dataclasses import dataclass

import torch
from diffusers import DDIMInverseScheduler, DDIMScheduler
from torch import Tensor

from ...data.settings import DiffusionSettings
from ...progress import Progress, counted
from .attention import Reference, attending_to, recording
from .model import Model

NOISE_SCHEDULE = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}


class Schedule:
    """The timesteps that an edit visits, from the cleanest to the noisiest."""

    def __init__(self, model: Model, settings: DiffusionSettings) -> None:
        config = dict(
            NOISE_SCHEDULE, clip_sample=False, set_alpha_to_one=False, steps_offset=1,
            # Leading steps start at timestep 1, a whole pass for nothing when there are only four.
            timestep_spacing="trailing" if settings.reuse_inversion else "leading",
        )  # fmt: skip
        self._down, self._up = DDIMScheduler(**config), DDIMInverseScheduler(**config)
        self._down.set_timesteps(settings.ddim_steps)
        self._up.set_timesteps(settings.ddim_steps)
        # The schedulers get plain integers, so that they never read the device.
        self._timesteps: list[int] = self._up.timesteps[: settings.inverted_steps].tolist()
        self.timesteps = model.tensor(self._timesteps)
        self.steps = range(len(self._timesteps))
        self.final_alpha = float(self._down.alphas_cumprod[self._timesteps[-1]])

    def noisier(self, latent: Tensor, noise: Tensor, step: int) -> Tensor:
        return self._up.step(noise, self._timesteps[step], latent).prev_sample

    def cleaner(self, latent: Tensor, noise: Tensor, step: int) -> Tensor:
        return self._down.step(noise, self._timesteps[step], latent).prev_sample


@dataclass(frozen=True)
class Inversion:
    latents: list[Tensor]
    """The clean latent, then one after each step."""
    references: list[Reference]
    """One for each step, or none if the inversion is not to be reused."""

    def to_tensors(self) -> dict[str, Tensor]:
        layers = zip(*self.references, strict=True)
        by_layer = {str(index): torch.stack(steps) for index, steps in enumerate(layers)}
        return {"latents": torch.stack(self.latents), **by_layer}

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor], device: torch.device) -> "Inversion":
        layers = [tensors[str(index)].to(device) for index in range(len(tensors) - 1)]
        references = [list(step) for step in zip(*layers, strict=True)]
        return cls(list(tensors["latents"].to(device)), references)


@dataclass(frozen=True)
class Conditioning:
    prompt: Tensor
    empty: Tensor | None = None
    """The empty prompt to steer away from, if there is any guidance."""
    guidance: float = 1.0

    @property
    def neutral(self) -> Tensor:
        """What the original picture is inverted with."""
        return self.prompt if self.empty is None else self.empty


@torch.no_grad()
def invert(
    model: Model, schedule: Schedule, clean: Tensor, prompt: Tensor, keep: bool, progress: Progress
) -> Inversion:
    inversion = Inversion([clean], [])
    for step in counted("Inverting", schedule.steps, progress):
        latent = inversion.latents[-1]
        with recording(model.unet) if keep else nullcontext() as reference:
            noise = model.noise(latent, schedule.timesteps[step], prompt)
        inversion.latents.append(schedule.noisier(latent, noise, step))
        if reference is not None:
            inversion.references.append(reference)
    return inversion


def renoised(schedule: Schedule, noisy: Tensor, clean: Tensor, share: Tensor, seed: int) -> Tensor:
    """Swap this share of the noise, which holds the picture's detail, for noise that holds none."""
    # Drawn on the CPU, so that a seed means the same on every device.
    fresh = torch.randn(noisy.shape, generator=torch.Generator().manual_seed(seed)).to(noisy.device)
    signal = schedule.final_alpha**0.5 * clean
    new_noise = (share * (1 - schedule.final_alpha)).sqrt() * fresh
    return signal + (1 - share).sqrt() * (noisy - signal) + new_noise


@torch.no_grad()
def denoise(
    model: Model,
    schedule: Schedule,
    edited: Tensor,
    inversion: Inversion,
    conditioning: Conditioning,
    editable: Tensor,
    trusted_tokens: dict[int, Tensor],
    progress: Progress,
) -> tuple[Tensor, Tensor]:
    """The clean latents of the original, as the model reproduces it, and of the edit."""
    original = inversion.latents[-1]
    for step in counted("Denoising", schedule.steps[::-1], progress):
        timestep = schedule.timesteps[step]
        if inversion.references:
            reference, original = inversion.references[step], inversion.latents[step]
        else:
            with recording(model.unet) as reference:
                noise = model.noise(original, timestep, conditioning.neutral)
            original = schedule.cleaner(original, noise, step)
        with attending_to(model.unet, reference, trusted_tokens):
            noise = model.noise(edited, timestep, conditioning.prompt)
            if conditioning.empty is not None:
                unprompted = model.noise(edited, timestep, conditioning.empty)
                noise = torch.lerp(unprompted, noise, conditioning.guidance)
        edited = schedule.cleaner(edited, noise, step)
        if inversion.references:
            # A few long steps do not retrace the inversion, so hold to it where nothing may change.
            edited = torch.where(editable, edited, original)
    return original, edited
