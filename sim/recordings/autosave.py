"""Unsaved changes, kept in the data folder so that a crash loses none.

An autosave is a recording of just the changed runs. Its owner holds a lock on a file beside it. The system drops the
lock when the process ends, however it ends, and that is how an abandoned autosave is told from a live one.
"""

import contextlib
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.learning import Curve
from ..core.run import Run
from ..core.system.files import make_folder, write_error
from ..core.system.folders import data_dir
from .file import schema
from .file.store import Packed, Store

if TYPE_CHECKING:
    from filelock import BaseFileLock


def autosave_folder() -> Path:
    """The folder that holds every window's autosaves."""
    return data_dir() / "autosave"


class Autosave:
    """One autosave's file. This process holds its lock from the first `write`, or from `claim`."""

    def __init__(self, path: Path | None = None) -> None:
        """Names an autosave, by default a new one. Nothing on the disk is touched yet."""
        self.path = path or autosave_folder() / f"{uuid.uuid4().hex}{schema.SUFFIX}"
        self._lock: BaseFileLock | None = None

    @classmethod
    def claim(cls, path: Path) -> "Autosave | None":
        """Takes over an autosave, unless its owner is alive."""
        autosave = cls(path)
        try:
            autosave._take_lock()
        except OSError:
            return None
        return autosave

    def write(self, runs: Iterable[Run], dropped_uids: Iterable[str], curves: Iterable[Curve], facts: Any) -> None:
        """Brings the autosave up to date in one transaction. `facts` say which recording it belongs to."""
        packed = [Packed.of(run) for run in runs]
        if self._lock is None:
            make_folder(self.path.parent)
            try:
                self._take_lock()
            except OSError as error:
                raise write_error(self.path, error) from error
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
        if self._lock is not None:
            self._lock.release()
            self._lock = None

    def delete(self) -> None:
        """Deletes the autosave and its lock."""
        for path in (self.path, self.path.with_name(f"{self.path.name}-journal")):
            with contextlib.suppress(OSError):
                path.unlink()
        self.release()
        with contextlib.suppress(OSError):
            self.path.with_suffix(".lock").unlink()

    def _take_lock(self) -> None:
        """Takes the lock beside the file, or raises `OSError`."""
        from filelock import FileLock  # Slow to import, and most starts find no autosave.

        lock = FileLock(self.path.with_suffix(".lock"), timeout=0, thread_local=False)
        lock.acquire()
        self._lock = lock
