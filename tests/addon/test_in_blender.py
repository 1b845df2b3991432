"""Start the suites that run inside Blender: windowless/ in each bpy, and window/ in a window."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import blenders
import pytest

from support.extension import REPOSITORY, require

HERE = Path(__file__).parent
SCENARIOS = [
    f"{path.stem}.{node.name}"
    for path in sorted((HERE / "window").glob("*_scenarios.py"))
    for node in ast.parse(path.read_text()).body
    if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
]


def run_windowless(version, folder, variables, *selection):
    python = require(blenders.bpy_python(version), f"bpy {version}")
    suite = HERE / "windowless"
    command = [
        python,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "-c",
        os.devnull,
        "-p",
        "no:cacheprovider",
    ]
    command += [f"--rootdir={suite}", f"--confcutdir={suite}", f"--basetemp={folder / 'tests'}"]
    own = {"PYTHONPATH": str(REPOSITORY / "scripts"), **blenders.user_variables(folder)}
    inherited = {name: value for name, value in os.environ.items() if "SPHEREDRAG" not in name}
    run = subprocess.run(
        [*command, *(selection or [suite])],
        env={**inherited, **own, **variables},
        capture_output=True,
        text=True,
    )
    print(run.stdout[-20_000:])
    assert run.returncode == 0, run.stderr[-3000:]


@pytest.mark.parametrize(
    "version",
    [
        pytest.param(version, marks=[] if version == blenders.MAIN_BPY else pytest.mark.slow)
        for version in blenders.PYTHON_OF_BPY
    ],
)
def test_without_a_window(version, equip, tmp_path):
    run_windowless(version, tmp_path, {**equip(tmp_path), "SPHEREDRAG_PYTHON": sys.executable})


@pytest.mark.slow
@pytest.mark.parametrize("version", blenders.PYTHON_OF_BPY)
def test_the_shaders_draw(version, equip, tmp_path):
    run_windowless(version, tmp_path, equip(tmp_path), HERE / "windowless/offscreen.py")


@pytest.mark.slow
def test_a_new_user_sets_up_from_an_empty_folder_and_follows_the_guide(equip, tmp_path):
    """SPHEREDRAG_TEST_WHEELS names a folder with torch, where PyTorch's index is out of reach."""
    variables = {**equip(tmp_path), "HF_HUB_CACHE": str(tmp_path / "models")}
    variables["TEST_WHEELS"] = os.environ.get("SPHEREDRAG_TEST_WHEELS", "")
    variables["TEST_CLI_PYTHON"] = sys.executable
    variables["TEST_MODEL"] = variables.pop("SPHEREDRAG_MODEL")
    run_windowless(blenders.MAIN_BPY, tmp_path, variables, HERE / "windowless/new_user.py")


@pytest.fixture(scope="module")
def window_run(equip, tmp_path_factory, request):
    """All chosen scenarios share one Blender, and so one warm worker."""
    require(blenders.has_window(), "Blender with a window")
    folder = tmp_path_factory.mktemp("window")
    items = (item for item in request.session.items if item.originalname == "test_in_a_window")
    chosen = " ".join(item.callspec.params["scenario"] for item in items)
    variables = {**equip(folder), "SCENARIOS": chosen}
    output = blenders.run_in_window(HERE / "window/main.py", folder, variables, timeout=1200)
    (folder / "blender.log").write_text(output)
    assert "SCRIPT FINISHED" in output, output[-5000:]
    return json.loads((folder / "failures.json").read_text()), output


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_in_a_window(scenario, window_run):
    failures, output = window_run
    assert not failures[scenario], failures[scenario]
    # Blender only prints what goes wrong in a panel, a draw handler or a timer.
    printed = output.split(f"SCENARIO {scenario}\n")[1].split("SCENARIO")[0]
    assert "Traceback" not in printed, printed
