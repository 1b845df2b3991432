"""The core installs outside the checkout, with its libraries, and makes an edit there."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CHECK = """
import pathlib, spheredrag
package = pathlib.Path(spheredrag.__file__).parent
assert (package / "engines/diffusion/sd15/unet/config.json").is_file()
print(package / "samples/sunset.exr")
"""


def run(*command, folder):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.slow
def test_installs_from_a_wheel_and_from_a_git_url(tmp_path):
    run("git", "clone", "--quiet", ROOT, "clone", folder=tmp_path)
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    scripts = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    pip = scripts / "python", "-m", "pip", "--quiet"
    run(*pip, "wheel", "--no-deps", "./clone", folder=tmp_path)
    (wheel,) = tmp_path.glob("spheredrag-*.whl")

    for source in (wheel, f"git+{(tmp_path / 'clone').as_uri()}"):
        run(*pip, "install", "-c", ROOT / "core" / "requirements.txt", source, folder=tmp_path)
        sample = Path(run(scripts / "python", "-c", CHECK, folder=tmp_path).strip())
        assert sample.is_relative_to(tmp_path / "venv")
        edit = "edit", sample, "-o", "out.exr", "--drag", "614,246:560,200"
        assert "a light" in run(scripts / "spheredrag", *edit, folder=tmp_path)
        (tmp_path / "out.exr").unlink()
        run(*pip, "uninstall", "--yes", "spheredrag", folder=tmp_path)
