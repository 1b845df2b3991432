"""The last thing that background work had to tell the artist."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    text: str
    is_error: bool = False


latest: Notice | None = None


def post(text: str, is_error: bool = False) -> Notice:
    global latest
    latest = Notice(text, is_error)
    return latest


def clear() -> None:
    global latest
    latest = None
