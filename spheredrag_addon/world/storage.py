"""Where results are kept.

Each .blend owns the folder spheredrag/<its name>/ beside it, and saving gathers its results there.
Until the first save they lie in the user's data folder, which a restart does not empty. Only files
in these folders that are named as results are ever deleted, whatever a .blend says.
"""

import os
import re
import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import bpy

from ..settings import settings
from .state import state_of

_RESULT = re.compile(r".+_edit\d+_[0-9a-f]{6}\.(exr|hdr|png|tiff?)")


@dataclass
class _OpenFile:
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    shown_when_saved: set[str] = field(default_factory=set)
    paths_before_saving: dict[int, str] = field(default_factory=dict)
    is_gathered: bool = False


_open = _OpenFile()


def file_of(image: bpy.types.Image) -> Path:
    return Path(os.path.normpath(bpy.path.abspath(image.filepath_raw, library=image.library)))


def portable(path: Path, blend_file: str) -> str:
    """Relative to the .blend, so that the project can move, unless it has no place there yet."""
    if blend_file and not path.is_relative_to(unsaved_root()):
        with suppress(ValueError):  # Another drive.
            return bpy.path.relpath(str(path), start=str(Path(blend_file).parent))
    return str(path)


def scratch_file(suffix: str) -> Path:
    """A new name in the folder that Blender empties when it quits."""
    return Path(bpy.app.tempdir, f"spheredrag-{uuid.uuid4().hex[:8]}{suffix}")


def unsaved_root() -> Path:
    return settings().environment.home / "spheredrag-unsaved"


def results_folder() -> Path:
    blend_file = bpy.data.filepath
    is_writable = blend_file and os.access(Path(blend_file).parent, os.W_OK)
    return _folder_of(blend_file) if is_writable else unsaved_root() / _open.token


def result_name(original: bpy.types.Image, number: int, suffix: str) -> str:
    stem = re.sub(r"[^\w-]+", "_", Path(original.name).stem)[:32] or "world"
    return f"{stem}_edit{number}_{uuid.uuid4().hex[:6]}{suffix}"


def is_result(path: Path) -> bool:
    return bool(_RESULT.fullmatch(path.name))


def own_results() -> list[Path]:
    return _results_in({results_folder(), unsaved_root() / _open.token})


def abandoned_results() -> list[Path]:
    """Those of other files that were never saved. An autosave may still want them."""
    folders = unsaved_root().glob("*/")
    return _results_in(folder for folder in folders if folder.name != _open.token)


def delete_unused() -> None:
    """Delete this file's results that no image uses, and that its saved copy does not show."""
    used = {file_of(image).name for image in bpy.data.images} | _open.shown_when_saved
    delete(path for path in own_results() if path.name not in used)


def delete(results: Iterable[Path]) -> None:
    for path in results:
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()


def gather(blend_file: str) -> None:
    """Before saving: put every result into that file's folder, and point the images there."""
    folder = _folder_of(blend_file)
    for image in _result_images():
        old = file_of(image)
        new = folder / old.name
        # A result that cannot be copied stays where it is, and is found there.
        with suppress(OSError):
            if not new.exists():
                _duplicate(old, new)
            _open.paths_before_saving[image.session_uid] = image.filepath_raw
            # Blender takes a relative path from the old file's folder, and rebases it as it saves.
            image.filepath_raw = portable(new, bpy.data.filepath or blend_file)


def after_saving(is_now_open: bool) -> None:
    """`is_now_open` is false after a failure, and after Save Copy."""
    paths, _open.paths_before_saving = _open.paths_before_saving, {}
    if is_now_open:
        _note_what_is_shown()
        waiting = (file_of(image).is_relative_to(unsaved_root()) for image in _result_images())
        _open.is_gathered = not any(waiting)
        return
    for image in _result_images():
        image.filepath_raw = paths.get(image.session_uid, image.filepath_raw)


def close_file() -> None:
    """Until now, undo could have brought back the paths from before the first save."""
    global _open
    if _open.is_gathered:
        delete(_results_in([unsaved_root() / _open.token]))
    _open = _OpenFile()


def after_loading() -> None:
    close_file()
    _note_what_is_shown()


def _note_what_is_shown() -> None:
    trees = [world.node_tree for world in bpy.data.worlds if world.node_tree]
    nodes = (node for tree in (*trees, *bpy.data.node_groups) for node in tree.nodes)
    images = (node.image for node in nodes if node.type == "TEX_ENVIRONMENT" and node.image)
    _open.shown_when_saved = {file_of(image).name for image in images}


def _folder_of(blend_file: str) -> Path:
    return Path(blend_file).parent / "spheredrag" / Path(blend_file).stem


def _results_in(folders: Iterable[Path]) -> list[Path]:
    paths = (path for folder in folders for path in folder.glob("*"))
    return [path for path in paths if is_result(path)]


def _result_images() -> set[bpy.types.Image]:
    steps = (step for world in bpy.data.worlds for step in state_of(world).steps)
    local = (step.image for step in steps if step.image and not step.image.library)
    return {image for image in local if is_result(file_of(image))}


def _duplicate(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    try:
        new.hardlink_to(old)  # Takes no time and no space. Results are never rewritten.
    except OSError:
        partial = new.with_name(f".{new.name}.part")
        try:
            shutil.copy2(old, partial)
            partial.replace(new)
        finally:
            partial.unlink(missing_ok=True)
