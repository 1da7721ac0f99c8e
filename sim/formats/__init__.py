"""Recordings, and reading and writing other people's formats."""

from .exporting import EXPORT_FORMATS, export
from .opening import SUFFIXES, open_file
from .recording import Recording, Removed
from .recovery import Recoverable, recoverable
from .resolving import Resolution, Unresolved, resolve_runs
from .schema import SUFFIX, is_recording
from .summary import PENDING, SORTS, Counts, RunSummary
from .writer import RecordingWriter, check_output, write_recording

__all__ = [
    "EXPORT_FORMATS",
    "PENDING",
    "SORTS",
    "SUFFIX",
    "SUFFIXES",
    "Counts",
    "Recording",
    "RecordingWriter",
    "Recoverable",
    "Removed",
    "Resolution",
    "RunSummary",
    "Unresolved",
    "check_output",
    "export",
    "is_recording",
    "open_file",
    "recoverable",
    "resolve_runs",
    "write_recording",
]
