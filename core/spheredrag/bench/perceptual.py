"""The paper's measures, on their standard networks: LPIPS on AlexNet, and Inception v3."""

from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import Any

import numpy as np
import torch

from ..geometry.sphere import Array

_SPATIAL_CHANNELS = 7


class Networks:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.missing: dict[str, str] = {}
        """Why a network could not be had."""
        self._lpips = self._load("LPIPS", _lpips)
        self._inception = self._load("Inception", _inception)

    def lpips(self, first: Array, second: Array) -> float | None:
        """The mean distance of two stacks of pictures in display values."""
        if self._lpips is None:
            return None
        with torch.inference_mode():
            distance = self._lpips(self._batch(first), self._batch(second)).item()
        self._lpips.reset()
        return distance

    def inception(self, pictures: Array) -> dict[str, Array]:
        """FID's pooled features, and sFID's: the first channels of the 17×17 `mixed_6/conv`."""
        if self._inception is None:
            return {}
        taken = []
        layer = self._inception.Mixed_6d.branch1x1
        with torch.inference_mode(), layer.register_forward_hook(lambda *io: taken.append(io[2])):
            pooled = self._inception((self._batch(pictures) * 255).round().byte())
        spatial = taken[0][:, :_SPATIAL_CHANNELS].flatten(1)
        return {"fid": pooled.cpu().numpy(), "sfid": spatial.cpu().numpy()}

    def _batch(self, pictures: Array) -> torch.Tensor:
        return torch.from_numpy(pictures).permute(0, 3, 1, 2).clamp(0, 1).float().to(self.device)

    def _load(self, name: str, build: Callable[[], Any]) -> Any:
        try:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
                return build().to(self.device)
        except ImportError, RuntimeError:
            self.missing[name] = "the metrics extra is not installed"
        except OSError:
            self.missing[name] = "its weights could not be downloaded"
        return None


def frechet_distance(first: Array, second: Array) -> float:
    """Equation 13 for two sets of feature rows.

    With far fewer rows than features, the trace of the covariances' root is the sum of the singular
    values of a small matrix. That is exact, where the usual 2048×2048 root is ill-conditioned.
    """
    a, b = ((x - x.mean(0)) / np.sqrt(len(x) - 1) for x in np.array([first, second], np.float64))
    spread = np.square(a).sum() + np.square(b).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    return float(np.square(first.mean(0) - second.mean(0)).sum() + max(spread, 0))


def _lpips() -> Any:
    from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

    return LearnedPerceptualImagePatchSimilarity("alex", normalize=True, sync_on_compute=False)


def _inception() -> Any:
    from torchmetrics.image.fid import FrechetInceptionDistance

    return FrechetInceptionDistance(2048).inception
