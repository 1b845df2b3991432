"""The two ways in which an edit ends without a result."""


class SphereDragError(Exception):
    """A problem that the user can mend. The message is one line: the cause, then the remedy."""


class Cancelled(Exception):
    """Raise this from a progress callback to stop the edit."""


def cause_of(error: Exception) -> str:
    """The first line of a library's error, to stand within a sentence of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
