"""Running the diffusion engine on the miniature model."""

from pathlib import Path

from spheredrag import pipeline
from spheredrag.data.edit import Edit
from spheredrag.image.compose import compose
from spheredrag.image.panorama import Panorama
from spheredrag.progress import silent
from spheredrag.runtime import Runtime

MINIATURE = Path(__file__).parents[1] / "data" / "miniature"
MODEL = MINIATURE / "model"
RUNTIME = Runtime(str(MODEL), "cpu", float32=True)
BRIEF = {"lora": False, "iterations": 4, "ddim_steps": 6}


def load(runtime=RUNTIME):
    from spheredrag.engines.diffusion.loading import load_model

    return load_model(Path(runtime.model), runtime)


def paper(*drags, mask=None, seed=0, pins=(), **overrides):
    return Edit(
        drags, pins, mask, engine="diffusion", preset="paper", seed=seed, overrides=overrides
    )


def edited(pixels, edit, runtime=RUNTIME, progress=silent):
    panorama = Panorama.of(pixels.copy())
    compose(pipeline.run(panorama, edit, runtime, progress).canvas)
    return panorama.pixels
