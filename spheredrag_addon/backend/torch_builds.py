"""Which build of torch suits this computer.

The driver alone does not tell: a new driver also runs old cards, for which new builds have no
kernels. The compute capabilities below are those of torch 2.13 to 2.16.
"""

import platform
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...core.spheredrag.errors import SphereDragError
from .child import NO_WINDOW

_CUDA_12_DRIVER, _CUDA_13_DRIVER = 528, 580


@dataclass(frozen=True)
class NvidiaCard:
    capability: float
    driver: int


@dataclass(frozen=True)
class Computer:
    system: str
    """Windows, Darwin or Linux."""
    machine: str
    nvidia: NvidiaCard | None = None
    has_rocm_card: bool = False


@dataclass(frozen=True)
class TorchBuild:
    backend: str | None
    """The value for uv's --torch-backend. Without one, torch comes from the ordinary index."""
    label: str
    gigabytes: float
    """Roughly what the whole environment downloads."""
    advice: str = ""


def cpu_build(computer: Computer, advice: str = "") -> TorchBuild:
    return TorchBuild(None if computer.system == "Darwin" else "cpu", "the CPU", 0.4, advice)


def choose(computer: Computer) -> TorchBuild:
    if computer.system == "Darwin":
        if computer.machine != "arm64":
            raise SphereDragError("PyTorch has no build for Intel Macs. Use an Apple silicon Mac.")
        return TorchBuild(None, "Apple silicon", 0.3)
    if card := computer.nvidia:
        if card.capability >= 7.5 and card.driver >= _CUDA_13_DRIVER:
            return TorchBuild("cu130", "NVIDIA (CUDA 13.0)", 3.0)
        if card.capability < 5:
            return cpu_build(computer, "This NVIDIA card is too old for PyTorch.")
        if card.capability < 10 and card.driver >= _CUDA_12_DRIVER:
            return TorchBuild("cu126", "NVIDIA (CUDA 12.6)", 3.5)
        return cpu_build(computer, "Update the NVIDIA driver first, to use the card.")
    if computer.has_rocm_card and (computer.system, computer.machine) == ("Linux", "x86_64"):
        return TorchBuild("rocm7.2", "AMD (ROCm 7.2)", 6.0)
    return cpu_build(computer)


@cache
def this_computer() -> Computer:
    nodes = Path("/sys/class/kfd/kfd/topology/nodes").glob("*/properties")
    has_rocm_card = any(rocm_supports(node.read_text()) for node in nodes)
    return Computer(platform.system(), platform.machine(), best_card(_ask_nvidia()), has_rocm_card)


def rocm_supports(node_properties: str) -> bool:
    """Whether a device of AMD's Linux driver is a card that torch has kernels for.

    Those are the compute cards, Navi 21 and everything from RDNA 3 on, but not the small
    graphics units inside most Ryzen processors.
    """
    values = dict(line.partition(" ")[::2] for line in node_properties.splitlines())
    version = int(values.get("gfx_target_version", 0))
    known = version in (90008, 90010, 90402, 90500, 100300)
    return known or (version >= 110000 and version != 110003)


def best_card(nvidia_smi_output: str) -> NvidiaCard | None:
    cards = []
    for line in nvidia_smi_output.splitlines():
        capability, _, driver = line.partition(", ")
        if capability.replace(".", "").isdigit():
            cards.append(NvidiaCard(float(capability), int(driver.partition(".")[0])))
    return max(cards, key=lambda card: card.capability, default=None)


def _ask_nvidia() -> str:
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True, timeout=10, creationflags=NO_WINDOW)
    except (OSError, subprocess.SubprocessError):
        return ""
