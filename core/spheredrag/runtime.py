"""What belongs to the machine and not to an edit. A stored edit can never choose these."""

import os
from dataclasses import dataclass

DEFAULT_MODEL = "stable-diffusion-v1-5/stable-diffusion-v1-5"


@dataclass(frozen=True)
class Runtime:
    model: str | os.PathLike[str] | None = None
    """A hub id, a folder or a .safetensors file."""
    device: str = "auto"
    float32: bool = False
    """Do not use half precision, even where it is faster."""
    compile: bool = False
    """Run the UNet's blocks through `torch.compile`, which costs a warm-up."""

    @property
    def named_model(self) -> str | None:
        """The model that the user chose, if any."""
        return os.fspath(self.model or os.environ.get("SPHEREDRAG_MODEL", "")) or None

    @property
    def model_name(self) -> str:
        return self.named_model or DEFAULT_MODEL
