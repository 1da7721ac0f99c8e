"""Finding out what this machine has and lacks."""

import dataclasses
import importlib.metadata
import platform
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...renderers.gl.display import describe_display
from ...sim import registry
from ...sim.core.errors import MissingError
from ...sim.core.privacy.paths import in_shell_terms
from ...sim.core.progress import Progress, Work
from ...sim.core.system import folders
from ...sim.core.system.packages import EXTRAS, install_command
from ...sim.jobs import Job, core_count
from .calling import operation
from .encoding import Key

_LIBRARIES = (
    "numpy",
    "gymnasium",
    "mujoco",
    "numba",
    "pymunk",
    "pyglet",
    "imgui-bundle",
    "av",
    "onnx",
    "onnxruntime",
    "h5py",
)
_ENCODERS = {"MP4": "libx264", "WebM": "libvpx-vp9"}


@dataclass(frozen=True, kw_only=True)
class DoctorRequest:
    """There is nothing to choose: every check is made."""


@dataclass(frozen=True, kw_only=True)
class MachineCheck:
    """One thing that this machine has or lacks.

    Attributes:
        is_required: Whether Playhead is broken without it.
        detail: What was found, or the remedy for what is lacking. Its paths name no user.
    """

    name: Annotated[str, Key("check")]
    is_present: Annotated[bool, Key("ok")]
    is_required: Annotated[bool, Key("required")] = False
    detail: str


@dataclass(frozen=True, kw_only=True)
class MachineReport:
    """Every check, and whether one that is required has failed."""

    checks: tuple[MachineCheck, ...]
    is_broken: bool


@operation
def check_machine(request: DoctorRequest) -> Work[MachineReport]:
    """Checks the libraries, worker processes, the display, GL, the encoders, the downloads and Playhead's folders."""
    checks = []
    for check in _checks():
        # People paste the report into bug reports.
        checks.append(dataclasses.replace(check, detail=in_shell_terms(check.detail)))
        yield Progress(text=check.name)
    is_broken = any(check.is_required and not check.is_present for check in checks)
    return MachineReport(checks=tuple(checks), is_broken=is_broken)


def _checks() -> Iterator[MachineCheck]:
    # Drivers can crash a process that merely asks about them, so those questions are put in jobs.
    probes: dict[str, Callable[[], str]] = {
        "Worker processes": _workers,
        "Display": describe_display,
        "OpenGL": _open_gl,
        "Video encoders": _encoders,
    }
    jobs = [Job(name, probe) for name, probe in probes.items()]
    yield _packages("Playhead", ("playhead",), f"In its folder, run: {install_command('.')}", is_required=True)
    python = f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    yield MachineCheck(name="Python", is_present=True, detail=python)
    for name in _LIBRARIES:
        yield _packages(name, (name,), f"Run: {install_command(name)}", is_required=True)
    for extra, names in EXTRAS.items():
        yield _packages(f"Extra '{extra}'", names, f"Run: {install_command(*names)}")
    for job in jobs:
        while not job.is_done:
            job.poll(0.2)
        detail = job.result if job.error is None else job.error.reason
        yield MachineCheck(name=job.title, is_present=job.error is None, is_required=job is jobs[0], detail=detail)
    yield MachineCheck(name="Simulators", is_present=True, detail=", ".join(registry.simulators()))
    for simulator in registry.simulators().values():
        if (download := simulator.download()) is not None:
            is_installed = download.is_installed()
            detail = "installed" if is_installed else f"Run: {download.command}"
            yield MachineCheck(name=download.title, is_present=is_installed, detail=detail)
    yield _folder("Data folder", folders.data_dir())
    yield _folder("Cache folder", folders.cache_dir())


def _packages(title: str, names: tuple[str, ...], remedy: str, *, is_required: bool = False) -> MachineCheck:
    """Checks that packages are installed, and gives their versions."""
    try:
        versions = {name: importlib.metadata.version(name) for name in names}
    except importlib.metadata.PackageNotFoundError:
        return MachineCheck(name=title, is_present=False, is_required=is_required, detail=remedy)
    listed = [version if len(names) == 1 else f"{name} {version}" for name, version in versions.items()]
    return MachineCheck(name=title, is_present=True, is_required=is_required, detail=", ".join(listed))


def _folder(title: str, path: Path) -> MachineCheck:
    """Checks that a folder can be written to, or else the nearest one above it that exists."""
    try:
        with tempfile.TemporaryFile(dir=next(each for each in (path, *path.absolute().parents) if each.exists())):
            return MachineCheck(name=title, is_present=True, detail=str(path))
    except OSError as error:
        detail = f"{path}: {error.strerror}. Set PLAYHEAD_HOME to a folder that you can write to."
        return MachineCheck(name=title, is_present=False, detail=detail)


def _workers() -> str:
    return f"{core_count()} cores"


def _open_gl() -> str:
    from ...renderers.gl.offscreen import gl_info

    return "{version} on {renderer}, through {context}".format(**gl_info())


def _encoders() -> str:
    import av

    if lacking := [f"{kind} ({name})" for kind, name in _ENCODERS.items() if name not in av.codecs_available]:
        command = install_command("--force-reinstall", "--only-binary", "av", "av")
        raise MissingError(f"This build of av cannot write {' or '.join(lacking)}. Install its wheel: {command}")
    return ", ".join(f"{kind} ({name})" for kind, name in _ENCODERS.items())
