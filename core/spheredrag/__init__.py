"""Drag things across a 360° panorama, at full resolution and dynamic range."""

from typing import TYPE_CHECKING, Any

from .errors import Cancelled, SphereDragError
from .stopwatch import loading

if TYPE_CHECKING:
    from .api import edit

__all__ = ["Cancelled", "SphereDragError", "edit"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    # Blender imports this package for its data and geometry, and has none of the image libraries.
    if name == "edit":
        with loading():
            from .api import edit
        return edit
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
