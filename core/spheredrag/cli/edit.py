"""`spheredrag edit`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from ..data.choices import Anchor, Engine, Mode, Preset, SubjectKind
from ..errors import SphereDragError
from ..stopwatch import loading
from .options import Device, Float32, Model, Settings, Texts, parse_settings
lazy from .. import api
lazy from ..data.report import Report
lazy from .display import shown_progress

File = Path | None


def _points(help: str) -> Any:
    return Option(metavar="X,Y", help=f"{help} Repeatable.")


def _file(help: str) -> Any:
    return Option(metavar="FILE", help=help)


def command(
    source: Annotated[Path, Argument(metavar="INPUT", help="EXR, HDR, PNG, JPEG, TIFF or WebP.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The edited panorama.")],
    drag: Annotated[Texts, Option(metavar="X,Y:X,Y", help="Handle and target. Repeatable.")] = None,
    pin: Annotated[Texts, _points("A point that stays.")] = None,
    remove: Annotated[Texts, _points("Remove the thing at this point.")] = None,
    degrees: Annotated[bool, Option("--degrees", help="Points are longitude,latitude.")] = False,
    mask: Annotated[File, _file("White may change. Default: a region around the drags.")] = None,
    mask_radius: Annotated[float | None, Option(help="That region's reach, in degrees.")] = None,
    select: Annotated[File, _file("White is what moves. Default: found from the handle.")] = None,
    include: Annotated[Texts, _points("A point of the object.")] = None,
    exclude: Annotated[Texts, _points("A point that is not of the object.")] = None,
    mode: Annotated[Mode | None, Option(help="What the drags do.")] = None,
    subject: Annotated[SubjectKind | None, Option(help="What the handles are on.")] = None,
    anchor: Annotated[Anchor | None, Option(help="How an object moves in perspective.")] = None,
    light_strength: Annotated[float | None, Option(help="Factor on a light's energy.")] = None,
    light_color: Annotated[
        str | None, Option(metavar="R,G,B", help="Factors on its colour.")
    ] = None,
    light_size: Annotated[float | None, Option(help="Factor on its diameter.")] = None,
    engine: Annotated[
        Engine | None, Option(help="Default: auto, which says what it chose.")
    ] = None,
    preset: Annotated[Preset | None, Option(help="For diffusion. Default: fast.")] = None,
    lora: Annotated[bool | None, Option(help="Train a LoRA on the picture first.")] = None,
    ar: Annotated[bool | None, Option(help="Adaptive reprojection.")] = None,
    gcta: Annotated[bool | None, Option(help="Great-circle trajectory adjustment.")] = None,
    ssrt: Annotated[bool | None, Option(help="Spherical search region tracking.")] = None,
    strength: Annotated[float | None, Option(help="How freely the model repaints, to 1.")] = None,
    setting: Settings = None,
    model: Model = None,
    prompt: Annotated[str | None, Option(help="What the picture shows, for the model.")] = None,
    device: Device = "auto",
    float32: Float32 = False,
    seed: Annotated[int | None, Option(help="Another seed gives another take.")] = None,
    replay: Annotated[File, _file("Start from an edit's JSON. Other options add to it.")] = None,
    layout: Annotated[
        Literal["auto", "stretch", "band"], Option(help="How to read an image that is not 2:1.")
    ] = "auto",
    overwrite_input: Annotated[
        bool, Option("--overwrite-input", help="Let the output replace the input.")
    ] = False,
    report: Annotated[File, _file("Write the engine, timings and distances as JSON.")] = None,
    preview: Annotated[File, _file("Write a before/after picture, in perspective.")] = None,
    save_region: Annotated[File, _file("Write the changed region as a mask.")] = None,
    save_edit: Annotated[File, _file("Write the edit as JSON, to replay.")] = None,
) -> None:
    """Drag things across a panorama. X,Y are pixels of INPUT, from its top left."""
    drags = [_drag(text) for text in drag or ()]
    pins, removals, included, excluded = (
        [_numbers(text, "X,Y") for text in texts or ()] for texts in (pin, remove, include, exclude)
    )
    color = _numbers(light_color, "R,G,B") if light_color else None
    options = _given(
        mask_radius_deg=mask_radius, mode=mode, subject=subject, anchor=anchor, engine=engine,
        light=_given(strength=light_strength, color=color, size=light_size), preset=preset,
        lora=lora, ar=ar, gcta=gcta, ssrt=ssrt, strength=strength, prompt=prompt, seed=seed,
    )  # fmt: skip
    with loading():
        edit = api.edit  # The first use of a lazy import loads it.
    with shown_progress() as progress:
        edited = edit(
            source, output, drags=drags, pins=pins, remove=removals, include=included,
            exclude=excluded, degrees=degrees, mask=mask, select=select, replay=replay,
            layout=layout, overwrite_input=overwrite_input, report=report, preview=preview,
            save_region=save_region, save_edit=save_edit, keep_models=False, progress=progress,
            model=model, device=device, float32=float32, **options | parse_settings(setting or []),
        )  # fmt: skip
    _summarise(edited.report, output)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _numbers(text: str, form: str) -> tuple[float, ...]:
    try:
        return tuple(float(n) for n, _ in zip(text.split(","), form.split(","), strict=True))
    except ValueError as error:
        raise SphereDragError(f"Cannot read {text!r}. Write it as {form}, in numbers.") from error


def _drag(text: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    handle, colon, target = text.partition(":")
    if not colon:
        raise SphereDragError(f"The drag {text!r} has no target. Write it as X,Y:X,Y.")
    return _numbers(handle, "X,Y"), _numbers(target, "X,Y")


def _summarise(report: Report, output: Path) -> None:
    preset = f", preset {report.preset}, on {report.device}" if report.preset else ""
    print(f"Engine: {report.engine}{preset}, because {report.reason}.")
    for number, drag in enumerate(report.drags, 1):
        remaining = drag.tracker_estimate_remaining_deg
        short = f" About {remaining:.1f}° short, by the tracker." if remaining >= 0.05 else ""
        print(f"Drag {number}: {drag.subject.rstrip('.')}.{short}")
    for note in report.notes:
        print(note)
    seconds = report.seconds
    print(f"Wrote {output} ({seconds.edit:.1f} s editing, {seconds.load:.1f} s loading).")
