"""The processes that `accelerate launch` started, and this one's share of the work."""

import atexit
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Self

lazy import torch
lazy from accelerate import PartialState
lazy from accelerate.utils import gather_object

from ..runtime import Runtime


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    device: str = "auto"

    @classmethod
    def joined(cls) -> Self:
        # Alone there is no need to wait for torch's import.
        if int(os.environ.get("WORLD_SIZE", "1")) <= 1:
            return cls()
        # One process may have hours more to do than another.
        state = PartialState(cpu=not torch.accelerator.is_available(), timeout=timedelta(days=7))
        atexit.register(state.destroy_process_group)  # Or its threads abort the interpreter's exit.
        device = "cpu" if state.device.type == "cpu" else str(state.device)
        return cls(state.process_index, state.num_processes, device)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def placed(self, runtime: Runtime) -> Runtime:
        return replace(runtime, device=self.device) if runtime.device == "auto" else runtime

    def gather(self, mine: list[Any]) -> list[Any]:
        """Wait for all processes, and return what all of them brought."""
        if self.size == 1:
            return mine
        return gather_object(mine)
