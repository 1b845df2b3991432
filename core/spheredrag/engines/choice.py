"""Which engine makes an edit, and why."""

from typing import Literal

from ..data.edit import Edit
from ..image.canvas import Canvas
from ..runtime import Runtime
from ..stopwatch import loading


def choose_engine(
    canvas: Canvas, edit: Edit, runtime: Runtime
) -> tuple[Literal["diffusion", "warp"], str]:
    """The questions come cheapest first, so that an edit that needs no torch imports none."""
    if edit.engine != "auto":
        return edit.engine, "it was asked for"
    with loading():
        from .diffusion.source import is_installed
    if not is_installed(runtime.model_name):
        return "warp", "no diffusion model is installed"
    with loading():
        from .warp.subjects import are_lights
    if edit.drags and are_lights(canvas, edit):
        return "warp", "geometry moves a light exactly"
    with loading():
        from ..devices import find_device
    if find_device(runtime.device).type == "cpu":
        return "warp", "diffusion is slow without a GPU"
    return "diffusion", "there is a GPU and a model"
