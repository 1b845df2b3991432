"""Run mypy on the add-on, and check that all of the zip suits the oldest Blender's Python.

The add-on imports the core relatively, so mypy must see the repository as a package, whatever the
checkout's folder is called.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environment import ROOT

_NOT_BUNDLED = shutil.ignore_patterns("batch", "bench", "cli")
_CHECKS = (
    "--follow-imports=silent extension/spheredrag_addon",
    # The installed libraries' types are written for a newer Python, so they are left out.
    "--python-version=3.11 --no-site-packages --no-warn-unused-ignores extension",
)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        for part in ("core/spheredrag", "spheredrag_addon"):
            shutil.copytree(ROOT / part, Path(folder, "extension", part), ignore=_NOT_BUNDLED)
        mypy = [sys.executable, "-m", "mypy", "--config-file", str(ROOT / "pyproject.toml")]
        mypy += ["--cache-dir", str(ROOT / ".mypy_cache/addon")]
        runs = [subprocess.run([*mypy, *check.split()], cwd=folder) for check in _CHECKS]
        return max(run.returncode for run in runs)


if __name__ == "__main__":
    sys.exit(main())
