"""Hook everything into Blender, and out again."""

import bpy

from .operators import apply, brush, drag, globe, highlight, history, markers, setup, tool, world
from .panels import editing, preferences, steps, tools
from .session import events, options
from .viewport import overlay
from .world import parameters, state

_MODULES = (
    *(parameters, state, options),
    *(apply, brush, drag, globe, highlight, history, markers, setup, tool, world),
    *(preferences, editing, steps),
)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [kind for module in _MODULES for kind in module.CLASSES]
)


def register() -> None:
    _register_classes()
    bpy.types.World.spheredrag = bpy.props.PointerProperty(type=state.WorldState)
    bpy.types.WindowManager.spheredrag = bpy.props.PointerProperty(type=options.Options)
    tools.register()
    overlay.register()
    events.register()


def unregister() -> None:
    events.unregister()
    overlay.unregister()
    tools.unregister()
    del bpy.types.WindowManager.spheredrag
    del bpy.types.World.spheredrag
    _unregister_classes()
