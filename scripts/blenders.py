"""Install the Blenders that the add-on is tested in, and run scripts in them.

    python scripts/blenders.py          one bpy, and Blender with a window (needs root on Debian)
    python scripts/blenders.py --all    every bpy that is supported

They are kept in SPHEREDRAG_CACHE, by default ~/.cache/spheredrag-dev.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("SPHEREDRAG_CACHE") or Path.home() / ".cache/spheredrag-dev")
PYTHON_OF_BPY = {"4.5.18": "3.11", "4.2.23": "3.11", "5.3.1": "3.13"}
MAIN_BPY = "4.5.18"
CHROOT = CACHE / "debian-13"
"""Debian 12's own Blender is older than the add-on supports. Debian 13's is 4.3."""
SCREEN = 1200, 760

_BPY_LIBRARIES = (
    "libegl1 libgl1 libgl1-mesa-dri libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
)
_WINDOW_PACKAGES = (
    "blender python3-numpy python3-pip ca-certificates xvfb xauth "
    "libgl1-mesa-dri libglx-mesa0 libegl1 x11-apps netpbm"
)
_APT_INSTALL = "apt-get update -qq && apt-get install -qqy --no-install-recommends"


def bpy_python(version: str) -> Path | None:
    folder = CACHE / f"bpy-{version}"
    return _venv_python(folder) if (folder / ".complete").exists() else None


def has_window() -> bool:
    return (CHROOT / ".complete").exists() and _is_root()


def user_variables(folder: Path) -> dict[str, str]:
    """Make `folder` Blender's and SphereDrag's whole idea of the user."""
    (folder / "tmp").mkdir(parents=True, exist_ok=True)
    return {
        "BLENDER_USER_RESOURCES": str(folder / "blender"),
        "SPHEREDRAG_HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def run_in_window(script: Path, folder: Path, variables: Mapping[str, str], timeout: int) -> str:
    """Run a script in Blender on a virtual screen, and return what was printed.

    Blender sees the repository, read-only, and `folder`. Those mounts exist only in a namespace of
    its own, so nothing outside can delete through them. Its worker is this interpreter.
    """
    worker = folder / "python"
    leave_chroot = f"nsenter --target {os.getpid()} --mount {shlex.quote(sys.executable)}"
    worker.write_text(f'#!/bin/sh\nunset PYTHONDONTWRITEBYTECODE\nexec {leave_chroot} "$@"\n')
    worker.chmod(0o755)
    steps = [["mount", "-t", "proc", "proc", f"{CHROOT}/proc"]]
    steps += [["mount", "-t", "tmpfs", "tmpfs", f"{CHROOT}/tmp"]]
    for path, access in ((Path("/dev"), "rw"), (REPOSITORY, "ro"), (folder, "rw")):
        steps += [["mount", "--mkdir", "--bind", "-o", access, str(path), f"{CHROOT}{path}"]]
    width, height = map(str, SCREEN)
    screen = ["xvfb-run", "-a", "-s", f"-screen 0 {width}x{height}x24"]
    blender = ["blender", "--factory-startup", "--online-mode", "--enable-event-simulate"]
    blender += ["-noaudio", "-p", "0", "0", width, height, "--python-use-system-env"]
    steps += [["chroot", str(CHROOT), *screen, "timeout", "-sKILL", str(timeout), *blender]]
    steps[-1] += ["-P", str(script)]
    own = {"SPHEREDRAG_PYTHON": str(worker), "PYTHONPATH": f"{REPOSITORY}/scripts:{script.parent}"}
    own["PATH"] = "/usr/sbin:/usr/bin:/sbin:/bin"
    commands = " && ".join(map(shlex.join, steps))
    return subprocess.run(
        ["unshare", "--mount", "--propagation", "private", "sh", "-c", commands],
        env={
            **os.environ,
            **user_variables(folder),
            **own,
            "SCRIPT_FOLDER": str(folder),
            **variables,
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout


def install_bpy(version: str) -> None:
    if bpy_python(version):
        return
    folder = CACHE / f"bpy-{version}"
    if _is_root() and shutil.which("apt-get"):
        subprocess.run(f"{_APT_INSTALL} {_BPY_LIBRARIES}", shell=True, check=True)
    subprocess.run([_find_python(PYTHON_OF_BPY[version]), "-m", "venv", folder], check=True)
    pip = [str(_venv_python(folder)), "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, f"bpy=={version}", "pytest==9.2.0"], check=True)
    (folder / ".complete").touch()


def install_window() -> None:
    if has_window():
        return
    if not (_is_root() and shutil.which("apt-get")):
        print("Blender with a window is left out: its chroot needs root on Debian or Ubuntu.")
        return
    subprocess.run(f"{_APT_INSTALL} debootstrap", shell=True, check=True)
    if not (CHROOT / "usr/bin/apt-get").exists() or (CHROOT / "debootstrap").exists():
        CHROOT.mkdir(parents=True, exist_ok=True)
        bootstrap = ["debootstrap", "--variant=minbase", "trixie", str(CHROOT)]
        subprocess.run(["unshare", "--mount", *bootstrap], check=True, stdout=subprocess.DEVNULL)
    install = f"export DEBIAN_FRONTEND=noninteractive; {_APT_INSTALL} {_WINDOW_PACKAGES}"
    subprocess.run(["chroot", CHROOT, "sh", "-c", install], check=True, stdout=subprocess.DEVNULL)
    (CHROOT / ".complete").touch()


def _is_root() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0


def _venv_python(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _find_python(version: str) -> str:
    if sys.version.startswith(f"{version}."):
        return sys.executable
    installed = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    found = str(installed[-1]) if installed else shutil.which(f"python{version}")
    return found or sys.exit(f"This bpy needs Python {version}. Put python{version} on the PATH.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--all", action="store_true", help="every supported version of bpy")
    for version in PYTHON_OF_BPY if parser.parse_args().all else [MAIN_BPY]:
        install_bpy(version)
    install_window()


if __name__ == "__main__":
    main()
