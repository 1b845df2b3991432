"""Finding and downloading the diffusion model's files. Imports no torch."""

import re
from pathlib import Path

from ...errors import SphereDragError, cause_of
from ...progress import Progress, Step, silent
from ...runtime import Runtime

DOWNLOAD_BYTES = 2_140_000_000
"""The default model, in half precision."""

WEIGHTED_PARTS = ("text_encoder", "vae", "unet")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_PICKLES = (".ckpt", ".pt", ".pth", ".bin")


def is_installed(name: str) -> bool:
    return _local_copy(name) is not None


def find_model(runtime: Runtime, progress: Progress = silent) -> Path:
    """The model's folder or file. It is downloaded only if the user named it."""
    name = runtime.model_name
    if found := _local_copy(name):
        return found
    path = Path(name).expanduser()
    if path.suffix.lower() in _PICKLES:
        raise SphereDragError(
            f"{name} is a pickle, which can run code when loaded. Use a .safetensors file."
        )
    if path.exists():
        raise SphereDragError(
            f"{name} is no Stable Diffusion model. Name a .safetensors file, or a folder that has "
            "tokenizer/, and .safetensors weights in unet/, vae/ and text_encoder/."
        )
    if not _is_hub_id(name):
        raise SphereDragError(f"The model {name} does not exist. Check its path.")
    if runtime.named_model is None:
        raise SphereDragError(
            "The diffusion model is not installed. Download it (2.1 GB) with `spheredrag download` "
            "or in the add-on's preferences, name your own with --model, or use the warp engine."
        )
    return download(name, progress)


def download(name: str, progress: Progress = silent) -> Path:
    """Fetch the configuration and one set of weights, in half precision if there is one."""
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.utils import httpx, tqdm

    if found := _local_copy(name):
        return found
    received, total = 0.0, 1

    class Reporter(tqdm):
        def __init__(self, initial: float = 0, **options: object) -> None:
            super().__init__(disable=True)
            self.update(initial)

        def update(self, n: float | None = 1) -> None:
            nonlocal received
            received += n or 0
            progress(Step("Downloading the model (MB)", min(int(received / 1e6), total), total))

    try:
        listed = model_info(name, files_metadata=True).siblings or ()
        files = _needed({file.rfilename: file.size or 0 for file in listed})
        total = max(1, round(sum(files.values()) / 1e6))
        for file in files:
            hf_hub_download(name, file, tqdm_class=Reporter)
    except (OSError, ValueError, httpx.HTTPError) as error:
        raise SphereDragError(
            f"Cannot download the model {name}: {cause_of(error)}. Check the name and the "
            "connection and try again, or name a folder or .safetensors file with --model."
        ) from error
    if found := _local_copy(name):
        return found
    raise SphereDragError(f"{name} has no Stable Diffusion weights in .safetensors. Name another.")


def weights_of(folder: Path) -> Path | None:
    """The weights of one part of a model."""
    candidates = (*folder.glob("*model.safetensors"), *folder.glob("*model.fp16.safetensors"))
    return next((file for file in candidates if file.is_file()), None)


def _needed(sizes: dict[str, int]) -> dict[str, int]:
    names = [name for name in sizes if name.startswith("tokenizer/")]
    # Weights come last, so that a model whose weights are all there is complete.
    names += [name for part in WEIGHTED_PARTS if (name := f"{part}/config.json") in sizes]
    names += [name for name in sizes if name == "scheduler/scheduler_config.json"]
    for part in WEIGHTED_PARTS:
        pattern = re.compile(rf"{part}/\w*model(\.fp16)?\.safetensors")
        names += sorted(filter(pattern.fullmatch, sizes), key=sizes.__getitem__)[:1]
    return {name: sizes[name] for name in names}


def _is_hub_id(name: str) -> bool:
    return bool(_HUB_ID.fullmatch(name)) and not name.lower().endswith(".safetensors")


def _local_copy(name: str) -> Path | None:
    path = Path(name).expanduser()
    if path.is_file():
        return path if path.suffix.lower() == ".safetensors" else None
    if not path.is_dir() and _is_hub_id(name):
        from huggingface_hub import constants

        # Every `--engine auto` edit asks this, and the hub's client takes 0.2 s to import.
        if not Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")])).is_dir():
            return None
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(name, "unet/config.json")
        if isinstance(config, str):
            path = Path(config).parents[1]
    complete = (path / "tokenizer").is_dir() and all(weights_of(path / p) for p in WEIGHTED_PARTS)
    return path if complete else None
