"""What the worker does for each request. Engines are imported by the jobs that need them."""

from functools import singledispatch
from pathlib import Path

import numpy as np

from .. import doctor, pipeline
from ..data import protocol
from ..data.area import occupied_span
from ..engines.diffusion import source as diffusion_source
from ..files.writing import lossless_suffix, write_panorama
from ..image.resample import strips
from ..image.tone import Tone, luminance
from ..progress import Progress, Step
from ..selection import sam
from . import sources, workplaces
from .pictures import reduced, texels

_LUMINANCE_WIDTH = 1024


@singledispatch
def run(request: protocol.Request, progress: Progress) -> protocol.Answer:
    raise NotImplementedError(type(request).__name__)


@run.register
def _open(request: protocol.Open, progress: Progress) -> protocol.Opened:
    loaded = sources.load(request.source, progress)
    picture = loaded.for_viewport
    bands = [texels(picture.read(strip)) for strip in strips(picture.grid)]
    np.save(request.texels_file, np.concatenate(bands))
    small = reduced(loaded.draft, _LUMINANCE_WIDTH)
    radiance = small.read(small.grid)
    np.save(request.luminance_file, luminance(radiance))
    tone = Tone.fitted(radiance, loaded.file.panorama.is_hdr)
    return protocol.Opened(loaded.canvas.grid.width, loaded.canvas.grid.height, tone.exposure)


@run.register
def _select(request: protocol.Select, progress: Progress) -> protocol.Selected:
    from ..engines.warp.subjects import understand

    subjects = understand(sources.load(request.source, progress).canvas, request.edit, progress)
    return protocol.Selected(
        tuple(
            protocol.Thing(s.kind, s.drags, s.anchor, s.wall_normal, s.description, s.bitmap)
            for s in subjects
        )
    )


@run.register
def _preview(request: protocol.Preview, progress: Progress) -> protocol.Answer:
    from ..engines.warp import engine as warp
    from ..engines.warp.subjects import understand

    loaded = sources.load(request.source, progress)
    subjects = understand(loaded.canvas, request.edit, progress)
    canvas = warp.run(loaded.draft, request.edit, progress, subjects).canvas
    grid, changed = canvas.grid, canvas.changed(canvas.grid)
    if not changed.any():
        return protocol.Done()
    left, width = occupied_span(changed.any(axis=0), wraps=True)
    top, height = occupied_span(changed.any(axis=1), wraps=False)
    box = grid.crop(left, top, width, height)
    np.save(request.texels_file, np.where(canvas.changed(box), texels(canvas.read(box)), 0))
    across, down = grid.width, grid.height
    return protocol.Previewed((left / across, top / down, width / across, height / down))


@run.register
def _apply(request: protocol.Apply, progress: Progress) -> protocol.Applied:
    folder = Path(request.folder)
    workplaces.make(folder)
    file = sources.load(request.source, progress).file
    result = pipeline.run(file.panorama, request.edit, request.machine.runtime, progress)
    progress(Step("Saving"))
    path = folder / f"result{request.suffix or lossless_suffix(file)}"
    # Writing composes into the kept pixels, which then are no longer the source's.
    sources.forget()
    notes = write_panorama(file, result.canvas, path)
    if request.suffix is None:
        sources.keep(file, path)
    return protocol.Applied(str(path), result.report, notes)


@run.register
def _download(request: protocol.Download, progress: Progress) -> protocol.Done:
    if request.model == "selection":
        progress(Step("Downloading the selection model"))
        sam.download()
    else:
        diffusion_source.download(request.machine.runtime.model_name, progress)
    return protocol.Done()


@run.register
def _prove(request: protocol.Prove, progress: Progress) -> protocol.Done:
    progress(Step("Testing the device"))
    return protocol.Done(doctor.prove_device(request.machine.device))


@run.register
def _diagnose(request: protocol.Diagnose, progress: Progress) -> protocol.Done:
    return protocol.Done("\n".join(map(str, doctor.findings(request.machine.runtime))))


@run.register
def _release(request: protocol.Release, progress: Progress) -> protocol.Done:
    pipeline.release()
    return protocol.Done()
