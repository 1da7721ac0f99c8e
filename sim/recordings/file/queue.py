"""Runs on their way into a recording, a small file each, in a folder beside it.

Writing one does not wait for the disk, and does not touch the recording. So a kill loses none, and a power cut can
spoil only these files. Any process may take them in: a writer does once a second, and so does whoever opens the file.
"""

import contextlib
import dataclasses
import itertools
import math
import os
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

from ...core.address import SceneSpec
from ...core.errors import InputError
from .chunks import DamageError, check_whole, pack, unpack
from .store import Packed, Store, writing_to
from .summary import Row, values_of

VERSION = 1
_SUFFIX = f".run-v{VERSION}"
_LENGTH_BYTES = 4
_TORN_AFTER_S = 60.0  # Until then, a file that is not whole may still be being written.
_numbers = itertools.count()


def folder_of(path: Path) -> Path:
    """Like SQLite's journal, it lies beside the file that a link leads to."""
    return Path(f"{os.path.realpath(path)}-queue")


def enqueue(folder: Path, packed: Packed) -> None:
    """Raises `OSError`. The file holds a length, a chunk of that length with the row and scene, and the run's chunk."""
    header = pack([values_of(packed.row), dataclasses.astuple(packed.spec)])
    data = len(header).to_bytes(_LENGTH_BYTES) + header + packed.chunk
    entry = folder / f"{time.time_ns():020d}-{next(_numbers):010d}-{uuid.uuid4().hex[:8]}{_SUFFIX}"
    try:
        entry.write_bytes(data)
    except FileNotFoundError:
        folder.mkdir(exist_ok=True)
        entry.write_bytes(data)


def entries_of(path: Path) -> list[Path]:
    """The files that wait for a recording, the oldest first."""
    folder = folder_of(path)
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.endswith(_SUFFIX)]  # noqa: PTH208
    except OSError:
        return []


def _age_s(entry: Path) -> float:
    try:
        return time.time() - entry.stat().st_mtime
    except OSError:
        return 0.0


def take_in(path: Path, entries: list[Path], more: Iterable[Packed] = ()) -> None:
    """Adds the runs of `entries`, then `more`, to a recording. That is one transaction, which waits for the disk."""
    found = {entry: _read(entry) for entry in entries}
    with writing_to(path) as store:
        for packed in itertools.chain(filter(None, found.values()), more):
            _put_once(store, packed)
    discard([entry for entry, packed in found.items() if packed or _age_s(entry) > _TORN_AFTER_S])


def settle(path: Path, *, older_than_s: float = -math.inf) -> list[str]:
    """For a reader: takes in what a writer has left waiting, perhaps because it was killed. Returns any warning."""
    entries = entries_of(path)
    try:
        if entries and _age_s(entries[0]) > older_than_s and path.exists():
            take_in(path, entries)
    except InputError as error:
        return [f"Left out: the last episodes, which wait in {entries[0].parent}. {error}"]
    return []


def discard(entries: list[Path]) -> None:
    for entry in entries:
        with contextlib.suppress(OSError):
            entry.unlink()
    if entries:
        with contextlib.suppress(OSError):
            entries[0].parent.rmdir()


def discard_orphans(path: Path) -> None:
    """What waited for a recording that has been deleted must not join the next one of its name."""
    entries = entries_of(path)
    if not path.exists():
        discard(entries)


def _read(entry: Path) -> Packed | None:
    try:
        data = entry.read_bytes()
        end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES])
        (row, spec), _ = unpack(data[_LENGTH_BYTES:end], with_arrays=False)
        check_whole(data[end:])
        return Packed(Row(*row), SceneSpec(*spec), data[end:])
    except (OSError, DamageError, TypeError, ValueError):
        return None


def _put_once(store: Store, packed: Packed) -> None:
    """Two processes may take in one file. An episode that went on after it was written replaces its shorter self."""
    run_id = store.id_of(packed.row.uid)
    if run_id is None or store.row(run_id).steps < packed.row.steps:
        store.put(packed)
