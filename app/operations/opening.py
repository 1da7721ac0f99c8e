"""Opening the file of runs that a request names. Use them as in `with (yield from open_runs(file)) as recording`."""

from pathlib import Path

from ...sim.core.errors import InputError
from ...sim.core.progress import Work
from ...sim.core.run import Run
from ...sim.exchange.opening import AnyRecording, no_runs_error, open_editable, open_file
from ...sim.recordings.editable import EditableRecording
from ...sim.recordings.recording import Recording
from .calling import note


def open_any(file: Path | str, address: str = "") -> Work[Recording]:
    """Opens a recording, a log or a folder, with a note for each thing that had to be left out."""
    return (yield from _noting_warnings(open_file(file, address=address)))


def open_any_to_edit(file: Path | str, address: str = "") -> Work[EditableRecording]:
    """Opens a file as `open_any` does, for an operation that adds to it or saves it."""
    return (yield from _noting_warnings(open_editable(file, address=address)))


def open_runs(file: Path | str, address: str = "") -> Work[Recording]:
    """Opens a file as `open_any` does, and refuses one that holds no run."""
    return _refusing_empty((yield from open_any(file, address)), file)


def open_runs_to_edit(file: Path | str, address: str = "") -> Work[EditableRecording]:
    """Opens a file as `open_any_to_edit` does, and refuses one that holds no run."""
    return _refusing_empty((yield from open_any_to_edit(file, address)), file)


def _noting_warnings(recording: AnyRecording) -> Work[AnyRecording]:
    """Yields a note for each of a recording's warnings, and returns it. It is closed if the work is dropped."""
    try:
        for warning in recording.warnings:
            yield note(warning)
    except GeneratorExit:
        recording.close()
        raise
    return recording


def _refusing_empty(recording: AnyRecording, file: Path | str) -> AnyRecording:
    """Returns a recording that holds runs. An empty one is closed, with an error that says what `file` does hold."""
    if not len(recording):
        with recording:
            raise no_runs_error(recording, file)
    return recording


def load_run(recording: Recording, number: int) -> Run:
    """Loads the run that the user named by its number, or says which numbers there are."""
    if not 0 <= number < len(recording):
        raise InputError(f"{recording.title} has no run {number}. Choose one from 0 to {len(recording) - 1}.")
    return recording.load(number)
