"""`playhead doctor`: what this machine has and lacks."""

import importlib.metadata
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import typer

from ...sim import registry
from ...sim.core.errors import MissingError
from ...sim.core.privacy.paths import in_shell_terms
from ...sim.core.system import folders
from ...sim.core.system.packages import EXTRAS, install_command
from ...sim.jobs import Job, core_count
from .output import JsonFlag, print_json, print_table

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


class Check(NamedTuple):
    """`detail` holds the remedy for what is lacking. Playhead is broken without what `is_required`."""

    name: str
    is_present: bool
    detail: str
    is_required: bool = False


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(as_json: JsonFlag = False) -> None:
    """Shows what this machine has and lacks."""
    # People paste this into bug reports.
    checks = [check._replace(detail=in_shell_terms(check.detail)) for check in _checks()]
    if as_json:
        for check in checks:
            print_json(
                {"check": check.name, "ok": check.is_present, "required": check.is_required, "detail": check.detail}
            )
    else:
        states = ["ok" if each.is_present else "BROKEN" if each.is_required else "missing" for each in checks]
        rows = [(each.name, state, each.detail) for each, state in zip(checks, states, strict=True)]
        print_table(("Check", "State", "Detail"), rows)
    if any(check.is_required and not check.is_present for check in checks):
        raise typer.Exit(1)


def _checks() -> Iterator[Check]:
    # Drivers can crash a process that merely asks about them, so those questions are put in jobs.
    probes: dict[str, Callable[[], str]] = {
        "Worker processes": _workers,
        "Display": _display,
        "OpenGL": _open_gl,
        "Video encoders": _encoders,
    }
    jobs = [Job(name, probe) for name, probe in probes.items()]
    yield _packages("Playhead", ("playhead",), f"In its folder, run: {install_command('.')}", is_required=True)
    yield Check("Python", True, f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    for name in _LIBRARIES:
        yield _packages(name, (name,), f"Run: {install_command(name)}", is_required=True)
    for extra, names in EXTRAS.items():
        yield _packages(f"Extra '{extra}'", names, f"Run: {install_command(*names)}")
    for job in jobs:
        while not job.is_done:
            job.poll(0.2)
        detail = job.result if job.error is None else job.error.reason
        yield Check(job.title, job.error is None, detail, is_required=job is jobs[0])
    yield Check("Simulators", True, ", ".join(registry.simulators()))
    for simulator in registry.simulators().values():
        if (download := simulator.download()) is not None:
            is_installed = download.is_installed()
            yield Check(download.title, is_installed, "installed" if is_installed else f"Run: {download.command}")
    yield _folder("Data folder", folders.data_dir())
    yield _folder("Cache folder", folders.cache_dir())


def _packages(title: str, names: tuple[str, ...], remedy: str, *, is_required: bool = False) -> Check:
    try:
        versions = {name: importlib.metadata.version(name) for name in names}
    except importlib.metadata.PackageNotFoundError:
        return Check(title, False, remedy, is_required)
    listed = [version if len(names) == 1 else f"{name} {version}" for name, version in versions.items()]
    return Check(title, True, ", ".join(listed), is_required)


def _folder(title: str, path: Path) -> Check:
    try:
        with tempfile.TemporaryFile(dir=next(each for each in (path, *path.absolute().parents) if each.exists())):
            return Check(title, True, str(path))
    except OSError as error:
        return Check(title, False, f"{path}: {error.strerror}. Set PLAYHEAD_HOME to a folder that you can write to.")


def _workers() -> str:
    return f"{core_count()} cores"


def _display() -> str:
    if sys.platform != "linux":
        return "the desktop"
    remedy = "The window needs one (try ssh -X, or xvfb-run); every other command works without."
    name = os.environ.get("DISPLAY")
    if not name:
        raise MissingError(f"DISPLAY is not set. {remedy}")
    try:
        import pyglet.display

        screen = pyglet.display.get_display().get_default_screen()
    except Exception as error:
        raise MissingError(f"{name} cannot be reached. {remedy}") from error
    return f"{name}, {screen.width} x {screen.height}"


def _open_gl() -> str:
    from ...renderers.gl.offscreen import gl_info

    return "{version} on {renderer}, through {context}".format(**gl_info())


def _encoders() -> str:
    import av

    if lacking := [f"{kind} ({name})" for kind, name in _ENCODERS.items() if name not in av.codecs_available]:
        command = install_command("--force-reinstall", "--only-binary", "av", "av")
        raise MissingError(f"This build of av cannot write {' or '.join(lacking)}. Install its wheel: {command}")
    return ", ".join(f"{kind} ({name})" for kind, name in _ENCODERS.items())
