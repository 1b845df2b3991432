"""Where the worker's Python environment lives, and what state it is in."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path

CORE = Path(__file__).parents[2] / "core"
REQUIREMENTS = CORE / "requirements.txt"


class State(Enum):
    MISSING = auto()
    INCOMPLETE = auto()
    OUTDATED = auto()
    READY = auto()


def default_home() -> Path:
    """Short, for Windows' limit on paths, and outside the extension, which upgrades replace."""
    if folder := os.environ.get("SPHEREDRAG_HOME"):
        return Path(folder)
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "SphereDrag")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/SphereDrag"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "spheredrag")


@dataclass(frozen=True)
class Environment:
    home: Path

    @property
    def root(self) -> Path:
        """All that the set-up makes. Blenders with the same version of Python share it."""
        return self.home / f"spheredrag-py{sys.version_info.major}{sys.version_info.minor}"

    @property
    def venv(self) -> Path:
        return self.root / "env"

    @property
    def python(self) -> Path:
        return self.venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def uv(self) -> Path:
        return self.root / "uv/bin" / ("uv.exe" if sys.platform == "win32" else "uv")

    @property
    def downloads(self) -> Path:
        return self.root / "cache"

    @property
    def log(self) -> Path:
        return self.root / "setup.log"

    @property
    def state(self) -> State:
        if not self.root.exists():
            return State.MISSING
        if not (receipt := self.receipt()):
            return State.INCOMPLETE
        # The environment borrows Blender's interpreter, which goes when that Blender is removed.
        is_current = receipt["requirements"] == _digest() and Path(receipt["base"]).exists()
        return State.READY if is_current else State.OUTDATED

    def receipt(self) -> dict[str, str]:
        """What a finished set-up recorded. It is written last, so its absence means unfinished."""
        try:
            return json.loads(self._receipt_file.read_text())
        except (OSError, ValueError):
            return {}

    def begin(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self._receipt_file.unlink(missing_ok=True)

    def complete(self, device: str) -> None:
        receipt = {"requirements": _digest(), "base": sys.executable, "device": device}
        self._receipt_file.write_text(json.dumps(receipt))

    @property
    def _receipt_file(self) -> Path:
        return self.root / "installed.json"


@cache
def _digest() -> str:
    return hashlib.sha256(REQUIREMENTS.read_bytes()).hexdigest()
