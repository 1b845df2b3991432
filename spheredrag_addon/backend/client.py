"""The add-on's end of the conversation with the worker."""

import itertools
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...core.spheredrag.data import protocol
from ...core.spheredrag.progress import Step
from .child import Child
from .environment import CORE

_KILLED = -9


@dataclass(eq=False)
class Job:
    number: int
    request: protocol.Request
    finish: Callable[[protocol.Answer], None]
    """Called exactly once, when the worker has let go of the job, whatever became of it."""
    step: Step = field(default_factory=lambda: Step("Starting"))
    cancelled: bool = False
    finished: bool = False

    @property
    def is_active(self) -> bool:
        return not (self.cancelled or self.finished)


class Client:
    """One worker process. After its end, make a new client."""

    def __init__(self, python: Path, variables: Mapping[str, str], log: Path) -> None:
        self._log = log
        with log.open("wb") as errors:
            self._child = Child(
                [python, "-P", "-s", "-m", "spheredrag.worker"],
                {**variables, "PYTHONPATH": str(CORE), "PYTHONUTF8": "1"},
                errors,
            )
        self._numbers = itertools.count(1)
        self._jobs: dict[int, Job] = {}
        self._unsent: list[bytes] | None = []
        self.pid = self._child.pid
        self.is_running = True

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, request: protocol.Request, finish: Callable[[protocol.Answer], None]) -> Job:
        job = Job(next(self._numbers), request, finish)
        self._jobs[job.number] = job
        self._send(job.number, request)
        return job

    def cancel(self, job: Job) -> None:
        if job.is_active:
            job.cancelled = True
            self._send(job.number, protocol.Cancel())

    def poll(self) -> None:
        """Take in what the worker has said, and finish the jobs that it has answered."""
        if not self.is_running:
            return
        for line in self._child.lines():
            self._receive(*protocol.from_line(line))
        if self._child.exit_code is not None:
            self.close(protocol.Failed(self._cause_of_death()))

    def wait(self, job: Job) -> None:
        while not job.finished:
            time.sleep(0.002)
            self.poll()

    def close(self, answer: protocol.Answer | None = None) -> None:
        if self.is_running:
            self.is_running = False
            self._child.stop()
        for number in list(self._jobs):
            self._receive(number, answer or protocol.Stopped())

    def _send(self, number: int, message: protocol.Message) -> None:
        line = protocol.to_line(number, message)
        if self._unsent is None:
            self._child.send(line)
        else:
            self._unsent.append(line)

    def _receive(self, number: int, message: protocol.Message) -> None:
        if isinstance(message, protocol.Ready):
            unsent, self._unsent = self._unsent, None
            self._child.send(b"".join(unsent or ()))
        elif number not in self._jobs:
            return
        elif isinstance(message, Step):
            self._jobs[number].step = message
        elif isinstance(message, protocol.Answer):
            job = self._jobs.pop(number)
            job.finished = True
            job.finish(protocol.Stopped() if job.cancelled else message)

    def _cause_of_death(self) -> str:
        if self._child.exit_code == _KILLED:
            return (
                "The worker was killed, most likely because memory ran out. "
                "Close other programs and try again."
            )
        if self._unsent is None:
            return "The worker crashed. Try again. If it recurs, press Repair in the preferences."
        said = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return f"The worker does not start ({said}). Press Repair in the preferences."
