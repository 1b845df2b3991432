"""Run jobs one by one, while a second thread listens for cancellations and for Blender's end."""

import os
import queue
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import BinaryIO, NoReturn

from .. import memory
from ..data import protocol
from ..errors import Cancelled, SphereDragError, cause_of
from ..progress import Step
from . import workplaces

IDLE_SECONDS = 180
"""After so long without a job, the models are dropped and the GPU is given back."""
_STEP_INTERVAL = 0.03
_SELECTION_LIBRARIES = ("torch", "transformers", "transformers.models.sam2.modeling_sam2")

Chore = tuple[float, Callable[[], object]]
"""Seconds without a job, and what to do then."""


class Server:
    def __init__(self, requests: BinaryIO, answers: BinaryIO) -> None:
        self._requests, self._answers = requests, answers
        self._queue: queue.SimpleQueue[tuple[int, protocol.Request]] = queue.SimpleQueue()
        self._cancellations: dict[int, threading.Event] = {}
        self._sending = threading.Lock()

    def serve(self) -> NoReturn:
        self._send(0, protocol.Ready())
        threading.Thread(target=self._listen, daemon=True).start()
        chores: list[Chore] = []
        while True:
            try:
                job, request = self._queue.get(timeout=chores[0][0] if chores else None)
            except queue.Empty:
                # What fails here fails again in the job that needs it, and is reported there.
                with suppress(Exception):
                    chores.pop(0)[1]()
                continue
            self._send(job, self._answer(job, request, self._cancellations[job]))
            del self._cancellations[job]
            chores = _chores_after(request)

    def _answer(
        self, job: int, request: protocol.Request, cancelled: threading.Event
    ) -> protocol.Answer:
        last_stage, last_sent = "", 0.0

        def progress(step: Step) -> None:
            nonlocal last_stage, last_sent
            if cancelled.is_set():
                raise Cancelled
            if step.stage != last_stage or time.monotonic() - last_sent > _STEP_INTERVAL:
                last_stage, last_sent = step.stage, time.monotonic()
                self._send(job, step)

        if cancelled.is_set():
            return protocol.Stopped()
        try:
            # Imported here, so that a damaged environment is reported like any other failure.
            from . import jobs

            with memory.explained():
                return jobs.run(request, progress)
        except Cancelled:
            return protocol.Stopped()
        except Exception as error:
            traceback.print_exc()
            return protocol.Failed(_explain(error))

    def _listen(self) -> None:
        for line in self._requests:
            try:
                job, message = protocol.from_line(line)
            except SphereDragError as error:
                self._send(0, protocol.Failed(str(error)))
                continue
            if isinstance(message, protocol.Cancel):
                self._cancellations.get(job, threading.Event()).set()
            elif isinstance(message, protocol.Request) and job not in self._cancellations:
                self._cancellations[job] = threading.Event()
                self._queue.put((job, message))
            else:
                self._send(0, protocol.Failed("A message must be a request with a new number."))
        self._leave()

    def _send(self, job: int, message: protocol.Message) -> None:
        try:
            with self._sending:
                self._answers.write(protocol.to_line(job, message))
                self._answers.flush()
        except OSError:
            self._leave()

    def _leave(self) -> NoReturn:
        """Blender is gone. The main thread may be deep in a library, so do not wait for it."""
        try:
            workplaces.abandon()
        finally:
            os._exit(0)


def _chores_after(request: protocol.Request) -> list[Chore]:
    """While the artist looks for a thing to drag, there is time to import what selects it."""
    libraries = _SELECTION_LIBRARIES if isinstance(request, protocol.Open) else ()
    imports = [(0.5, partial(_import, name)) for name in libraries]
    return [*imports, (IDLE_SECONDS, lambda: import_module("..pipeline", __package__).release())]


def _import(name: str) -> None:
    with memory.uncollected():
        import_module(name)


def _explain(error: Exception) -> str:
    if isinstance(error, SphereDragError):
        return str(error)
    cause = f"{type(error).__name__}: {cause_of(error)}"
    if isinstance(error, ImportError):
        return f"A library does not load ({cause}). Press Repair in SphereDrag's preferences."
    return f"Unexpected {cause}. Press Copy Diagnostics in the preferences, and report it."
