"""Save an edit by encoding only the bands of rows that it touched, and copying the others' bytes.

Encoding a whole panorama takes longer than most edits do.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..geometry.sphere import Array
from ..parallel import each
from .blocks import exr_blocks, exr_table, radiance_blocks
from .formats import EXR, HDR
from .parts import write_parts
from .source import PanoramaFile

_BLOCKS_OF = {EXR: exr_blocks, HDR: radiance_blocks}
_BAND = 256
"""A multiple of the height of a block, in every compression."""


@dataclass(frozen=True, eq=False)
class _Run:
    """Blocks that follow each other in a file."""

    path: Path
    starts: Array

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.starts[0])
            return file.read(self.starts[-1] - self.starts[0])


def splice(source: PanoramaFile, path: Path) -> bool:
    """Write `source` in its own format. False if its file cannot supply the unchanged rows."""
    format, part = source.format, source.part
    has_overscan = part.pixels.shape != source.panorama.pixels.shape
    if format is None or format not in _BLOCKS_OF or has_overscan or not source.is_on_disk:
        return False
    blocks_of = _BLOCKS_OF[format]
    if (stored := blocks_of(source.path)) is None:
        return False

    with ExitStack() as scraps:

        def encoded(top: int, height: int) -> _Run | None:
            scrap = path.with_name(f"{path.stem}-{top}{path.suffix}")
            scraps.callback(scrap.unlink, missing_ok=True)
            write_parts([part.band(top, height)], format, scrap)
            blocks = blocks_of(scrap)
            # The writer changes a lossy compression, and drops what summed up the old pixels.
            fits = blocks and stored.attributes.items() <= blocks.attributes.items()
            return _Run(scrap, blocks.starts) if blocks and fits else None

        def band(top: int) -> _Run | None:
            if source.changed_rows[top : top + _BAND].any():
                return encoded(top, _BAND)
            first, end = np.searchsorted(stored.rows, [top, top + _BAND])
            return _Run(source.path, stored.starts[first : end + 1])

        tops = range(0, len(part.pixels), _BAND)
        runs = list(filter(None, each(band, tops))) if encoded(0, 1) else []
        if len(runs) < len(tops):
            return False
        with path.open("wb") as file:
            file.write(stored.header)
            if format is EXR:
                sizes = np.concatenate([np.diff(run.starts) for run in runs])
                file.write(exr_table(stored.header, sizes))
            file.writelines(run.read() for run in runs)
    # Another program may have saved over the source meanwhile.
    return source.is_on_disk
