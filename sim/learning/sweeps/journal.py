"""What an unfinished sweep has played, kept in a recording so that a kill loses only the episodes under way.

A run's uid there is a hash of all that decides it. So a sweep goes on with whatever is still the same, and plays again
whatever has changed, such as one agent's code.
"""

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ... import registry
from ...core.learning import Curve, EvalRequest
from ...core.run import Run, library_versions
from ...core.system.named_files import files_in_code, files_in_options, files_of_code, files_of_policy
from ...recordings.file import schema
from ...recordings.file.store import Packed, Store, writing_to
from ..evaluation import owner_of

_NOTES = "unfinished_sweep"  # The key of a run's info, or of a curve's facts, that only a journal has.
_IDLE_OPTIONS = ("episodes", "timeout")  # They change no episode.


@dataclass(frozen=True)
class Cell:
    """One agent at one point of a sweep.

    Attributes:
        key: A hash of the scene, the agent, their code and the libraries.
        named_files: The size and time of each file that their options or their code name, as the sweep began.
    """

    key: str
    named_files: Mapping[str, list[int]]

    @classmethod
    def of(cls, request: EvalRequest, *, is_whole: bool) -> "Cell":
        """The cell that a request plays. One that `is_whole` is kept only once it has ended, and not by episodes."""
        simulator, spec = owner_of(request.setup)
        files, named = list(files_of_policy(request.agent)), files_in_code(request.agent)
        if spec is not None and simulator.code_of(spec):
            environment = spec.address.partition("/")[2]
            files += files_of_code(environment)
            named += files_in_code(environment)
        options = {key: value for key, value in request.options.items() if key not in _IDLE_OPTIONS}
        facts = [request.setup, spec and spec.setup_json, request.agent, options, _stamps(files), library_versions()]
        if is_whole:
            facts += [request.fold, request.seed, request.options.get("episodes")]
        named += [*files_in_options(request.agent), *files_in_options(registry.as_address(request.setup))]
        return cls(digest_of(facts), _stamps(named))

    def uid(self, number: int) -> str:
        """The uid in a journal of the episode with this seed, or of a whole cell's run with this number."""
        return digest_of([self.key, number])

    def inputs(self) -> dict[str, list[int]]:
        """The named files that have not changed since the sweep began. Any other is the agent's output, as a log is."""
        now = _stamps(map(Path, self.named_files))
        return {path: stamp for path, stamp in self.named_files.items() if now.get(path) == stamp}

    def still_has(self, inputs: Mapping[str, list[int]]) -> bool:
        """Whether the files that an earlier sitting played with are as they were then."""
        return all(self.named_files.get(path) == stamp for path, stamp in inputs.items())


@dataclass(frozen=True)
class Journal:
    """The file of an unfinished sweep. Any process of this machine may add to it."""

    path: Path

    def add_runs(self, cell: Cell, runs: Mapping[int, Run], warning: str = "") -> None:
        """Keeps runs by their seeds or numbers, with what their agent had to warn of."""
        notes = {_NOTES: {"inputs": cell.inputs(), "warning": warning}}
        marked = (dataclasses.replace(run, uid=cell.uid(at), info=run.info | notes) for at, run in runs.items())
        packed = [Packed.of(run) for run in marked]
        with writing_to(self.path) as store:
            for each in packed:
                store.put(each)

    def add_score(self, cell: Cell, curve: Curve, run_count: int) -> None:
        """Keeps the score of a whole cell, whose runs are numbered from 0."""
        notes = {"key": cell.key, "inputs": cell.inputs(), "runs": run_count}
        with writing_to(self.path) as store:
            store.put_curve(dataclasses.replace(curve, facts={**curve.facts, _NOTES: notes}))

    def missing_seeds(self, cell: Cell, seeds: Sequence[int]) -> list[int]:
        """The seeds that a cell has yet to play."""
        if not self.path.exists():
            return list(seeds)
        with Store(self.path) as store, store.reading():
            return [seed for seed in seeds if not _has_episode(store, cell, seed)]

    def score(self, cell: Cell) -> tuple[Curve, int] | None:
        """A whole cell's score and how many runs it has, or None if it has yet to be played."""
        if not self.path.exists():
            return None
        with Store(self.path) as store, store.reading():
            curves = store.curves(store.state())
        for curve in reversed(curves):
            facts = dict(curve.facts)
            notes = facts.pop(_NOTES, {})
            if notes.get("key") == cell.key and cell.still_has(notes["inputs"]):
                return dataclasses.replace(curve, facts=facts), notes["runs"]
        return None

    def runs(self, cell: Cell, numbers: Iterable[int]) -> Iterator[tuple[Run, str]]:
        """Reads runs that were kept, each with its agent's warning. Each number is taken only when its turn comes."""
        with contextlib.ExitStack() as stack:
            store = None
            for number in numbers:
                store = store or stack.enter_context(Store(self.path))
                with store.reading():
                    run = store.find(cell.uid(number))
                store.expect(run is not None, "a run is missing")
                assert run is not None
                yield run, run.info.pop(_NOTES)["warning"]

    def remove(self) -> None:
        """Deletes the file, once the sweep's own recording holds everything."""
        if schema.is_recording(self.path):
            with contextlib.suppress(OSError):
                self.path.unlink()


def digest_of(facts: object) -> str:
    """A hash of JSON values, as long as a run's uid."""
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def _has_episode(store: Store, cell: Cell, seed: int) -> bool:
    run_id = store.id_of(cell.uid(seed))
    return run_id is not None and cell.still_has(json.loads(store.row(run_id).info)[_NOTES]["inputs"])


def _stamps(paths: Iterable[Path]) -> dict[str, list[int]]:
    """The size of each file, and when it was last changed."""
    stamps = {}
    for path in paths:
        with contextlib.suppress(OSError):
            status = path.stat()
            stamps[str(path.absolute())] = [status.st_size, status.st_mtime_ns]
    return stamps
