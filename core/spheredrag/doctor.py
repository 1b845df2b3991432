"""What this machine offers SphereDrag, and what to do about whatever it lacks."""

import platform
import shutil
from dataclasses import dataclass
from importlib import metadata

from . import __version__
from .errors import SphereDragError, cause_of
from .runtime import Runtime

_LIBRARIES = (
    "numpy", "opencv-python-headless", "OpenImageIO", "pillow", "diffusers", "transformers", "peft",
)  # fmt: skip
_TORCH_REMEDY = "Install the torch build for your card from pytorch.org, or use Repair in Blender."


@dataclass(frozen=True)
class Finding:
    topic: str
    state: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.topic:<24}{self.state}" + (f"\n{'':<24}{self.remedy}" if self.remedy else "")


def findings(runtime: Runtime | None = None) -> list[Finding]:
    runtime = runtime or Runtime()
    return [
        Finding("SphereDrag", __version__),
        Finding("Python", f"{platform.python_version()} on {platform.platform(terse=True)}"),
        *map(_library, _LIBRARIES),
        _torch(),
        _device(runtime.device),
        _diffusion_model(runtime.model_name),
        _selection_model(),
    ]


def prove_device(name: str = "auto") -> str:
    """Run a real kernel, as torch can see a card that it has no code for. Describes the device."""
    import torch

    from .devices import fast_precision, find_device

    device = find_device(name)
    dtype = fast_precision(device)
    try:
        ones = torch.ones(1, 8, 8, 8, device=device, dtype=dtype)
        total = torch.nn.functional.conv2d(ones, ones).item()
    except RuntimeError as error:
        raise SphereDragError(
            f"torch cannot compute on {device}: {cause_of(error)}. {_TORCH_REMEDY}"
        ) from error
    if total != ones.numel():
        raise SphereDragError(f"torch computes wrongly on {device}. {_TORCH_REMEDY}")
    description = f"{device}, {str(dtype).removeprefix('torch.')}"
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        description += f", {card.name}, {card.total_memory / 2**30:.0f} GB"
    return description


def _library(name: str) -> Finding:
    try:
        return Finding(name, metadata.version(name))
    except metadata.PackageNotFoundError:
        return Finding(name, "missing", f"Install it with `pip install {name}`.")


def _torch() -> Finding:
    """Only torch itself tells which build it is, such as +cpu or +cu130."""
    try:
        import torch
    except ImportError:
        return _library("torch")
    return Finding("torch", torch.__version__)


def _device(name: str) -> Finding:
    try:
        description = prove_device(name)
    except (SphereDragError, ImportError) as error:
        return Finding("Device", "not working", f"{error}" if name == "auto" else _TORCH_REMEDY)
    if name != "auto" or not description.startswith("cpu"):
        return Finding("Device", description)
    if shutil.which("nvidia-smi"):
        return Finding(
            "Device", description, f"torch does not see the NVIDIA card. {_TORCH_REMEDY}"
        )
    return Finding("Device", description, "No GPU: `--engine auto` uses warp, which needs none.")


def _diffusion_model(name: str) -> Finding:
    from .engines.diffusion.source import is_installed

    if is_installed(name):
        return Finding("Diffusion model", name)
    remedy = "For diffusion, run `spheredrag download` (2.1 GB), or name your own with --model."
    return Finding("Diffusion model", f"{name} is not installed", remedy)


def _selection_model() -> Finding:
    from .selection import sam

    if sam.is_installed():
        return Finding("Selection model", sam.MODEL)
    remedy = "It downloads (150 MB) when you first move an object while online."
    return Finding("Selection model", f"{sam.MODEL} is not installed", remedy)
