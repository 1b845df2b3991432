"""DINOv2's patch features. No engine uses this network, so it can judge them all."""

from functools import cache
from typing import Any

import torch
lazy from huggingface_hub import try_to_load_from_cache
lazy from transformers import Dinov2Model
lazy from transformers.utils import logging

from ..errors import SphereDragError
from ..geometry.sphere import Array, unit
from ..image.tone import standardised

MODEL = "facebook/dinov2-small"
PATCH = 14


def features(pictures: Array, device: torch.device) -> Array:
    """Unit vectors (count, rows, columns, 384) of square pictures of display values."""
    batch = torch.from_numpy(standardised(pictures)).permute(0, 3, 1, 2)
    with torch.inference_mode():
        tokens = network(device)(batch.to(device)).last_hidden_state[:, 1:].cpu().numpy()
    side = pictures.shape[1] // PATCH
    return unit(tokens).reshape(len(pictures), side, side, -1)


@cache
def network(device: torch.device) -> Any:
    logging.disable_progress_bar()
    is_here = isinstance(try_to_load_from_cache(MODEL, "model.safetensors"), str)
    try:
        return Dinov2Model.from_pretrained(MODEL, local_files_only=is_here).to(device).eval()
    except OSError as error:
        raise SphereDragError(
            f"The benchmark's matcher, {MODEL} (88 MB), could not be loaded. Check the connection."
        ) from error
