"""Time everything that Blender calls in the add-on. Started by scripts/bench_addon.py."""

import json
import os
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

import bpy
from mathutils import Vector

from in_blender import driver, stage
from in_blender.driver import Pixel, Script

calls: list[tuple[float, str]] = []
results: dict[str, str] = {}


def timed(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    def wrapper(*arguments: Any) -> Any:
        start = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            calls.append((time.perf_counter() - start, name))

    # Blender passes as many arguments as a method declares.
    if name.endswith(".draw"):
        return lambda self, context: wrapper(self, context)
    return (lambda self, context, event: wrapper(self, context, event)) if "." in name else wrapper


def instrument() -> None:
    overlay, events = stage.addon("viewport.overlay"), stage.addon("session.events")
    overlay.unregister()
    bpy.app.timers.unregister(events.tick)
    for module, name in ((overlay, "draw_behind"), (overlay, "draw_in_front"), (events, "tick")):
        setattr(module, name, timed(getattr(module, name), name))
    overlay.register()
    bpy.app.timers.register(events.tick, persistent=True)
    for module in stage.addon("registration")._MODULES:
        for kind in module.CLASSES:
            for name in ("invoke", "modal", "draw"):
                if hasattr(kind, name):
                    setattr(kind, name, timed(getattr(kind, name), f"{kind.__name__}.{name}"))


def points(variable: str) -> tuple[Vector, Vector]:
    x, y, to_x, to_y = map(float, re.split("[,:]", os.environ[variable]))
    return stage.world_direction(x, y), stage.world_direction(to_x, to_y)


def stopwatch(label: str, script: Script) -> Script:
    start = time.perf_counter()
    yield from script
    results[label] = f"{time.perf_counter() - start:.2f} s"


def moves(label: str, start: Pixel, end: Pixel) -> Script:
    """All of the add-on's time from one mouse move to the next, its drawing included."""
    costs = []
    for step in range(1, 25):
        first = len(calls)
        x, y = Vector(start).lerp(Vector(end), step / 24)
        yield from driver.move((round(x), round(y)))
        costs.append(1000 * sum(seconds for seconds, _ in calls[first:]))
    results[f"Mouse move, {label}: median, worst"] = (
        f"{statistics.median(costs):.1f}, {max(costs):.1f} ms"
    )


def release_until_filled() -> Script:
    known = stage.addon("session.previews").known
    known.fill = None
    yield from driver.release()
    yield from driver.until(lambda: known.fill)
    yield from driver.frames()


def applied() -> Script:
    yield from driver.press("RET")
    yield from driver.until(lambda: not stage.addon("session.applying").current, 3600)
    assert not stage.addon("session.notices").latest.is_error


def drag(thing: str, variable: str) -> Script:
    handle, target = points(variable)
    yield from driver.look_towards(handle + target, lens=24)
    start, end = driver.pixel_of(handle), driver.pixel_of(target)
    yield from driver.move(start)
    yield from driver.event("LEFTMOUSE", "PRESS")
    yield from stopwatch(f"Select the first {thing}", driver.settled())
    yield from moves(f"dragging the {thing}", start, end)
    yield from stopwatch(f"Release the {thing}, to its filled preview", release_until_filled())
    yield from stopwatch(f"Apply the {thing}'s move, saving included", applied())
    yield from stopwatch(f"Ready for the next edit after the {thing}", driver.settled())


def apply(label: str, handle: Vector, target: Vector, **settings: Any) -> Script:
    """From Enter to the new world, with the selection and its preview already shown."""
    for name, value in settings.items():
        setattr(stage.state(), name, value)
    with driver.in_viewport():
        bpy.ops.spheredrag.add_drag(handle=handle, target=target)
    yield from driver.settled()
    yield from stopwatch(label, applied())
    yield from driver.settled()


def warp() -> Script:
    yield from drag("light", "LIGHT_DRAG")
    yield from drag("object", "OBJECT_DRAG")
    light, (start, end) = points("LIGHT_DRAG")[1], points("OBJECT_DRAG")
    yield from apply("Apply a light's change", light, light, light_strength=2, light_size=2)
    yield from apply("Apply a copy", end, start, mode="COPY")
    yield from apply("Apply a removal", start, start, mode="REMOVE")
    yield from apply("Apply a stretch", *points("STRETCH_DRAG"), mode="STRETCH")

    x, y = driver.middle()
    yield from driver.use_tool("spheredrag.brush_tool")
    bpy.context.window_manager.spheredrag.layer = "MASK"
    yield from driver.hold((x - 200, y), (x - 180, y))
    yield from moves("painting", (x - 180, y), (x + 200, y + 80))
    yield from driver.press("ESC")
    yield from driver.release()

    with driver.in_viewport():
        stage.add_mirror_ball(driver.space().region_3d.view_matrix.inverted() @ Vector((0, 0, -3)))
    yield from driver.use_tool("spheredrag.highlight_tool")
    x, y = driver.pixel_of_point(bpy.data.objects["Sphere"].location)
    yield from driver.hold((x, y), (x + 5, y))
    yield from moves("dragging a highlight", (x + 5, y), (x + 60, y + 30))
    yield from driver.press("ESC")


def everything() -> Script:
    instrument()
    yield from driver.new_scene(driver.FOLDER / "panorama.exr")
    yield from stopwatch(
        "Take up the tool: start the worker, read", driver.use_tool("spheredrag.drag_tool")
    )
    yield from driver.pause(8)  # The artist looks around.
    if os.environ["SPHEREDRAG_MODEL"]:
        engine = "PAPER" if os.environ["PRESET"] == "paper" else "DIFFUSION"
        yield from apply("Apply, loading the model", *points("OBJECT_DRAG"), engine=engine)
    else:
        yield from warp()
    seconds, _ = max(calls)
    results["Longest stall in the add-on"] = f"{1000 * seconds:.0f} ms"
    print("The longest calls:", [(round(1000 * s), name) for s, name in sorted(calls)[-8:]])
    (driver.FOLDER / "timings.json").write_text(json.dumps(results))


driver.run(everything())
