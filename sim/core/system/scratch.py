"""Hidden `.part` files, in which an output is written before it takes its place, and clearing those that kills left.

A writer holds a lock file beside its scratch file. The system lets go of it however the process ends, and that is how
an abandoned scratch file is told from a live one.
"""

import contextlib
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

_SCRATCH_NAME = re.compile(r"(\..*\.[0-9a-f]{8}\.part)(\.[^.]*|-journal)?", re.DOTALL)
_LOCK_SUFFIX = ".lock"
_UNLOCKED_LIFE_S = 24 * 3600.0  # Where there is no lock to ask, only age tells.
_next_clearing_s: dict[Path, float] = {}


@contextlib.contextmanager
def scratch_for(path: Path) -> Iterator[Path]:
    """Yields a new hidden name on the same disk, and removes whatever file or folder has it at the end.

    It keeps the ending, by which some libraries choose a format.
    """
    folder = path.absolute().parent
    clear_abandoned(folder)
    while True:
        stem = f".{path.stem[:40]}.{uuid.uuid4().hex[:8]}.part"
        lock = folder / f"{stem}{_LOCK_SUFFIX}"
        handle = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        with contextlib.suppress(OSError):  # Some network disks have no locks.
            _lock(handle, waits=True)
        if lock.exists():  # Another process may have cleared it just before it was locked.
            break
        os.close(handle)
    scratch = folder / (stem if path.suffix == _LOCK_SUFFIX else f"{stem}{path.suffix}")
    writer_id = os.getpid()
    try:
        yield scratch
    finally:
        os.close(handle)
        if os.getpid() == writer_id:  # A forked child ends with a copy of this generator.
            _remove(scratch)
            _remove(lock)


def clear_abandoned(folder: Path) -> None:
    """Removes the scratch files of writers that have died."""
    started_s = time.monotonic()
    if started_s < _next_clearing_s.get(folder, 0.0):
        return
    by_stem: dict[str, list[Path]] = {}
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208 (a `Path` for each of a million names is slow)
            if found := _SCRATCH_NAME.fullmatch(name):
                by_stem.setdefault(found[1], []).append(folder / name)
    if (listing_s := time.monotonic() - started_s) > 0.01:  # Or filling a folder would take the square of the time.
        _next_clearing_s[folder] = started_s + 100 * listing_s
    for stem, paths in by_stem.items():
        with contextlib.suppress(OSError):
            if _is_abandoned(folder / f"{stem}{_LOCK_SUFFIX}", paths):
                for path in paths:
                    _remove(path)


def _is_abandoned(lock: Path, paths: list[Path]) -> bool:
    """Whether the writer of some scratch files has died, whose lock file this then removes.

    It raises `OSError` while the writer holds its lock. With no lock file, only the age of the files tells.
    """
    if not lock.exists():
        return all(time.time() - path.lstat().st_mtime > _UNLOCKED_LIFE_S for path in paths)
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":  # Windows refuses to remove a file that is open, so that is its lock.
            _lock(stack.enter_context(lock.open("r+b")).fileno(), waits=False)
        lock.unlink()
    return True


def _lock(handle: int, *, waits: bool) -> None:
    """Takes the lock on an open file, or raises `OSError`. On Windows, having the file open is the lock.

    It does without filelock, which is slow to import and makes folders that are missing.
    """
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(handle, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(path: Path) -> None:
    """Deletes a file or a whole folder, if it can."""
    with contextlib.suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
