"""One frame through the model: LoRA, inversion, drag loop, denoising. Both presets run this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...data.settings import DiffusionSettings
from ...geometry.sphere import Array
from ...image import fields
from ...progress import Progress, Step, counted
from . import cache, ddim, lora
from .drag import Course, DragLoop, drag
from .frames import Frame
from .model import Model
from .steering import Grid

_FEWEST_TRUSTED = 0.1
"""The share of tokens below which attending to the trusted ones alone would starve the model."""


@dataclass(frozen=True)
class Take:
    """The model's pictures, with display values from 0 to 1."""

    reproduced: Array
    """The unedited picture. It shares the model's blur and tint with `edited`."""
    edited: Array
    handles: Array
    """Where the tracker last saw the frame's handles."""


@dataclass(frozen=True)
class Stages:
    model: Model
    settings: DiffusionSettings
    prompt: str
    seed: int
    progress: Progress

    @cached_property
    def schedule(self) -> ddim.Schedule:
        return ddim.Schedule(self.model, self.settings)

    @cached_property
    def conditioning(self) -> ddim.Conditioning:
        guided = self.prompt and self.settings.guidance > 1
        empty = self.model.embed("") if guided else None
        return ddim.Conditioning(self.model.embed(self.prompt), empty, self.settings.guidance)

    def run(self, frame: Frame, display: Array, lora_picture: Array | None) -> Take:
        weights, lora_key = ({}, "") if lora_picture is None else self.learn(lora_picture)
        editable = self.latent_mask(frame.editable)
        with lora.applied(self.model, weights):
            inversion = self.invert(display, lora_key)
            latent, handles = self.drag(frame, inversion.latents[-1], editable)
            latents = self.denoise(frame, latent, inversion, editable)
        reproduced, edited = (
            self.model.decode(latent).cpu().numpy()
            for latent in counted("Decoding", latents, self.progress)
        )
        return Take(reproduced, edited, handles)

    def latent_mask(self, editable: Array) -> Tensor:
        return self.model.tensor(editable[:: self.model.cell, :: self.model.cell])

    def learn(self, display: Array) -> tuple[lora.Lora, str]:
        settings, prompt = self.settings, self.conditioning.prompt
        recipe = settings.lora_steps, settings.lora_rank, self.prompt, self.seed
        key = cache.key("lora", self.model.fingerprint, display, recipe)
        return cache.cached(
            key, lambda: lora.train(self.model, display, prompt, settings, self.seed, self.progress)
        ), key

    def invert(self, display: Array, lora_key: str = "") -> ddim.Inversion:
        keep = self.settings.reuse_inversion

        def compute() -> ddim.Inversion:
            self.progress(Step("Encoding"))
            clean, prompt = self.model.posterior(display)[0], self.conditioning.neutral
            return ddim.invert(self.model, self.schedule, clean, prompt, keep, self.progress)

        prompt = self.prompt if self.conditioning.empty is None else ""
        recipe = self.settings.ddim_steps, self.settings.inverted_steps, keep, prompt, lora_key
        key = cache.key("inversion", self.model.fingerprint, display, recipe)
        tensors = cache.cached(key, lambda: compute().to_tensors())
        return ddim.Inversion.from_tensors(tensors, self.model.device)

    def drag(self, frame: Frame, inverted: Tensor, editable: Tensor) -> tuple[Tensor, Array]:
        if not frame.drags or not self.settings.iterations:
            return inverted, frame.handles
        self.progress(Step("Preparing the loop"))
        course = Course(self.model, Grid(frame.view), frame.handles, frame.targets, self.settings)
        prompt = self.conditioning.neutral
        with torch.enable_grad():
            loop = DragLoop(
                self.model, self.schedule, inverted, prompt, editable, course, self.settings
            )
            handles = drag(loop, course, self.settings.iterations, self.progress)
        return loop.latent.detach(), handles

    def denoise(
        self, frame: Frame, latent: Tensor, inversion: ddim.Inversion, editable: Tensor
    ) -> tuple[Tensor, Tensor]:
        trusted_tokens = {}
        if frame.repaint.any():
            share = self.model.tensor(_pooled(frame.repaint, self.model.cell))
            latent = ddim.renoised(self.schedule, latent, inversion.latents[0], share, self.seed)
            # Attending to the guessed pixels would paint the guess again.
            for cell in (self.model.cell, 2 * self.model.cell):
                trusted = _pooled(frame.repaint, cell).ravel() < 0.25
                if trusted.mean() >= _FEWEST_TRUSTED:
                    trusted_tokens[trusted.size] = self.model.tensor(np.flatnonzero(trusted))
        return ddim.denoise(
            self.model, self.schedule, latent, inversion, self.conditioning, editable,
            trusted_tokens, self.progress,
        )  # fmt: skip


def _pooled(image: Array, cell: int) -> Array:
    return np.clip(fields.resized(image, (image.shape[0] // cell, image.shape[1] // cell)), 0, 1)
