"""A child process whose output is read without blocking, because an add-on may run no thread."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...core.spheredrag.errors import SphereDragError

if sys.platform == "win32":
    import _winapi
    import msvcrt

    NO_WINDOW = subprocess.CREATE_NO_WINDOW

    def _is_readable(pipe: int) -> bool:
        try:
            return _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0] > 0
        except BrokenPipeError:
            return True

else:
    import select

    NO_WINDOW = 0

    def _is_readable(pipe: int) -> bool:
        return bool(select.select([pipe], [], [], 0)[0])


class Child:
    def __init__(
        self,
        command: Sequence[str | Path],
        variables: Mapping[str, str],
        errors: IO[bytes] | int = subprocess.STDOUT,
    ) -> None:
        # Blender's Python settings would lead another interpreter to Blender's libraries.
        inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "PYTHONPATH")}
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={**inherited, **variables},
                creationflags=NO_WINDOW,
            )
        except OSError as error:
            raise SphereDragError(
                f"Cannot start {command[0]}: {error.strerror}. Check SphereDrag's preferences."
            ) from error
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._unfinished_line = b""
        self.pid = self._process.pid
        self.exit_code: int | None = None
        """Set once the process has ended and all its lines have been handed out."""

    def send(self, line: bytes) -> None:
        # A child that has died is noticed by `lines`.
        with suppress(OSError):
            self._input.write(line)
            self._input.flush()

    def lines(self) -> list[bytes]:
        """The whole lines that have arrived since the last call."""
        exit_code = self._process.poll()
        chunks = [self._unfinished_line]
        pipe = self._output.fileno()
        while _is_readable(pipe) and (chunk := os.read(pipe, 1 << 16)):
            chunks.append(chunk)
        *lines, self._unfinished_line = b"".join(chunks).split(b"\n")
        self.exit_code = exit_code
        return lines

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._input.close()
        self._output.close()
