"""How each kind of agent spends its 100 valid attempts on each task.

An agent runs in this process, one task after another, and only the simulations are shared out. So the score is the
same on any number of cores or machines. A user's agent is handed copies of the observation and of the candidates, and
the outcomes of its own attempts: never the task, the scene or the table.
"""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...agents.contract import Agent, AgentError, ranked_actions
from ...agents.loading import load_policy
from ...core.columns import Array
from ...core.errors import InputError
from ...core.scene import Scene
from ...jobs.cluster import Mapper
from ..actions import as_action, random_actions, valid
from ..folds import MAX_ATTEMPTS
from ..raster import frames, observe
from ..simulation import INVALID, SOLVED, simulate
from ..task import Task
from .rankers import Ranker
from .store import read_rows
from .table import Attempts, judge_attempts

_SHOWN = 20
_MAX_INVALID_IN_A_ROW = 200
_ONLINE_CHUNK = 25


class Played(NamedTuple):
    """A task's valid attempts, up to the first that solves. `extras` is what the agent reported with the first."""

    actions: Array
    statuses: Array
    extras: dict[str, Array]

    @property
    def solved_at(self) -> int | None:
        return len(self.statuses) if SOLVED in self.statuses else None


def _ranked_extras(actions: Array, scores: Array | None = None) -> dict[str, Array]:
    extras = {"ranked_actions": actions[:_SHOWN].astype(np.float32)}
    return extras if scores is None else {**extras, "ranked_scores": scores[:_SHOWN].astype(np.float32)}


def _unknown(task: Task, actions: Array) -> Attempts:
    return Attempts(task, actions, np.zeros(len(actions), np.int8))


def _from_list(task: Task, actions: Array, indices: Array, row: Array) -> Attempts:
    """Attempts from the default list, with what the cached `row` knows of them."""
    return Attempts(task, actions[indices], np.append(row, np.int8(0))[np.minimum(indices, len(row))])


def _judge(plans: Iterable[tuple[Attempts, dict[str, Array]]], mapper: Mapper) -> Iterator[Played]:
    waiting = collections.deque[tuple[Attempts, dict[str, Array]]]()

    def handed_out() -> Iterator[Attempts]:
        for plan in plans:
            waiting.append(plan)
            yield plan[0]

    for statuses in mapper(judge_attempts, handed_out()):
        attempts, extras = waiting.popleft()
        yield Played(attempts.actions[: len(statuses)], statuses, extras)


def play_ranker(ranker: Ranker, tasks: Sequence[Task], mapper: Mapper) -> Iterator[Played]:
    def plans() -> Iterator[tuple[Attempts, dict[str, Array]]]:
        for task, row in zip(tasks, read_rows(tasks), strict=True):
            indices, scores = (values[:MAX_ATTEMPTS] for values in ranker.rank(task))
            yield _from_list(task, ranker.actions, indices, row), _ranked_extras(ranker.actions[indices], scores)

    return _play_online(ranker, tasks, mapper) if ranker.is_online else _judge(plans(), mapper)


def _play_online(ranker: Ranker, tasks: Sequence[Task], mapper: Mapper) -> Iterator[Played]:
    """As in the paper, all 100 attempts are made even after a success, and they teach from the next task on."""
    for task, row in zip(tasks, read_rows(tasks), strict=True):
        indices, scores = (values[:MAX_ATTEMPTS] for values in ranker.rank(task))
        _, actions, statuses, _ = _from_list(task, ranker.actions, indices, row)
        if not statuses.all():
            parts = [slice(start, start + _ONLINE_CHUNK) for start in range(0, len(actions), _ONLINE_CHUNK)]
            chunks = [Attempts(task, actions[part], statuses[part], stops_at_solution=False) for part in parts]
            statuses = np.concatenate(list(mapper(judge_attempts, chunks)))
        if len(indices):
            ranker.learn(task, indices, statuses)
        count = int(np.argmax(statuses == SOLVED)) + 1 if SOLVED in statuses else len(statuses)
        yield Played(actions[:count], statuses[:count], _ranked_extras(actions, scores))


def play_search(actions: Array, tasks: Sequence[Task], mapper: Mapper) -> Iterator[Played]:
    """The paper's oracle: it tries the whole list in the simulator, and only then makes one attempt."""
    rows = zip(tasks, read_rows(tasks), strict=True)
    plans = ((_from_list(task, actions, np.flatnonzero(valid(task, actions)), row), {}) for task, row in rows)
    for searched in _judge(plans, mapper):
        yield Played(searched.actions[-1:], searched.statuses[-1:], {"simulations": np.array(len(searched.statuses))})


def play_random(seed: int, tasks: Sequence[Task], mapper: Mapper) -> Iterator[Played]:
    rng = np.random.default_rng(seed)
    return _judge(((_unknown(task, random_actions(task, MAX_ATTEMPTS, rng)), {}) for task in tasks), mapper)


class Guest(Agent):
    """A user's agent. It is reset before each task. With `rank` it ranks; otherwise it is called for each attempt."""

    def __init__(self, name: str, scene: Scene, actions: Array, seed: int, stride: int) -> None:
        super().__init__(name, load_policy(name, scene), scene)
        self.ranks = hasattr(self.policy, "rank")
        self.learns = hasattr(self.policy, "feedback")
        self._actions, self._seed, self._stride = actions, seed, stride

    def play(self, tasks: Sequence[Task], mapper: Mapper) -> Iterator[Played]:
        if self.learns:
            return (self._play_with_feedback(task) for task in self._each(tasks))
        return _judge(map(self._plan, self._each(tasks)), mapper)

    def _tell(self, method: str, *arguments: Any) -> Any:
        with self._blamed():
            return getattr(self.policy, method)(*arguments)

    def _each(self, tasks: Sequence[Task]) -> Iterator[Task]:
        for index, task in enumerate(tasks):
            self.reset((self._seed + index) % 2**32)
            yield task

    def _plan(self, task: Task) -> tuple[Attempts, dict[str, Array]]:
        """An agent that hears nothing back can choose all of its attempts in advance."""
        grid = observe(task)
        if self.ranks:
            actions = self._ranked(task, grid, MAX_ATTEMPTS, set())
            return _unknown(task, actions), _ranked_extras(actions)
        chosen = []
        while len(chosen) < MAX_ATTEMPTS and (choice := self._call(task, grid)):
            chosen.append(choice)
        actions = np.array([action for action, _ in chosen]).reshape(-1, 3 * task.balls)
        return _unknown(task, actions), chosen[0][1] if chosen else {}

    def _play_with_feedback(self, task: Task) -> Played:
        grid, first_extras = observe(task), {}
        actions: list[Array] = []
        statuses: list[int] = []
        while len(actions) < MAX_ATTEMPTS and SOLVED not in statuses[-1:]:
            if self.ranks:
                best = self._ranked(task, grid, _SHOWN, {action.tobytes() for action in actions})
                choice = (best[0], _ranked_extras(best)) if len(best) else None
            else:
                choice = self._call(task, grid)
            if choice is None:
                break
            first_extras = first_extras if actions else choice[1]
            actions.append(choice[0])
            statuses.append(self._try(task, choice[0]))
        return Played(np.array(actions).reshape(-1, 3 * task.balls), np.array(statuses, np.int8), first_extras)

    def _try(self, task: Task, action: Array) -> int:
        if self._stride:
            rollout = simulate(task, action)
            status, grids = rollout.status, frames(rollout, self._stride)
        else:
            status, grids = int(judge_attempts(_unknown(task, action[None]))[0]), np.empty((0, 256, 256), np.uint8)
        self._tell("feedback", action.copy(), status, grids)
        return status

    def _ranked(self, task: Task, grid: Array, count: int, tried: set[bytes]) -> Array:
        """Its best `count` actions that are valid and untried."""
        answer = self._tell("rank", grid.copy(), self._actions.copy())
        ranked = ranked_actions(answer, self._actions).astype(np.float64)
        kept: list[Array] = []
        for start in range(0, len(ranked), 4 * count):
            part = ranked[start : start + 4 * count]
            kept += [action for action in part[valid(task, part)] if action.tobytes() not in tried]
            if len(kept) >= count:
                break
        return np.array(kept[:count]).reshape(-1, ranked.shape[1])

    def _call(self, task: Task, grid: Array) -> tuple[Array, dict[str, Array]] | None:
        """Its next valid action, or None if it gives only invalid ones."""
        for _ in range(_MAX_INVALID_IN_A_ROW):
            answer, extras = self.act(grid.copy())
            try:
                action = as_action(answer, task.balls)
            except InputError as error:
                raise AgentError(f"The agent {self.name} returned a bad action on {task.id}: {error}") from None
            if valid(task, action[None])[0]:
                return action, extras
            if self.learns:
                self._tell("feedback", action, INVALID, np.empty((0, *grid.shape), np.uint8))
        return None
