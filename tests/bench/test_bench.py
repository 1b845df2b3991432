import json

import numpy as np
import pytest

from spheredrag.bench import builtin, running
from spheredrag.bench.measures import irradiance, seam_step
from spheredrag.bench.perceptual import frechet_distance
from spheredrag.cli.main import main
from spheredrag.image.canvas import Canvas
from spheredrag.image.panorama import Panorama
from spheredrag.image.tone import Tone
from support.images import GRID, scenery, sunny
from support.miniature import MODEL


def bench(folder, *options):
    assert main(["bench", *map(str, options), "--report", str(folder / "report.json")]) == 0
    return json.loads((folder / "report.json").read_text()), (folder / "report.html").read_text()


def test_the_quick_benchmark_tells_moving_from_not_moving(tmp_path):
    report, page = bench(tmp_path, "--quick")
    methods = report["methods"]
    distances = {name: result["mean_distance_deg"] for name, result in methods.items()}
    assert max(distances, key=distances.get) == "no-edit"
    assert methods["no-edit"]["if_30"] == 1
    assert distances["truth"] < 0.15
    assert methods["warp"]["median_distance_deg"] < 0.5
    assert methods["warp"]["truth_error_60"] < methods["flat"]["truth_error_60"] / 2
    assert "paper" in report["not_run"]
    assert page.count('src="') == page.count('src="data:') > 20


def test_the_papers_tables_sweeps_and_features_on_the_miniature(tmp_path):
    brief = (f"--set={setting}" for setting in ("lora=false", "iterations=2", "ddim_steps=4"))
    options = "--miniature", 2, "--model", MODEL, "--float32", "--method", "no-edit", "--sweeps"
    report, page = bench(tmp_path, *options, *brief)
    assert {"dragdiffusion", "paper", "paper-t45", "paper-lambda0"} < set(report["methods"])
    assert not any(result["refused"] for result in report["methods"].values())
    assert list(report["ablation_steps"]) == ["paper-ar", "paper-ar-gcta", "paper"]
    assert all(words in page for words in ("table 3", "λ = 0.15", 'alt="t = 35"', "miniature"))


@pytest.fixture
def case(tmp_path):
    builtin.write_miniature_cases(tmp_path / "cases", 1)
    return tmp_path / "cases" / "miniature-000" / "case.json"


def change(case, **fields):
    case.write_text(json.dumps(json.loads(case.read_text()) | fields))


def test_kept_results_are_reused_until_the_case_changes(tmp_path, case, monkeypatch):
    options = tmp_path / "cases", "--method", "no-edit", "--keep", tmp_path / "kept"
    first = bench(tmp_path, *options)
    with monkeypatch.context() as patch:
        patch.delattr(running, "attempt")
        patch.delattr(running, "Judge")
        assert bench(tmp_path, *options) == first
    change(case, tags=["<script>"], truth=None)
    report, page = bench(tmp_path, *options)
    assert report["methods"]["no-edit"]["truth_error_60"] is None
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("fields", "cause"), [({"truth": "gone.png"}, "gone.png"), ({"drags": []}, "number of drags")]
)
def test_a_faulty_case_is_named(tmp_path, case, capfd, fields, cause):
    change(case, **fields)
    assert main(["bench", str(tmp_path / "cases"), "--report", str(tmp_path / "r.json")]) == 1
    assert cause in capfd.readouterr().err


def test_an_even_sky_gives_pi():
    light = irradiance(Canvas(Panorama.of(np.ones((*GRID.shape, 3), np.float32))))
    assert light.sum() / (4 * np.pi) == pytest.approx(np.pi, rel=2e-3)


def test_only_a_step_at_the_seam_counts_as_one():
    ramp = scenery() + np.linspace(0, 0.3, 256, dtype=np.float32)[:, None]
    smooth, stepped = (seam_step(Canvas(Panorama.of(p)), Tone()) for p in (sunny(), ramp))
    assert abs(smooth) < 0.5
    assert stepped > 30


def test_the_frechet_distance_is_equation_13():
    random = np.random.default_rng(0)
    a, b = (random.normal(size=(40, 5)) @ random.normal(size=(5, 5)) + mean for mean in (0, 1))
    first, second = np.cov(a.T), np.cov(b.T)
    root = np.sqrt(np.linalg.eigvals(first @ second).real).sum()
    expected = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(first + second) - 2 * root
    assert frechet_distance(a, b) == pytest.approx(expected)
