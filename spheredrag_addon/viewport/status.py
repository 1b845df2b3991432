"""Words that guide the artist: key hints in the status bar, and a caption in the viewport."""

import textwrap
from collections.abc import Sequence
from typing import Any

import bpy

from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.progress import Step
from ..session import applying, gesture, notices, previews, worker
from ..session.options import BRUSH_TOOL, HIGHLIGHT_TOOL, active_tool
from ..world import draft, textures

Hints = Sequence[tuple[str, str]]
"""Pairs of a key's icon and what the key does."""

_shown: Hints = ()


def show(hints: Hints) -> None:
    global _shown
    if hints == _shown:
        return
    _shown = hints

    def draw(header: Any, context: bpy.types.Context) -> None:
        for icon, words in hints:
            header.layout.label(text=words, icon=icon)

    for window in bpy.context.window_manager.windows:
        with bpy.context.temp_override(window=window):
            window.workspace.status_text_set(draw if hints else None)


def clear() -> None:
    show(())


def describe(step: Step) -> str:
    return f"{step.stage}…" if step.total <= 1 else f"{step.stage}: {step.done / step.total:.0%}"


def caption(context: bpy.types.Context) -> tuple[str, bool]:
    """One line on what is happening or what to do next, and whether it tells of a problem."""
    if applying.current:
        return f"{describe(applying.current.job.step)}  (Esc cancels)", False
    if not worker.is_set_up():
        return "Press Set Up in the sidebar's SphereDrag tab first", True
    if notices.latest and notices.latest.is_error:
        return textwrap.shorten(notices.latest.text.partition(". ")[0], 80, placeholder="…"), True
    if job := previews.active_job():
        return (
            "Preparing the preview…" if job.step.stage == "Starting" else f"{job.step.stage}…"
        ), False
    if gesture.current:
        return "", False
    try:
        textures.edited(context.scene.world)
        edit = draft.read(context.scene.world)
    except SphereDragError as error:
        return str(error).partition(". ")[0], True
    tool = active_tool(context.workspace, context.mode)
    if tool == BRUSH_TOOL:
        return "Drag to paint. Ctrl erases", False
    if draft.changes_anything(edit):
        return "Enter applies the edit", False
    if tool == HIGHLIGHT_TOOL:
        return "Drag a reflection across your model", False
    if edit.drags:
        return "Drag it, or click where it should go. Shift and Ctrl clicks refine it", False
    return "Press on a thing and drag it", False
