"""Opening the file of runs that a request names. Use them as in `with (yield from open_runs(file)) as recording`."""

from pathlib import Path

from ...sim.core.errors import InputError
from ...sim.core.progress import Work
from ...sim.core.run import Run
from ...sim.exchange.opening import no_runs_error, open_file
from ...sim.recordings.recording import Recording
from .calling import note


def open_any(file: Path | str, address: str = "") -> Work[Recording]:
    """Opens a recording, a log or a folder, with a note for each thing that had to be left out."""
    recording = open_file(file, address=address)
    try:
        for warning in recording.warnings:
            yield note(warning)
    except GeneratorExit:
        recording.close()
        raise
    return recording


def open_runs(file: Path | str, address: str = "") -> Work[Recording]:
    """Opens a file as `open_any` does, and refuses one that holds no run."""
    recording = yield from open_any(file, address)
    if not len(recording):
        with recording:
            raise no_runs_error(recording, file)
    return recording


def load_run(recording: Recording, number: int) -> Run:
    """Loads the run that the user named by its number, or says which numbers there are."""
    if not 0 <= number < len(recording):
        raise InputError(f"{recording.title} has no run {number}. Choose one from 0 to {len(recording) - 1}.")
    return recording.load(number)
