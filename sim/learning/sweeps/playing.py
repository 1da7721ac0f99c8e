"""Playing a sweep: all its episodes as one stream of work, on all cores or a cluster, less those that are done."""

import contextlib
import dataclasses
import functools
import itertools
import math
import uuid
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ... import registry
from ...core.abilities import OffersAttempts
from ...core.address import SceneSpec, split_options
from ...core.learning import Curve, EvalRequest
from ...core.learning.sweeps import (
    SWEEP_FACT,
    SWEPT_AGENT_FACT,
    SWEPT_RUNS_FACT,
    SWEPT_SETUP_FACT,
    point_text,
    uid_in_sweep,
)
from ...core.progress import Progress, Work
from ...core.run import Run
from ...core.text.plurals import counted
from ...jobs.cluster import open_mapper
from ...jobs.pool import core_count
from ...policies.contract import AgentError
from ...policies.copies import PlayFiles
from ...policies.host import PolicySpec, open_policy
from ..comparison import Contest, Entrant
from ..evaluation import check_unseen, evaluate, owner_of, played, seeds_of
from .journal import Cell, Journal, digest_of
from .targets import SweepTargets

_BATCHES_PER_CORE = 4
_MOST_IN_BATCH = 32
_CLUSTER_BATCH = 8  # An agent is loaded once for each batch, and a kill loses those that a cluster has in hand.


@dataclass(frozen=True)
class _Batch:
    """Episodes that one worker plays in order, with one loading of the agent."""

    cell: Cell
    spec: SceneSpec
    policy: PolicySpec
    seeds: Sequence[int]


@dataclass
class _Played:
    """What came of a batch. `runs` has None for an episode that the worker has put in the journal itself."""

    runs: dict[int, Run | None] = dataclasses.field(default_factory=dict)
    warning: str = ""
    error: AgentError | None = None


class Sweep:
    """A contest at each point. It plays and gives its curves as a `Contest` does.

    Attributes:
        kept_count: How many episodes, or whole scores of puzzles, an earlier sitting has played already.
    """

    def __init__(
        self,
        targets: SweepTargets,
        points: Sequence[Mapping[str, Any]],
        entrants: Sequence[Entrant],
        baseline: Entrant,
        *,
        journal: Journal,
        on_all_folds: bool = False,
    ) -> None:
        self._points, self._journal, self._sitting = points, journal, uuid.uuid4().hex
        self._plain_setup = targets.plain_setup
        self._is_whole = _is_of_puzzles(targets.request_at(points[0]))
        self._contests: list[Contest] = []
        self._plain_agents: list[dict[str, str]] = []  # For each point, the agents' names without its keywords.
        for point in points:
            # What a training logged says nothing of another value.
            own = [
                dataclasses.replace(each, agent=targets.agent_at(point, each.agent), logged=None) for each in entrants
            ]
            first = next(changed for changed, each in zip(own, entrants, strict=True) if each is baseline)
            request = targets.request_at(point)
            self._contests.append(Contest(request, own, first, on_all_folds=on_all_folds, score=self._scoring))
            self._plain_agents.append({changed.agent: each.agent for changed, each in zip(own, entrants, strict=True)})
        requests = [request for contest in self._contests for request in contest.requests()]
        self._scheduler = requests[0].scheduler
        self._cells = {_name_of(each): Cell.of(each, is_whole=self._is_whole) for each in requests}
        self._missing: dict[str, set[int]] = {}  # By a cell's key.
        self._batches: list[_Batch] = []
        self._results: Iterator[tuple[_Batch, _Played]] = iter(())
        self._error: AgentError | None = None
        if self._is_whole:
            self.kept_count = sum(journal.score(cell) is not None for cell in self._cells.values())
        else:
            self.kept_count = self._plan_episodes(requests)

    @property
    def kept_text(self) -> str:
        """`kept_count` in words."""
        return counted(self.kept_count, "score" if self._is_whole else "episode")

    def play(self) -> Work[None]:
        """Each `Progress.partial` is a list of the runs just played, or None. They come in the points' order."""
        seen_uids: set[str] = set()  # An agent that lacks the swept keyword has the same runs at every point.
        with contextlib.closing(self._playing_batches()) as self._results:
            for index, (point, contest) in enumerate(zip(self._points, self._contests, strict=True)):
                with contextlib.closing(contest.play()) as work:
                    for progress in work:
                        runs = [run for run in progress.partial or () if run.uid not in seen_uids]
                        seen_uids.update(run.uid for run in runs)
                        done = index + progress.done / progress.total
                        yield Progress(done, len(self._points), f"{point_text(point)}, {progress.text}", runs or None)

    def curves(self) -> Iterator[Curve]:
        """The scores that are complete, each with its point."""
        for point, contest, plain_agents in zip(self._points, self._contests, self._plain_agents, strict=True):
            for curve in contest.curves():
                facts = {**curve.facts, SWEEP_FACT: dict(point), SWEPT_SETUP_FACT: self._plain_setup}
                if "agent" in facts:
                    facts[SWEPT_AGENT_FACT] = plain_agents.get(facts["agent"], facts["agent"])
                unnamed = {name: value for name, value in point.items() if point_text({name: value}) not in curve.title}
                title = f"{curve.title}, {point_text(unnamed)}" if unnamed else curve.title
                yield dataclasses.replace(curve, title=title, facts=facts)

    def _plan_episodes(self, requests: Sequence[EvalRequest]) -> int:
        """Divides the episodes that are missing into batches. Returns how many are not missing."""
        distinct = {self._cells[_name_of(request)].key: request for request in requests}
        kept_count = 0
        for key, request in distinct.items():
            cell, seeds = self._cells[_name_of(request)], seeds_of(request)
            missing = self._journal.missing_seeds(cell, seeds)
            self._missing[key] = set(missing)
            kept_count += len(seeds) - len(missing)
            spec, policy = registry.resolve(request.setup), PolicySpec.with_options(request.agent, request.options)
            size = self._batch_size(policy, len(seeds), len(distinct))
            self._batches += [
                _Batch(cell, spec, policy, missing[at : at + size]) for at in range(0, len(missing), size)
            ]
        return kept_count

    def _batch_size(self, policy: PolicySpec, seed_count: int, cell_count: int) -> int:
        if self._scheduler is not None:
            return _CLUSTER_BATCH
        if policy.is_users_code:  # It may carry something from one episode to the next, as in a plain evaluation.
            return seed_count
        batch_count = math.ceil(_BATCHES_PER_CORE * core_count() / cell_count)
        return min(math.ceil(seed_count / batch_count), _MOST_IN_BATCH)

    def _playing_batches(self) -> Generator[tuple[_Batch, _Played], None, None]:
        """Yields each batch with what came of it. Only this machine's workers can put episodes in the journal."""
        play = functools.partial(_play_batch, self._journal if self._scheduler is None else None)
        # The points of a sweep differ only in their options, and opening each agent at each would take long.
        files = {
            (batch.policy.name, split_options(batch.spec.address)[0]): PlayFiles(batch.policy, batch.spec)
            for batch in self._batches
        }
        with (
            open_mapper(self._scheduler, files=files.values()) as mapper,
            contextlib.closing(mapper(play, self._batches)) as results,
        ):
            yield from zip(self._batches, results, strict=True)

    def _scoring(self, request: EvalRequest) -> Work[Curve]:
        """Scores one agent at one point, as `evaluate` would."""
        if self._is_whole:
            return self._naming_runs(request, self._scoring_whole(request, evaluate(request)))
        return self._naming_runs(request, evaluate(request, play=self._episodes))

    def _naming_runs(self, request: EvalRequest, work: Work[Curve]) -> Work[Curve]:
        """Gives a cell's runs uids that its score can find, and that no run of another sweep has."""
        key, count = digest_of([self._sitting, self._cells[_name_of(request)].key]), 0
        with contextlib.closing(work):
            while True:
                try:
                    progress = next(work)
                except StopIteration as stop:
                    return dataclasses.replace(stop.value, facts={**stop.value.facts, SWEPT_RUNS_FACT: [key, count]})
                for run in progress.partial or ():
                    run.uid, count = uid_in_sweep(key, count), count + 1
                yield progress

    def _episodes(
        self, spec: SceneSpec, request: EvalRequest, seeds: range, warn: Callable[[str], object]
    ) -> Generator[Run, None, None]:
        """A cell's episodes, each as soon as the journal has it."""
        cell = self._cells[_name_of(request)]

        def once_played() -> Iterator[int]:
            for seed in seeds:
                while seed in self._missing[cell.key]:
                    self._take_next_batch()
                yield seed

        for run, warning in self._journal.runs(cell, once_played()):
            if run.seed == seeds[0]:
                warn(warning)
            yield run

    def _take_next_batch(self) -> None:
        """Waits for the next batch. An agent's failure is raised only once the runs before it have been passed on."""
        if self._error is not None:
            raise self._error
        batch, result = next(self._results)
        if sent := {seed: run for seed, run in result.runs.items() if run is not None}:
            self._journal.add_runs(batch.cell, sent, result.warning)
        self._missing[batch.cell.key] -= result.runs.keys()
        self._error = result.error

    def _scoring_whole(self, request: EvalRequest, work: Work[Curve]) -> Work[Curve]:
        """Gives a cell's kept runs and score, or else lets `work` play it from its start."""
        cell = self._cells[_name_of(request)]
        with contextlib.closing(work):
            if (kept := self._journal.score(cell)) is not None:
                curve, count = kept
                for number, (run, _) in enumerate(self._journal.runs(cell, range(count)), 1):
                    yield Progress(number, count, "played before", [run])
                return curve
            numbers = itertools.count()
            while True:
                try:
                    progress = next(work)
                except StopIteration as stop:
                    self._journal.add_score(cell, stop.value, run_count=next(numbers))
                    return stop.value
                self._journal.add_runs(cell, {next(numbers): run for run in progress.partial or ()})
                yield progress


def _name_of(request: EvalRequest) -> str:
    return digest_of(dataclasses.asdict(request))


def _is_of_puzzles(request: EvalRequest) -> bool:
    """Whether it is played in attempts. An agent may learn from those, so a score cannot be taken up midway."""
    if (spec := owner_of(request.setup)[1]) is None:
        return True
    with registry.borrow_scene(spec) as scene:
        return isinstance(scene, OffersAttempts)


def _play_batch(journal: Journal | None, batch: _Batch) -> _Played:
    """Plays a batch in a worker. The runs before a failure come back with it."""
    scene, result = registry.build(batch.spec), _Played()
    try:
        with open_policy(batch.policy, scene) as agent:
            check_unseen(agent)
            result.warning = agent.warning
            for seed, run in zip(batch.seeds, played(scene, agent, batch.seeds), strict=True):
                if journal is not None:
                    journal.add_runs(batch.cell, {seed: run}, agent.warning)
                result.runs[seed] = run if journal is None else None
    except AgentError as error:
        result.error = error
    return result
