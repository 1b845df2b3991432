"""Tells the time spent on imports and models from the time spent editing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .memory import uncollected

_loading_seconds: ContextVar[float] = ContextVar("loading_seconds", default=0.0)
_reported_seconds: ContextVar[float] = ContextVar("reported_seconds", default=0.0)


@contextmanager
def loading() -> Iterator[None]:
    """Count the enclosed imports or model loading as `seconds.load`. May be nested."""
    before, start = _loading_seconds.get(), time.perf_counter()
    try:
        with uncollected():
            yield
    finally:
        _loading_seconds.set(before + time.perf_counter() - start)


def unreported_loading() -> float:
    """The loading since the last call. An edit's report so includes the imports that led to it."""
    seconds = _loading_seconds.get() - _reported_seconds.get()
    _reported_seconds.set(_loading_seconds.get())
    return seconds


class Stopwatch:
    """Runs from its creation."""

    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._loading_before = _loading_seconds.get()

    @property
    def loading(self) -> float:
        return _loading_seconds.get() - self._loading_before

    @property
    def working(self) -> float:
        return time.perf_counter() - self._start - self.loading
