"""Use Blender's window as a person does, with simulated events.

A script is a generator, which a timer steps. It yields to let Blender handle events and draw,
optionally with the seconds to wait.
"""

import os
import subprocess
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy_extras import view3d_utils
from mathutils import Vector

from . import stage

Script = Iterator[float | None]
Pixel = tuple[int, int]

FOLDER = Path(os.environ["SCRIPT_FOLDER"])
_pointer: Pixel = (400, 400)


def run(script: Script) -> None:
    """Install the zip, play the script, and quit."""

    def whole() -> Script:
        yield from frames(3)
        yield from press("ESC")  # The splash screen.
        stage.install(os.environ["EXTENSION_ZIP"])
        yield from script

    def step() -> float | None:
        try:
            # While it simulates events Blender never sleeps, and would take a core from the worker.
            time.sleep(next(steps) or 0)
            return 0
        except StopIteration:
            print("SCRIPT FINISHED")
        except Exception:
            traceback.print_exc()
        with bpy.context.temp_override(window=window()):
            bpy.ops.wm.quit_blender()
        return None

    view = bpy.context.preferences.view
    view.show_splash, view.show_tooltips, view.smooth_view = False, False, 0
    view.use_save_prompt = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    steps = whole()
    bpy.app.timers.register(step, first_interval=0.2, persistent=True)


def window() -> Any:
    return bpy.context.window_manager.windows[0]


def area() -> Any:
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind: str = "WINDOW") -> Any:
    return next(region for region in area().regions if region.type == kind)


def space() -> Any:
    return area().spaces.active


def in_viewport() -> Any:
    return bpy.context.temp_override(window=window(), area=area(), region=region())


def frames(count: int = 2) -> Script:
    for _ in range(count):
        yield None


def pause(seconds: float) -> Script:
    end = time.monotonic() + seconds
    yield from until(lambda: time.monotonic() > end, seconds + 1)


def until(condition: Callable[[], Any], seconds: float = 120) -> Script:
    deadline = time.monotonic() + seconds
    while not condition():
        notice = stage.addon("session.notices").latest
        assert time.monotonic() < deadline, f"Waited in vain. The last notice: {notice}"
        yield 0.02


def settled() -> Script:
    """Wait until the worker has nothing left to do."""
    worker, applying = stage.addon("session.worker"), stage.addon("session.applying")
    for _ in range(2):
        stage.addon("session.events").tick()
        yield from until(
            lambda: not (applying.current or (worker.running and worker.running.is_busy))
        )
        yield from frames()


def event(kind: str, value: str, **details: Any) -> Script:
    window().event_simulate(kind, value, x=_pointer[0], y=_pointer[1], **details)
    yield from frames()


def move(pixel: Pixel, steps: int = 1, **details: Any) -> Script:
    global _pointer
    start = Vector(_pointer)
    for step in range(1, steps + 1):
        x, y = start.lerp(Vector(pixel), step / steps)
        _pointer = round(x), round(y)
        yield from event("MOUSEMOVE", "NOTHING", **details)


def press(key: str, character: str = "", **modifiers: bool) -> Script:
    yield from event(key, "PRESS", **modifiers, **({"unicode": character} if character else {}))
    yield from event(key, "RELEASE", **modifiers)


def click(pixel: Pixel, **modifiers: bool) -> Script:
    yield from move(pixel)
    yield from press("LEFTMOUSE", "", **modifiers)


def hold(start: Pixel, end: Pixel, button: str = "LEFTMOUSE", **modifiers: bool) -> Script:
    yield from move(start)
    yield from event(button, "PRESS", **modifiers)
    yield from move(end, 3, **modifiers)


def release(button: str = "LEFTMOUSE") -> Script:
    yield from event(button, "RELEASE")


def drag(start: Pixel, end: Pixel, button: str = "LEFTMOUSE", **modifiers: bool) -> Script:
    yield from hold(start, end, button, **modifiers)
    yield from release(button)


def find_button(command: str, across: float = 0.35) -> Generator[float | None, None, Pixel]:
    """Run the mouse down the sidebar until it is over the button that calls `command`."""
    sidebar = region("UI")
    for y in range(sidebar.y + sidebar.height - 34, sidebar.y, -16):
        pixel = sidebar.x + round(sidebar.width * across), y
        yield from move(pixel)
        with bpy.context.temp_override(window=window(), area=area(), region=sidebar):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                if command in bpy.context.window_manager.clipboard:
                    return pixel
    raise AssertionError(f"The sidebar has no button for {command}")


def press_button(command: str, across: float = 0.35) -> Script:
    yield from click((yield from find_button(command, across)))


def middle() -> Pixel:
    return region().x + (
        region().width - region("UI").width
    ) // 2, region().y + region().height // 2


def pixel_of(direction: Vector) -> Pixel:
    """Where Blender itself shows a direction of the world."""
    eye = space().region_3d.view_matrix.inverted().translation
    return pixel_of_point(eye + direction * 50)


def pixel_of_point(point: Vector) -> Pixel:
    x, y = view3d_utils.location_3d_to_region_2d(region(), space().region_3d, point)
    return region().x + int(x), region().y + int(y)


def look_towards(direction: Vector, lens: float = 35) -> Script:
    view = space().region_3d
    view.view_perspective, view.view_location = "PERSP", (0, 0, 0)
    view.view_rotation, space().lens = direction.to_track_quat("-Z", "Y"), lens
    view.update()
    yield from frames(3)


def use_tool(name: str) -> Script:
    with in_viewport():
        bpy.ops.wm.tool_set_by_id(name=name)
    yield from move(middle())
    yield from settled()


def new_scene(panorama: Path | None, turn_deg: float = 0) -> Script:
    """A new file, with the sidebar open on SphereDrag's tab."""
    with bpy.context.temp_override(window=window()):
        bpy.ops.wm.read_homefile(use_factory_startup=True)
    yield from frames(3)
    with in_viewport():
        if panorama:
            stage.open_world(panorama, turn_deg)
        bpy.ops.ed.undo_push(message="Set the stage")
    yield from open_sidebar()


def open_sidebar() -> Script:
    space().show_region_ui = True
    overlay = space().overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = False
    yield from frames(4)
    region("UI").active_panel_category = "SphereDrag"
    area().tag_redraw()
    yield from move(middle())


def screenshot(name: str) -> Generator[float | None, None, Path]:
    """Blender's own screenshot is black on a virtual screen."""
    yield from frames(4)
    path = FOLDER / f"{name}.png"
    with path.open("wb") as file:
        subprocess.run(
            "xwd -root -silent | xwdtopnm -quiet | pnmtopng", shell=True, stdout=file, check=True
        )
    return path
