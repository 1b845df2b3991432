"""Write a file so that it is either whole or not there."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import SphereDragError


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """Yield an empty file with the same extension, which takes `path`'s place if all goes well."""
    destination = Path(os.path.realpath(path))
    temporary = destination.with_name(f".spheredrag-{uuid.uuid4().hex[:8]}{Path(path).suffix}")
    try:
        temporary.touch()
        yield temporary
        if destination.exists():
            shutil.copymode(destination, temporary)
        temporary.replace(destination)
    except OSError as error:
        raise SphereDragError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()
