"""`spheredrag.edit`: from a file or an array, and points in its pixels, to the edited panorama."""

import dataclasses
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import memory, pipeline
from .data import codec
from .data.area import Area, Bitmap
from .data.edit import Drag, Edit
from .data.report import Report
from .data.settings import DiffusionSettings
from .errors import SphereDragError
from .files.atomic import check_writable, write_json, write_text
from .files.masks import laid_over, read_mask
from .files.placement import Layout
from .files.reading import read_panorama
from .files.source import PanoramaFile
from .files.writing import check_output, write_panorama, write_picture
from .geometry.sphere import Array
from .geometry.views import Equirect
from .image import compose
from .image.canvas import Canvas
from .image.panorama import Panorama
from .points import Point, to_direction
from .progress import Progress, silent
from .runtime import Runtime

FilePath = str | os.PathLike[str]
Picture = FilePath | Array

_STORED_TYPES = (np.uint8, np.uint16, np.float16, np.float32)


@dataclass(frozen=True)
class Edited:
    report: Report
    edit: Edit
    """What was done, in a form that replays at any resolution."""
    _canvas: Canvas = field(repr=False)
    pixels: Array = field(repr=False)
    """In the source's shape and type."""

    @property
    def region(self) -> Array:
        """True for each pixel that was written. All others are the source's, bit for bit."""
        return compose.region(self._canvas)


def edit(
    source: Picture,
    output: FilePath | None = None,
    *,
    drags: Iterable[tuple[Point, Point]] = (),
    pins: Iterable[Point] = (),
    remove: Iterable[Point] = (),
    include: Iterable[Point] = (),
    exclude: Iterable[Point] = (),
    degrees: bool = False,
    mask: Picture | None = None,
    select: Picture | None = None,
    replay: Edit | FilePath | None = None,
    layout: Layout = "auto",
    overwrite_input: bool = False,
    report: FilePath | None = None,
    preview: FilePath | None = None,
    save_region: FilePath | None = None,
    save_edit: FilePath | None = None,
    keep_models: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> Edited:
    """Drag things across a panorama. docs/python.md describes every argument.

    `options` are fields of `Edit`, `DiffusionSettings` or `Runtime`. A source array is not changed.
    """
    runtime = Runtime(**_take(options, Runtime))
    planned = _with_options(_stored_edit(replay), options)
    if isinstance(source, np.ndarray) and output is not None:
        raise SphereDragError("An array is edited into an array. Leave out the output path.")
    inputs = [Path(p) for p in (source, mask, select) if isinstance(p, str | os.PathLike)]
    _check_outputs(inputs, output, [report, preview, save_region, save_edit], overwrite_input)

    with memory.explained():
        with ThreadPoolExecutor(1) as background:
            opening = background.submit(_open, source, layout)
            masking, selecting = _area(mask, "mask"), _area(select, "selection")
            pipeline.prepare()
        file, panorama = opening.result()

        direction = partial(to_direction, grid=panorama.grid, degrees=degrees)
        moves = tuple(Drag(direction(handle), direction(target)) for handle, target in drags)
        removals = tuple(Drag(spot, spot) for spot in map(direction, remove))
        if moves and removals:
            raise SphereDragError("One edit either drags or removes. Make these two edits in turn.")
        planned = replace(
            planned,
            drags=planned.drags + moves + removals,
            mode="remove" if removals else planned.mode,
            pins=(*planned.pins, *map(direction, pins)),
            include=(*planned.include, *map(direction, include)),
            exclude=(*planned.exclude, *map(direction, exclude)),
            mask=masking(panorama.grid) or planned.mask,
            selection=selecting(panorama.grid) or planned.selection,
        )

        result = pipeline.run(panorama, planned, runtime, progress)
        if not keep_models:
            pipeline.release()
        comparison = _comparison(result.canvas, planned) if preview else None
        notes = result.report.notes
        if file is not None and output is not None:
            notes += write_panorama(file, result.canvas, Path(output))
        else:
            notes += compose.compose(result.canvas)
        pixels = panorama.pixels
        if isinstance(source, np.ndarray):
            pixels = pixels.reshape(source.shape).astype(source.dtype, copy=False)
            if source.dtype == np.float64:
                kept = ~compose.region(result.canvas)
                pixels[kept] = source[kept]
        edited = Edited(replace(result.report, notes=notes), planned, result.canvas, pixels)

        if preview and comparison is not None:
            write_picture(comparison, Path(preview))
        if save_region:
            write_picture(edited.region.astype(np.uint8) * np.uint8(255), Path(save_region))
        if report:
            write_json(codec.encode(edited.report), Path(report))
        if save_edit:
            write_text(planned.to_json(), Path(save_edit))
    return edited


def _take(options: dict[str, Any], kind: type) -> dict[str, Any]:
    """Remove and return the options that are fields of a data class."""
    return {f.name: options.pop(f.name) for f in dataclasses.fields(kind) if f.name in options}


def _stored_edit(replay: Edit | FilePath | None) -> Edit:
    if replay is None or isinstance(replay, Edit):
        return replay or Edit()
    try:
        return Edit.from_json(Path(replay).read_bytes(), Path(replay).name)
    except OSError as error:
        raise SphereDragError(f"Cannot read the edit {replay}: {error.strerror}.") from error


def _with_options(planned: Edit, options: dict[str, Any]) -> Edit:
    stored = codec.encode(planned)
    overrides = {**planned.overrides, **_take(options, DiffusionSettings)}
    light = {**stored["light"], **options.pop("light", {})}
    return codec.decode(Edit, {**stored, "overrides": overrides, "light": light, **options}, "edit")


def _check_outputs(
    inputs: list[Path], output: FilePath | None, extras: list[FilePath | None], overwrite: bool
) -> None:
    if output is not None and inputs:
        check_output(inputs[0], Path(output), overwrite)
    taken = {path.resolve() for path in inputs[bool(output and overwrite) :]}
    for path in (Path(name) for name in (output, *extras) if name is not None):
        if path.resolve() in taken:
            raise SphereDragError(f"{path} is named twice. Give each file a name of its own.")
        check_writable(path)
        taken.add(path.resolve())


def _open(source: Picture, layout: Layout) -> tuple[PanoramaFile | None, Panorama]:
    if isinstance(source, np.ndarray):
        return None, _copied_panorama(source)
    file = read_panorama(Path(source), layout)
    return file, file.panorama


def _copied_panorama(pixels: Array) -> Panorama:
    stored_type = np.float32 if pixels.dtype == np.float64 else pixels.dtype
    if pixels.ndim not in (2, 3) or not pixels.size or stored_type not in _STORED_TYPES:
        raise SphereDragError(
            f"An array of {pixels.dtype} in the shape {pixels.shape} is no panorama. "
            "Give (height, width, channels) in uint8, uint16 or floats."
        )
    return Panorama.of(pixels.astype(stored_type, order="C"))


def _area(picture: Picture | None, name: str) -> Callable[[Equirect], Area | None]:
    """Read a mask now, to be laid over a panorama that is still being read."""
    if picture is None:
        return lambda grid: None
    if isinstance(picture, np.ndarray):
        return partial(_area_of_array, picture, name)
    values = read_mask(Path(picture))
    return lambda grid: _unless_black(laid_over(values, grid), name)


def _area_of_array(picture: Array, name: str, grid: Equirect) -> Area:
    if picture.shape != grid.shape:
        raise SphereDragError(f"The {name} has the shape {picture.shape}. Give {grid.shape}.")
    white = np.iinfo(picture.dtype).max if picture.dtype.kind == "u" else 1
    levels = np.clip(picture * np.float32(255 / white), 0, 255)
    return _unless_black(Bitmap.of(np.rint(levels).astype(np.uint8), grid), name)


def _unless_black(bitmap: Bitmap, name: str) -> Area:
    if not bitmap.values.any():
        raise SphereDragError(f"The {name} is all black. Paint the part that you mean white.")
    return Area(bitmap)


def _comparison(after: Canvas, planned: Edit) -> Array:
    from .image.comparison import before_and_after

    return before_and_after(Canvas(after.panorama), after, planned)
