"""The edit that is being prepared on a World, to and from the core's plain `Edit`."""

import json
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...core.spheredrag.data import codec
from ...core.spheredrag.data.area import Area, Stroke
from ...core.spheredrag.data.edit import Drag, Edit, LightChange
from ...core.spheredrag.geometry.sphere import Direction, as_direction
from .state import FORMAT_VERSION, state_of

_OF_ONE_EDIT = ("mode", "subject", "anchor", "light_strength", "light_size", "light_color")


def storable(vector: ArrayLike) -> Direction:
    """A unit direction that comes back from a float32 property unchanged."""
    return _triple(np.array(as_direction(vector), np.float32).tolist())


def read(world: bpy.types.World) -> Edit:
    state = state_of(world)
    markers, hints = state.markers, state.hints
    return Edit(
        drags=tuple(Drag(_triple(m.handle), _triple(m.target)) for m in markers if not m.is_pin),
        pins=tuple(_triple(marker.handle) for marker in markers if marker.is_pin),
        mask=_area(state.mask),
        mask_radius_deg=math.degrees(state.mask_radius) if state.use_mask_radius else None,
        selection=_area(state.selection),
        include=tuple(_triple(hint.direction) for hint in hints if hint.belongs),
        exclude=tuple(_triple(hint.direction) for hint in hints if not hint.belongs),
        mode=state.mode.lower(),
        subject=state.subject.lower(),
        anchor=state.anchor.lower(),
        light=LightChange(state.light_strength, _triple(state.light_color), state.light_size),
        engine="diffusion" if state.engine == "PAPER" else state.engine.lower(),
        preset=state.preset,
        overrides=state.parameters.overrides(state.preset),
        prompt=state.prompt,
        seed=state.seed,
    )


def write(world: bpy.types.World, edit: Edit) -> None:
    state = state_of(world)
    write_shapes(world, edit)
    state.use_mask_radius = edit.mask_radius_deg is not None
    if edit.mask_radius_deg is not None:
        state.mask_radius = math.radians(edit.mask_radius_deg)
    for name in ("mode", "subject", "anchor"):
        setattr(state, name, getattr(edit, name).upper())
    state.light_strength, state.light_size = edit.light.strength, edit.light.size
    state.light_color = edit.light.color
    state.engine = "PAPER" if edit.preset == "paper" else edit.engine.upper()
    state.parameters.store(edit.preset, dict(edit.overrides))
    state.prompt, state.seed = edit.prompt, edit.seed


def write_shapes(world: bpy.types.World, edit: Edit) -> None:
    """Store what is drawn on the sphere. The markers are the edit's drags, then its pins."""
    state = state_of(world)
    state.format_version = FORMAT_VERSION
    drags = [{"handle": drag.handle, "target": drag.target} for drag in edit.drags]
    _fill(state.markers, [*drags, *({"handle": pin, "is_pin": True} for pin in edit.pins)])
    state.active_marker = max(0, min(state.active_marker, len(state.markers) - 1))
    hints = [(point, True) for point in edit.include] + [(point, False) for point in edit.exclude]
    _fill(state.hints, ({"direction": point, "belongs": belongs} for point, belongs in hints))
    for collection, area in ((state.mask, edit.mask), (state.selection, edit.selection)):
        strokes = area.strokes if area else ()
        _fill(collection, ({"json": _stroke_text(stroke)} for stroke in strokes))


def clear(world: bpy.types.World) -> None:
    """Make way for the next edit. The engine and its settings stay."""
    write_shapes(world, Edit())
    state = state_of(world)
    for name in _OF_ONE_EDIT:
        state.property_unset(name)


def changes_anything(edit: Edit) -> bool:
    if edit.mode == "remove":
        return bool(edit.drags or edit.selection)
    is_relit = edit.light != LightChange()
    return any(is_relit or drag.handle != drag.target for drag in edit.drags)


def _triple(values: Iterable[float]) -> tuple[float, float, float]:
    x, y, z = values
    return x, y, z


def _area(strokes: Any) -> Area | None:
    return Area(strokes=tuple(_stroke(stroke.json) for stroke in strokes)) if strokes else None


# Cached both ways, because the viewport reads the edit for every frame.
@lru_cache(maxsize=2048)
def _stroke(text: str) -> Stroke:
    return codec.decode(Stroke, codec.parse(text, "A brush stroke"), "A brush stroke")


@lru_cache(maxsize=2048)
def _stroke_text(stroke: Stroke) -> str:
    return json.dumps(codec.encode(stroke))


def _fill(collection: Any, rows: Iterable[dict[str, Any]]) -> None:
    collection.clear()
    for row in rows:
        item = collection.add()
        for name, value in row.items():
            setattr(item, name, value)
