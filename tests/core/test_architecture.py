"""Imports run one way. docs/architecture.md draws the same rules."""

import ast
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORE = "extension.core.spheredrag"

# A part may import those on earlier lines, and no others.
LAYERS = [
    {"errors", "runtime", "parallel"},
    {"geometry", "memory", "devices"},
    {"progress", "points", "stopwatch"},
    {"data"},
    {"image"},
    {"files", "selection", "lift"},
    {"engines"},
    {"pipeline", "doctor"},
    {"api", "worker"},
    {"batch"},
    {"bench"},
    {"cli"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}
SHARED_WITH_BLENDER = {"errors", "runtime", "geometry", "data", "progress"}
ATOMIC = f"{CORE}.files.atomic"
BLENDERS_OWN = {"bpy", "bpy_extras", "bl_ui", "blf", "gpu", "gpu_extras", "mathutils", "numpy"}


def imports(folder):
    """(file, imported module) pairs, named as in Blender, where the repository is a package."""
    for file in sorted((ROOT / folder).rglob("*.py")):
        package = ".".join(["extension", *file.relative_to(ROOT).parent.parts])
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((file, f"{module}.{alias.name}") for alias in node.names)


def part_of(file):
    return file.relative_to(ROOT / "core" / "spheredrag").parts[0].removesuffix(".py")


def core_part(module):
    name = module.removeprefix(f"{CORE}.").split(".")[0]
    return name if module.startswith(CORE) and name != "__version__" else None


def library(module):
    name = module.split(".")[0]
    return None if name == "extension" or name in sys.stdlib_module_names else name


CORE_IMPORTS = [pair for pair in imports("core") if not part_of(pair[0]).startswith("__")]
ADDON_IMPORTS = list(imports("spheredrag_addon"))


def test_core_imports_only_downwards():
    upwards = [
        (file, module)
        for file, module in CORE_IMPORTS
        if core_part(module) not in (None, part_of(file))
        and LEVEL[core_part(module)] >= LEVEL[part_of(file)]
    ]
    assert len(CORE_IMPORTS) > 500 and not upwards


@pytest.mark.parametrize("name", ["bpy", "spheredrag"])
def test_core_knows_neither_blender_nor_its_own_absolute_name(name):
    assert not [file for file, module in CORE_IMPORTS if library(module) == name]


def test_what_blender_imports_needs_only_numpy():
    from_core = {module for _, module in ADDON_IMPORTS if not module.startswith(ATOMIC)}
    assert set(map(core_part, from_core)) <= {None, *SHARED_WITH_BLENDER}
    assert {library(module) for _, module in ADDON_IMPORTS} <= {None, *BLENDERS_OWN}
    shared = [
        module
        for file, module in CORE_IMPORTS
        if part_of(file) in SHARED_WITH_BLENDER or file.match("files/atomic.py")
    ]
    assert {core_part(module) for module in shared} <= {None, *SHARED_WITH_BLENDER}
    assert {library(module) for module in shared} == {None, "numpy"}


def test_installer_and_client_are_free_of_bpy():
    assert not {library(module) for _, module in imports("spheredrag_addon/backend")} - {None}
