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

import numpy as np

from ...core import limits
from ...core.address import SceneSpec
from ...core.errors import InputError
from .assets import unpack_asset
from .chunks import DamageError, check_whole, pack, unpack
from .store import Packed, Store, writing_to
from .summary import Row, values_of

MAX_QUEUED_ASSET_BYTES = 2**20  # Each entry holds its run's assets. With more, waiting for the disk is quicker.
_SUFFIX = ".run-v1"
_SUFFIX_WITH_ASSETS = ".run-v2"
_LENGTH_BYTES = 4
_TORN_AFTER_S = 60.0  # Until then, a file that is not whole may still be being written.
_numbers = itertools.count()


def folder_of(path: Path) -> Path:
    """The folder of a recording's queue. Like SQLite's journal, it lies beside the file that a link leads to."""
    return Path(f"{os.path.realpath(path)}-queue")


def enqueue(folder: Path, packed: Packed) -> None:
    """Writes a run as a new file in a queue's folder, or raises `OSError`.

    The file holds a length, a chunk of that length with the row, the scene and any assets, and then the run's chunk.
    """
    asset_chunks = {digest: np.frombuffer(chunk, np.uint8) for digest, chunk in packed.asset_chunks.items()}
    header = pack([values_of(packed.row), dataclasses.astuple(packed.spec)], asset_chunks)
    suffix = _SUFFIX_WITH_ASSETS if asset_chunks else _SUFFIX
    data = len(header).to_bytes(_LENGTH_BYTES) + header + packed.chunk
    entry = folder / f"{time.time_ns():020d}-{next(_numbers):010d}-{uuid.uuid4().hex[:8]}{suffix}"
    try:
        entry.write_bytes(data)
    except FileNotFoundError:
        folder.mkdir(exist_ok=True)
        entry.write_bytes(data)


def entries_of(path: Path) -> list[Path]:
    """The files that wait for a recording, the oldest first."""
    folder = folder_of(path)
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return []
    return [folder / name for name in names if name.endswith((_SUFFIX, _SUFFIX_WITH_ASSETS))]


def _age_s(entry: Path) -> float:
    """The time since an entry was written, or 0 if it is gone."""
    try:
        return time.time() - entry.stat().st_mtime
    except OSError:
        return 0.0


def take_in(path: Path, entries: list[Path], more: Iterable[Packed] = ()) -> None:
    """Adds the runs of `entries`, then `more`, to a recording. That is one transaction, which waits for the disk."""
    checked_assets: dict[str, bytes] = {}
    found = {entry: _read(entry, checked_assets) for entry in entries}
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
    """Deletes entries, and their folder if that leaves it empty."""
    for entry in entries:
        with contextlib.suppress(OSError):
            entry.unlink()
    if entries:
        with contextlib.suppress(OSError):
            entries[0].parent.rmdir()


def discard_orphans(path: Path) -> None:
    """Deletes the queue of a recording that is gone, so that it does not join the next one of that name."""
    entries = entries_of(path)
    if not path.exists():
        discard(entries)


def _read(entry: Path, checked: dict[str, bytes]) -> Packed | None:
    """The run in an entry, or None if it is gone or not whole. `checked` gathers the assets whose hashes were right."""
    try:
        data = entry.read_bytes()
        end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES])
        (row, spec), assets = unpack(data[_LENGTH_BYTES:end], with_arrays=entry.suffix == _SUFFIX_WITH_ASSETS)
        asset_chunks = {digest: array.tobytes() for digest, array in assets.items()}
        for digest, chunk in asset_chunks.items():
            if digest not in checked or checked[digest] != chunk:
                unpack_asset(chunk, digest, limits.MAX_ASSET_BYTES)
                checked[digest] = chunk
        check_whole(data[end:])
        return Packed(Row(*row), SceneSpec(*spec), data[end:], asset_chunks)
    except (OSError, DamageError, TypeError, ValueError):
        return None


def _put_once(store: Store, packed: Packed) -> None:
    """Stores a run unless the file has it at the same length or longer.

    Two processes may take in one entry, and an episode that went on after it was written replaces its shorter self.
    """
    run_id = store.id_of(packed.row.uid)
    if run_id is None or store.row(run_id).steps < packed.row.steps:
        store.put(packed)
