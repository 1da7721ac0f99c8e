"""Putting a new recording in an old one's place, without erasing what another process has added meanwhile."""

import contextlib
import dataclasses
import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from ..core.errors import InputError
from .file import queue, schema
from .file.database import STAYS_CONNECTED
from .file.store import Contents, Packed, Store, writing_to


def contents_of(path: Path) -> Contents | None:
    """What a recording holds now, or None if it is too damaged to tell. Any other file holds nothing."""
    if not schema.is_recording(path):
        return Contents({}, 0)
    if queue.settle(path):
        queue.discard(queue.entries_of(path))
    try:
        with Store(path) as store, store.reading():
            return store.contents()
    except InputError:
        return None


def move_into_place(scratch: Path, path: Path, replaced: Contents | None) -> None:
    """Gives `scratch` the name `path`. Whatever that has gained since it held `replaced` joins `scratch` first."""
    with contextlib.suppress(OSError):  # The name is taken, or this disk has no links.
        if not _journal_of(path).exists():
            os.link(scratch, path)
            return
    if replaced is None or not schema.is_recording(path) or not os.access(path, os.W_OK):
        _settle_journal(path)
        scratch.replace(path)
        return
    with writing_to(path) as old:  # No one can add anything from here on.
        _carry_over(old, scratch, replaced)
        _journal_of(path).unlink(missing_ok=True)
        if STAYS_CONNECTED:
            scratch.replace(path)
    if not STAYS_CONNECTED:  # Windows refuses this if another writer has opened the file since.
        scratch.replace(path)


def _carry_over(old: Store, scratch: Path, replaced: Contents) -> None:
    """Copies into `scratch` the runs and curves that the old file has gained or changed since it held `replaced`."""
    now = old.contents()
    gained = [uid for uid, checksum in now.runs.items() if replaced.runs.get(uid) != checksum]
    if not gained and now.curve_count <= replaced.curve_count:
        return
    with Store(scratch, to_write=True, shown_as=old.path) as new, new.writing():
        ours = new.contents().runs
        for uid in gained:
            _keep(old, new, uid, ours=ours, replaced=replaced)
        for curve in old.curves(old.state())[replaced.curve_count :]:
            new.put_curve(curve)


def _keep(old: Store, new: Store, uid: str, ours: Mapping[str, bytes], replaced: Contents) -> None:
    """Copies a run from the old file to the new. If both have changed it, the old one's goes in under a new uid."""
    run_id = old.id_of(uid)
    assert run_id is not None
    packed = old.packed(run_id)
    if uid in ours and ours[uid] != replaced.runs.get(uid) and not packed.chunk.startswith(ours[uid]):
        packed = Packed.of(dataclasses.replace(old.load(run_id), uid=uuid.uuid4().hex))
    new.put(packed)


def _journal_of(path: Path) -> Path:
    """The path of a database's rollback journal."""
    return path.with_name(f"{path.name}-journal")


def _settle_journal(path: Path) -> None:
    """Plays back and deletes a journal that a killed writer left, or SQLite would play it into the new file."""
    if _journal_of(path).exists():
        with contextlib.suppress(InputError):
            Store(path).close()
        _journal_of(path).unlink(missing_ok=True)
