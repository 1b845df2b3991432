"""The paper's figure 8: the features that a drag acts on, at several depths of inversion."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from ..data.settings import PRESETS
from ..engines.diffusion.loading import load_model
from ..engines.diffusion.source import find_model
from ..engines.diffusion.stages import Stages
from ..files.reading import read_panorama
from ..geometry.sphere import Array
from ..geometry.views import Equirect
from ..image.canvas import Canvas
from ..image.tone import Tone
from ..progress import Progress
from ..runtime import Runtime
from .cases import Case

_STEPS = 1, 10, 20, 35, 50
_SIZE = 512, 256


def feature_pictures(case: Case, runtime: Runtime, progress: Progress) -> dict[str, Array]:
    """The three principal components as red, green and blue, by caption."""
    model = load_model(find_model(runtime, progress), runtime)
    canvas = Canvas(read_panorama(case.panorama).panorama)
    radiance = canvas.render(Equirect.whole(2 * model.size, model.size))
    display = Tone.fitted(radiance, canvas.panorama.is_hdr).display(radiance)
    stages = Stages(model, replace(PRESETS["paper"], strength=1.0), "", 0, progress)
    pictures = {case.name: display}
    with torch.no_grad():
        latents, prompt = stages.invert(display).latents, stages.conditioning.neutral
        for t in _STEPS:
            features, _ = model.features(
                latents[t], stages.schedule.timesteps[t - 1], prompt, False
            )
            pictures[f"t = {t}"] = _principal_colors(features.cpu().numpy())
    return {
        caption: cv2.resize(np.rint(255 * picture).astype(np.uint8), _SIZE)
        for caption, picture in pictures.items()
    }


def _principal_colors(features: Array) -> Array:
    rows = features.reshape(-1, features.shape[-1])
    components = cv2.PCAProject(rows, *cv2.PCACompute(rows, np.empty(0), maxComponents=3))
    low, high = np.quantile(components, [0.01, 0.99], axis=0)
    return np.clip((components - low) / (high - low), 0, 1).reshape(*features.shape[:2], 3)
