"""A recording that its writer rewrites as its results improve, while others may add to it."""

from collections.abc import Sequence
from pathlib import Path

from ..core.run import Run
from .file.store import Contents, Packed, writing_to
from .writer import write_recording


class DraftRecording:
    """A recording whose runs are replaced by each `write`, until someone else changes the file.

    From then on nothing is taken out, and new runs go last.

    So branches keep their parents, and the run numbers that people have been told stay true.
    """

    def __init__(self, path: Path, *, force: bool = False) -> None:
        self.path, self._force = path, force
        self._has_begun = False
        self._untouched: Contents | None = None

    def write(self, runs: Sequence[Run]) -> list[int]:
        """Makes the file hold `runs`, and returns their numbers there."""
        is_new = not self._has_begun or not self.path.exists()
        if is_new:
            write_recording(self.path, runs, force=self._force)
            self._has_begun = True
        packed = [Packed.of(run) for run in runs]
        with writing_to(self.path) as store:
            before = store.contents()
            if is_new:
                is_untouched = list(before.runs) == [run.uid for run in runs]
            else:
                is_untouched = before == self._untouched
                if is_untouched:
                    for uid in before.runs:
                        store.delete(uid)
            for each in packed:
                if store.id_of(each.row.uid) is None:
                    store.put(each)
            after = store.contents()
        self._untouched = after if is_untouched else None
        return [list(after.runs).index(run.uid) for run in runs]
