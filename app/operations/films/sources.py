"""The files of runs that one `render` reads. Each is opened once, since a log takes long to read."""

import contextlib
import dataclasses
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.exchange.opening import open_apart, open_file
from ....sim.exchange.training.folder import Training
from ....sim.film.cast import holds_runs
from ....sim.film.shot import Origin
from ....sim.recordings.recording import Recording
from ..calling import note
from ..opening import open_runs
from .request import AT_HAND


class Sources:
    """Opens recordings by their source and scene, and closes them all at the end of a `with` block."""

    def __init__(self, at_hand: Sequence[Run] = ()) -> None:
        """`at_hand` are the runs of the source `AT_HAND`."""
        self._closing = contextlib.ExitStack()
        self._opened: dict[tuple[str, str], Recording] = {}
        self._at_hand = self._closing.enter_context(Recording(_with_own_uids(at_hand))) if at_hand else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def holds_runs(self, source: str) -> bool:
        """Whether a source has runs already, and is not a scene to be played."""
        return self._already_open(source, "") is not None or holds_runs(source)

    def opening(self, source: str, scene: str) -> Work[Recording]:
        """Opens a source that the user named, with a note for each thing left out, and refuses one with no runs."""
        recording = self._already_open(source, scene)
        if recording is None:
            recording = self._closing.enter_context((yield from open_runs(source, scene)))
            self._opened[source, scene] = recording
        return recording

    def opening_apart(self, source: str) -> Work[tuple[Recording, Training]]:
        """Opens a source that may hold only curves. One with runs is noted on as `opening` does, and kept for it."""
        recording, training = open_apart(Path(source))
        self._closing.enter_context(recording)
        if len(recording):
            self._opened[source, ""] = recording
            yield from map(note, recording.warnings)
            training = dataclasses.replace(training, warnings=())
        return recording, training

    def recording_of(self, origin: Origin) -> Recording:
        """Gives the recording that holds an origin's run, and opens it if need be."""
        recording = self._already_open(origin.source, origin.scene)
        if recording is None:
            recording = self._closing.enter_context(open_file(origin.source, address=origin.scene))
            self._opened[origin.source, origin.scene] = recording
        return recording

    def loading(self, origins: Sequence[Origin]) -> Work[dict[Origin, Run]]:
        """Loads those of the runs that lie in an open recording. `cast` finds the others, or says why it cannot."""
        runs = {}
        for place, origin in enumerate(origins, 1):
            recording, number = self._already_open(origin.source, origin.scene), origin.run or 0
            if recording is not None and number < len(recording):
                yield Progress(text=f"loading run {place} of {len(origins)}")
                runs[origin] = recording.load(number)
        return runs

    def _already_open(self, source: str, scene: str) -> Recording | None:
        if source == AT_HAND and self._at_hand is not None:
            return self._at_hand
        return self._opened.get((source, scene))


def _with_own_uids(runs: Iterable[Run]) -> Iterator[Run]:
    """Gives each repetition of a run a new uid: a recording holds a run once, and a grid may show it twice."""
    seen = set()
    for run in runs:
        yield dataclasses.replace(run, uid=uuid.uuid4().hex) if run.uid in seen else run
        seen.add(run.uid)
