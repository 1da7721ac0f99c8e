"""Writing runs straight to a recording, with no window in between."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.learning import Curve
from ..core.run import Run
from ..core.system.files import make_folder, replacing
from ..core.system.inputs import claim_output, claimed_contents, guarding_inputs, note_input
from ..core.system.scratch import clear_abandoned
from .file import queue, schema
from .file.store import Contents, Packed, Store, writing_to
from .replacing import contents_of, move_into_place


class RecordingWriter:
    """Appends runs to a recording, which it creates if needed.

    Each `append` is one short transaction, and the file is closed in between. So any number of processes can share a
    path, a writer survives fork and pickle, and neither a kill nor a power cut loses what `append` has returned from.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        queue.discard_orphans(self.path)
        clear_abandoned(self.path.parent)
        schema.create(self.path)
        Store(self.path, to_write=True).close()

    def append(self, *runs: Run) -> int:
        """Appends runs in one transaction, and returns the number that the first of them has in the file."""
        packed = [Packed.of(run) for run in runs]
        with writing_to(self.path) as store:
            number = store.state().run_count
            for each in packed:
                store.put(each)
        return number

    def add_curve(self, curve: Curve) -> None:
        """Appends a curve, unless the file has the same one."""
        with writing_to(self.path) as store:
            store.put_curve(curve)


def check_output(path: Path, *, force: bool = False) -> None:
    """Refuses to replace a recording, even a damaged one, without `force`. This is the rule for every `-o`."""
    is_taken = path.suffix.lower() == schema.SUFFIX and path.is_file() and path.stat().st_size > 0
    if not force and (is_taken or schema.is_recording(path)):
        raise InputError(f"{path} already exists. Choose another name, or add --force to replace it.")


def claim_recording(path: Path) -> None:
    """Reserves `path` for a recording that this command writes later.

    The command may replace what is there now, and nothing that comes since.
    """
    claim_output(path, lambda: contents_of(path))


def write_recording(
    path: str | os.PathLike[str], runs: Iterable[Run], curves: Iterable[Curve] = (), *, force: bool = False
) -> None:
    """Writes a new recording, whole or not at all. `runs` is read one at a time, and before `curves`.

    What another process adds to `path` meanwhile is kept, after `runs`.
    """
    check_output(Path(path), force=force)
    with guarding_inputs():
        if source := getattr(runs, "path", None) or getattr(runs, "source", None):  # As a `Recording` has.
            note_input(source)
        write_packed(Path(path), map(Packed.of, runs), curves, replaces=force)


def write_packed(path: Path, runs: Iterable[Packed], curves: Iterable[Curve], *, replaces: bool) -> None:
    """Writes packed runs and curves as a new recording, whole or not at all.

    What a recording at `path` holds is kept after them, unless `replaces`.
    """
    with new_recording(path, replaces=replaces) as store:
        for packed in runs:
            store.put(packed)
        for curve in curves:
            store.put_curve(curve)


@contextlib.contextmanager
def new_recording(path: Path, *, replaces: bool) -> Iterator[Store]:
    """Yields a store to fill, which becomes the recording at `path` only if the block succeeds.

    Only with `replaces` does anything go that a recording at `path` holds.
    """
    make_folder(path.parent)
    queue.discard_orphans(path)
    replaced = (claimed_contents(path) or contents_of(path)) if replaces else Contents({}, 0)
    with (
        replacing(path, lambda scratch, path: move_into_place(scratch, path, replaced)) as scratch,
        Store(scratch, to_write=True, shown_as=path) as store,
        store.writing(),
    ):
        yield store
