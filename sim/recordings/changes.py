"""What a user has changed in a run, and merging that with what another window saved meanwhile."""

import dataclasses
import uuid
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..core.learning import Curve
from ..core.run import Run
from .file.chunks import to_json
from .file.store import Packed, Store
from .resolving import Resolution


class Signature(NamedTuple):
    """The parts of a run that a user can change. Verdicts and frames that follow from the actions are left out."""

    name: str
    note: str
    markers: tuple[str, ...]
    content: int

    @classmethod
    def of(cls, run: Run) -> "Signature":
        facts = to_json([run.agent, run.labels, run.info, [dataclasses.astuple(edit) for edit in run.edits]])
        content = zlib.crc32(run.actions.tobytes(), zlib.crc32(facts.encode()))
        return cls(run.name, run.note, tuple(to_json(dataclasses.astuple(marker)) for marker in run.markers), content)


def write_changes(
    path: Path,
    changed: Iterable[Run],
    removed_uids: Iterable[str],
    bases: Mapping[str, Signature],
    resolutions: Mapping[str, list[Resolution]],
    curves: Iterable[Curve],
) -> None:
    """One transaction on the user's file. A run that another window has changed since `bases` is not removed."""
    ours = {run.uid: (run, Packed.of(run)) for run in changed}
    with Store(path, to_write=True) as store, store.writing():
        for uid in removed_uids:
            if (run_id := store.id_of(uid)) is not None and Signature.of(store.load(run_id)) == bases[uid]:
                store.delete(uid)
        for uid, (run, packed) in ours.items():
            merged = run if (run_id := store.id_of(uid)) is None else _merge(bases.get(uid), run, store.load(run_id))
            store.put(packed if merged is run else Packed.of(merged))
        for uid in resolutions.keys() - ours.keys():
            if (run_id := store.id_of(uid)) is not None:
                _write_resolutions(store, run_id, resolutions[uid])
        for curve in curves:
            store.put_curve(curve)


def _write_resolutions(store: Store, run_id: int, resolutions: list[Resolution]) -> None:
    stored = store.row(run_id)
    if stored.outcome is None:
        run = store.load(run_id)
        for resolution in resolutions:
            resolution.apply_to_run(run)
        store.put(Packed.of(run))
    elif stored.failure is None:
        store.put_failure(run_id, resolutions[-1].apply_to_row(stored).failure)


def _merge(base: Signature | None, ours: Run, theirs: Run) -> Run:
    """What to store for a run that two windows may have changed since `base`.

    Changes to different parts are joined. If both changed one part, ours becomes a run of its own, so both are kept.
    """
    mine, other = Signature.of(ours), Signature.of(theirs)
    if other in (base, mine):
        return ours
    if base is None or any(len({base[part], mine[part], other[part]}) == 3 for part in (0, 1, 3)):
        return dataclasses.replace(ours, uid=uuid.uuid4().hex)
    dropped = set(base.markers) - (set(mine.markers) & set(other.markers))
    markers = dict(zip(mine.markers + other.markers, ours.markers + theirs.markers, strict=True))
    return dataclasses.replace(
        theirs if mine.content == base.content else ours,
        name=theirs.name if mine.name == base.name else ours.name,
        note=theirs.note if mine.note == base.note else ours.note,
        markers=sorted((marker for key, marker in markers.items() if key not in dropped), key=lambda m: m.frame),
    )
