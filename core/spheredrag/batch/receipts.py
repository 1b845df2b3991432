"""What a batch has finished: one small file for each output, so that processes need no lock."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..files.atomic import replacing
from ..runtime import Runtime
from .manifest import Item


@dataclass(frozen=True)
class Receipts:
    folder: Path
    runtime: Runtime

    def is_done(self, item: Item) -> bool:
        """Whether the output is still the one made from this input, these edits and this model."""
        try:
            return self._path(item).read_text() == self._state(item)
        except OSError:
            return False

    def sign(self, item: Item) -> None:
        with replacing(self._path(item)) as temporary:
            temporary.write_text(self._state(item))

    def _path(self, item: Item) -> Path:
        return self.folder / _digest(item.output.resolve())

    def _state(self, item: Item) -> str:
        files = [(s.st_size, s.st_mtime_ns) for s in (item.source.stat(), item.output.stat())]
        model = self.runtime.model_name if any(e.engine != "warp" for e in item.edits) else None
        edits = [edit.to_json() for edit in item.edits]
        return _digest((item.source.resolve(), files, edits, item.layout, model))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
