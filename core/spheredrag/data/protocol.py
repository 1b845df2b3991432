"""What the add-on and the worker say to each other: one JSON object a line.

Each request starts a job. Jobs run in order, and each ends with exactly one answer, after any
number of `Step`s. Pixels travel as files, which the add-on names.
"""

import json
from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import SphereDragError
from ..geometry.anchors import KnownAnchor
from ..geometry.sphere import Direction
from ..progress import Step
from ..runtime import Runtime
from . import codec
from .area import Bitmap
from .edit import Edit
from .report import Report


@dataclass(frozen=True)
class Source:
    path: str
    """An image file, or a .npy file of Blender's own pixels, whose first row is the lowest."""
    transfer: Literal["linear", "srgb"]


@dataclass(frozen=True)
class Machine:
    """What the add-on's preferences choose."""

    model: str | None = None
    device: str = "auto"

    @property
    def runtime(self) -> Runtime:
        return Runtime(self.model, self.device)


@dataclass(frozen=True)
class Open:
    """Read a panorama, and write reduced copies of it for the viewport."""

    source: Source
    texels_file: str
    luminance_file: str


@dataclass(frozen=True)
class Select:
    source: Source
    edit: Edit


@dataclass(frozen=True)
class Preview:
    """Warp a reduced copy, and write the pixels that change."""

    source: Source
    edit: Edit
    texels_file: str


@dataclass(frozen=True)
class Apply:
    """Make the edit, and write the result into a new folder, which the add-on then empties."""

    source: Source
    edit: Edit
    machine: Machine
    folder: str
    suffix: str | None = None
    """The result's format. Without it, one that loses nothing of the source."""


@dataclass(frozen=True)
class Download:
    model: Literal["selection", "diffusion"]
    machine: Machine


@dataclass(frozen=True)
class Prove:
    """Import every library, and compute something on the device."""

    machine: Machine


@dataclass(frozen=True)
class Diagnose:
    machine: Machine


@dataclass(frozen=True)
class Release:
    """Give back the GPU's memory."""


@dataclass(frozen=True)
class Cancel:
    """Stop the job of this number. It is no job itself."""


@dataclass(frozen=True)
class Opened:
    width: int
    height: int
    exposure: float
    """The factor that makes the picture comfortable to look at."""


@dataclass(frozen=True)
class Thing:
    """What some of an edit's drags were taken to hold."""

    kind: Literal["light", "object", "stretch"]
    drags: tuple[int, ...]
    anchor: KnownAnchor
    wall_normal: Direction | None
    description: str
    bitmap: Bitmap | None


@dataclass(frozen=True)
class Selected:
    things: tuple[Thing, ...]


@dataclass(frozen=True)
class Previewed:
    box: tuple[float, float, float, float]
    """Left, top, width and height of the written pixels, as fractions of the panorama."""


@dataclass(frozen=True)
class Applied:
    path: str
    report: Report
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Done:
    text: str = ""


@dataclass(frozen=True)
class Failed:
    message: str


@dataclass(frozen=True)
class Stopped:
    """The job was cancelled."""


@dataclass(frozen=True)
class Ready:
    """The worker's first line: it is reading now, so writing to it will not block."""


Request = Open | Select | Preview | Apply | Download | Prove | Diagnose | Release
Answer = Opened | Selected | Previewed | Applied | Done | Failed | Stopped
Message = Request | Answer | Cancel | Ready | Step

_KINDS = {kind.__name__: kind for kind in get_args(Message)}


def to_line(job: int, message: Message) -> bytes:
    envelope = {"job": job, "kind": type(message).__name__, "body": codec.encode(message)}
    return json.dumps(envelope, separators=(",", ":")).encode("ascii") + b"\n"


def from_line(line: bytes) -> tuple[int, Message]:
    match codec.parse(line, "A message"):
        case {"job": int(job), "kind": str(kind), "body": body} if kind in _KINDS:
            return job, codec.decode(_KINDS[kind], body, kind)
    raise SphereDragError("A message must be an object with a job, a known kind and a body.")
