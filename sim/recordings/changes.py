"""What a user has changed in a recording's runs, and merging that with what another window saved meanwhile."""

import copy
import dataclasses
import uuid
import weakref
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..core.learning import Curve
from ..core.run import ACTORS, Run, has_all_failures
from .file.chunks import to_json
from .file.store import Packed, Store, writing_to
from .resolving import Resolution

_ANNOTATIONS = ("name", "note", "markers")
_MUTABLE_FIELDS = ("frames", "steps", "extras", "edits", "checkpoints", "assets", "markers", "info")
_RUN_FIELDS = tuple(field.name for field in dataclasses.fields(Run))


def copy_to_write(run: Run) -> Run:
    """Copies a run for another thread to write. The two share nothing that can change."""
    return dataclasses.replace(run, **{name: copy.copy(getattr(run, name)) for name in _MUTABLE_FIELDS})


def play_digest(run: Run) -> int:
    """A number that changes when a run is played on or edited. Saved findings store it, so it must stay as it is."""
    edits = [(edit.kind, int(edit.frame), *map(float, edit.values)) for edit in run.edits]
    return zlib.crc32(run.actions.astype("<f8").tobytes(), zlib.crc32(repr(edits).encode()))


class Signature(NamedTuple):
    """The parts of a run that a user can change. Verdicts and frames that follow from the actions are left out."""

    name: str
    note: str
    markers: tuple[str, ...]
    content: int

    @classmethod
    def of(cls, run: Run) -> "Signature":
        """The signature of a run as it is now."""
        info = {key: value for key, value in run.info.items() if key != ACTORS}  # That follows from the parents.
        facts = to_json([run.agent, run.labels, info, [dataclasses.astuple(edit) for edit in run.edits]])
        content = zlib.crc32(run.actions.tobytes(), zlib.crc32(facts.encode()))
        return cls(run.name, run.note, tuple(to_json(dataclasses.astuple(marker)) for marker in run.markers), content)


class Changes:
    """The runs of a recording that are in memory, and how they differ from its file. All go by their uids.

    Attributes:
        held: Runs that the file lacks or has differently.
        loaded: Runs as the file has them, for as long as a caller keeps them.
        bases: Each run as it was before any change. Added runs have none.
        not_autosaved: Runs that were changed, removed or put back since the last autosave.
    """

    def __init__(self) -> None:
        self.held: dict[str, Run] = {}
        self.loaded: weakref.WeakValueDictionary[str, Run] = weakref.WeakValueDictionary()
        self.bases: dict[str, Signature] = {}
        self.changed: set[str] = set()
        self.removed: set[str] = set()
        self.not_autosaved: set[str] = set()
        self.is_saving = False
        self._being_written: dict[str, Signature] = {}
        self._being_removed: set[str] = set()

    def find(self, uid: str) -> Run | None:
        """The run of this uid, if it is in memory."""
        return self.held.get(uid) or self.loaded.get(uid)

    def changed_runs(self) -> list[Run]:
        """The runs that differ from the file, or are new to it."""
        return [run for uid, run in self.held.items() if uid in self.changed]

    def add_unchanged(self, run: Run, *, is_in_file: bool) -> None:
        """Takes in a run as it was read or given, as the base for telling later changes."""
        if is_in_file:
            self.loaded[run.uid] = run
        else:
            self.held[run.uid] = run
        self.bases[run.uid] = Signature.of(run)

    def track(self, run: Run, *, is_in_file: bool) -> None:
        """Takes note of a run as it is now. One that is back as it was no longer counts as changed."""
        is_changed = run.uid not in self.bases or Signature.of(run) != self.bases[run.uid]
        if is_changed or run.uid in self.changed:
            self.not_autosaved.add(run.uid)
        if is_changed:
            self.changed.add(run.uid)
        else:
            self.changed.discard(run.uid)
        if is_changed or not is_in_file or self.is_saving:  # During a save, the file's copy may be about to change.
            self.held[run.uid] = run
        else:
            self.held.pop(run.uid, None)
            self.loaded[run.uid] = run

    def is_untracked(self, run: Run) -> bool:
        """Whether a caller has changed a run without saying so."""
        return run.uid in self.bases and run.uid not in self.changed and Signature.of(run) != self.bases[run.uid]

    def remove(self, uid: str) -> None:
        """Takes note that a run was removed."""
        self.held.pop(uid, None)
        self.changed.discard(uid)
        if uid in self.bases:
            self.removed.add(uid)
        self.not_autosaved.add(uid)

    def put_back(self, run: Run, *, is_in_file: bool) -> None:
        """Takes note that a run was added, or its removal undone."""
        self.removed.discard(run.uid)
        self.not_autosaved.add(run.uid)
        self.track(run, is_in_file=is_in_file)

    def write(self, path: Path, resolutions: Mapping[str, list[Resolution]], curves: Iterable[Curve]) -> None:
        """Merges the changes into a file, in one transaction. A run that another window has changed is not removed."""
        ours = {run.uid: (run, Packed.of(run)) for run in self.changed_runs()}
        with writing_to(path) as store:
            for uid in self.removed:
                if (theirs := store.find(uid)) is not None and Signature.of(theirs) == self.bases[uid]:
                    store.delete(uid)
            for uid, (run, packed) in ours.items():
                theirs = store.find(uid)
                merged = run if theirs is None else _merge(self.bases.get(uid), ours=run, theirs=theirs)
                store.put(packed if merged is run else Packed.of(merged))
            for uid in resolutions.keys() - ours.keys():
                if (run_id := store.id_of(uid)) is not None:
                    _write_resolutions(store, run_id, resolutions[uid])
            for curve in curves:
                store.put_curve(curve)

    def mark_saved(self) -> None:
        """Takes note that the file now holds every change."""
        self.loaded.update(self.held)
        self.held, self.changed, self.removed, self.not_autosaved = {}, set(), set(), set()

    def begin_save(self) -> "Changes":
        """A copy of the changes for another thread to write, which shares nothing that can change."""
        snapshot = Changes()
        snapshot.bases, snapshot.changed, snapshot.removed = dict(self.bases), set(self.changed), set(self.removed)
        snapshot.held = {uid: copy_to_write(run) for uid, run in self.held.items()}
        self._being_written = {uid: Signature.of(run) for uid, run in self.held.items()}
        self._being_removed, self.is_saving = set(self.removed), True
        return snapshot

    def end_save(self, *, has_saved: bool) -> None:
        """Ends a save in the background. If it worked, changes now count from what it wrote."""
        self.is_saving = False
        if not has_saved:
            return
        self.bases = {
            uid: base for uid, base in self.bases.items() if uid not in self._being_removed
        } | self._being_written
        self.removed = (self.removed - self._being_removed) | (self._being_written.keys() - self.held.keys())
        self.loaded.update(self.held)
        self.held = {uid: run for uid, run in self.held.items() if Signature.of(run) != self.bases.get(uid)}
        self.not_autosaved |= self.changed | self.removed | self.held.keys()
        self.changed = set(self.held)

    def catch_up(self, store: Store) -> None:
        """Brings the unchanged runs up to date with the file: in place, since a viewer may be showing one."""
        ours = self.held.keys() | self.removed
        self.bases = {uid: base for uid, base in self.bases.items() if uid in ours}
        for uid, run in list(self.loaded.items()):
            if uid not in ours and (stored := store.find(uid)) is not None:
                self.bases[uid] = Signature.of(stored)
                has_same_steps = self.bases[uid].content == Signature.of(run).content
                for name in _ANNOTATIONS if has_same_steps else _RUN_FIELDS:
                    setattr(run, name, getattr(stored, name))


def _write_resolutions(store: Store, run_id: int, resolutions: list[Resolution]) -> None:
    """Stores the verdict and kinds of failure that were worked out for a run, where the file lacks them."""
    stored = store.row(run_id)
    if stored.outcome is None:
        run = store.load(run_id)
        for resolution in resolutions:
            resolution.apply_to_run(run)
        store.put(Packed.of(run))
    elif not has_all_failures(stored.failure):
        store.put_failure(run_id, resolutions[-1].apply_to_row(stored).failure)


def _is_in_conflict(part: str, base: Signature, mine: Signature, other: Signature) -> bool:
    """Whether two windows have both changed one part of a run, each in its own way."""
    return len({getattr(signature, part) for signature in (base, mine, other)}) == 3


def _merge(base: Signature | None, ours: Run, theirs: Run) -> Run:
    """What to store for a run that two windows may have changed since `base`.

    Changes to different parts are joined. If both changed one part, ours becomes a run of its own, so both are kept.
    """
    mine, other = Signature.of(ours), Signature.of(theirs)
    if other in (base, mine):
        return ours
    if base is None or any(_is_in_conflict(part, base, mine, other) for part in ("name", "note", "content")):
        return dataclasses.replace(ours, uid=uuid.uuid4().hex)
    dropped = set(base.markers) - (set(mine.markers) & set(other.markers))
    markers = dict(zip(mine.markers + other.markers, ours.markers + theirs.markers, strict=True))
    return dataclasses.replace(
        theirs if mine.content == base.content else ours,
        name=theirs.name if mine.name == base.name else ours.name,
        note=theirs.note if mine.note == base.note else ours.note,
        markers=sorted((marker for key, marker in markers.items() if key not in dropped), key=lambda m: m.frame),
    )
