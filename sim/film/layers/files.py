"""Telling pictures and videos by their names, and finding their files."""

import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".ogv", ".gif")

_URL = re.compile(r"[A-Za-z][A-Za-z\d+.-]+://")


class FileVersion(NamedTuple):
    """A file as it is now. What was read from it may be kept for as long as this stays equal."""

    path: Path
    changed_ns: int
    size_bytes: int


def is_video(name: str) -> bool:
    """Whether a source names a video file. In an address, a file's name can only be an option's value."""
    is_address = re.search(r",\w+=", name) and not os.path.isfile(name)  # noqa: PTH113 (it never raises)
    return name.lower().endswith(VIDEO_SUFFIXES) and not is_address


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


def is_url(name: str) -> bool:
    return _URL.match(name) is not None


def find_file(name: str, what: str) -> FileVersion:
    """Finds the plain file of a picture or a video. A pipe or a device could be read without end."""
    if is_url(name):
        raise InputError(f"The {what} {name!r:.80} is on the network, which a film never reads. Download it first.")
    try:
        status = Path(name).stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"There is no {what} {name}. Put it back, or name another.") from None
    except OSError as error:
        raise InputError(f"Cannot read the {what} {name}: {error.strerror}. Name another.") from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"The {what} {name} is not a file. Name a file.")
    return FileVersion(Path(name).absolute(), status.st_mtime_ns, status.st_size)
