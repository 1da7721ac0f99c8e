"""Unsaved changes, kept in the data folder so that a crash loses none.

An autosave is a recording of just the changed runs. Its owner holds a lock on a file beside it. The system drops the
lock when the process ends, however it ends, and that is how an abandoned autosave is told from a live one.
"""

import contextlib
import sqlite3
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.learning import Curve
from ..core.run import Run
from ..core.system.files import make_folder
from ..core.system.folders import data_dir
from .file import schema
from .file.store import Packed, Store


def autosave_folder() -> Path:
    return data_dir() / "autosave"


class Autosave:
    def __init__(self, path: Path, lock: sqlite3.Connection) -> None:
        self.path = path
        self._lock = lock

    @classmethod
    def start(cls) -> "Autosave":
        folder = autosave_folder()
        make_folder(folder)
        path = folder / f"{uuid.uuid4().hex}{schema.SUFFIX}"
        with schema.explaining(path):
            return cls(path, _lock(path))

    @classmethod
    def claim(cls, path: Path) -> "Autosave | None":
        """Takes over an autosave, unless its owner is alive."""
        try:
            return cls(path, _lock(path))
        except sqlite3.Error:
            return None

    def write(self, runs: Iterable[Run], dropped_uids: Iterable[str], curves: Iterable[Curve], facts: Any) -> None:
        packed = [Packed.of(run) for run in runs]
        schema.create(self.path)
        with Store(self.path, to_write=True) as store, store.writing():
            for uid in dropped_uids:
                store.delete(uid)
            for each in packed:
                store.put(each)
            for curve in curves:
                store.put_curve(curve)
            store.put_autosave_facts(facts)

    def release(self) -> None:
        self._lock.close()

    def delete(self) -> None:
        for path in (self.path, self.path.with_name(f"{self.path.name}-journal")):
            with contextlib.suppress(OSError):
                path.unlink()
        self.release()
        with contextlib.suppress(OSError):
            self.path.with_suffix(".lock").unlink()


def _lock(path: Path) -> sqlite3.Connection:
    """SQLite's lock works on every platform, and also between two windows of one process."""
    connection = sqlite3.connect(path.with_suffix(".lock"), timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection
