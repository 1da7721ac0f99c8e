"""`--record`. The choice travels to worker processes in an environment variable, and each adds to the one file."""

import functools
import itertools
import json
import os
from pathlib import Path

from ..core.address import check_number
from ..core.errors import InputError, unknown
from ..core.run import Run
from ..recordings.batching import EpisodeWriter
from ..recordings.file.schema import SUFFIX
from ..recordings.record import is_failure
from ..recordings.writer import RecordingWriter

_VARIABLE = "PLAYHEAD_RECORD"


class Recorder:
    """Each run is saved as it ends, since a pool of workers is often killed as soon as it has answered."""

    def __init__(self, path: str, every: int, when: str | None, agent: str) -> None:
        self._writer, self._every, self._when, self._agent = EpisodeWriter(path), every, when, agent
        self._numbers = itertools.count()

    def next_number(self) -> int | None:
        """Counts an episode or attempt of this process, from 0. None if it is not to be recorded."""
        number = next(self._numbers)
        return None if number % self._every else number

    def save(self, run: Run) -> None:
        """If the file cannot be written, the script goes on with a warning."""
        if self._when and not is_failure(run):
            return
        run.agent = self._agent
        self._writer.add(run)


def start(path: Path, every: int, when: str | None, agent: str) -> None:
    """Makes the file now, so that a fault shows before the script starts, and `--follow` has something to open."""
    every = check_number("every", every, 1, 2**53, whole=True)
    if when not in (None, "failures"):
        raise unknown("choice of runs", str(when), ["failures"])
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"Cannot record in {path}. Give a name that ends in {SUFFIX}.")
    os.environ[_VARIABLE] = json.dumps([str(RecordingWriter(path).path), every, when, agent])


def recorder() -> Recorder | None:
    choice = os.environ.get(_VARIABLE)
    return _recorder(choice, os.getpid()) if choice else None


@functools.lru_cache(maxsize=1)
def _recorder(choice: str, process_id: int) -> Recorder:
    return Recorder(*json.loads(choice))
