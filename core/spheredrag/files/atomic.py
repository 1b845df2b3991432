"""Write a file so that it is either whole or not there."""

import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import SphereDragError


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """Yield an empty file with the same extension, which takes `path`'s place if all goes well."""
    path = Path(path)
    with _naming_the_cause(path):
        if path.exists() and not path.is_file():
            yield path  # A pipe or a device, such as /dev/stdout, must stay what it is.
            return
        with _temporary_beside(path) as temporary:
            yield temporary
            if path.exists():
                # Or a power cut could take the old file before the new one is on the disk.
                with temporary.open("r+b") as file:
                    os.fsync(file.fileno())
                shutil.copymode(path, temporary)
            temporary.replace(path.resolve())


def write_text(text: str, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def write_json(data: object, path: Path) -> None:
    write_text(json.dumps(data, indent=1), path)


def check_writable(path: Path) -> None:
    """Fail now for what would make `replacing` fail after the work is done."""
    with _naming_the_cause(path):
        if path.is_dir():
            raise SphereDragError(f"Cannot write {path}: it is a folder. Name a file.")
        with _temporary_beside(path):
            pass


def make_folder(folder: Path) -> None:
    with _naming_the_cause(folder):
        folder.mkdir(parents=True, exist_ok=True)


def discard_leftovers(path: Path) -> None:
    """Delete what a killed process left of an attempt to write `path`."""
    for leftover in path.resolve().parent.glob(f"{_prefix(path)}*"):
        leftover.unlink(missing_ok=True)


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    folder = path.resolve().parent
    if not folder.is_dir():
        raise SphereDragError(f"Cannot write {path}: the folder {folder} does not exist.")
    if path.exists() and not os.access(path, os.W_OK):
        raise SphereDragError(f"Cannot write {path}: it is read-only. Name another file.")
    temporary = folder / f"{_prefix(path)}{secrets.token_hex(4)}{path.suffix}"
    try:
        temporary.touch()
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def _prefix(path: Path) -> str:
    # A checksum, because the name itself may already be as long as names can be.
    return f".spheredrag-{zlib.crc32(os.fsencode(path.name)):08x}-"


@contextmanager
def _naming_the_cause(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SphereDragError(f"Cannot write {path}: {error.strerror or error}.") from error
