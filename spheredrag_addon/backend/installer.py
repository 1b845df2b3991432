"""Make and remove the worker's environment.

Each task is a generator that yields its progress and never waits, so that a timer can step it.
It returns what to tell the artist, and closing it cancels it. What was downloaded stays, so the
next attempt resumes.
"""

import re
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ...core.spheredrag.data import protocol
from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.progress import Step
from .child import Child
from .client import Client
from .environment import REQUIREMENTS, Environment
from .torch_builds import TorchBuild

Task = Generator[Step, None, str]

_PYTHON = (sys.executable, "-P")
_VARIABLES = {"UV_HTTP_TIMEOUT": "300", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0"}
_UV_PIN = Path(__file__).with_name("uv.txt")
_ANNOUNCED = re.compile(r"Downloading (\S+) \(([\d.]+)([KMG])iB\)")
_ARRIVED = re.compile(r"Downloaded (\S+)$")
_CAUSES = {
    "no space left|not enough space": "The disk is full. Free some space, or choose another folder",
    "do not match the hashes|hash mismatch": "A download is damaged or was altered. Try again",
    "dns error|failed to fetch|connection|timed out": "A download failed. Check the connection",
}


@dataclass(frozen=True)
class Sources:
    """Where packages may come from."""

    online: bool
    mirror: str = ""
    wheels: str = ""

    def check(self) -> None:
        if self.wheels and not Path(self.wheels).is_dir():
            raise SphereDragError(f"The folder of wheels, {self.wheels}, does not exist.")
        if not (self.online or self.wheels):
            raise SphereDragError(
                "Blender is offline. Allow online access in its System preferences, "
                "or name a folder of wheels in SphereDrag's."
            )

    @property
    def supply_torch(self) -> bool:
        """A studio's own source decides the build of torch, and PyTorch's index is not asked."""
        has_wheel = bool(self.wheels) and any(Path(self.wheels).glob("torch-*.whl"))
        return has_wheel or bool(self.mirror) or not self.online

    def options(self) -> list[str]:
        """In the words that pip and uv share."""
        options = ["--only-binary", ":all:"]
        if self.wheels:
            options += ["--find-links", self.wheels]
        if not self.online:
            options.append("--no-index")
        elif self.mirror:
            options += ["--index-url", self.mirror]
        return options


def install(
    environment: Environment,
    build: TorchBuild,
    sources: Sources,
    start_worker: Callable[[], Client],
) -> Task:
    sources.check()
    environment.begin()
    environment.log.write_text("")
    pip = [*_PYTHON, "-m", "pip", "install", "--require-hashes", "--no-deps", "--upgrade"]
    pip += ["--target", str(environment.root / "uv"), "-r", str(_UV_PIN), *sources.options()]
    yield from _command("Getting the installer", pip, environment)

    yield from _delete(environment.venv)
    uv = [str(environment.uv), "--no-config", "--system-certs", "--no-python-downloads"]
    uv += ["--cache-dir", str(environment.downloads), "--color", "never"]
    venv = [*uv, "venv", "--no-project", "--python", sys.executable, str(environment.venv)]
    yield from _command("Making the environment", venv, environment)

    packages = [*uv, "pip", "install", "--python", str(environment.python), "--compile-bytecode"]
    packages += ["-r", str(REQUIREMENTS), *sources.options()]
    if build.backend and not sources.supply_torch:
        packages += ["--torch-backend", build.backend]
    yield from _command("Installing libraries", packages, environment)

    device = yield from ask(start_worker, protocol.Prove(protocol.Machine()))
    said = "SphereDrag is ready."
    try:
        yield from ask(start_worker, protocol.Download("selection", protocol.Machine()))
    except SphereDragError:
        said += " The selection model was out of reach. Until it loads, outlines are less exact."
    yield from _delete(environment.downloads)
    environment.complete(device)
    return said


def remove(environment: Environment) -> Task:
    environment.begin()
    yield from _delete(environment.root)
    return "SphereDrag's libraries are removed."


def _delete(folder: Path) -> Iterator[Step]:
    """In a child, because tens of thousands of files take seconds to delete."""
    if folder.exists():
        script = "import shutil, sys; shutil.rmtree(sys.argv[1])"
        yield from _command("Clearing up", [*_PYTHON, "-c", script, str(folder)])


def _command(
    stage: str, command: Sequence[str], environment: Environment | None = None
) -> Iterator[Step]:
    child, said = Child(command, _VARIABLES), []
    try:
        while child.exit_code is None:
            said += [line.decode(errors="replace").strip() for line in child.lines()]
            yield download_progress(stage, said)
    finally:
        child.stop()
        if environment:
            with environment.log.open("a", encoding="utf-8") as log:
                log.write("\n".join([f"[{stage}]", *said, ""]))
    if child.exit_code:
        raise SphereDragError(f"{stage} failed. {explain(said)}.")


def download_progress(stage: str, said: Sequence[str]) -> Step:
    """In megabytes, from the sizes that uv announces."""
    sizes = {
        match[1]: float(match[2]) * 1024 ** ("KMG".index(match[3]) - 1)
        for match in map(_ANNOUNCED.match, said)
        if match
    }
    done = sum(sizes.get(match[1], 0) for match in map(_ARRIVED.match, said) if match)
    done, total = round(done), round(sum(sizes.values()))
    return Step(f"Downloading {total / 1000:.1f} GB", done, total) if done < total else Step(stage)


def explain(said: Sequence[str]) -> str:
    text = " ".join(said)
    for symptoms, cause in _CAUSES.items():
        if re.search(symptoms, text, re.IGNORECASE):
            return cause
    complaint = re.search(r"(?:error:|×) *(.*)", text, re.IGNORECASE)
    return (complaint[1] if complaint else text[-300:])[:300].rstrip(". ")


def ask(start_worker: Callable[[], Client], request: protocol.Request) -> Task:
    """Run a job in a worker of its own, so that cancelling it is immediate and edits go on."""
    answers: list[protocol.Answer] = []
    with closing(start_worker()) as worker:
        job = worker.submit(request, answers.append)
        while not answers:
            yield job.step
            worker.poll()
    if isinstance(answers[0], protocol.Failed):
        raise SphereDragError(answers[0].message)
    assert isinstance(answers[0], protocol.Done)
    return answers[0].text
