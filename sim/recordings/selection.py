"""Some runs of a recording, for another process to work on."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.run import Run
from .file.store import Store


@dataclass(frozen=True)
class Selection:
    """Some runs of a recording, cheap to pickle. Each is a `Run`, or the id of one in the file `path`."""

    runs: Sequence[Run | int]
    path: Path | None = None

    def __len__(self) -> int:
        return len(self.runs)

    def __iter__(self) -> Iterator[Run]:
        with self.open() as store:
            for item in self.runs:
                yield item if isinstance(item, Run) else store.load(item)

    def open(self) -> Store:
        """Opens the file, as a context manager. It gives None if all the runs are in memory."""
        if self.path is None or all(isinstance(item, Run) for item in self.runs):
            return contextlib.nullcontext()  # pyright: ignore[reportReturnType]
        return Store(self.path)

    def split(self, size: int) -> list["Selection"]:
        """The same runs as selections of at most `size` each."""
        return [Selection(self.runs[at : at + size], self.path) for at in range(0, len(self), size)]
