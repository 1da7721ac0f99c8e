"""Recordings, and reading and writing other people's formats."""

from .opening import open_file
from .recording import Recording, Removed
from .recovery import Recoverable, recoverable
from .resolving import Resolution, Unresolved, resolve_runs
from .schema import SUFFIX, is_recording
from .summary import PENDING, SORTS, Counts, RunSummary
from .writer import RecordingWriter, check_output, write_recording

__all__ = [
    "PENDING",
    "SORTS",
    "SUFFIX",
    "Counts",
    "Recording",
    "RecordingWriter",
    "Recoverable",
    "Removed",
    "Resolution",
    "RunSummary",
    "Unresolved",
    "check_output",
    "is_recording",
    "open_file",
    "recoverable",
    "resolve_runs",
    "write_recording",
]
