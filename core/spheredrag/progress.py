"""How work reports on itself. The callback is also where it can be cancelled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .geometry.sphere import Direction

Item = TypeVar("Item")


@dataclass(frozen=True)
class Step:
    """`done` of the `total` steps of a stage are finished."""

    stage: str
    done: int = 0
    total: int = 1
    handles: tuple[Direction, ...] = ()
    """Where the tracker now sees each drag's handle, during the diffusion loop."""


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """The callback for those who do not want to know."""


def counted(stage: str, items: Sequence[Item], progress: Progress) -> Iterator[Item]:
    """Yield the items, reporting before each and after the last."""
    for done, item in enumerate(items):
        progress(Step(stage, done, len(items)))
        yield item
    progress(Step(stage, len(items), len(items)))
