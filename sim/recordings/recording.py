"""An open recording: the runs of a file, plus changes that stay out of that file until `save`."""

import collections
import contextlib
import copy
import functools
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..core import notebook
from ..core.address import SceneSpec
from ..core.columns import Columns
from ..core.errors import InputError
from ..core.learning import Curve
from ..core.run import Run, has_all_failures
from ..core.system.inputs import note_input
from ..core.system.scratch import scratch_for
from .autosave import Autosave
from .changes import Changes, Signature
from .file import queue
from .file.schema import SUFFIX
from .file.store import Packed, State, Store
from .file.summary import Row
from .listing import Listing
from .resolving import Resolution, complete_attempt
from .selection import Selection
from .writer import write_packed

_QUEUE_OVERDUE_S = 2.0  # A live writer has emptied its queue by then.
_RECENT_RUNS = 4  # Loaded runs that are kept alive, so that a change to one is noticed even if the caller lets it go.


class Removed(NamedTuple):
    """What `Recording.put_back` needs to undo a removal."""

    run: Run
    number: int


class Recording(Listing):
    """Runs are numbered from 0. Removing, refreshing and saving can change numbers, but never a run's `uid`.

    Attributes:
        path: The `.playhead` file that `save` writes to, or None if there is none yet.
        source: The file or folder that the runs were imported from, if they were.
        address: The scene that the user named for an import.
        spool: For an import, the temporary recording that holds its runs.
        is_arriving: Whether the import is still under way.
        warnings: What an import left out, a line each.
    """

    def __init__(self, runs: Iterable[Run] = (), curves: Iterable[Curve] = ()) -> None:
        """`runs` and `curves` can be had again from elsewhere, so they do not count as changes."""
        super().__init__()
        self.path: Path | None = None
        self.source: Path | None = None
        self.address = ""
        self.spool: Path | None = None
        self.is_arriving = False
        self.warnings: list[str] = []
        self._state: State | None = None
        self._changes = Changes()
        self._recent: collections.deque[Run] = collections.deque()
        self._resolutions: dict[str, list[Resolution]] = {}
        self._added_curves: list[Curve] = []
        self._autosave: Autosave | None = None
        self._has_saved = self._is_queue_stuck = False
        self._saving_curve_count = 0
        for run in runs:
            self._changes.add_unchanged(run, is_in_file=False)
            self._insert(len(self), Row.of(run))
        self._curves = list(curves)

    @classmethod
    def open(cls, path: Path, *, missing_ok: bool = False) -> Self:
        """Opens a `.playhead` file. With `missing_ok`, one that does not exist yet is empty until `refresh`."""
        recording = cls()
        recording.path = path.absolute()
        note_input(path)
        if not missing_ok or _has_content(path):
            recording.warnings += queue.settle(recording.path)
            recording._attach()
        return recording

    @classmethod
    def for_import(cls, source: Path, address: str) -> Self:
        """An empty recording. `refresh` takes in what is written to its `spool`, which lasts as long as it does."""
        recording = cls()
        note_input(source)
        holding = contextlib.ExitStack()
        spool = holding.enter_context(scratch_for(Path(tempfile.gettempdir(), f"playhead-import{SUFFIX}")))
        weakref.finalize(recording, holding.close)
        spool.touch(0o600, exist_ok=False)
        Store(spool, to_write=True).close()
        recording.source, recording.address = source.absolute(), address
        recording.spool, recording.is_arriving = spool, True
        return recording

    def end_import(self, warnings: Iterable[str]) -> None:
        self.refresh()
        self.warnings += warnings
        self.is_arriving = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Unsaved changes belong to one window, and cannot be sent."""
        if self.is_dirty:
            raise TypeError("A recording with unsaved changes cannot be pickled. Send its runs instead.")
        if self.path is not None:
            return functools.partial(Recording.open, missing_ok=True), (self.path,)
        origin = {"source": self.source, "address": self.address, "warnings": self.warnings}
        return Recording, ([self._stored(number) for number in range(len(self))], self.curves), origin

    def __iter__(self) -> Iterator[Run]:
        return map(self.load, range(len(self)))

    def __repr__(self) -> str:
        curves = f", {len(self.curves):,} curve{'s' * (len(self.curves) > 1)}" if self.curves else ""
        return f"<Recording {self.title!r}: {len(self):,} run{'s' * (len(self) != 1)}{curves}>"

    def _repr_html_(self) -> str:
        return notebook.recording_html(self)

    def to_dataframe(self) -> Any:
        """A pandas table with a row per run, whose columns are the keys of `playhead inspect --json`."""
        return notebook.recording_table(self)

    @property
    def title(self) -> str:
        named = self.path or self.source
        return named.name if named else "Untitled"

    @property
    def is_dirty(self) -> bool:
        return bool(self._changes.changed or self._changes.removed or self._added_curves)

    @property
    def is_detached(self) -> bool:
        """Whether its file has been deleted or replaced since it was read."""
        return self._store is not None and self._store.is_detached

    @property
    def curves(self) -> list[Curve]:
        return self._curves + self._added_curves

    def spec_of(self, number: int) -> SceneSpec:
        """A run's scene. Unlike `load`, this never simulates."""
        return self._stored(number).spec

    def load(self, number: int) -> Run:
        """The same object for as long as anyone holds it. A bulk attempt's frames are simulated when first read."""
        run = self._stored(number)
        if run.frames.is_ready and not run.has_frames and len(run.steps):
            complete_attempt(run)
            if self._row(self._keys[number]).outcome is None:
                self.update(run)
        if not any(run is each for each in self._recent):
            self._recent.append(run)
        if len(self._recent) > _RECENT_RUNS:
            self._notice_change(self._recent.popleft())
        return run

    def selection(self, numbers: Iterable[int]) -> Selection:
        """Runs in a form that is cheap to send to a job."""
        held = {self._own_keys[uid]: run for uid, run in self._changes.held.items()}
        keys = map(self._key_at, numbers)
        return Selection([held.get(key, key) for key in keys], self._store.path if self._store else None)

    def check(self) -> None:
        """Reads every stored run's checksum, and raises `InputError` at the first damage."""
        if self._store is not None:
            for key in (key for key in self._keys if key > 0):
                self._store.packed(key)

    def add(self, run: Run) -> int:
        """Appends a run and returns its number. Call `update` when it has grown or changed."""
        number = self.index_of(run.uid)
        if number is None:
            self.put_back(Removed(run, len(self)))
            return len(self) - 1
        self.update(run)
        return number

    def add_curve(self, curve: Curve) -> None:
        self._added_curves.append(curve)
        self._changes.not_autosaved.add("")  # No run has this uid, but the next autosave is due.
        self.revision += 1

    def update(self, run: Run) -> None:
        """Takes note of changes to a run. A verdict, a kind of failure or a bulk attempt's frames are no change."""
        key = self._key_of(run.uid)
        if key is None or (number := self._number_of(key)) is None:
            if run.uid not in self._changes.removed and key is None:
                self.add(run)
            return
        if key > 0 and run.uid not in self._changes.bases:
            self.load(number)
        if self._row(key).outcome is None and run.outcome is not None:  # Keep the verdict after the run is let go.
            steps = Columns(run.steps.arrays())
            self.apply([Resolution(run.uid, len(run.steps), run.outcome, run.failure_text, steps)])
        self._set_row(key, Row.of(run))
        self._changes.track(run, is_in_file=key > 0)

    def remove(self, uid: str) -> Removed:
        """Takes a run out. Its branches hold their own past, so they stay whole."""
        number = self.index_of(uid)
        if number is None:
            raise InputError("That run is no longer in this recording. Choose another.")
        run = self.load(number)
        self._set_keys([*self._keys[:number], *self._keys[number + 1 :]])
        self._changes.remove(uid)
        return Removed(run, number)

    def put_back(self, removed: Removed) -> None:
        run = removed.run
        if self.index_of(run.uid) is None:
            key = self._insert(removed.number, Row.of(run), self._key_of(run.uid))
            self._changes.put_back(run, is_in_file=key > 0)

    def unresolved(self, *, with_failures: bool = True) -> Selection:
        """The argument for `resolve_runs`. It is empty if nothing is left to work out."""
        keys = set(self._store.unresolved_ids(self._last_id, with_failures)) if self._store else set()
        for key, row in self._own_rows.items():
            is_lacking = row.outcome is None or (with_failures and not has_all_failures(row.failure))
            (keys.add if is_lacking else keys.discard)(key)
        return self.selection(number for number, key in enumerate(self._keys if keys else ()) if key in keys)

    def apply(self, resolutions: Iterable[Resolution] | None) -> None:
        for resolution in resolutions or ():
            if (key := self._key_of(resolution.uid)) is not None:
                self._resolutions.setdefault(resolution.uid, []).append(resolution)
                self._set_row(key, resolution.apply_to_row(self._row(key)))
                if (run := self._changes.in_memory(resolution.uid)) is not None:
                    resolution.apply_to_run(run)

    def refresh(self) -> bool:
        """Picks up what other processes have written, and returns whether there was anything. New runs go last."""
        if (file := self.path or self.spool) is None or not _has_content(file) or self._changes.is_saving:
            return False
        if not self._is_queue_stuck:
            self._is_queue_stuck = bool(queue.settle(file, older_than_s=_QUEUE_OVERDUE_S))
        if self._store is None or self._state is None or self._store.is_detached:
            self._notice_changes()
            self._attach()
            return True
        with self._store.reading():
            state = self._store.state()
            if state == self._state:
                return False
            ids, self._curves = self._store.ids(state), self._store.curves(state)
        if state.rewrites != self._state.rewrites:
            self._notice_changes()
            self._attach()
            return True
        fresh = ids[len(ids) - (state.run_count - self._state.run_count) :]
        self._set_keys(ids if isinstance(self._keys, range) else [*self._keys, *fresh])
        self._state, self._last_id = state, state.last_id
        return True

    def save(self, path: str | os.PathLike[str] | None = None) -> None:
        """Writes all changes or none. To its own file, it keeps what others have written; another file is replaced."""
        target = self.path if path is None else Path(path).absolute()
        if target is None:
            raise InputError("This recording has no file yet. Choose a name for it.")
        if self.is_arriving:
            raise InputError(f"{self.title} is still being read. Save it when all its runs have arrived.")
        is_own = self.path is not None and target.resolve() == self.path.resolve()
        faults: list[InputError] = []
        self._notice_changes()
        if is_own and _has_content(target):
            self.refresh()
            self._changes.write(target, self._resolutions, self._added_curves)
        else:
            with contextlib.suppress(InputError):  # A damaged file must not stop the work from being saved elsewhere.
                self.refresh()
            write_packed(target, self._intact_runs(faults), self.curves, replaces=not is_own)
        self.path, self.source = target, None
        self._changes.mark_saved()
        self._added_curves, self._resolutions = [], {}
        self._attach()
        self._has_saved = True
        self.autosave()
        if faults:
            raise InputError(f"{target.name} was saved without {len(faults):,} unreadable runs. {faults[0]}")

    def begin_save(self) -> "Recording":
        """A snapshot that another thread may `save` while this recording goes on changing. Give it to `end_save`.

        It needs a connection of its own, so a recording that `is_detached` can only `save` itself.
        """
        self._notice_changes()
        snapshot = Recording()
        own = ("_changes", "_recent", "_autosave", "_store", "_has_saved")
        vars(snapshot).update({name: copy.copy(value) for name, value in vars(self).items() if name not in own})
        snapshot._store = Store(self._store.path) if self._store else None
        snapshot._changes = self._changes.begin_save()
        self._saving_curve_count = len(self._added_curves)
        return snapshot

    def end_save(self, snapshot: "Recording") -> None:
        """Whether the snapshot's save worked or failed. What has changed since `begin_save` stays unsaved."""
        snapshot.close()
        self._notice_changes()
        self._changes.end_save(has_saved=snapshot._has_saved)
        if snapshot._has_saved:
            del self._added_curves[: self._saving_curve_count]
            self.path, self.source = snapshot.path, None
            self._attach()
            self.autosave()
        else:
            for run in list(self._changes.held.values()):  # Those held only for the save's sake are let go.
                self.update(run)

    def autosave(self) -> None:
        """Writes what has changed since the last call to the data folder. With nothing new it does nothing."""
        changes = self._changes
        if not self.is_dirty:
            self._drop_autosave()
        elif changes.not_autosaved or self._autosave is None:
            uids = changes.not_autosaved if self._autosave else changes.changed
            self._autosave = self._autosave or Autosave.start()
            changes.not_autosaved |= uids
            origin = self.path or self.source
            facts = {
                "title": self.title,
                "origin": str(origin) if origin else None,
                "address": self.address,
                "removed": sorted(changes.removed),
                "bases": {uid: changes.bases[uid] for uid in changes.changed | changes.removed if uid in changes.bases},
            }
            runs = [run for run in changes.changed_runs() if run.uid in uids]
            self._autosave.write(runs, uids - changes.changed, self._added_curves, facts)
        changes.not_autosaved.clear()

    def close(self, *, keep_autosave: bool = False) -> None:
        """Drops unsaved changes, unless `keep_autosave` leaves the last autosave to be offered at the next start."""
        if keep_autosave and self._autosave is not None:
            self._autosave.release()
            self._autosave = None
        self._drop_autosave()
        if self._store is not None:
            self._store.close()

    def recover(self, autosave: Autosave, runs: list[Run], removed: list[str], bases: dict[str, Signature]) -> None:
        """Makes an abandoned autosave's changes again, and takes it over."""
        changes = self._changes
        for run in runs:
            self.add(run)
        for uid in removed:
            if (number := self.index_of(uid)) is not None and Signature.of(self.load(number)) == bases.get(uid):
                self.remove(uid)
        changes.bases |= {uid: base for uid, base in bases.items() if uid in changes.changed and uid in changes.bases}
        self._autosave = autosave

    def _notice_changes(self) -> None:
        """Catches up on runs that have changed since their last `update`, before the file is read over them."""
        for run in list(self._changes.loaded.values()):
            self._notice_change(run)

    def _notice_change(self, run: Run) -> None:
        if self._changes.is_untracked(run):
            self.update(run)

    def _stored(self, number: int) -> Run:
        key = self._key_at(number)
        uid = self._row(key).uid
        run = self._changes.in_memory(uid)
        if run is None:
            assert self._store is not None
            run = self._store.load(key)
            self._changes.add_unchanged(run, is_in_file=True)
        for resolution in self._resolutions.get(uid, ()):
            resolution.apply_to_run(run)
        return run

    def _intact_runs(self, faults: list[InputError]) -> Iterator[Packed]:
        for number, key in enumerate(self._keys):
            try:
                yield self._packed(number)
            except InputError as error:
                if key in self._own_rows and self._own_rows[key].uid in self._changes.held:
                    raise
                faults.append(error)

    def _packed(self, number: int) -> Packed:
        key = self._keys[number]
        row = self._row(key)
        if self._store is not None and row.uid not in self._changes.held:
            if self._store.is_detached and (run := self._changes.loaded.get(row.uid)) is not None:
                return Packed.of(run)
            packed = self._store.packed(key)
            if packed.row.outcome == row.outcome:
                packed.row.failure = row.failure
                return packed
        return Packed.of(self._stored(number))

    def _attach(self) -> None:
        """Reads the file afresh, and lays the unsaved changes over it."""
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
        gone = {store.id_of(uid) for uid in self._changes.removed}
        self._set_keys([key for key in ids if key not in gone] if gone else ids)
        self._changes.catch_up(store)
        for uid, run in self._changes.held.items():
            if (key := store.id_of(uid)) is None:
                self._insert(len(self), Row.of(run))
                self._changes.bases.pop(uid, None)
            else:
                self._set_row(key, Row.of(run))
        resolutions, self._resolutions = self._resolutions, {}
        self.apply(each for found in resolutions.values() for each in found)

    def _drop_autosave(self) -> None:
        if self._autosave is not None:
            self._autosave.delete()
            self._autosave = None


def _has_content(path: Path) -> bool:
    try:
        return path.stat().st_size > 0
    except OSError:
        return False
