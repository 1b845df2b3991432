"""The options that several commands share."""

from typing import Annotated, Any

from typer import Option

lazy from ..data import codec
lazy from ..data.settings import DiffusionSettings

Texts = list[str] | None

Model = Annotated[str | None, Option(help="A hub id, a folder or a .safetensors file.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Float32 = Annotated[bool, Option("--float32", help="No half precision in the diffusion model.")]
Settings = Annotated[
    Texts, Option("--set", metavar="NAME=VALUE", help="Any diffusion setting. Repeatable.")
]


def parse_settings(texts: list[str]) -> dict[str, Any]:
    pairs = (text.partition("=") for text in texts)
    values = {name: codec.parse(value, f"The value of --set {name}") for name, _, value in pairs}
    codec.decode(DiffusionSettings, values, "--set")
    return values
