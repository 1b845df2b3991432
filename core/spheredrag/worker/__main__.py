"""Serve the add-on over this process's standard input and output."""

import os

from .server import Server


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Libraries print, and on Windows some hang at import while a thread reads standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    Server(requests, answers).serve()


main()
