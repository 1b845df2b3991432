"""The project's own `.venv`, made and filled on first use. Needs nothing but Python."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 15)


def prepare() -> Path:
    """Install the pinned libraries and the project, if need be. Returns the interpreter."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("SphereDrag needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    pins, stamp = ROOT / "core" / "requirements.txt", FOLDER / "installed"
    recipe = pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    wanted = hashlib.sha256(recipe).hexdigest()
    if not (stamp.is_file() and stamp.read_text() == wanted):
        print(f"Installing into {FOLDER}. This takes a few minutes, once.", flush=True)
        if not _has_a_recent_python():
            venv.create(FOLDER, clear=True, with_pip=True, symlinks=os.name != "nt")
        run(PYTHON, "-m", "pip", "install", "--quiet", "-r", pins, "--editable", ".[dev]")
        stamp.write_text(wanted)
    return PYTHON


def _has_a_recent_python() -> bool:
    check = f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"
    return PYTHON.exists() and not subprocess.run([PYTHON, "-c", check], check=False).returncode


def run(*command: str | Path) -> None:
    """Run from the project's root, and end with the command's status if it fails."""
    if status := subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(status)


if __name__ == "__main__":
    prepare()
