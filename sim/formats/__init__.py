"""Recordings, and reading and writing other people's formats."""

from .exporting import EXPORT_FORMATS, Export
from .opening import SUFFIXES, importing, open_file, start_opening
from .recording import Recording, Removed
from .recovery import Recoverable, recoverable
from .resolving import Resolution, resolve_runs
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
    "Export",
    "Recording",
    "RecordingWriter",
    "Recoverable",
    "Removed",
    "Resolution",
    "RunSummary",
    "check_output",
    "importing",
    "is_recording",
    "open_file",
    "recoverable",
    "resolve_runs",
    "start_opening",
    "write_recording",
]
