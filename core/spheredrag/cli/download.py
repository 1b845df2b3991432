"""`spheredrag download`."""

from typing import Annotated

from typer import Argument

from ..runtime import DEFAULT_MODEL
lazy from ..engines.diffusion.source import download
lazy from .display import shown_progress


def command(model: Annotated[str, Argument(help="A hub id.")] = DEFAULT_MODEL) -> None:
    """Download the diffusion model (2.1 GB), and resume a download that broke off."""
    with shown_progress() as progress:
        print(f"{model} is in {download(model, progress)}")
