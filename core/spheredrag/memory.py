"""Running out of memory, which every library reports in its own way."""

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
