"""The speed baseline: the work that DragDiffusion does, on stock diffusers, for one drag.

It keeps that program's costs. The precision is float32 on a CPU and float16 on CUDA, where the
loop runs under autocast. The loop computes every weight's gradient, upsamples all channels and
reads the device for each handle. The LoRA's crops are encoded anew at each step, and the original
is denoised and decoded beside the edit. Its attention there is stock, which costs the same.
"""

from pathlib import Path

import torch
from diffusers import AutoencoderKL, DDIMInverseScheduler, DDIMScheduler, UNet2DConditionModel
from peft import LoraConfig, LoraModel
from torch import Tensor
from torch.nn import functional

from spheredrag.data.settings import DiffusionSettings
from spheredrag.engines.diffusion.ddim import NOISE_SCHEDULE
from spheredrag.progress import Progress, Step, counted


class Baseline:
    def __init__(self, model: Path, device: torch.device, progress: Progress) -> None:
        self.device, self.progress = device, progress
        self.on_cuda = device.type == "cuda"
        self.dtype = torch.float16 if self.on_cuda else torch.float32
        self.unet = UNet2DConditionModel.from_pretrained(model / "unet", dtype=self.dtype).to(
            device
        )
        self.vae = AutoencoderKL.from_pretrained(model / "vae", dtype=self.dtype).to(device)
        width = self.unet.config.cross_attention_dim
        self.prompt = torch.randn(1, 77, width, device=device, dtype=self.dtype)
        self.down = DDIMScheduler(**NOISE_SCHEDULE, clip_sample=False, steps_offset=1)
        self.up = DDIMInverseScheduler.from_config(self.down.config)

    def edit(self, image: Tensor, settings: DiffusionSettings) -> None:
        """`image` is (1, 3, height, width), from -1 to 1."""
        image = image.to(self.device, self.dtype)
        self._train_lora(image, settings)
        for scheduler in (self.down, self.up):
            scheduler.set_timesteps(settings.ddim_steps)
        timesteps = self.up.timesteps[: settings.inverted_steps].tolist()
        with torch.no_grad():
            self.progress(Step("Encoding"))
            latent = self.vae.encode(image).latent_dist.mean * self.vae.config.scaling_factor
            for timestep in counted("Inverting", timesteps, self.progress):
                noise = self.unet(latent, timestep, self.prompt).sample
                latent = self.up.step(noise, timestep, latent).prev_sample
        dragged = self._drag(latent, timesteps[-1], settings)
        with torch.no_grad():
            both = torch.cat([latent, dragged])
            for timestep in counted("Denoising", timesteps[::-1], self.progress):
                noise = self.unet(both, timestep, self.prompt.expand(2, -1, -1)).sample
                both = self.down.step(noise, timestep, both).prev_sample
            self.progress(Step("Decoding"))
            self.vae.decode(both / self.vae.config.scaling_factor).sample.cpu()

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.float16, enabled=self.on_cuda)

    def _step(self, optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
        self._scaler.scale(loss).backward()
        self._scaler.step(optimizer)
        self._scaler.update()
        optimizer.zero_grad()

    def _train_lora(self, image: Tensor, settings: DiffusionSettings) -> None:
        layers = ["to_q", "to_k", "to_v", "to_out.0"]
        tuner = LoraModel(self.unet, LoraConfig(r=settings.lora_rank, target_modules=layers), "a")
        factors = [weight for weight in self.unet.parameters() if weight.requires_grad]
        for factor in factors:
            factor.data = factor.data.float()
        optimizer = torch.optim.AdamW(factors, 5e-4)
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=self.on_cuda)
        side, width = image.shape[2:]
        for _ in counted("Training the LoRA", range(settings.lora_steps), self.progress):
            with torch.no_grad():
                lefts = torch.randint(width - side + 1, (4,)).tolist()
                crops = torch.cat([image[..., left : left + side] for left in lefts])
                clean = self.vae.encode(crops).latent_dist.sample() * self.vae.config.scaling_factor
            noise, timesteps = (
                torch.randn_like(clean),
                torch.randint(1000, (4,), device=self.device),
            )
            with self._autocast():
                noisy = self.down.add_noise(clean, noise, timesteps)
                predicted = self.unet(noisy, timesteps, self.prompt.expand(4, -1, -1)).sample
            self._step(optimizer, functional.mse_loss(predicted.float(), noise.float()))
        tuner.unload()

    def _look(self, latent: Tensor, timestep: int) -> tuple[Tensor, Tensor]:
        taken: list[Tensor] = []
        hook = self.unet.up_blocks[2].register_forward_hook(lambda *call: taken.append(call[2]))
        with hook, self._autocast():
            noise = self.unet(latent, timestep, self.prompt.float()).sample
            features = functional.interpolate(taken.pop(), scale_factor=4, mode="bilinear")
            return features, self.down.step(noise, timestep, latent).prev_sample

    def _drag(self, inverted: Tensor, timestep: int, settings: DiffusionSettings) -> Tensor:
        self.progress(Step("Preparing the loop"))
        self.unet.float().requires_grad_(True)
        latent = inverted.float().clone().requires_grad_()
        optimizer = torch.optim.Adam([latent], settings.learning_rate)
        with torch.no_grad():
            first_features, first_cleaner = self._look(latent, timestep)
        y, x = (side // 2 for side in first_features.shape[2:])
        wanted = first_features[0, :, y, x, None, None]
        for _ in counted("Dragging", range(settings.iterations), self.progress):
            features, cleaner = self._look(latent, timestep)
            nearby = features.detach()[0, :, y - 3 : y + 4, x - 3 : x + 4]
            (nearby - wanted).abs().sum(0).argmin().item()
            here = features[..., y - 1 : y + 2, x - 1 : x + 2].detach()
            # A patch between cells is the blend of four slices.
            corners = [(y + down, x + across) for down in (0, 1) for across in (0, 1)]
            ahead = torch.stack([features[..., v - 1 : v + 2, u - 1 : u + 2] for v, u in corners])
            loss = 9 * functional.l1_loss(ahead.mean(0), here)
            loss = loss + settings.mask_weight * (cleaner - first_cleaner).abs().sum()
            self._step(optimizer, loss)
        self.unet.zero_grad()
        self.unet.to(self.dtype)
        return latent.detach().to(self.dtype)
