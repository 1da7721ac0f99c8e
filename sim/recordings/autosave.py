"""Unsaved changes, kept in the data folder so that a crash loses none.

An autosave is a recording of just the changed runs. Its owner holds a lock on a file beside it. The system drops the
lock when the process ends, however it ends, and that is how an abandoned autosave is told from a live one.
"""

import contextlib
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.learning import Curve
from ..core.run import Run
from ..core.system.files import make_folder, write_error
from ..core.system.folders import data_dir
from .file import schema
from .file.store import Packed, Store


def autosave_folder() -> Path:
    """The folder that holds every window's autosaves."""
    return data_dir() / "autosave"


class Autosave:
    """One autosave's file, locked by this process."""

    def __init__(self, path: Path) -> None:
        """Takes the lock of the autosave at `path`, or raises `OSError`."""
        from filelock import FileLock  # Slow to import, and most starts find no autosave.

        self.path = path
        self._lock = FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
        self._lock.acquire()

    @classmethod
    def start(cls) -> "Autosave":
        """Takes the lock of a new autosave. Its file is made by the first `write`."""
        folder = autosave_folder()
        make_folder(folder)
        path = folder / f"{uuid.uuid4().hex}{schema.SUFFIX}"
        try:
            return cls(path)
        except OSError as error:
            raise write_error(path, error) from error

    @classmethod
    def claim(cls, path: Path) -> "Autosave | None":
        """Takes over an autosave, unless its owner is alive."""
        try:
            return cls(path)
        except OSError:
            return None

    def write(self, runs: Iterable[Run], dropped_uids: Iterable[str], curves: Iterable[Curve], facts: Any) -> None:
        """Brings the autosave up to date in one transaction. `facts` say which recording it belongs to."""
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
        """Lets go of the lock and keeps the file, which the next start then offers."""
        self._lock.release()

    def delete(self) -> None:
        """Deletes the autosave and its lock."""
        for path in (self.path, self.path.with_name(f"{self.path.name}-journal")):
            with contextlib.suppress(OSError):
                path.unlink()
        self.release()
        with contextlib.suppress(OSError):
            self.path.with_suffix(".lock").unlink()
