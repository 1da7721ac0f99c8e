"""How each kind of agent spends its attempts, normally 100 valid ones, on each task.

An agent runs in this process, one task after another, and only the simulations are shared out. So the score is the
same on any number of cores or machines. A user's agent is handed copies of the observation and of the candidates, and
the outcomes of its own attempts: never the task, the scene or the table.
"""

import collections
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ...core.learning.puzzles import MAX_ATTEMPTS
from ...jobs.cluster import Mapper
from ...policies.contract import SHOWN_RANKS, Agent, AgentError, check_answer
from ..agents.rankers import Ranker
from ..world.actions import as_action, random_actions, valid
from ..world.raster import frames, observe
from ..world.simulation import INVALID, SOLVED, simulate
from ..world.task import Task
from .store import read_rows
from .table import Attempts, judge_attempts

_MAX_INVALID_IN_A_ROW = 200
_ONLINE_CHUNK = 25
_NO_GRIDS = np.empty((0, 256, 256), np.uint8)


class Allowance(NamedTuple):
    """How many attempts a task allows, and whether an invalid one uses one up. The defaults are PHYRE's."""

    attempts: int = MAX_ATTEMPTS
    counts_invalid: bool = False


class AttemptPlan(NamedTuple):
    """A task's attempts, to be made until one solves, and what the agent reported with each."""

    attempts: Attempts
    extras: Sequence[dict[str, Array]]


def _unknown(task: Task, actions: Array) -> Attempts:
    return Attempts(task, actions, np.zeros(len(actions), np.int8))


def _from_list(task: Task, actions: Array, indices: Array, row: Array) -> Attempts:
    """Attempts from the default list, with what the cached `row` knows of them."""
    return Attempts(task, actions[indices], np.append(row, np.int8(0))[np.minimum(indices, len(row))])


def carry_out(
    plans: Iterable[AttemptPlan], function: Callable[[Attempts], Any], mapper: Mapper
) -> Iterator[tuple[AttemptPlan, Any]]:
    """Each plan, with what the function makes of it. If the agent fails, the plans that it made before come first."""
    waiting = collections.deque[AttemptPlan]()
    failures: list[AgentError] = []

    def handed_out() -> Iterator[Attempts]:
        try:
            for plan in plans:
                waiting.append(plan)
                yield plan.attempts
        except AgentError as error:
            failures.append(error)

    for result in mapper(function, handed_out()):
        yield waiting.popleft(), result
    if failures:
        raise failures[0]


def plan_ranker(ranker: Ranker, tasks: Sequence[Task], mapper: Mapper, count: int) -> Iterator[AttemptPlan]:
    """As in the paper, an online ranker makes all `count` attempts even after a success, and learns after each task."""
    for task, row in zip(tasks, read_rows(tasks), strict=True):
        indices, scores = (values[:count] for values in ranker.rank(task))
        _, actions, statuses, _ = _from_list(task, ranker.actions, indices, row[: ranker.default_count])
        if ranker.is_online and len(indices):
            if not statuses.all():
                parts = [slice(start, start + _ONLINE_CHUNK) for start in range(0, len(actions), _ONLINE_CHUNK)]
                chunks = [Attempts(task, actions[part], statuses[part], stops_at_solution=False) for part in parts]
                statuses = np.concatenate(list(mapper(judge_attempts, chunks)))
            ranker.learn(task, indices, statuses)
        yield AttemptPlan(
            Attempts(task, actions, statuses), [ranker.extras(indices, scores, at) for at in range(len(indices))]
        )


def plan_search(actions: Array, tasks: Sequence[Task], mapper: Mapper) -> Iterator[AttemptPlan]:
    """The paper's oracle: it tries the whole list in the simulator, and only then makes one attempt."""
    rows = zip(tasks, read_rows(tasks), strict=True)
    searches = (
        AttemptPlan(_from_list(task, actions, np.flatnonzero(valid(task, actions)), row), ()) for task, row in rows
    )
    for ((task, tried, *_), _), statuses in carry_out(searches, judge_attempts, mapper):
        last = Attempts(task, tried[: len(statuses)][-1:], statuses[-1:])
        yield AttemptPlan(last, [{"simulations": np.array(len(statuses))}])


def plan_random(seed: int, tasks: Sequence[Task], count: int) -> Iterator[AttemptPlan]:
    rng = np.random.default_rng(seed)
    return (
        AttemptPlan(_unknown(task, random_actions(task, MAX_ATTEMPTS, rng)[:count]), [{}] * count) for task in tasks
    )


class OwnAgent:
    """A user's agent. It is reset before each task. With `rank` it ranks; otherwise it is called for each attempt."""

    def __init__(self, agent: Agent, actions: Array, seed: int, stride: int, allowance: Allowance) -> None:
        self._most_attempts, self._counts_invalid = allowance
        self._agent, self._actions, self._seed, self._stride = agent, actions, seed, stride

    def plans(self, tasks: Sequence[Task]) -> Iterator[AttemptPlan]:
        for index, task in enumerate(tasks):
            self._agent.reset((self._seed + index) % 2**32)
            yield self._plan(task)

    def _plan(self, task: Task) -> AttemptPlan:
        """An agent that hears nothing back chooses all of its attempts in advance."""
        agent, grid = self._agent, observe(task)
        if agent.ranks and not agent.learns:
            best = self._ranked(task, grid, self._most_attempts, set())
            return AttemptPlan(_unknown(task, best), [{"ranked_actions": best}] * len(best))
        actions: list[Array] = []
        extras: list[dict[str, Array]] = []
        statuses: list[int] = []
        while len(actions) < self._most_attempts and SOLVED not in statuses[-1:]:
            if agent.ranks:
                best = self._ranked(task, grid, SHOWN_RANKS, {action.tobytes() for action in actions})
                choice = (best[0], {"ranked_actions": best}) if len(best) else None
            else:
                choice = self._call(task, grid)
            if choice is None:
                break
            actions.append(choice[0])
            extras.append(choice[1])
            statuses.append(self._try(task, choice[0]) if agent.learns else 0)
        return AttemptPlan(
            Attempts(task, np.array(actions).reshape(-1, 3 * task.balls), np.array(statuses, np.int8)), extras
        )

    def _try(self, task: Task, action: Array) -> int:
        if not valid(task, action[None])[0]:
            status, grids = INVALID, _NO_GRIDS.copy()
        elif self._stride:
            rollout = simulate(task, action)
            status, grids = rollout.status, frames(rollout, self._stride)
        else:
            status, grids = int(judge_attempts(_unknown(task, action[None]))[0]), _NO_GRIDS.copy()
        self._agent.feedback(action, status, grids)
        return status

    def _ranked(self, task: Task, grid: Array, count: int, tried: set[bytes]) -> Array:
        """Its best `count` actions that are untried and, unless invalid ones count, valid."""
        ranked = self._agent.rank(grid.copy(), self._actions).astype(np.float64)
        kept: list[Array] = []
        for start in range(0, len(ranked), 4 * count):
            part = ranked[start : start + 4 * count]
            part = part if self._counts_invalid else part[valid(task, part)]
            kept += [action for action in part if action.tobytes() not in tried]
            if len(kept) >= count:
                break
        return np.array(kept[:count]).reshape(-1, ranked.shape[1])

    def _call(self, task: Task, grid: Array) -> tuple[Array, dict[str, Array]] | None:
        """Its next action that counts, or None if it gives only invalid ones, which do not."""
        for _ in range(_MAX_INVALID_IN_A_ROW):
            answer, extras = self._agent.act(grid.copy())
            if self._counts_invalid and answer is None:
                return np.full(3 * task.balls, np.nan), extras
            try:
                check_answer(answer)
                action = as_action(cast(Any, answer), task.balls)
            except InputError as error:
                raise AgentError(f"The agent {self._agent.name} returned a bad action on {task.id}: {error}") from None
            if self._counts_invalid or valid(task, action[None])[0]:
                return action, extras
            if self._agent.learns:
                self._try(task, action)
        return None
