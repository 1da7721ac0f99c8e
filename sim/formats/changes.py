"""What a user has changed in a run, and merging that with what another window saved meanwhile."""

import dataclasses
import uuid
import zlib
from typing import NamedTuple

from ..core.run import Run
from .chunks import to_json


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


def merge(base: Signature | None, ours: Run, theirs: Run) -> Run:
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
