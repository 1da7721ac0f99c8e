"""The rule that no output replaces one of its command's inputs or another output, with `--force` or without.

A command runs inside `guarding_inputs`. What it is given and what it reads is noted, and whatever replaces a file
asks `check_not_input` first. Files are compared as the disk knows them, so links and other spellings change nothing.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import confinement

# No command reads these out of a folder, so they may be written into one that is an input, again and again.
_RESULT_SUFFIXES = (".png", ".gif", ".webp", ".mp4", ".webm", ".svg", ".pdf", ".html", ".xml", ".toml")


@dataclass
class _Ledger:
    """What one command has read, claimed as outputs, and written."""

    files: set[Path] = field(default_factory=set)
    groups: list[Callable[[], Iterable[Path]]] = field(default_factory=list)
    outputs: dict[Path, Any] = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)


_ledger: ContextVar[_Ledger | None] = ContextVar("ledger", default=None)


@contextlib.contextmanager
def guarding_inputs() -> Iterator[None]:
    """A block in which inputs are noted, and no output may replace one. Outside any, nothing is noted or refused.

    A block inside another is part of the same command.
    """
    token = _ledger.set(_ledger.get() or _Ledger())
    try:
        yield
    finally:
        _ledger.reset(token)


def note_input(path: Path, *, but: tuple[str, ...] = ()) -> None:
    """Notes a file as an input, which no output may then replace.

    For a folder, that is its files, except pictures, reports and those whose endings are in `but`.
    """
    if (ledger := _ledger.get()) is None:
        return
    path = path.absolute()
    if os.path.isdir(path):  # noqa: PTH112 (it never raises)
        note_inputs(lambda: (file for file in _files_in(path) if file.suffix.lower() not in _RESULT_SUFFIXES + but))
    else:
        ledger.files.add(path)


def note_inputs(find: Callable[[], Iterable[Path]]) -> None:
    """Notes as inputs the files that `find` lists. That takes time, so it is called only if an output exists."""
    if (ledger := _ledger.get()) is not None:
        ledger.groups.append(find)


def note_written(path: Path) -> None:
    """Notes a file as this command's own work, which it may replace even after reading it."""
    if (ledger := _ledger.get()) is not None:
        ledger.written.add(path.absolute())


def check_not_input(path: Path) -> None:
    """Refuses a file that is an input, or a folder that holds one. `path` is about to be replaced whole."""
    confinement.check_own(_files_in(path))
    ledger = _ledger.get()
    if ledger is None or path.absolute() in ledger.written:
        return
    doomed = {identity: file for file in _files_in(path) if (identity := identity_of(file))}
    if not doomed:
        return
    for group in [lambda: ledger.files, *ledger.groups]:
        for source in group():
            if (identity := identity_of(source)) in doomed:
                file = doomed[identity]
                what = "an input" if file.absolute() == source else f"the same file as {source}, an input"
                raise InputError(f"{file} is {what}, and would be lost. Choose another name.")


def claim_output(path: Path, read_contents: Callable[[], Any] = lambda: None) -> None:
    """Reserves a path as an output of this command, or refuses it if it is an input or another output.

    Call it for each output that the user names, once and before any work.

    Args:
        read_contents: Gives what the file holds now, for `claimed_contents`.
    """
    if (ledger := _ledger.get()) is None:
        return
    check_not_input(path)
    for other in ledger.outputs:
        if is_same_file(path, other):
            raise InputError(f"{path} is named for two outputs, and one would be lost. Give each its own name.")
    ledger.outputs[path.absolute()] = read_contents()


def claimed_contents(path: Path) -> Any:
    """What a file held when this command claimed it, or None if it did not, or has written it since."""
    ledger = _ledger.get()
    return None if ledger is None or path.absolute() in ledger.written else ledger.outputs.get(path.absolute())


def is_same_file(a: Path, b: Path) -> bool:
    """Whether two names lead to one file, which need not exist yet."""
    if (identity := identity_of(a)) is not None:
        return identity == identity_of(b)
    return os.path.normcase(os.path.realpath(a)) == os.path.normcase(os.path.realpath(b))


def identity_of(path: Path) -> tuple[int, int] | None:
    """A file's device and inode, which all its names have in common, or None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _files_in(path: Path) -> Iterator[Path]:
    """Every file below a folder, or a file itself."""
    if not os.path.isdir(path):  # noqa: PTH112
        yield path
    for place, _, names in os.walk(path):
        yield from (Path(place, name) for name in names)
