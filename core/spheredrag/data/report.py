"""What an edit says about itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Seconds:
    load: float
    """Imports and models."""
    edit: float
    """The rest, without reading and writing files."""


@dataclass(frozen=True)
class DragReport:
    subject: str
    """What the handle was taken for, in words."""
    tracker_estimate_remaining_deg: float
    """How far from the target the engine believes the content to be. It is no independent check."""


@dataclass(frozen=True)
class Report:
    engine: str
    reason: str
    """Why that engine."""
    preset: str | None
    device: str
    drags: tuple[DragReport, ...]
    notes: tuple[str, ...]
    seconds: Seconds
