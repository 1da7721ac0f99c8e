"""An open recording, for reading: its runs and curves, and what other processes add to it."""

import collections
import contextlib
import functools
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from ..core import notebook
from ..core.address import SceneSpec
from ..core.columns import Columns
from ..core.learning import Curve
from ..core.run import Run, has_all_failures
from ..core.system.inputs import note_input
from ..core.system.scratch import scratch_for
from ..core.text.plurals import counted
from .changes import Changes
from .file import queue
from .file.schema import SUFFIX
from .file.store import FileState, Store
from .file.summary import Row
from .listing import RunListing
from .resolving import Resolution, complete_attempt
from .selection import Selection

_QUEUE_OVERDUE_S = 2.0  # A live writer has emptied its queue by then.
_RECENT_RUNS = 4  # Loaded runs that are kept alive, so that a change to one is noticed even if the caller lets it go.


class Recording(RunListing):
    """The runs of a file, read as they are needed. `EditableRecording` also adds, removes and saves them.

    Runs are numbered from 0. A refresh can change their numbers, but never a run's `uid`. A run that its caller changes
    stays in memory, so that `write_recording(other_path, recording)` writes the change.

    Attributes:
        path: The `.playhead` file, or None if there is none.
        source: The file or folder that the runs were imported from, if they were.
        address: The scene that the user named for an import.
        spool: For an import, the temporary recording that holds its runs.
        is_arriving: Whether the import is still under way.
        warnings: What an import left out, a line each.
    """

    def __init__(self, runs: Iterable[Run] = (), curves: Iterable[Curve] = ()) -> None:
        """A recording of runs and curves that are in no file."""
        super().__init__()
        self.path: Path | None = None
        self.source: Path | None = None
        self.address = ""
        self.spool: Path | None = None
        self.is_arriving = False
        self.warnings: list[str] = []
        self._state: FileState | None = None
        self._memory = Changes()
        self._recent: collections.deque[Run] = collections.deque()
        self._resolutions: dict[str, list[Resolution]] = {}
        self._is_queue_stuck = False
        self._spool_removal: weakref.finalize[..., Any] | None = None
        for run in runs:
            self._memory.add_unchanged(run, is_in_file=False)
            self._insert(len(self), Row.of(run))
        self._curves = list(curves)

    @classmethod
    def open(cls, path: Path, *, missing_ok: bool = False) -> Self:
        """Opens a `.playhead` file. With `missing_ok`, one that does not exist yet is empty until `refresh`."""
        recording = cls()
        recording.path = path.absolute()
        note_input(path)
        if not missing_ok or has_content(path):
            recording.warnings += queue.settle(recording.path)
            recording._read_file()
        return recording

    @classmethod
    def for_import(cls, source: Path, address: str) -> Self:
        """An empty recording whose `refresh` takes in what is written to its `spool`, a file that ends with it."""
        recording = cls()
        note_input(source)
        holding = contextlib.ExitStack()
        spool = holding.enter_context(scratch_for(Path(tempfile.gettempdir(), f"playhead-import{SUFFIX}")))
        recording._spool_removal = weakref.finalize(recording, holding.close)
        spool.touch(0o600, exist_ok=False)
        Store(spool, to_write=True).close()
        recording.source, recording.address = source.absolute(), address
        recording.spool, recording.is_arriving = spool, True
        return recording

    def hand_over_spool(self, owner: object) -> Callable[[], object] | None:
        """Lets any spool outlive this recording, and returns what removes it. At the latest it ends with `owner`."""
        if self._spool_removal is None or (detached := self._spool_removal.detach()) is None:
            return None
        _, remove, _, _ = detached
        return weakref.finalize(owner, remove)

    def end_import(self, warnings: Iterable[str]) -> None:
        """Takes in the last runs of an import, and its lines on what it left out."""
        self.refresh()
        self.warnings += warnings
        self.is_arriving = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as its path, or as all its runs if it has none. Changes to runs cannot be sent."""
        if self.is_dirty:
            raise TypeError("A recording with unsaved changes cannot be pickled. Send its runs instead.")
        if self.path is not None:
            return functools.partial(type(self).open, missing_ok=True), (self.path,)
        origin = {"source": self.source, "address": self.address, "warnings": self.warnings}
        return type(self), ([self._as_stored(number) for number in range(len(self))], self.curves), origin

    def __iter__(self) -> Iterator[Run]:
        return map(self.load, range(len(self)))

    def __repr__(self) -> str:
        curves = f", {counted(len(self.curves), 'curve')}" if self.curves else ""
        return f"<Recording {self.title!r}: {counted(len(self), 'run')}{curves}>"

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        return notebook.recording_html(self)

    def to_dataframe(self) -> Any:
        """A pandas table with a row per run, whose columns are the keys of `playhead inspect --json`."""
        return notebook.recording_table(self)

    @property
    def title(self) -> str:
        """The name of its file or folder, or "Untitled"."""
        named = self.path or self.source
        return named.name if named else "Untitled"

    @property
    def is_dirty(self) -> bool:
        """Whether any run is known to differ from the file."""
        return bool(self._memory.changed)

    @property
    def curves(self) -> list[Curve]:
        """Its success and training curves."""
        return list(self._curves)

    def spec_of(self, number: int) -> SceneSpec:
        """A run's scene. Unlike `load`, this never simulates."""
        return self._as_stored(number).spec

    def load(self, number: int) -> Run:
        """The run of a number: the same object for as long as anyone holds it.

        A bulk attempt's frames are simulated when they are first read.
        """
        run = self._as_stored(number)
        if run.frames.is_ready and not run.has_frames and len(run.steps):
            complete_attempt(run)
            self._keep_verdict(run, self._keys[number])
        if not any(run is each for each in self._recent):
            self._recent.append(run)
        if len(self._recent) > _RECENT_RUNS:
            self._notice_change(self._recent.popleft())
        return run

    def selection(self, numbers: Iterable[int]) -> Selection:
        """Some runs, in a form that is cheap to send to a job."""
        held = {self._own_keys[uid]: run for uid, run in self._memory.held.items()}
        keys = map(self._key_at, numbers)
        return Selection([held.get(key, key) for key in keys], self._store.path if self._store else None)

    def check(self) -> None:
        """Reads every stored run's checksum, and raises `InputError` at the first damage."""
        if self._store is not None:
            for key in self._keys:
                if key > 0:
                    self._store.packed(key)

    def unresolved(self, *, with_failures: bool = True) -> Selection:
        """The runs that lack a verdict or, `with_failures`, their kinds of failure. It is for `resolve_runs`."""
        keys = set(self._store.unresolved_ids(self._last_id, with_failures)) if self._store else set()
        for key, row in self._own_rows.items():
            if row.outcome is None or (with_failures and not has_all_failures(row.failure)):
                keys.add(key)
            else:
                keys.discard(key)
        return self.selection([number for number, key in enumerate(self._keys) if key in keys] if keys else [])

    def apply(self, resolutions: Iterable[Resolution] | None) -> None:
        """Takes in the verdicts and kinds of failure that `resolve_runs` has worked out."""
        for resolution in resolutions or ():
            if (key := self._key_of(resolution.uid)) is not None:
                self._resolutions.setdefault(resolution.uid, []).append(resolution)
                self._set_row(key, resolution.apply_to_row(self._row(key)))
                if (run := self._memory.find(resolution.uid)) is not None:
                    resolution.apply_to_run(run)

    def refresh(self) -> bool:
        """Picks up what other processes have written, and returns whether there was anything. New runs go last."""
        file = self.path or self.spool
        if file is None or not has_content(file):
            return False
        if not self._is_queue_stuck:
            self._is_queue_stuck = bool(queue.settle(file, older_than_s=_QUEUE_OVERDUE_S))
        if self._store is None or self._state is None or self._store.is_detached:
            self._read_rewritten_file()
            return True
        with self._store.reading():
            state = self._store.state()
            if state == self._state:
                return False
            ids, self._curves = self._store.ids(state), self._store.curves(state)
        if state.rewrites != self._state.rewrites:
            self._read_rewritten_file()
            return True
        fresh = ids[len(ids) - (state.run_count - self._state.run_count) :]
        self._set_keys(ids if isinstance(self._keys, range) else [*self._keys, *fresh])
        self._state, self._last_id = state, state.last_id
        return True

    def close(self) -> None:
        """Lets go of the file."""
        if self._store is not None:
            self._store.close()

    def _as_stored(self, number: int) -> Run:
        """The run of a number, from memory or the file, with nothing simulated."""
        key = self._key_at(number)
        uid = self._row(key).uid
        run = self._memory.find(uid)
        if run is None:
            assert self._store is not None
            run = self._store.load(key)
            self._memory.add_unchanged(run, is_in_file=True)
        for resolution in self._resolutions.get(uid, ()):
            resolution.apply_to_run(run)
        return run

    def _keep_verdict(self, run: Run, key: int) -> None:
        """Notes the verdict of a run whose row has none, so that it outlasts the run in memory."""
        if self._row(key).outcome is None and run.outcome is not None:
            steps = Columns(run.steps.arrays())
            self.apply([Resolution(run.uid, len(run.steps), run.outcome, failure=run.failure_text, steps=steps)])

    def _keep_as_it_is(self, run: Run, key: int) -> None:
        """Brings a listed run's row up to date, and holds the run in memory if it differs from the file's."""
        self._keep_verdict(run, key)
        self._set_row(key, Row.of(run))
        self._memory.track(run, is_in_file=key > 0)

    def _notice_changes(self) -> None:
        """Keeps every loaded run that its holder has changed."""
        for run in list(self._memory.loaded.values()):
            self._notice_change(run)

    def _notice_change(self, run: Run) -> None:
        """Keeps a run if its holder has changed it, even one that another process has since deleted from the file."""
        if run.uid in self._memory.removed or not self._memory.is_untracked(run):
            return
        key = self._key_of(run.uid)
        if key is None:
            key = self._insert(len(self), Row.of(run))
        if self._number_of(key) is not None:
            self._keep_as_it_is(run, key)

    def _read_rewritten_file(self) -> None:
        """Reads the file again after another process has rewritten it, keeping the changes to loaded runs."""
        self._notice_changes()
        self._read_file()

    def _read_file(self) -> None:
        """Connects to the file afresh, and lists its runs and curves."""
        file = self.path or self.spool
        assert file is not None
        with contextlib.ExitStack() as on_failure:
            store = on_failure.enter_context(Store(file))
            with store.reading():
                state = store.state()
                ids, curves = store.ids(state), store.curves(state)
            on_failure.pop_all()
        if self._store is not None:
            self._store.close()
        self._store, self._state, self._last_id, self._curves = store, state, state.last_id, curves
        self._stored_rows, self._own_rows, self._own_keys = {}, {}, {}
        self._list_runs(store, ids)
        resolutions, self._resolutions = self._resolutions, {}
        self.apply(each for found in resolutions.values() for each in found)

    def _list_runs(self, store: Store, ids: Sequence[int]) -> None:
        """Makes the list of runs from a file's ids, with the unsaved changes laid over it."""
        gone = {store.id_of(uid) for uid in self._memory.removed}
        self._set_keys([key for key in ids if key not in gone] if gone else ids)
        self._memory.catch_up(store)
        for uid, run in self._memory.held.items():
            if (key := store.id_of(uid)) is None:
                self._insert(len(self), Row.of(run))
                self._memory.bases.pop(uid, None)
            else:
                self._set_row(key, Row.of(run))


def has_content(path: Path) -> bool:
    """Whether a file exists and is not empty."""
    try:
        return path.stat().st_size > 0
    except OSError:
        return False
