"""A batch's manifest: which edits to apply to which files. docs/batch.md has the format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..data import codec
from ..data.edit import Edit
from ..errors import SphereDragError
from ..files.placement import Layout


@dataclass(frozen=True)
class _Manifest:
    items: tuple[Any, ...]
    version: Literal[1] = 1


@dataclass(frozen=True)
class _Entry:
    input: str
    output: str
    edit: Any
    layout: Layout = "auto"


@dataclass(frozen=True)
class Item:
    number: int
    source: Path
    output: Path
    edits: tuple[Edit, ...]
    """Applied in turn."""
    layout: Layout


@dataclass(frozen=True)
class Rejected:
    number: int
    reason: str


def read_manifest(path: Path) -> list[Item | Rejected]:
    """A faulty item is rejected by itself, so that the others can still run."""
    items: list[Item | Rejected] = []
    entries = codec.decode(_Manifest, _read_json(path), path.name).items
    for number, entry in enumerate(entries, 1):
        try:
            items.append(_item(number, entry, path.parent))
        except SphereDragError as error:
            items.append(Rejected(number, str(error)))
    return _without_clashes(items)


def _item(number: int, stored: Any, folder: Path) -> Item:
    entry = codec.decode(_Entry, stored, "item")
    steps = entry.edit if isinstance(entry.edit, list) else [entry.edit]
    edits = tuple(
        Edit.from_dict(_read_json(_located(step, folder)), step)
        if isinstance(step, str)
        else Edit.from_dict(step)
        for step in steps
    )
    source, output = (_located(name, folder) for name in (entry.input, entry.output))
    return Item(number, source, output, edits, entry.layout)


def _located(name: str, folder: Path) -> Path:
    try:
        (folder / name).resolve()
    except ValueError as error:
        raise SphereDragError(f"{name!a} is no file name on this system.") from error
    return folder / name


def _without_clashes(items: list[Item | Rejected]) -> list[Item | Rejected]:
    """Items run in any order and on any machine, so none may write what another reads or writes."""
    sound = [item for item in items if isinstance(item, Item)]
    readers = {item.source.resolve(): item.number for item in sound}
    writers = {item.output.resolve(): item.number for item in reversed(sound)}
    for item in sound:
        output = item.output.resolve()
        if output in readers:
            clash = f"is the input of item {readers[output]}"
        elif writers[output] != item.number:
            clash = f"is the output of item {writers[output]} too"
        else:
            continue
        items[item.number - 1] = Rejected(item.number, f"{item.output} {clash}. Name another file.")
    return items


def _read_json(path: Path) -> Any:
    try:
        return codec.parse(path.read_bytes(), path.name)
    except OSError as error:
        raise SphereDragError(f"Cannot read {path}: {error.strerror}.") from error
