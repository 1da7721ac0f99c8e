"""Pinning a saved shot to its runs, whose numbers change when earlier ones are deleted.

A `run_id` is "number:uid:digest". The uid finds the run anywhere in a recording. The digest knows it again in a file
that keeps no uids, such as a log. The number shows when someone has typed another `run`, which then counts instead.
"""

import zlib

from msgspec.structs import replace

from ..core.address import shared_address
from ..core.errors import InputError
from ..core.run import Run
from ..recordings.recording import Recording
from .shot import Origin


def pinned(origin: Origin, run: Run) -> Origin:
    return replace(origin, run_id=f"{origin.run or 0}:{run.uid}:{_digest(run)}")


def number_in(recording: Recording, origin: Origin) -> int:
    """The number that an origin's run has now."""
    number = origin.run or 0
    saved_number, _, rest = origin.run_id.partition(":")
    if saved_number != str(number):
        return number
    uid, _, digest = rest.rpartition(":")
    if (found := recording.index_of(uid)) is not None:
        return found
    if number < len(recording) and _digest(recording.load(number)) == digest:
        return number
    raise InputError(
        f"{origin.source} no longer holds the run that was number {number} when this shot was saved. Restore that "
        "file, or remove `run_id` from the shot file to film whichever run has that number now."
    )


def _digest(run: Run) -> str:
    """Of what decides how a run goes."""
    edits = [(edit.kind, edit.frame, *map(float, edit.values)) for edit in run.edits]
    facts = f"{shared_address(run.spec.address, run.spec.simulator)} {run.seed} {edits}"
    return f"{zlib.crc32(run.actions.astype('<f8').tobytes(), zlib.crc32(facts.encode(errors='replace'))):08x}"
