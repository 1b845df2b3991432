"""The diffusion engine's settings as properties.

Each shows its preset's value until the artist changes it, and only changes are stored.
"""

import json
from typing import Any

import bpy

from ...core.spheredrag.data import codec
from ...core.spheredrag.data.choices import Preset
from ...core.spheredrag.data.settings import LIMITS, PRESETS

WORDS = {
    "lora": ("Learn the Picture", "Study this HDRI first, so that things keep their look (LoRA)"),
    "lora_steps": ("Learning Steps", "How long to study. More is more faithful, and slower"),
    "lora_rank": ("Learning Capacity", "How much of the HDRI can be memorised (the LoRA's rank)"),
    "ddim_steps": ("Paint Steps", "More steps give finer detail, and take longer (DDIM steps)"),
    "strength": ("Freedom", "How much may be repainted. Higher moves further, and changes more"),
    "iterations": ("Pull Steps", "The most pulls that a handle gets. Long drags need more"),
    "learning_rate": ("Pull Strength", "How hard each pull is. Too hard tears the picture"),
    "mask_weight": ("Hold Outside", "How firmly all outside the mask is held still (λ)"),
    "patch_radius": ("Grip Size", "How much of the picture around a handle is pulled with it"),
    "search_radius": ("Search Size", "How far to look for a handle after each pull"),
    "ar": ("Avoid the Seam", "Turn the sphere so that the edit lies away from its seam (AR)"),
    "full_rotation": ("Level the Edit", "Also turn the edit onto the horizon, as near the poles"),
    "gcta": ("Shortest Path", "Pull along the shortest way over the sphere (GCTA)"),
    "ssrt": ("Even Search", "Search an equally large part of the sphere at any height (SSRT)"),
}


def _property(name: str) -> Any:
    def get(self: Parameters) -> Any:
        preset = self.id_data.spheredrag.preset
        return self.overrides(preset).get(name, getattr(PRESETS[preset], name))

    def put(self: Parameters, value: Any) -> None:
        preset = self.id_data.spheredrag.preset
        if name in LIMITS:  # Blender leaves the limits to a setter, and hands it a float32.
            value = min(max(round(value, 6), LIMITS[name][0]), LIMITS[name][1])
        self.store(preset, {**self.overrides(preset), name: value})

    default = getattr(PRESETS["paper"], name)
    label, description = WORDS[name]
    common = {"name": label, "description": description, "get": get, "set": put, "options": set()}
    if isinstance(default, bool):
        return bpy.props.BoolProperty(**common)
    low, high = LIMITS[name]
    if isinstance(default, int):
        return bpy.props.IntProperty(min=low, max=high, **common)
    return bpy.props.FloatProperty(min=low, max=high, precision=3, step=1, **common)


class Parameters(bpy.types.PropertyGroup):
    changes: str

    def overrides(self, preset: Preset) -> dict[str, Any]:
        return codec.parse(self.changes, "The stored parameters").get(preset, {})

    def store(self, preset: Preset, overrides: dict[str, Any]) -> None:
        self.changes = json.dumps({**json.loads(self.changes), preset: overrides})


Parameters.__annotations__ = {
    "changes": bpy.props.StringProperty(default="{}"),
    **{name: _property(name) for name in WORDS},
}

CLASSES = (Parameters,)
