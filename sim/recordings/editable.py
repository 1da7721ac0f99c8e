"""A recording that is being edited: the runs of a file, plus changes that stay out of that file until `save`."""

import contextlib
import copy
import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from ..core.learning import Curve
from ..core.run import Run
from ..core.system.writes import Submit, Write
from .autosave import Autosave
from .changes import Signature, copy_to_write
from .file.store import Packed, Store
from .file.summary import Row
from .recording import Recording, has_content
from .writer import write_packed

_NOT_IN_SNAPSHOTS = ("_memory", "_recent", "_autosave", "_store", "_has_saved", "_spool_removal")
_NO_RUN = ""  # No run has this uid. Among those that are not autosaved, it makes the next autosave due.


class Removed(NamedTuple):
    """A run that was taken out, and its number then, for `EditableRecording.put_back`."""

    run: Run
    number: int


class EditableRecording(Recording):
    """A recording whose runs can be added, changed and removed, with an autosave until they are saved.

    Removing and saving can change the numbers of runs, as refreshing can.
    """

    def __init__(self, runs: Iterable[Run] = (), curves: Iterable[Curve] = ()) -> None:
        """A recording with no file yet. `runs` and `curves` can be had again elsewhere, so they are no changes."""
        super().__init__(runs, curves)
        self._added_curves: list[Curve] = []
        self._autosave: Autosave | None = None
        self._has_saved = False
        self._saving_curve_count = 0

    @property
    def is_dirty(self) -> bool:
        """Whether it has changes that are not saved."""
        return super().is_dirty or bool(self._memory.removed or self._added_curves)

    @property
    def is_detached(self) -> bool:
        """Whether its file has been deleted or replaced since it was read."""
        return self._store is not None and self._store.is_detached

    @property
    def curves(self) -> list[Curve]:
        """The file's curves, then those that were added."""
        return self._curves + self._added_curves

    def refresh(self) -> bool:
        """Picks up what other processes have written, unless a save is under way. True if there was anything."""
        return not self._memory.is_saving and super().refresh()

    def add(self, run: Run) -> int:
        """Appends a run and returns its number. Call `update` when it has grown or changed."""
        number = self.index_of(run.uid)
        if number is None:
            self.put_back(Removed(run, len(self)))
            return len(self) - 1
        self.update(run)
        return number

    def add_curve(self, curve: Curve) -> None:
        """Appends a curve."""
        self._added_curves.append(curve)
        self._memory.not_autosaved.add(_NO_RUN)
        self.revision += 1

    def update(self, run: Run) -> None:
        """Takes note of changes to a run. A verdict, a kind of failure or a bulk attempt's frames are no change."""
        key = self._key_of(run.uid)
        if key is None or (number := self._number_of(key)) is None:
            if run.uid not in self._memory.removed and key is None:
                self.add(run)
            return
        if key > 0 and run.uid not in self._memory.bases:
            self.load(number)
        self._keep_as_it_is(run, key)

    def remove(self, uid: str) -> Removed:
        """Takes a run out. Its branches hold their own past, so they stay whole."""
        number = self.index_of(uid)
        if number is None:
            raise InputError("That run is no longer in this recording. Choose another.")
        run = self.load(number)
        self._set_keys([*self._keys[:number], *self._keys[number + 1 :]])
        self._memory.remove(uid)
        return Removed(run, number)

    def put_back(self, removed: Removed) -> None:
        """Undoes `remove`: the run gets its old number again."""
        run = removed.run
        if self.index_of(run.uid) is None:
            key = self._insert(removed.number, Row.of(run), self._key_of(run.uid))
            self._memory.put_back(run, is_in_file=key > 0)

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
        if is_own and has_content(target):
            self.refresh()
            self._memory.write(target, self._resolutions, self._added_curves)
        else:
            with contextlib.suppress(InputError):  # A damaged file must not stop the work from being saved elsewhere.
                self.refresh()
            write_packed(target, self._intact_runs(faults), self.curves, replaces=not is_own)
        self.path, self.source = target, None
        self._memory.mark_saved()
        self._added_curves, self._resolutions = [], {}
        self._read_file()
        self._has_saved = True
        self.autosave()
        if faults:
            raise InputError(f"{target.name} was saved without {len(faults):,} unreadable runs. {faults[0]}")

    def begin_save(self) -> "EditableRecording":
        """A snapshot that another thread may `save` while this recording goes on changing. Give it to `end_save`."""
        self._notice_changes()
        snapshot = EditableRecording()
        for name, value in vars(self).items():
            if name not in _NOT_IN_SNAPSHOTS:
                setattr(snapshot, name, copy.copy(value))
        if self._store is not None:
            snapshot._store = self._store.lent() if self.is_detached else Store(self._store.path)
        snapshot._memory = self._memory.begin_save()
        if self.is_detached:  # These may be all that is left of the file.
            for run in list(self._memory.loaded.values()):
                snapshot._recent.append(copy_to_write(run))
                snapshot._memory.loaded[run.uid] = snapshot._recent[-1]
        self._saving_curve_count = len(self._added_curves)
        return snapshot

    def end_save(self, snapshot: "EditableRecording", submit: Submit = Write.now) -> None:
        """Takes in how a snapshot's save went, well or badly. What has changed since `begin_save` stays unsaved."""
        snapshot.close()
        self._notice_changes()
        self._memory.end_save(has_saved=snapshot._has_saved)
        if snapshot._has_saved:
            del self._added_curves[: self._saving_curve_count]
            self.path, self.source = snapshot.path, None
            self._read_file()
            self.autosave(submit)
        else:
            for run in list(self._memory.held.values()):  # Those held only for the save's sake are let go.
                self.update(run)

    def autosave(self, submit: Submit = Write.now) -> None:
        """Writes what has changed since the last call to the data folder. With nothing new it does nothing."""
        changes = self._memory
        if not self.is_dirty:
            self._end_autosave(submit, keeps=False)
            changes.not_autosaved.clear()
            return
        if self._autosave is not None and not changes.not_autosaved:
            return
        uids = set(changes.not_autosaved if self._autosave else changes.changed)
        self._autosave = self._autosave or Autosave()
        origin = self.path or self.source
        facts = {
            "title": self.title,
            "origin": str(origin) if origin else None,
            "address": self.address,
            "removed": sorted(changes.removed),
            "bases": {uid: changes.bases[uid] for uid in changes.changed | changes.removed if uid in changes.bases},
        }
        work = functools.partial(
            self._autosave.write,
            [copy_to_write(run) for run in changes.changed_runs() if run.uid in uids],
            dropped_uids=uids - changes.changed,
            curves=list(self._added_curves),
            facts=facts,
        )
        changes.not_autosaved.clear()
        submit(Write(work, failed=lambda _: changes.not_autosaved.update(uids, [_NO_RUN])))

    def close(self, *, keep_autosave: bool = False, submit: Submit = Write.now) -> None:
        """Lets go of the file and drops unsaved changes, unless `keep_autosave` offers them at the next start."""
        self._end_autosave(submit, keeps=keep_autosave)
        super().close()

    def recover(self, autosave: Autosave, runs: list[Run], removed: list[str], bases: dict[str, Signature]) -> None:
        """Makes an abandoned autosave's changes again, and takes it over."""
        changes = self._memory
        for run in runs:
            self.add(run)
        for uid in removed:
            if (number := self.index_of(uid)) is not None and Signature.of(self.load(number)) == bases.get(uid):
                self.remove(uid)
        changes.bases |= {uid: base for uid, base in bases.items() if uid in changes.changed and uid in changes.bases}
        self._autosave = autosave

    def _intact_runs(self, faults: list[InputError]) -> Iterator[Packed]:
        """Every run, packed for a new file. The errors of those that the old file has damaged are added to `faults`."""
        for number, key in enumerate(self._keys):
            try:
                yield self._packed(number)
            except InputError as error:
                if key in self._own_rows and self._own_rows[key].uid in self._memory.held:
                    raise
                faults.append(error)

    def _packed(self, number: int) -> Packed:
        """A run ready to be written: copied from the file if it is unchanged, and else packed anew."""
        key = self._keys[number]
        row = self._row(key)
        if self._store is not None and row.uid not in self._memory.held:
            if self._store.is_detached and (run := self._memory.loaded.get(row.uid)) is not None:
                return Packed.of(run)
            packed = self._store.packed(key)
            if packed.row.outcome == row.outcome:
                packed.row.failure = row.failure
                return packed
        return Packed.of(self._as_stored(number))

    def _end_autosave(self, submit: Submit, *, keeps: bool) -> None:
        """Deletes its autosave if it has one, or only lets go of it."""
        if (autosave := self._autosave) is not None:
            self._autosave = None
            submit(Write(autosave.release if keeps else autosave.delete))
