"""Changes to one marker of an edit."""

from dataclasses import replace
from typing import Any

from ...core.spheredrag.data.edit import Drag, Edit
from ...core.spheredrag.geometry.sphere import Direction
from ..session.gesture import Grip


def point(edit: Edit, grip: Grip) -> Direction:
    item = getattr(edit, _field(grip))[grip.index]
    return getattr(item, grip.part) if isinstance(item, Drag) else item


def added(edit: Edit, field: str, item: Drag | Direction) -> Edit:
    changes: dict[str, Any] = {field: (*getattr(edit, field), item)}
    return replace(edit, **changes)


def moved(edit: Edit, grip: Grip, direction: Direction) -> Edit:
    if _field(grip) != "drags":
        return _spliced(edit, grip, direction)
    return _spliced(edit, grip, replace(edit.drags[grip.index], **{grip.part: direction}))


def without(edit: Edit, grip: Grip) -> Edit:
    return _spliced(edit, grip)


def pin_toggled(edit: Edit, grip: Grip) -> Edit:
    """A pin becomes a handle, and anything else a pin."""
    rest = without(edit, grip)
    if grip.part == "pins":
        return added(rest, "drags", Drag(point(edit, grip), point(edit, grip)))
    place = edit.drags[grip.index].handle if _field(grip) == "drags" else point(edit, grip)
    return added(rest, "pins", place)


def _field(grip: Grip) -> str:
    return "drags" if grip.part in ("handle", "target") else grip.part


def _spliced(edit: Edit, grip: Grip, *new: Any) -> Edit:
    items = getattr(edit, _field(grip))
    changes: dict[str, Any] = {_field(grip): (*items[: grip.index], *new, *items[grip.index + 1 :])}
    return replace(edit, **changes)
