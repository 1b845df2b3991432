"""Outlines from SAM 2.1. Torch is imported only when one is asked for."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .. import stopwatch
from ..errors import SphereDragError
from ..geometry.sphere import Array
from ..image.tone import standardised
from .prompts import Prompt, Proposal

MODEL = "facebook/sam2.1-hiera-tiny"
_REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
_FILES = ("config.json", "model.safetensors")


def is_installed() -> bool:
    return _folder() is not None


def download() -> None:
    """Fetch the model's 150 MB, unless they are here already."""
    if is_installed():
        return
    from huggingface_hub import hf_hub_download

    try:
        for name in _FILES:
            hf_hub_download(MODEL, name, revision=_REVISION)
    except Exception as error:  # The hub's client lets through errors of several libraries.
        raise SphereDragError(
            f"{MODEL} could not be downloaded ({type(error).__name__}). Check the connection."
        ) from error


@cache
def is_available() -> bool:
    """Whether the model is here or can be fetched. A failure is remembered until `release`."""
    try:
        with stopwatch.loading():
            download()
    except SphereDragError:
        return False
    return True


def release() -> None:
    _model.cache_clear()
    is_available.cache_clear()


class SamSegmenter:
    """Embeds a square picture of display values once, and then answers prompts in milliseconds."""

    def __init__(self, picture: Array) -> None:
        self._side = len(picture)
        model = self._sized_model()
        import torch

        from ..devices import wide_precision

        pixels = torch.from_numpy(standardised(picture)).permute(2, 0, 1)[None]
        is_quicker = wide_precision(model.device) == torch.bfloat16
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=is_quicker):
            self._embeddings = [level.float() for level in model.get_image_embeddings(pixels)]

    def propose(self, prompt: Prompt) -> list[Proposal]:
        import torch

        points = np.concatenate([prompt.inside, prompt.outside])
        labels = [1] * len(prompt.inside) + [0] * len(prompt.outside)
        inputs = {
            "input_points": torch.tensor(points[None, None], dtype=torch.float32),
            "input_labels": torch.tensor([[labels]]),
        }
        if prompt.box is not None:
            inputs["input_boxes"] = torch.tensor([[prompt.box]], dtype=torch.float32)
        if prompt.previous is not None:
            inputs["input_masks"] = torch.from_numpy(prompt.previous)[None, None]
        with torch.inference_mode():
            output = self._sized_model()(image_embeddings=self._embeddings, **inputs)
        logits, scores = output.pred_masks[0, 0].numpy(), output.iou_scores[0, 0].tolist()
        return [Proposal(*pair) for pair in zip(logits, scores, strict=True)]

    def _sized_model(self) -> Any:
        """The network is trained on 1024 pixels, and works on fewer in a fraction of the time."""
        model, side = _model(), self._side
        model.backbone_feature_sizes = [(side // stride,) * 2 for stride in (4, 8, 16)]
        model.prompt_encoder.input_image_size = side
        model.prompt_encoder.image_embedding_size = (side // 16,) * 2
        model.prompt_encoder.mask_input_size = (side // 4,) * 2
        return model


def _folder() -> Path | None:
    with stopwatch.loading():
        from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(MODEL, name, revision=_REVISION) for name in _FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


@cache
def _model() -> Any:
    with stopwatch.loading():
        # Threads that spin while they wait take five times as long once Blender wants a core too.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from transformers import Sam2Model
        from transformers.utils import logging

        # The checkpoint also holds a video model, and transformers would warn of that.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            return Sam2Model.from_pretrained(_folder(), local_files_only=True).eval()
        except Exception as error:  # safetensors has an error class of its own.
            raise SphereDragError(
                f"The selection model in {_folder()} cannot be read. Delete that folder, and it "
                "will be downloaded again."
            ) from error
