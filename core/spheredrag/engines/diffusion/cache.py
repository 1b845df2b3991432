"""LoRAs and inversions on disk, for the next edit of the same picture."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from huggingface_hub import cached_assets_path
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from ... import __version__
from ...errors import SphereDragError
from ...files.atomic import replacing

Tensors = dict[str, Tensor]

LIMIT_BYTES = 512 * 2**20


def key(*parts: object) -> str:
    digest = hashlib.sha256(__version__.encode())
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:32]


def cached(name: str, compute: Callable[[], Tensors]) -> Tensors:
    """The stored tensors of this name, or else computed ones. A broken cache only costs time."""
    with suppress(OSError, SafetensorError):
        file = _file(name)
        tensors = load(file.read_bytes())
        file.touch()
        return tensors
    tensors = compute()
    with suppress(OSError, SphereDragError):
        with replacing(_file(name)) as temporary:
            temporary.write_bytes(save({k: t.cpu().contiguous() for k, t in tensors.items()}))
        _trim(temporary.parent)
    return tensors


def _file(name: str) -> Path:
    return cached_assets_path("spheredrag", "diffusion") / f"{name}.safetensors"


def _trim(folder: Path) -> None:
    total = 0
    for file in sorted(folder.glob("*.safetensors"), key=lambda file: -file.stat().st_mtime):
        total += file.stat().st_size
        if total > LIMIT_BYTES:
            file.unlink()
