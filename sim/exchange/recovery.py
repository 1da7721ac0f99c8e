"""Finding the autosaves of windows that are gone, and bringing their work back."""

import contextlib
import datetime
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, PlayheadError
from ..recordings.autosave import Autosave, autosave_folder
from ..recordings.changes import Signature
from ..recordings.editable import EditableRecording
from ..recordings.file import schema
from ..recordings.file.store import Store
from .opening import open_editable


@dataclass(frozen=True)
class Recoverable:
    """Unsaved work. `title` names its recording, `time` is local, and `run_count` counts the changed runs."""

    path: Path
    title: str
    time: datetime.datetime
    run_count: int

    def restore(self) -> EditableRecording:
        """The recording as it was, still unsaved. If its file no longer opens, the changed runs come back alone."""
        autosave = Autosave.claim(self.path)
        if autosave is None or not self.path.exists():
            if autosave is not None:
                autosave.delete()
            raise InputError(f"The unsaved work on {self.title} was taken by another window. Look for it there.")
        try:
            return self._restore(autosave)
        except BaseException:
            autosave.release()
            raise

    def discard(self) -> None:
        if (autosave := Autosave.claim(self.path)) is not None:
            autosave.delete()

    def _restore(self, autosave: Autosave) -> EditableRecording:
        with Store(self.path) as store:
            facts, state = store.autosave_facts(), store.state()
            runs, curves = [store.load(run_id) for run_id in store.ids(state)], store.curves(state)
        recording = EditableRecording()
        if facts["origin"]:
            try:
                recording = open_editable(facts["origin"], address=facts["address"])
            except PlayheadError as error:
                recording.warnings.append(f"Only the unsaved runs were restored. {error}")
        bases = {
            uid: Signature(name, note, tuple(markers), content)
            for uid, (name, note, markers, content) in facts["bases"].items()
        }
        recording.recover(autosave, runs, facts["removed"], bases)
        for curve in curves:
            recording.add_curve(curve)
        return recording


def recoverable() -> list[Recoverable]:
    """The autosaves that no live window owns, newest first. A damaged one is listed too; restoring it says why."""
    found = []
    for path in autosave_folder().glob(f"*{schema.SUFFIX}"):
        autosave = Autosave.claim(path)
        if autosave is None:
            continue
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.callback(autosave.release)
            time = datetime.datetime.fromtimestamp(path.stat().st_mtime)
            try:
                with Store(path) as store:
                    facts, state = store.autosave_facts(), store.state()
            except InputError:
                found.append(Recoverable(path, "A damaged autosave", time, 0))
                continue
            if facts is None:  # Its window was killed before the first write ended.
                autosave.delete()
            else:
                found.append(Recoverable(path, facts["title"], time, state.run_count))
    return sorted(found, key=lambda each: each.time, reverse=True)
