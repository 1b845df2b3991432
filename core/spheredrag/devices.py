"""Where models run, and in which precision."""

import torch

from .errors import SphereDragError


def find_device(name: str = "auto") -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise SphereDragError(
            f"{name!r} is no device. Use auto, cpu, cuda, cuda:N or mps."
        ) from error
    present = accelerator is not None and device.type == accelerator.type
    if device.type == "cpu" or (present and (device.index or 0) < torch.accelerator.device_count()):
        return device
    raise SphereDragError(
        f"The device {name} is not available. Run `spheredrag doctor` to see why."
    )


def fast_precision(device: torch.device) -> torch.dtype:
    """Half precision wherever the device gains from it."""
    return wide_precision(device) if device.type == "cpu" else torch.float16


def wide_precision(device: torch.device) -> torch.dtype:
    """The fastest type with float32's range, for a VAE, whose activations overflow float16."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def return_memory() -> None:
    """Hand the allocator's unused blocks back to the driver."""
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        torch.mps.empty_cache()
