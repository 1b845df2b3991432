"""A Stable Diffusion model on its device. Latents cross this interface in float32."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...geometry.sphere import Array

_FEATURE_BLOCK = 2


class _FeaturesTaken(Exception):
    """Ends a UNet pass early."""


@dataclass(eq=False)
class Model:
    unet: Any
    vae: Any
    encode_text: Callable[[str], Tensor]
    """Runs on the CPU, where it costs a fraction of a second once and no GPU memory."""
    fingerprint: str
    """Differs whenever results would: for other weights, devices and precisions."""
    frugal: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        # diffusers walks every module to answer these.
        self.device: torch.device = self.unet.device
        self.dtype: torch.dtype = self.unet.dtype

    @property
    def cell(self) -> int:
        """The side of a latent cell, in pixels."""
        return 2 ** (len(self.vae.config.block_out_channels) - 1)

    @property
    def size(self) -> int:
        """The side of the pictures that it was trained on."""
        return self.unet.config.sample_size * self.cell

    def tensor(self, values: Any) -> Tensor:
        array = np.ascontiguousarray(values)
        return torch.tensor(array.astype(np.float32) if array.dtype.kind == "f" else array).to(
            self.device
        )

    def embed(self, prompt: str) -> Tensor:
        return self.encode_text(prompt).to(self.device, self.dtype)

    @torch.no_grad()
    def posterior(self, display: Array) -> tuple[Tensor, Tensor]:
        """The mean and deviation of the latent of a picture with values from 0 to 1."""
        image = self.tensor(display)[None].permute(0, 3, 1, 2) * 2 - 1
        posterior = self.vae.encode(image.to(self.vae.dtype)).latent_dist
        scale = self.vae.config.scaling_factor
        return posterior.mean.float() * scale, posterior.std.float() * scale

    @torch.no_grad()
    def decode(self, latent: Tensor) -> Tensor:
        """A (height, width, 3) picture with values from 0 to 1."""
        image = self.vae.decode(
            _fed(latent / self.vae.config.scaling_factor, self.vae.dtype)
        ).sample
        return (image[0].permute(1, 2, 0).float() / 2 + 0.5).clamp(0, 1)

    def noise(self, latent: Tensor, timestep: Tensor, prompt: Tensor) -> Tensor:
        return self.unet(_fed(latent, self.dtype), timestep, prompt).sample.float()

    def features(
        self, latent: Tensor, timestep: Tensor, prompt: Tensor, with_noise: bool
    ) -> tuple[Tensor, Tensor | None]:
        """The (height, width, channels) features that drags act on, and the noise if wanted."""
        taken: list[Tensor] = []

        def take(block: Any, inputs: Any, output: Tensor) -> None:
            taken.append(output)
            if not with_noise:
                raise _FeaturesTaken

        noise = None
        with (
            self.unet.up_blocks[_FEATURE_BLOCK].register_forward_hook(take),
            suppress(_FeaturesTaken),
        ):
            noise = self.noise(latent, timestep, prompt)
        return taken.pop()[0].permute(1, 2, 0).float(), noise

    @contextmanager
    def economising(self) -> Iterator[None]:
        """Trade time for memory: recompute activations, and run the VAE on tiles."""
        self.frugal = True
        self.unet.enable_gradient_checkpointing()
        self.vae.enable_tiling()
        self.vae.tile_sample_min_size = self.size // 2
        self.vae.tile_latent_min_size = self.size // 2 // self.cell
        try:
            yield
        finally:
            self.frugal = False
            self.unet.disable_gradient_checkpointing()
            self.vae.disable_tiling()


def _fed(latent: Tensor, dtype: torch.dtype) -> Tensor:
    return latent.to(dtype).contiguous(memory_format=torch.channels_last)
