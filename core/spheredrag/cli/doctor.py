"""`spheredrag doctor`."""

from typing import Annotated

from typer import Option

from ..runtime import Runtime
lazy from ..doctor import findings


def command(
    model: Annotated[str | None, Option(help="The diffusion model to look for.")] = None,
    device: Annotated[str, Option(help="The device to try.")] = "auto",
) -> None:
    """Show the device, versions and models, and what to do about each."""
    for finding in findings(Runtime(model, device)):
        print(finding)
