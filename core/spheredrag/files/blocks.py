"""Where the rows of an EXR or a Radiance file lie. Both compress small blocks of rows apart."""

import mmap
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..geometry.sphere import Array
from .metadata import radiance_header

_EXR_ATTRIBUTE = re.compile(rb"([^\0]+)\0[^\0]+\0(....)", re.DOTALL)
_TILED_DEEP_OR_MULTIPART = 0x1A00
_TOP_DOWN = b"\0"


@dataclass(frozen=True, eq=False)
class Blocks:
    """The blocks of a file, which follow each other from its top row down."""

    header: bytes
    rows: Array
    """The first row of each, counted from the file's own top."""
    starts: Array
    """The first byte of each, and then the end of the last."""
    attributes: dict[bytes, bytes] = field(default_factory=dict)
    """Those of the header that hold for any band of the picture."""


def exr_blocks(path: Path) -> Blocks | None:
    """None unless the file is one picture, stored in rows from the top down."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        attributes, end = {}, 8
        while found := _EXR_ATTRIBUTE.match(data, end):
            end = found.end() + int.from_bytes(found[2], "little")
            attributes[found[1]] = data[found.end() : end]
        flags = int.from_bytes(data[4:8], "little")
        first = int.from_bytes(data[end + 1 : end + 9], "little")
        if flags & _TILED_DEEP_OR_MULTIPART or attributes.get(b"lineOrder") != _TOP_DOWN:
            return None
        starts = np.frombuffer(data[end + 1 : first], "<i8", max(first - end - 1, 0) // 8)
        if not starts.size or not ((starts >= first) & (starts < len(data) - 8)).all():
            return None
        rows, sizes = np.transpose([struct.unpack_from("<ii", data, start) for start in starts])
        ends = starts + 8 + sizes
        if not np.array_equal(starts[1:], ends[:-1]):
            return None
        del attributes[b"dataWindow"]
        return Blocks(data[: end + 1], rows - rows[0], np.append(starts, ends[-1]), attributes)


def exr_table(header: bytes, sizes: Array) -> bytes:
    """What follows an EXR's header, and tells where blocks of these sizes start."""
    return (len(header) + 8 * len(sizes) + np.cumsum(sizes) - sizes).astype("<i8").tobytes()


def radiance_blocks(path: Path) -> Blocks | None:
    """Each row starts with a mark. None if the rows have none, or pixels happen to spell it."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        header = radiance_header(file)
        height, width = map(int, header.split()[-3::2])
        mark = re.compile(re.escape(b"\2\2" + width.to_bytes(2)))
        starts = [found.start() for found in mark.finditer(data, len(header))]
        if len(starts) != height or starts[0] != len(header):
            return None
        return Blocks(header, np.arange(height), np.array([*starts, len(data)]))
