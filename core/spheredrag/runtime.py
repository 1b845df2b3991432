"""What belongs to the machine and not to an edit. A stored edit can never choose these."""

import os
from dataclasses import dataclass

DEFAULT_MODEL = "stable-diffusion-v1-5/stable-diffusion-v1-5"


@dataclass(frozen=True)
class Runtime:
    model: str | None = None
    """A hub id, a folder or a .safetensors file."""
    device: str = "auto"

    @property
    def model_name(self) -> str:
        return self.model or os.environ.get("SPHEREDRAG_MODEL") or DEFAULT_MODEL
