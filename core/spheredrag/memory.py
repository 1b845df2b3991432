"""Running out of memory, which every library reports in its own way, and giving it back."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import SphereDragError

_SIGNS = ("out of memory", "can't allocate memory", "not enough memory", "insufficient memory")


def ran_out(error: BaseException) -> bool:
    # Only CUDA and numpy have exception classes for it. MPS, torch's CPU and OpenCV have words.
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _SIGNS)


@contextmanager
def explained(remedy: str = "Close other programs, or edit a smaller copy.") -> Iterator[None]:
    try:
        yield
    except SphereDragError:
        raise
    except Exception as error:
        if not ran_out(error):
            raise
        raise SphereDragError(f"Ran out of memory. {remedy}") from error


def return_freed() -> None:
    """glibc holds on to what an edit has freed: 0.2 GB after one selection."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def uncollected() -> Iterator[None]:
    """For imports. A third of torch's goes on looking for garbage among objects that all stay."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
