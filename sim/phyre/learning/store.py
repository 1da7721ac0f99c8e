"""The cache of outcomes: for each task, the statuses of the first so many of PHYRE's default actions."""

import contextlib
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.run import library_versions
from ...core.system.folders import cache_dir
from ..world import engines
from ..world.task import Task

VERSION = 1
_WAIT_S = 60.0


def store_path() -> Path:
    return cache_dir() / "phyre-outcomes.sqlite"


def _key(task: Task) -> str:
    return f"{task.key} {task.engine} {library_versions().get(task.engine, '')} {engines.REVISION}"


@contextlib.contextmanager
def _open() -> Iterator[sqlite3.Connection]:
    """One transaction, so a kill loses only what was being written."""
    path = store_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(path, timeout=_WAIT_S)) as store, store:
            version = store.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise InputError(f"{path} was written by a newer Playhead. Update Playhead, or delete that file.")
            if version == 0:
                store.execute("CREATE TABLE IF NOT EXISTS outcomes (task TEXT PRIMARY KEY, count INT, statuses BLOB)")
                store.execute(f"PRAGMA user_version = {VERSION}")
            yield store
    except (OSError, sqlite3.Error, zlib.error) as error:
        raise InputError(f"Cannot use the cache {path}: {error}. Free some space, or delete that file.") from error


def read_rows(tasks: Sequence[Task]) -> list[np.ndarray]:
    """What is known of each task, as int8 statuses. It may be nothing."""
    if not store_path().is_file():
        return [np.empty(0, np.int8) for _ in tasks]
    with _open() as store:
        rows = (store.execute("SELECT statuses FROM outcomes WHERE task = ?", (_key(t),)).fetchone() for t in tasks)
        return [np.frombuffer(zlib.decompress(row[0]) if row else b"", np.int8) for row in rows]


def known_counts(tasks: Sequence[Task]) -> list[int]:
    """How many statuses of each task are known."""
    if not store_path().is_file():
        return [0] * len(tasks)
    with _open() as store:
        counts = dict(store.execute("SELECT task, count FROM outcomes").fetchall())
    return [counts.get(_key(task), 0) for task in tasks]


def write_rows(rows: Sequence[tuple[Task, np.ndarray]]) -> None:
    """Stores rows, unless another process has meanwhile stored longer ones."""
    with _open() as store:
        store.executemany(
            "INSERT INTO outcomes VALUES (?, ?, ?) ON CONFLICT (task) DO UPDATE "
            "SET count = excluded.count, statuses = excluded.statuses WHERE excluded.count > count",
            [(_key(task), len(row), zlib.compress(row.astype(np.int8).tobytes())) for task, row in rows],
        )
