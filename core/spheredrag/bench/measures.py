"""Judge the results of one case."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..errors import SphereDragError
from ..files.reading import read_panorama
from ..geometry.charts import Window
from ..geometry.sphere import Array, angle_between, dot
from ..geometry.views import Equirect
from ..image.canvas import Canvas
from ..image.resample import strips
from ..image.tone import Tone, luminance
from . import dino, miniature
from .cases import Case
from .matcher import Matcher
from .perceptual import Networks

FOVS = 30, 60, 90
_SIDE = 224
_DINO_SIDE = 6 * dino.PATCH
_NORMALS = Equirect.whole(16, 8)
_LIGHT_COLUMNS = 128
_RED, _BLUE, _YELLOW = (235, 64, 52), (40, 130, 255), (255, 220, 0)


@dataclass(frozen=True)
class Verdict:
    measures: dict[str, float | None]
    features: dict[str, Array]
    """Inception's, for the measures that compare whole sets."""
    picture: Array


class Judge:
    """Looks through windows at each drag's handle and target, under the source's exposure."""

    def __init__(self, case: Case, networks: Networks) -> None:
        self._case, self._networks = case, networks
        self._before = Canvas(read_panorama(case.panorama).panorama)
        self._truth = self._read(case.truth) if case.truth else None
        self._drags = [arrow.on(self._before.grid) for arrow in case.sheet.drags]
        overview = self._before.render(Equirect.whole(256, 128))
        self._tone = Tone.fitted(overview, self._before.panorama.is_hdr)
        self._centres = [at for drag in self._drags for at in (drag.handle, drag.target)]
        self._original = self._views(self._before)
        self._true = self._views(self._truth) if self._truth else None
        self._light = irradiance(self._before)
        self._true_light = irradiance(self._truth) if self._truth else self._light

    def verdict(self, result: Path) -> Verdict:
        after = self._before if result == self._case.panorama else self._read(result)
        found = self._find(after)
        distances = angle_between(found, [drag.target for drag in self._drags])
        light = irradiance(after)
        measures: dict[str, float | None] = {
            "distance_deg": float(np.degrees(distances).mean()),
            "light_change_percent": _percent_off(light, self._light),
            "light_error_percent": _percent_off(light, self._true_light) if self._truth else None,
            "seam_step": seam_step(after, self._tone),
        }
        features = {}
        for fov, views in self._views(after).items():
            original = self._original[fov]
            is_same = np.array_equal(views, original)
            # Any network puts identical pictures at distance 0.
            lpips = 0.0 if is_same else self._networks.lpips(views, original)
            measures[f"if_{fov}"] = None if lpips is None else 1 - lpips
            measures[f"dino_fidelity_{fov}"] = 1.0 if is_same else self._likeness(views, fov)
            measures[f"truth_error_{fov}"] = (
                float(255 * np.abs(views - self._true[fov]).mean()) if self._true else None
            )
            for side, pictures in (("edited", views), ("original", original)):
                for name, rows in self._networks.inception(pictures).items():
                    features[f"{name}_{fov}/{side}"] = rows
        return Verdict(measures, features, self._picture(after, found[0]))

    def _read(self, path: Path) -> Canvas:
        canvas = Canvas(read_panorama(path).panorama)
        if canvas.grid.shape != self._before.grid.shape:
            raise SphereDragError(f"{path} is not the size of {self._case.panorama}.")
        return canvas

    def _find(self, after: Canvas) -> list[Array]:
        if self._case.sheet.miniature:
            return [miniature.scene(*self._case.sheet.miniature).locate(after.panorama.pixels)]
        return [matcher.find(after) for matcher in self._matchers]

    @cached_property
    def _matchers(self) -> list[Matcher]:
        pairs = zip(self._drags, self._case.sheet.drags, strict=True)
        device = self._networks.device
        return [Matcher(self._before, drag, arrow.radius_deg, device) for drag, arrow in pairs]

    def _views(self, canvas: Canvas) -> dict[int, Array]:
        def view(centre: Array, fov: int) -> Array:
            return self._tone.display(canvas.render(Window.upright(centre, np.radians(fov), _SIDE)))

        return {fov: np.stack([view(np.array(at), fov) for at in self._centres]) for fov in FOVS}

    @cached_property
    def _original_tokens(self) -> dict[int, Array]:
        return {fov: self._tokens(views) for fov, views in self._original.items()}

    def _tokens(self, views: Array) -> Array:
        small = [cv2.resize(v, (_DINO_SIDE,) * 2, interpolation=cv2.INTER_AREA) for v in views]
        return dino.features(np.stack(small), self._networks.device)

    def _likeness(self, views: Array, fov: int) -> float:
        return float(dot(self._tokens(views), self._original_tokens[fov]).mean())

    def _picture(self, after: Canvas, found: Array) -> Array:
        """The first drag's handle above its target, with a cross where its content was found."""
        fov = np.radians(np.clip(6 * self._case.sheet.drags[0].radius_deg, 45, 90))
        tiles = []
        for centre, color in zip(self._centres, (_RED, _BLUE), strict=False):
            window = Window.upright(centre, fov, _SIDE, _SIDE * 3 // 4)
            tile = self._tone.display_bytes(after.render(window))
            cv2.circle(tile, (window.width // 2, window.height // 2), 6, color, 1, cv2.LINE_AA)
            x, y = window.pixels(found)
            if window.contains(x, y):
                cv2.drawMarker(tile, (round(float(x)), round(float(y))), _YELLOW, markerSize=7)
            tiles.append(tile)
        return np.vstack(tiles)


def irradiance(canvas: Canvas) -> Array:
    """The light on matt surfaces that face all ways, each weighted by its share of the sphere."""
    grid, light = canvas.grid, np.zeros(_NORMALS.shape)
    for strip in strips(grid):
        flux = luminance(canvas.read(strip)) * strip.solid_angles()
        starts = np.arange(0, grid.width, max(1, grid.sphere_width // _LIGHT_COLUMNS))
        middles = (starts + np.append(starts[1:], grid.width) - 1) / 2
        directions = strip.directions(middles, np.arange(strip.height)[:, None]).astype(np.float32)
        facing = np.maximum(_NORMALS.all_directions() @ directions.reshape(-1, 3).T, 0)
        light += facing @ np.add.reduceat(flux, starts, axis=1).astype(np.float32).ravel()
    return light * _NORMALS.solid_angles()


def seam_step(canvas: Canvas, tone: Tone) -> float:
    """The mean step across the seam less that of the steps beside it, in levels of 255."""
    columns = tone.display(canvas.read(canvas.grid.crop(-2, 0, 4, canvas.grid.height)))
    before, across, beyond = 255 * np.abs(np.diff(columns, axis=1)).mean((0, 2))
    return float(across - (before + beyond) / 2)


def _percent_off(light: Array, reference: Array) -> float:
    return float(100 * np.abs(light - reference).sum() / max(reference.sum(), 1e-30))
