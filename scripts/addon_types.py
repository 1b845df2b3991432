"""Run mypy on the add-on.

It imports the core relatively, so mypy must see the repository as a package, whatever the
checkout's folder is called.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environment import ROOT


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        for part in ("core/spheredrag", "spheredrag_addon"):
            shutil.copytree(ROOT / part, Path(folder, "extension", part))
        options = ["--config-file", str(ROOT / "pyproject.toml"), "--follow-imports=silent"]
        options += ["--cache-dir", str(ROOT / ".mypy_cache/addon")]
        command = [sys.executable, "-m", "mypy", *options, "extension/spheredrag_addon"]
        return subprocess.run(command, cwd=folder).returncode


if __name__ == "__main__":
    sys.exit(main())
