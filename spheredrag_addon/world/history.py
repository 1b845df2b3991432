"""A world's steps. Which one is shown is not stored: it is the image in the texture node."""

from pathlib import Path

import bpy
import numpy as np

from ...core.spheredrag.data.edit import Edit
from ...core.spheredrag.errors import SphereDragError
from . import images, storage, suns, textures
from .state import HistoryStep, state_of


def step_of(world: bpy.types.World, image: bpy.types.Image | None) -> HistoryStep | None:
    return next((step for step in state_of(world).steps if image and step.image == image), None)


def shown_index(world: bpy.types.World) -> int:
    try:
        image = textures.edited(world).image
    except SphereDragError:
        return -1
    return next((i for i, step in enumerate(state_of(world).steps) if step.image == image), -1)


def record(world: bpy.types.World, result: Path, edit: Edit, label: str) -> list[str]:
    """Keep a result as a new step and show it. Returns the names of the lamps that followed."""
    state, texture = state_of(world), textures.edited(world)
    source, original = texture.image, textures.original_of(world, texture.image)
    if step_of(world, source) is None:
        first = state.steps.add()
        first.name, first.image, first.original = "Original", source, source
    number = 1 + max(step.number for step in state.steps if step.original == original)
    path = storage.results_folder() / storage.result_name(original, number, result.suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    image = images.load_result(result.replace(path), source)
    step = state.steps.add()
    step.name, step.number, step.edit = f"{number}. {label}", number, edit.to_json()
    step.image, step.parent, step.original = image, source, original

    parent = step_of(world, source)
    assert parent is not None
    for aim in parent.suns:
        suns.remember(step, aim.lamp, np.array(aim.direction))
    moves = suns.following(world, edit, texture.mapping) if state.move_suns else []
    for lamp, before, after in moves:
        for other in state.steps:
            if other == parent or all(aim.lamp != lamp for aim in other.suns):
                suns.remember(other, lamp, before)
        suns.remember(step, lamp, after)
    show(world, image)
    return [lamp.name for lamp, _, _ in moves]


def show(world: bpy.types.World, image: bpy.types.Image | None) -> None:
    """Swap the image in the texture's nodes, and touch nothing else of the tree."""
    state, texture = state_of(world), textures.edited(world)
    old, new = step_of(world, texture.image), step_of(world, image)
    if new is None:
        return
    for node in texture.nodes:
        node.image = image
    state.chosen, state.compared = new.original, None
    if old is not None:
        suns.turn(old, new, texture.mapping)
    # Two pictures stay in memory, for Before and After. At 16K each takes 2 GB.
    for step in state.steps:
        is_idle = step.image not in (None, step.original) and step not in (old, new)
        if is_idle and not step.image.is_dirty:
            step.image.buffers_free()


def before(world: bpy.types.World, image: bpy.types.Image) -> bpy.types.Image:
    """The picture that a step was made from, or the original if that one was deleted."""
    step = step_of(world, image)
    return image if step is None else step.parent or step.original or image


def is_showing_before(world: bpy.types.World, shown: bpy.types.Image) -> bool:
    hidden = state_of(world).compared
    return hidden is not None and hidden != shown and before(world, hidden) == shown


def forget_hidden_steps(world: bpy.types.World) -> None:
    """Keep only the originals and what is shown, and delete the other steps' files."""
    state = state_of(world)
    kept = [*textures.images(world), state.compared]
    for index in reversed(range(len(state.steps))):
        image = state.steps[index].image
        if image is None or (image != state.steps[index].original and image not in kept):
            state.steps.remove(index)
            for step in state.steps:
                if step.parent == image:
                    step.parent = None
            if image is not None and not image.users:
                bpy.data.images.remove(image)
    storage.delete_unused()
