"""What an operation may overwrite. Each asks here before any work, once for each output.

An input, Python code and another output are never replaced. Anything else needs `force`, unless the same operation
wrote it and can write it again, as with a picture or a report.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ...sim.core.errors import InputError
from ...sim.core.system.files import check_own, check_replaceable
from ...sim.core.system.inputs import check_not_input, claim_output
from ...sim.core.system.stamps import is_stamped
from ...sim.recordings.file import schema
from ...sim.recordings.writer import check_output, claim_recording


def check_recording_path(path: Path, *, force: bool) -> None:
    """Refuses a path for a new recording that is taken or cannot be written, and otherwise claims it."""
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


def check_picture_path(path: Path, *, force: bool) -> None:
    """Refuses a path for a picture, a video or a folder of frames that holds something that Playhead did not draw."""
    check_not_input(path)
    if force:
        return
    files = path.glob("frame_*.png") if path.is_dir() else [path]
    for file in files:
        check_own(file, is_stamped)


def check_report_path(path: Path, is_own: Callable[[Path], bool], *, force: bool) -> None:
    """Refuses a path for a report that holds anything but an earlier one, which `is_own` recognises, and claims it."""
    check_replaceable(path)
    claim_output(path)
    check_not_code(path)
    # The inputs may not have been listed yet, and recordings can have any name and lie behind any link.
    if path.is_file() and (schema.is_recording(path) or path.suffix.lower() == schema.SUFFIX):
        raise InputError(f"{path} is a recording, which may be an input and would be lost. Choose another name.")
    if not force:
        check_own(path, is_own)


def unsaved_findings_error(error: InputError, sentences: Iterable[str]) -> InputError:
    """The error of a failed write, after the sentences on what was found, so that those are not lost."""
    found = "\n".join(filter(None, sentences))
    return InputError(f"This was found, but could not be saved:\n{found}\n{error}") if found else error


def check_not_code(path: Path) -> None:
    """Refuses a Python file, even with `force`, since an agent may import any."""
    if path.is_file() and ".py" in (path.suffix.lower(), path.resolve().suffix.lower()):
        raise InputError(f"{path} is Python code, which may be an input and would be lost. Choose another name.")
