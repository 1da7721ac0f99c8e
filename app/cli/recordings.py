"""What the commands that read or write files of runs share."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ...sim.core.errors import InputError
from ...sim.core.run import Run
from ...sim.core.system.files import check_own, check_replaceable
from ...sim.core.system.inputs import check_not_input
from ...sim.core.system.stamps import is_stamped
from ...sim.exchange.opening import no_runs_error, open_file
from ...sim.recordings.recording import Recording
from ...sim.recordings.writer import check_output, claim_recording
from .output import print_note

File = Annotated[Path, typer.Argument(metavar="FILE", help="A recording, a trajectory file, a data set or a folder.")]
SceneOption = Annotated[str, typer.Option("--scene", metavar="ADDRESS", help="The scene, for files that name none.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


def open_any(file: Path | str, address: str = "") -> Recording:
    """Says what a folder had to leave out."""
    recording = open_file(file, address=address)
    for warning in recording.warnings:
        print_note(warning)
    return recording


def open_runs(file: Path | str, address: str = "") -> Recording:
    """`open_any`, for a command that needs at least one run."""
    recording = open_any(file, address)
    if not len(recording):
        with recording:
            raise no_runs_error(recording, file)
    return recording


def load_run(recording: Recording, number: int) -> Run:
    if not 0 <= number < len(recording):
        raise InputError(f"{recording.title} has no run {number}. Choose one from 0 to {len(recording) - 1}.")
    return recording.load(number)


def check_branch_path(recording: Recording, file: Path, output: Path | None, *, force: bool) -> None:
    """Branches go into the recording itself, unless `output` names another."""
    if output is None and recording.path is None:
        raise InputError(f"{file} is not a recording, so it cannot hold a branch. Add -o FILE.playhead.")
    if output is not None and (recording.path is None or output.resolve() != recording.path.resolve()):
        check_recording_path(output, force=force)


def check_recording_path(path: Path, *, force: bool) -> None:
    """Refuses, before any work, a path that is taken or cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'runs.playhead'}.")
    check_replaceable(path)
    check_not_code(path)
    check_output(path, force=force)
    if not force:
        check_own(path)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose another place.")
    claim_recording(path)


def check_not_code(path: Path) -> None:
    """An agent may import any Python file, so none is replaced, even with `--force`."""
    if path.is_file() and ".py" in (path.suffix.lower(), path.resolve().suffix.lower()):
        raise InputError(f"{path} is Python code, which may be an input and would be lost. Choose another name.")


def check_picture_path(path: Path, *, force: bool) -> None:
    """Without `force`, only our own earlier picture, video or folder of frames is replaced."""
    check_not_input(path)
    for file in () if force else path.glob("frame_*.png") if path.is_dir() else [path]:
        check_own(file, is_stamped)
