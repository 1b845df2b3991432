"""What an engine hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..data.report import DragReport
from ..geometry.sphere import Direction
from ..image.canvas import Canvas


@dataclass(frozen=True)
class Outcome:
    canvas: Canvas
    drags: tuple[DragReport, ...]
    """One for each of the edit's drags, in their order."""
    notes: tuple[str, ...] = ()
    device: str = "cpu"
    landed: tuple[Direction, ...] | None = None
    """Where each handle's content now is, if any fell short of its target."""
    shortfalls: Mapping[int, str] = field(default_factory=dict)
    """By a drag's index, a note on why it fell short."""
