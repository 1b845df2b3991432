"""Seeded textures that tile, and a sky. Images, because Cycles' own noise is slow to render."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_SIDE = 512
_V, _U = np.mgrid[:_SIDE, :_SIDE] / _SIDE


class Painter:
    """Paints in natural colours, or in the few loud ones of a cartoon."""

    def __init__(self, random: np.random.Generator, cartoon: bool) -> None:
        self.random, self.cartoon = random, cartoon

    def noise(self, roughness: float = 1.0, stretch: float = 1.0) -> Array:
        frequencies = np.fft.fftfreq(_SIDE, 1 / _SIDE)
        radius = np.hypot(frequencies[:, None], frequencies * stretch) + 2
        spectrum = np.fft.fft2(self.random.normal(size=(_SIDE, _SIDE))) / radius ** (2 - roughness)
        field = np.fft.ifft2(spectrum).real
        field = (field - field.mean()) / field.std()
        return (np.round(field) if self.cartoon else field)[..., None]

    def color(self) -> Array:
        loud = self.random.permutation(self.random.uniform([0.45, 0.02, 0.05], [0.8, 0.1, 0.5]))
        return loud if self.cartoon else 0.7 * loud + 0.04

    def mottled(self, color: Any, contrast: float = 0.12, roughness: float = 0.8) -> Array:
        tint = 0.6 * np.asarray(color) + 0.4 * self.color() if self.cartoon else np.asarray(color)
        return tint * np.exp(contrast * self.noise(roughness))

    def tiles(self, color: Any, columns: int, rows: int, offset: float = 0.0) -> Array:
        """Tiles, bricks or planks, each of a shade of its own."""
        row = (_V * rows).astype(int)
        across = (_U * columns + offset * row) % columns
        shades = self.random.uniform(0.8, 1.2, (rows, columns, 1))[row, across.astype(int)]
        joint = (across % 1 < 3 * columns / _SIDE) | (_V * rows % 1 < 3 * rows / _SIDE)
        grain = np.exp(0.1 * self.noise(0.9, stretch=rows / columns))
        return self.mottled(color, 0.05) * shades * grain * np.where(joint, 0.45, 1)[..., None]

    def wallpaper(self, color: Any) -> Array:
        stripes = np.sin(_U * 2 * np.pi * 12) * (1 + 0.5 * np.sin(_V * 2 * np.pi * 8))
        return self.mottled(color, 0.04) * (1 + 0.1 * stripes[..., None])

    def artwork(self) -> Array:
        """Blots of colour that are nowhere alike, so that a point on them can be found again."""
        picture = np.broadcast_to(self.color(), (_SIDE, _SIDE, 3))
        for _ in range(3):
            paint = self.color() * self.random.uniform(0.3, 1.2)
            picture = np.where(self.noise(-0.8) > 0.55, paint, picture)
        return picture * np.exp(0.08 * self.noise())

    def framed(self) -> Array:
        border = np.maximum(np.abs(_U - 0.5), np.abs(_V - 0.5)) > 0.44
        return np.where(border[..., None], 0.3 * self.color(), self.artwork())


def sky(clouds: Array, sun: Array, dusk: bool) -> Array:
    """An equirectangular sky with its rows from the bottom up, as Blender keeps images."""
    latitude = (np.arange(_SIDE)[:, None] + 0.5) / _SIDE * np.pi - np.pi / 2
    longitude = (np.arange(2 * _SIDE) + 0.5) / _SIDE * np.pi - np.pi
    ring, z = np.cos(latitude), np.sin(latitude) + 0 * longitude
    directions = np.stack([ring * np.cos(longitude), -ring * np.sin(longitude), z], axis=-1)
    height = np.clip(z, 0, 1)[..., None]
    horizon, zenith = (
        ((0.9, 0.5, 0.3), (0.1, 0.14, 0.35)) if dusk else ((0.7, 0.8, 0.9), (0.15, 0.3, 0.7))
    )
    radiance = np.array(horizon) + np.sqrt(height) * np.subtract(zenith, horizon)
    on_layer = (directions[..., :2] / (height + 0.25) * 70).astype(int) % _SIDE
    cover = np.clip(0.6 * clouds[on_layer[..., 0], on_layer[..., 1]] - 0.2, 0, 0.8)
    radiance += cover * (np.mean(horizon) - radiance)
    angle = np.degrees(np.arccos(np.clip(directions @ sun, -1, 1)))[..., None]
    glare = 2500 * np.clip((1.1 - angle) / 0.35, 0, 1) + 12 / (1 + (angle / 1.5) ** 2) ** 1.3
    return 0.6 * radiance + glare * ((1, 0.65, 0.35) if dusk else (1, 0.95, 0.85))
