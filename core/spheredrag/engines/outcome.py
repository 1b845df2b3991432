"""What an engine hands back."""

from dataclasses import dataclass

from ..data.report import DragReport
from ..image.canvas import Canvas


@dataclass(frozen=True)
class Outcome:
    canvas: Canvas
    drags: tuple[DragReport, ...]
    """One for each of the edit's drags, in their order."""
    notes: tuple[str, ...] = ()
    device: str = "cpu"
