"""The timer that drives all background work, and what happens on load, save and render."""

import time
import traceback

import bpy
from bpy.app import handlers

from ..viewport import look, status
from ..world import storage
from . import applying, gesture, notices, previews, setup, worker
from .options import active_tool, redraw

_BUSY_INTERVAL, _IDLE_INTERVAL = 0.02, 0.1
_PROGRESS_INTERVAL = 0.15
_last_drawn: object = None


def tick() -> float:
    global _last_drawn
    try:
        _work()
    except Exception as error:
        # An exception would end the timer, and with it every later edit.
        traceback.print_exc()
        stop_everything()
        notices.post(f"Unexpected {error!r}. Press Copy Diagnostics and report it.", is_error=True)
    if (drawn := _what_is_drawn()) != _last_drawn:
        _last_drawn = drawn
        redraw()
    is_busy = setup.current or applying.current or (worker.running and worker.running.is_busy)
    return _BUSY_INTERVAL if is_busy else _IDLE_INTERVAL


def stop_everything() -> None:
    applying.cancel()
    setup.cancel()
    worker.stop()


def _work() -> None:
    windows = bpy.context.window_manager.windows
    if worker.running:
        worker.running.poll()
    setup.advance()
    # A new image and an undo step must not arrive in the middle of a render or a transform.
    running = (operator.bl_idname for window in windows for operator in window.modal_operators)
    is_transforming = any(name.startswith(("TRANSFORM_OT", "SCULPT_OT")) for name in running)
    applying.advance(may_deliver=not (is_transforming or bpy.app.is_job_running("RENDER")))

    window = next((window for window in windows if _is_editing(window)), None)
    if window is None or applying.current or setup.current:
        gesture.hovered = None
        status.clear()
    elif not gesture.current:
        views = (area.spaces.active for area in window.screen.areas if area.type == "VIEW_3D")
        if any(view.shading.type in ("MATERIAL", "RENDERED") for view in views):
            look.refresh(window.scene)
        previews.sync(window.scene.world)


def _is_editing(window: bpy.types.Window) -> bool:
    active = window.view_layer.objects.active
    return bool(active_tool(window.workspace, active.mode if active else "OBJECT"))


def _what_is_drawn() -> object:
    job = applying.current.job if applying.current else previews.active_job()
    known = previews.known
    # Progress comes far more often than it is worth redrawing a heavy scene for.
    steps = (job or setup.current) and time.monotonic() // _PROGRESS_INTERVAL
    return steps, notices.latest, known.picture, known.fill, list(known.things), id(look.table)


@handlers.persistent
def _before_loading(*_: object) -> None:
    applying.cancel()
    previews.forget()
    notices.clear()
    gesture.current = gesture.hovered = None


@handlers.persistent
def _after_loading(*_: object) -> None:
    storage.after_loading()


@handlers.persistent
def _before_saving(path: str, *_: object) -> None:
    if path:  # The startup file has none.
        storage.gather(path)


@handlers.persistent
def _after_saving(path: str, *_: object) -> None:
    storage.after_saving(is_now_open=bool(path) and path == bpy.data.filepath)


@handlers.persistent
def _after_failed_saving(*_: object) -> None:
    storage.after_saving(is_now_open=False)


@handlers.persistent
def _after_undo(*_: object) -> None:
    gesture.hovered = None
    notices.clear()


@handlers.persistent
def _after_changes(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """Blender does not know that the sidebar and a solid viewport now depend on the world."""
    if depsgraph.id_type_updated("WORLD") and depsgraph.mode == "VIEWPORT":
        redraw()


@handlers.persistent
def _before_rendering(*_: object) -> None:
    worker.release_gpu()


_HANDLERS = (
    (handlers.load_pre, _before_loading),
    (handlers.load_post, _after_loading),
    (handlers.save_pre, _before_saving),
    (handlers.save_post, _after_saving),
    (handlers.save_post_fail, _after_failed_saving),
    (handlers.undo_post, _after_undo),
    (handlers.redo_post, _after_undo),
    (handlers.depsgraph_update_post, _after_changes),
    (handlers.render_init, _before_rendering),
)


def register() -> None:
    for event, handler in _HANDLERS:
        event.append(handler)
    bpy.app.timers.register(tick, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    for event, handler in _HANDLERS:
        event.remove(handler)
    _before_loading()
    stop_everything()
    status.clear()
    storage.close_file()
