"""The choice of torch, the environment's states, and what the installer makes of its tools."""

import re
import sys
import zipfile

import pytest

from spheredrag.engines.diffusion.source import DOWNLOAD_BYTES
from support.extension import REPOSITORY, backend, bundled

builds, installer, environments = map(backend, ("torch_builds", "installer", "environment"))
SphereDragError = bundled("errors").SphereDragError

COMPUTERS = {
    # name: system, machine, what nvidia-smi prints, AMD's gfx_target_version, uv's backend
    "GTX 780": ("Linux", "x86_64", "3.5, 470.256.02", 0, "cpu"),
    "GTX 970": ("Windows", "AMD64", "5.2, 581.29", 0, "cu126"),
    "GTX 1080, newest driver": ("Linux", "x86_64", "6.1, 580.95.05", 0, "cu126"),
    "Titan V": ("Linux", "x86_64", "7.0, 580.95.05", 0, "cu126"),
    "RTX 2060": ("Windows", "AMD64", "7.5, 591.44", 0, "cu130"),
    "RTX 3090, older driver": ("Linux", "x86_64", "8.6, 550.120", 0, "cu126"),
    "RTX 3090, ancient driver": ("Windows", "AMD64", "8.6, 516.94", 0, "cpu"),
    "RTX 4090": ("Windows", "AMD64", "8.9, 581.29", 0, "cu130"),
    "RTX 5090": ("Windows", "AMD64", "12.0, 581.29", 0, "cu130"),
    "RTX 5090, first driver": ("Linux", "x86_64", "12.0, 570.86.16", 0, "cpu"),
    "GTX 1060 beside RTX 5080": ("Linux", "x86_64", "6.1, 580.1\n12.0, 580.1", 0, "cu130"),
    "NVIDIA driver broken": ("Linux", "x86_64", "NVIDIA-SMI has failed, because", 0, "cpu"),
    "RTX 4070 and Ryzen graphics": ("Linux", "x86_64", "8.9, 580.1", 100306, "cu130"),
    "RX 580": ("Linux", "x86_64", "", 80003, "cpu"),
    "RX 6800": ("Linux", "x86_64", "", 100300, "rocm7.2"),
    "RX 7900": ("Linux", "x86_64", "", 110000, "rocm7.2"),
    "RX 9070": ("Linux", "x86_64", "", 120001, "rocm7.2"),
    "Ryzen graphics": ("Linux", "x86_64", "", 100306, "cpu"),
    "AMD or Intel on Windows": ("Windows", "AMD64", "", 0, "cpu"),
    "Apple silicon": ("Darwin", "arm64", "", 0, None),
}


@pytest.mark.parametrize("name", COMPUTERS)
def test_the_build_of_torch_suits_the_card(name):
    system, machine, nvidia, gfx, expected = COMPUTERS[name]
    has_rocm = builds.rocm_supports(f"simd_count 4\ngfx_target_version {gfx}\n")
    card = builds.best_card(nvidia)
    build = builds.choose(builds.Computer(system, machine, card, has_rocm))
    assert build.backend == expected
    assert bool(build.advice) == bool(card and expected == "cpu")


def test_an_intel_mac_is_told_before_anything_downloads():
    with pytest.raises(SphereDragError, match="Intel"):
        builds.choose(builds.Computer("Darwin", "x86_64"))


def test_the_table_is_of_the_pinned_torch():
    assert "\ntorch>=2.13.0,<=2.16." in environments.REQUIREMENTS.read_text()


def test_the_panel_states_the_models_true_size():
    panel = (REPOSITORY / "spheredrag_addon/panels/preferences.py").read_text()
    assert re.search(rf"_DIFFUSION_MODEL_GB = .*{DOWNLOAD_BYTES / 1e9:.1f}\n", panel)


def test_the_environment_notices_an_upgraded_add_on_or_a_removed_blender(tmp_path, monkeypatch):
    environment = environments.Environment(tmp_path)
    assert environment.state.name == "MISSING"
    environment.begin()
    assert environment.state.name == "INCOMPLETE"
    environment.complete("cpu")
    assert environment.state.name == "READY"
    with monkeypatch.context() as upgraded:
        upgraded.setattr(environments, "_digest", lambda: "other requirements")
        assert environment.state.name == "OUTDATED"
    monkeypatch.setattr(sys, "executable", str(tmp_path / "blender-4.2/python"))
    environment.complete("cpu")
    assert environment.state.name == "OUTDATED"


def test_remove_deletes_only_the_environment(tmp_path):
    environment = environments.Environment(tmp_path)
    environment.venv.mkdir(parents=True)
    (tmp_path / "mine.exr").touch()
    list(installer.remove(environment))
    assert [path.name for path in tmp_path.iterdir()] == ["mine.exr"]


def test_a_uv_with_another_hash_is_refused(tmp_path):
    version = re.search(r"uv==(\S+)", installer._UV_PIN.read_text())[1]
    with zipfile.ZipFile(tmp_path / f"uv-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"uv-{version}.dist-info/METADATA", f"Name: uv\nVersion: {version}\n")
    environment = environments.Environment(tmp_path / "home")
    sources = installer.Sources(online=False, wheels=str(tmp_path))
    with pytest.raises(SphereDragError, match="damaged or was altered"):
        list(installer.install(environment, builds.TorchBuild("cpu", "", 0), sources, None))
    assert not environment.uv.exists()
    assert environment.state.name == "INCOMPLETE"


def test_a_studios_sources_replace_the_public_ones(tmp_path):
    assert not installer.Sources(online=True, wheels=str(tmp_path)).supply_torch
    (tmp_path / "torch-2.13.0-cp311-none-any.whl").touch()
    assert installer.Sources(online=True, wheels=str(tmp_path)).supply_torch
    mirrored = installer.Sources(online=True, mirror="https://mirror.example/simple")
    assert mirrored.supply_torch and mirrored.mirror in mirrored.options()
    offline = installer.Sources(online=False, mirror=mirrored.mirror, wheels=str(tmp_path))
    assert "--no-index" in offline.options() and mirrored.mirror not in offline.options()


def test_progress_counts_the_bytes_that_uv_announces():
    said = ["Downloading torch (1.0GiB)", "Downloading numpy (16.0MiB)", "Downloaded numpy"]
    step = installer.download_progress("Installing", said)
    assert (step.done, step.total) == (16, 1040)
