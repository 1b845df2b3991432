"""The hidden folders in which results wait for the add-on."""

import shutil
import threading
import time
from pathlib import Path

from ..errors import SphereDragError

_PATIENCE_SECONDS = 60
"""Windows deletes no open file, so there a save under way has to end first."""

_lock = threading.Lock()
_uncollected: list[Path] = []


def make(folder: Path) -> None:
    with _lock:
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise SphereDragError(
                f"Cannot write in {folder.parent}: {error.strerror}. Save in another folder."
            ) from error
        _uncollected[:] = [*filter(Path.exists, _uncollected), folder]


def abandon() -> None:
    """Delete those that the add-on has not collected. Only the process's end may follow."""
    _lock.acquire()  # For good, so that no job makes another.
    for folder in _uncollected:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        # A job that is saving can add or rename a file for as long as its folder is there.
        while folder.exists() and time.monotonic() < deadline:
            shutil.rmtree(folder, ignore_errors=True)
            time.sleep(0.01)
