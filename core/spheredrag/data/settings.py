"""The values that steer the diffusion engine. A preset is one set of them."""

from dataclasses import dataclass

from .checks import check_range
from .choices import Preset

LIMITS: dict[str, tuple[float, float]] = {
    "lora_steps": (1, 2000),
    "lora_rank": (1, 128),
    "ddim_steps": (2, 200),
    "strength": (0.02, 1),
    "guidance": (1, 20),
    "iterations": (0, 1000),
    "learning_rate": (0.0001, 1),
    "mask_weight": (0, 10),
    "patch_radius": (0, 8),
    "search_radius": (1, 32),
}


@dataclass(frozen=True)
class DiffusionSettings:
    """The defaults are the paper's. Radii count cells of a grid of half the working size."""

    windows: bool = False
    """Work in perspective windows, not on the whole panorama."""
    warp_first: bool = False
    """Start from the warp engine's result, and repaint what it had to guess."""
    reuse_inversion: bool = False
    """Denoise against what the inversion saw, instead of denoising the original alongside."""
    guidance: float = 1.0
    """How strongly a prompt steers the denoising. Above 1, each step takes a second pass."""
    lora: bool = True
    lora_steps: int = 80
    lora_rank: int = 16
    ddim_steps: int = 50
    strength: float = 0.7
    """The share of the DDIM steps that are inverted. The paper's t = 35 of 50 is 0.7."""
    iterations: int = 80
    learning_rate: float = 0.01
    mask_weight: float = 0.1
    """The paper's λ. At 0, the loop runs only the UNet's first part, and masks the gradient."""
    patch_radius: int = 1
    search_radius: int = 3
    ar: bool = True
    """Adaptive reprojection: turn the sphere so that the edit is away from the seam."""
    full_rotation: bool = False
    """Let AR bring the edit to the equator too. It always does near a pole."""
    gcta: bool = True
    """Great-circle trajectory adjustment."""
    ssrt: bool = True
    """Spherical search region tracking."""

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            check_range(name, getattr(self, name), low, high)

    @property
    def inverted_steps(self) -> int:
        return max(1, round(self.strength * self.ddim_steps))


PRESETS: dict[Preset, DiffusionSettings] = {
    "paper": DiffusionSettings(),
    "fast": DiffusionSettings(
        windows=True,
        warp_first=True,
        reuse_inversion=True,
        guidance=3.0,
        lora=False,
        ddim_steps=8,
        strength=0.5,
        iterations=12,
        learning_rate=0.1,
        mask_weight=0.0,
    ),
}
