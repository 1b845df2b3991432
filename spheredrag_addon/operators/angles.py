"""Locks and typed values during a drag, as in Blender's own Move."""

import math
from dataclasses import dataclass, field

import numpy as np

from ...core.spheredrag.geometry.sphere import Array, from_angles, to_angles

_NAMES = ("Azimuth", "Elevation")
_LOCKS = {"X": 0, "Z": 1}


@dataclass
class AngleInput:
    """Offsets in degrees from where the drag began: to the right, and upwards."""

    lock: int | None = None
    """The one angle that may change."""
    typed: list[str] = field(default_factory=lambda: ["", ""])
    typing: int = 0

    def press(self, key: str, character: str) -> None:
        text = self.typed[self.typing]
        if key in _LOCKS:
            self.lock = None if self.lock == _LOCKS[key] else _LOCKS[key]
            self.typed, self.typing = ["", ""], self.lock or 0
        elif key == "TAB":
            self.lock, self.typing = None, 1 - self.typing
            return
        elif key == "BACK_SPACE":
            text = text[:-1]
        elif character == "-":
            text = text[1:] if text.startswith("-") else f"-{text}"
        elif character.isdigit() and len(text) < 8:
            text += character
        elif character in (".", ",") and "." not in text:
            text += "."
        self.typed[self.typing] = text

    def constrain(self, origin: Array, pointed: Array) -> Array:
        if self.lock is None and not any(self.typed):
            return pointed
        azimuth, elevation = np.add(to_angles(origin), self._offsets(origin, pointed))
        return from_angles(azimuth, np.clip(elevation, -math.pi / 2, math.pi / 2))

    def describe(self, origin: Array, pointed: Array) -> str:
        parts = []
        for axis, offset in enumerate(np.degrees(self._offsets(origin, pointed))):
            is_typing = any(self.typed) and axis == self.typing
            value = f"[{self.typed[axis]}|]" if is_typing else f"{offset:+.1f}"
            if self.lock in (None, axis):
                parts.append(f"{_NAMES[axis]}: {value}°")
        return "    ".join(parts)

    def _offsets(self, origin: Array, pointed: Array) -> Array:
        if any(self.typed):
            return np.radians([float(text) if text.strip("-.") else 0.0 for text in self.typed])
        offsets = (np.subtract(to_angles(pointed), to_angles(origin)) + np.pi) % (2 * np.pi) - np.pi
        return offsets if self.lock is None else offsets * np.eye(2)[self.lock]
