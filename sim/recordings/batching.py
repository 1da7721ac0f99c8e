"""Writing episodes as fast as they end, safely: in batches, and elsewhere while the recording cannot be written."""

import collections
import contextlib
import itertools
import math
import os
import threading
import time
import uuid
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.run import Run
from ..core.system.folders import data_dir
from .file import queue, schema
from .file.store import Packed, Store
from .writer import RecordingWriter

BATCH_S = 0.8
_IDLE_S = 0.1  # A batch is this much overdue before a thread writes it, which is slow while Python is busy.
_MAX_HELD_BYTES = 256 * 2**20


class EpisodeWriter:
    """Appends runs to a recording that any number of processes share. It survives fork and pickle.

    A kill loses nothing that `add` has returned from, and a power cut at most the last second. Once it is made, it
    warns and never raises, so that a training goes on.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = RecordingWriter(path).path

    def add(self, run: Run) -> None:
        """Records a run: at once, or through the recording's queue if another was written just now."""
        try:
            packed = Packed.of(run)
        except InputError as error:
            warnings.warn(f"An episode is not being recorded. {error}", stacklevel=2)
            return
        with schema.background_lock:
            if self.path not in _destinations:
                _destinations[self.path] = _Destination(self.path)
            _destinations[self.path].add(packed)

    def flush(self) -> None:
        """Writes what is waiting. Otherwise that happens within a second, or as Python exits."""
        with schema.background_lock:
            if self.path in _destinations:
                _destinations[self.path].flush()


class _Batches:
    """Writes runs to one recording, waiting for the disk once in `BATCH_S`. Runs that come sooner wait in its queue."""

    def __init__(self, path: Path) -> None:
        self.path, self._queue = path, queue.folder_of(path)
        self._due_s = -math.inf
        self._is_waiting = False  # Whether any of this process's runs may be in the queue.
        self._is_watched = False

    def add(self, packed: Packed) -> None:
        """Puts a run in the queue, or writes it with the whole queue if a batch is due."""
        if time.monotonic() < self._due_s and packed.asset_bytes <= queue.MAX_QUEUED_ASSET_BYTES:
            with contextlib.suppress(OSError, RuntimeError):  # The latter if Python is exiting, and starts no thread.
                self._watch()
                queue.enqueue(self._queue, packed)
                self._is_waiting = True
                return
        self.write([packed])

    def write(self, more: Iterable[Packed] = ()) -> None:
        """Writes the queue to the recording, and then `more`."""
        self._due_s, self._is_waiting = -math.inf, False  # After a failure, the next run is to meet it too.
        queue.take_in(self.path, queue.entries_of(self.path), more)
        self._due_s = time.monotonic() + BATCH_S

    def flush(self) -> None:
        """Writes the queue, if any of this process's runs may be in it."""
        if self._is_waiting or self._due_s == -math.inf:
            self.write()

    def _watch(self) -> None:
        """Starts the thread that writes the queue if no further episode comes, unless it is running."""
        if not self._is_watched:
            threading.Thread(target=self._write_if_idle, name="playhead recording", daemon=False).start()
            self._is_watched = True

    def _write_if_idle(self) -> None:
        """Sleeps until a batch is overdue or Python exits, and then writes the queue if nobody else has."""
        # Joining the main thread is a sleep that ends as Python exits.
        threading.main_thread().join(max(self._due_s + _IDLE_S - time.monotonic(), 0))
        with schema.background_lock, contextlib.suppress(InputError):  # The runs then stay in the queue.
            self._is_watched = False
            if not self._is_waiting or not self._queue.exists():
                return
            if time.monotonic() < self._due_s and threading.main_thread().is_alive():
                with contextlib.suppress(RuntimeError):
                    return self._watch()
            self.write()


class _Destination:
    """A recording, and the spill in the data folder that takes its runs for as long as it cannot."""

    def __init__(self, path: Path) -> None:
        self._batches = _Batches(path)
        self._spill: _Batches | None = None
        self._held: collections.deque[Packed] = collections.deque()  # What even the spill could not take.
        self._held_bytes = 0
        self._fault = ""
        self._retry_s = -math.inf

    def add(self, packed: Packed) -> None:
        """Writes a run to the recording, or to the spill for as long as that fails."""
        if self._spill is None:
            try:
                return self._batches.add(packed)
            except InputError as error:
                self._fault = str(error)
        elif time.monotonic() >= self._retry_s and self._recover([packed]):
            return
        self._divert([packed])

    def flush(self) -> None:
        """Writes what is waiting to the recording, or to the spill if that fails."""
        if self._spill is None:
            try:
                return self._batches.flush()
            except InputError as error:
                self._fault = str(error)
        elif self._recover([]):
            return
        self._divert([], at_once=True)

    def _recover(self, newest: list[Packed]) -> bool:
        """Moves the spill's runs and then `newest` to the recording, and returns whether that worked."""
        assert self._spill is not None
        started_s = time.monotonic()
        try:
            self._batches.write(itertools.chain(_runs_in(self._spill), self._held, newest))
        except InputError as error:
            # A try may take long, on a locked file or a full disk. The tries get a tenth of the time at most.
            spent_s = time.monotonic() - started_s
            self._fault, self._retry_s = str(error), time.monotonic() + (10 * spent_s if spent_s > 0.1 else 0)
            return False
        with contextlib.suppress(OSError):
            self._spill.path.unlink()
        self._spill, self._held, self._held_bytes = None, collections.deque(), 0
        return True

    def _divert(self, runs: list[Packed], *, at_once: bool = False) -> None:
        """Writes runs and the recording's queue to the spill, or else holds them in memory, and warns the user."""
        path = self._batches.path
        if self._spill is None:
            name = f"{path.stem[:40]}-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}{schema.SUFFIX}"
            self._spill = _Batches(data_dir().absolute() / "spilled" / name)
        try:
            if entries := queue.entries_of(path):
                queue.take_in(self._spill.path, entries)
            if self._held or at_once:
                self._spill.write(itertools.chain(self._held, runs))
            else:
                self._spill.add(*runs)
        except InputError as error:
            place = f"Nor can the data folder take them. {error} {self._hold(runs)}"
        else:
            self._held, self._held_bytes = collections.deque(), 0
            place = f"Until it can be written, they are kept in {self._spill.path}"
        warnings.warn(f"Episodes are not being recorded in {path.name}. {self._fault} {place}", stacklevel=1)

    def _hold(self, runs: list[Packed]) -> str:
        """Keeps runs in memory, dropping the oldest past a limit, and returns the sentence that tells the user so."""
        self._held.extend(runs)
        self._held_bytes += sum(len(each.chunk) for each in runs)
        if self._held_bytes <= _MAX_HELD_BYTES:
            return "They wait in memory, and are lost if the program ends first."
        while self._held_bytes > _MAX_HELD_BYTES:
            self._held_bytes -= len(self._held.popleft().chunk)
        return f"The last {_MAX_HELD_BYTES >> 20} MB wait in memory, and older ones are being lost."


def _runs_in(spill: _Batches) -> Iterator[Packed]:
    """Every run that a spill has taken, packed."""
    if spill.path.exists():
        spill.flush()
        with Store(spill.path) as store:
            yield from map(store.packed, store.ids(store.state()))


# All of a process's environments share one, or each would wait for the disk by itself.
_destinations: dict[Path, _Destination] = {}

if hasattr(os, "register_at_fork"):  # A child has no thread of ours, and must not start in the middle of a write.
    os.register_at_fork(
        before=schema.background_lock.acquire,
        after_in_parent=schema.background_lock.release,
        after_in_child=lambda: (_destinations.clear(), schema.background_lock.release()),
    )
