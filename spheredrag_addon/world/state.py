# mypy: disable-error-code="valid-type"
"""What SphereDrag stores on a World. Directions are in the picture's own axes.

Later releases must open all of this: keep every name and every enum item's number, or raise
FORMAT_VERSION and convert.
"""

import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...core.spheredrag.data.choices import Preset
from ...core.spheredrag.geometry.sphere import from_angles, to_angles
from .parameters import Parameters

FORMAT_VERSION = 1

ENGINES = (
    ("AUTO", "Auto", "Diffusion with a graphics card and the model, otherwise Warp", 0),
    ("WARP", "Warp", "Move the HDRI's own pixels and fill the gap. Quick on any computer", 1),
    ("DIFFUSION", "Diffusion", "Warp, then let the diffusion model repaint what was guessed", 2),
    ("PAPER", "Paper's Method", "The SphereDrag paper's loop, exactly. Slow, and needs a GPU", 3),
)
_MODES = (
    ("AUTO", "Auto", "Move a thing that has an outline, and stretch anything else", 0),
    ("MOVE", "Move", "Lift the thing out, and fill the gap that it leaves", 1),
    ("STRETCH", "Stretch", "Pull the picture like rubber, as for a hill or a skyline", 2),
    ("COPY", "Copy", "Leave the thing where it is, and put a copy at the target", 3),
    ("REMOVE", "Remove", "Take the clicked thing out of the picture, such as a tripod", 4),
)
_SUBJECTS = (
    ("AUTO", "Auto", "Tell a light from an object by its brightness", 0),
    ("LIGHT", "Light", "A sun or a lamp, which moves with its glow and keeps its energy", 1),
    ("OBJECT", "Object", "A thing with an outline", 2),
)
_ANCHORS = (
    ("AUTO", "Auto", "Guess from where the thing is", 0),
    ("SKY", "Sky", "Far away: it keeps its size and stays upright", 1),
    ("STANDING", "Standing", "On the floor: it stays upright, and grows as it comes nearer", 2),
    ("FLAT", "Flat", "Lying on the floor or the ceiling, like a rug", 3),
    ("WALL", "Wall", "Hanging on a wall, like a picture", 4),
)


def _angles(point: str) -> Any:
    def get(self: Any) -> tuple[float, ...]:
        return tuple(map(float, to_angles(tuple(getattr(self, point)))))

    def put(self: Any, angles: tuple[float, float]) -> None:
        # Short of the pole, where the azimuth would be lost.
        setattr(self, point, from_angles(angles[0], max(-1.5707, min(angles[1], 1.5707))))

    return FloatVectorProperty(
        name=point.title(),
        description="Azimuth from the middle of the panorama, and elevation above its horizon",
        size=2,
        unit="ROTATION",
        step=50,
        precision=3,
        options=set(),
        get=get,
        set=put,
    )


class Marker(bpy.types.PropertyGroup):
    """A drag, or a pin at its handle."""

    handle: FloatVectorProperty(default=(1, 0, 0))
    target: FloatVectorProperty(default=(1, 0, 0))
    is_pin: BoolProperty()
    handle_angles: _angles("handle")
    target_angles: _angles("target")


class Hint(bpy.types.PropertyGroup):
    """A point that belongs to the selection, or does not."""

    direction: FloatVectorProperty()
    belongs: BoolProperty()


class BrushStroke(bpy.types.PropertyGroup):
    json: StringProperty()


class SunAim(bpy.types.PropertyGroup):
    lamp: PointerProperty(type=bpy.types.Object)
    direction: FloatVectorProperty()


class HistoryStep(bpy.types.PropertyGroup):
    """A picture. The first of an HDRI's steps is the original, and has no parent."""

    image: PointerProperty(type=bpy.types.Image)
    parent: PointerProperty(type=bpy.types.Image)
    original: PointerProperty(type=bpy.types.Image)
    number: IntProperty()
    edit: StringProperty()
    suns: CollectionProperty(type=SunAim)


def _shown_step(self: Any) -> int:
    from . import history  # It builds on this module.

    return history.shown_index(self.id_data)


def _show_step(self: Any, index: int) -> None:
    from . import history

    history.show(self.id_data, self.steps[index].image)


class WorldState(bpy.types.PropertyGroup):
    format_version: IntProperty(default=1)
    chosen: PointerProperty(type=bpy.types.Image, description="The original of the edited texture")

    markers: CollectionProperty(type=Marker)
    active_marker: IntProperty(name="Marker", options=set())
    hints: CollectionProperty(type=Hint)
    selection: CollectionProperty(type=BrushStroke)
    mask: CollectionProperty(type=BrushStroke)
    use_mask_radius: BoolProperty(
        name="Limit",
        description="Change nothing farther than this from a drag's path. "
        "Off, the edit takes what room it needs",
        options=set(),
    )
    mask_radius: FloatProperty(
        name="Mask Size",
        description="How far from a drag's path the picture may change",
        subtype="ANGLE",
        default=math.radians(20),
        min=math.radians(0.2),
        max=math.radians(179.9),
        step=100,
        precision=3,
        options=set(),
    )

    engine: EnumProperty(name="Engine", items=ENGINES, options=set())
    mode: EnumProperty(name="Action", items=_MODES, options=set())
    subject: EnumProperty(name="Subject", items=_SUBJECTS, options=set())
    anchor: EnumProperty(name="Anchor", items=_ANCHORS, options=set())
    light_strength: FloatProperty(
        name="Strength",
        description="Multiplies the energy of the dragged light",
        default=1,
        min=0,
        max=1000,
        soft_max=10,
        options=set(),
    )
    light_size: FloatProperty(
        name="Size",
        description="Multiplies the light's diameter. A larger light casts softer shadows",
        default=1,
        min=0.1,
        max=20,
        options=set(),
    )
    light_color: FloatVectorProperty(
        name="Tint",
        description="Multiplies the colour of the dragged light",
        subtype="COLOR",
        default=(1, 1, 1),
        min=0,
        max=100,
        soft_max=1,
        options=set(),
    )
    move_suns: BoolProperty(
        name="Sun Lamp Follows",
        description="Turn a sun lamp that shines from a dragged light along with it",
        default=True,
        options=set(),
    )
    prompt: StringProperty(
        name="Prompt", description="A few words on what the HDRI shows. It may stay empty"
    )
    seed: IntProperty(
        name="Seed", description="Another number gives another variation", min=0, options=set()
    )
    parameters: PointerProperty(type=Parameters)

    steps: CollectionProperty(type=HistoryStep)
    shown_step: IntProperty(name="Step", get=_shown_step, set=_show_step, options=set())
    compared: PointerProperty(type=bpy.types.Image, description="The step that Before is hiding")

    @property
    def preset(self) -> Preset:
        return "paper" if self.engine == "PAPER" else "fast"


def state_of(world: bpy.types.World) -> WorldState:
    return world.spheredrag


CLASSES = (Marker, Hint, BrushStroke, SunAim, HistoryStep, WorldState)
