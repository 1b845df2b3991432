"""The commands, and how their failures become one line and an exit status."""

import atexit
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from .. import __version__
from ..errors import SphereDragError
from . import batch, bench, doctor, download, edit

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("edit")(edit.command)
app.command("batch")(batch.command)
app.command("bench")(bench.command)
app.command("download")(download.command)
app.command("doctor")(doctor.command)


@app.callback(invoke_without_command=True)
def _before_any_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Drag things across a 360° panorama, at full resolution and dynamic range."""
    if version or context.invoked_subcommand is None:
        print(f"spheredrag {__version__}" if version else context.get_help())
        raise typer.Exit


def run() -> NoReturn:
    """The program. It ends without the second that Python takes to dismantle torch's modules."""
    # pythonw has neither stream.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    status = None

    @atexit.register  # The first to be registered runs after every library's own clearing up.
    def leave() -> None:
        if status is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    sys.exit(status := main())


def main(arguments: Sequence[str] | None = None) -> int:
    # No command has work for BLAS's threads, which spin from the moment numpy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A scheduler's SIGTERM is to clear up as Ctrl+C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot hold every file name, and that is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = app(arguments, prog_name="spheredrag", standalone_mode=False) or 0
    except SphereDragError as error:
        return _fail(str(error), 1)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See --help.", 2)
    # typer turns Ctrl+C into the status that a shell would give.
    return _fail("Interrupted.", status) if status == 130 else status


def _fail(message: str, status: int) -> int:
    print("spheredrag:", *message.splitlines(), file=sys.stderr)
    return status
