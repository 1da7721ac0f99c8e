"""Writing runs straight to a recording, with no window in between."""

import contextlib
import math
import os
import time
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import InputError
from ..core.learning import Curve
from ..core.run import Run
from ..core.system.files import make_folder, replacing
from .file import schema
from .file.store import Packed, Store

# Waiting for the disk can take longer than a whole episode. A kill does no harm without it; a power cut can.
FLUSH_EVERY_S = 1.0


class RecordingWriter:
    """Appends runs to a recording, which it creates if needed.

    Each `append` is one short transaction, and the file is closed in between. So any number of processes can share a
    path, a writer survives fork and pickle, and a kill loses nothing that `append` has returned from.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._flushed_at = -math.inf
        self._open().close()

    def append(self, *runs: Run) -> int:
        """Returns the number that the first of the runs has in the file."""
        packed = [Packed.of(run) for run in runs]
        is_flush_due = not 0 <= time.monotonic() - self._flushed_at < FLUSH_EVERY_S
        with self._open() as store, store.writing(waits_for_disk=is_flush_due):
            number = store.state().run_count
            for each in packed:
                store.put(each)
        if is_flush_due:
            self._flushed_at = time.monotonic()
        return number

    def add_curve(self, curve: Curve) -> None:
        with self._open() as store, store.writing():
            store.put_curve(curve)

    def _open(self) -> Store:
        schema.create(self.path)
        return Store(self.path, to_write=True)


def check_output(path: Path, *, force: bool = False) -> None:
    """The rule for every `-o`: a recording, even a damaged one, is replaced only with `--force`."""
    is_taken = path.suffix.lower() == schema.SUFFIX and path.is_file() and path.stat().st_size > 0
    if not force and (is_taken or schema.is_recording(path)):
        raise InputError(f"{path} already exists. Choose another name, or add --force to replace it.")


def write_recording(
    path: str | os.PathLike[str], runs: Iterable[Run], curves: Iterable[Curve] = (), *, force: bool = False
) -> None:
    """Writes a new recording, whole or not at all. `runs` is read one at a time, and before `curves`."""
    check_output(Path(path), force=force)
    write_packed(Path(path), map(Packed.of, runs), curves)


def write_packed(path: Path, runs: Iterable[Packed], curves: Iterable[Curve]) -> None:
    make_folder(path.parent)
    with replacing(path) as scratch:
        with Store(scratch, to_write=True, shown_as=path) as store, store.writing():
            for packed in runs:
                store.put(packed)
            for curve in curves:
                store.put_curve(curve)
        _settle_journal(path)


def _settle_journal(path: Path) -> None:
    """A journal left by a killed writer belongs to the old file. SQLite would play it back into the new one."""
    journal = path.with_name(f"{path.name}-journal")
    if journal.exists():
        with contextlib.suppress(InputError):
            Store(path).close()
        journal.unlink(missing_ok=True)
