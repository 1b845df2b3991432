"""Write a model with Stable Diffusion 1.5's architecture and random weights (2.1 GB).

    python scripts/random_sd15.py FOLDER

Its pictures mean nothing. Its sizes, layers and speed are the real ones.
"""

import shutil
import sys
from pathlib import Path

import torch
from diffusers import AutoencoderKL, UNet2DConditionModel
from transformers import CLIPTextConfig, CLIPTextModel

from spheredrag.engines.diffusion.loading import SD15_CONFIG

TOKENIZER = Path(__file__).parents[1] / "tests" / "data" / "miniature" / "model" / "tokenizer"


def write_random_model(folder: Path) -> Path:
    torch.manual_seed(0)
    for name, kind in (("unet", UNet2DConditionModel), ("vae", AutoencoderKL)):
        network = kind.from_config(kind.load_config(SD15_CONFIG / name))
        network.half().save_pretrained(folder / name)
    config = CLIPTextConfig.from_pretrained(SD15_CONFIG / "text_encoder")
    CLIPTextModel(config).half().save_pretrained(folder / "text_encoder")
    shutil.copytree(TOKENIZER, folder / "tokenizer", dirs_exist_ok=True)
    return folder


if __name__ == "__main__":
    write_random_model(Path(sys.argv[1]))
