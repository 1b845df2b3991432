"""Build and validate the add-on's zip, and the index of a self-hosted extension repository.

    python scripts/build_extension.py [FOLDER]

Serve the folder (dist/extension by default) as static files, and give Blender the address of its
index.json. This uses the bpy of scripts/blenders.py, or else `blender` on the PATH.
"""

import argparse
import shutil
import subprocess
import tomllib
from pathlib import Path

import blenders


def build(folder: Path) -> Path:
    manifest = tomllib.loads((blenders.REPOSITORY / "blender_manifest.toml").read_text())
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    command = _extension_command()
    for arguments in (
        ("build", "--source-dir", blenders.REPOSITORY, "--output-filepath", archive),
        ("validate", archive),
        ("server-generate", "--repo-dir", folder, "--html"),
    ):
        subprocess.run([*command, *map(str, arguments)], check=True)
    return archive


def _extension_command() -> list[str]:
    python = blenders.bpy_python(blenders.MAIN_BPY)
    if python is None and (blender := shutil.which("blender")):
        return [blender, "--command", "extension"]
    if python is None:
        blenders.install_bpy(blenders.MAIN_BPY)
        return _extension_command()
    return [str(python), str(next(python.parents[1].rglob("blender_ext.py")))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "folder", nargs="?", type=Path, default=blenders.REPOSITORY / "dist/extension"
    )
    print(build(parser.parse_args().folder.resolve()))
