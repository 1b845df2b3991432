"""SphereDrag in Blender.

backend    the worker's process and environment, free of bpy
world      what is stored in the .blend, and what is read from the node tree
session    what lasts only while Blender runs: jobs, previews, the gesture under way
viewport   drawing, and the way between the screen and the sphere
operators, panels
"""


def register() -> None:
    # Imported on demand, so that `backend` can be imported without Blender.
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
