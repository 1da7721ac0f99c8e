"""The baselines. Each gives a score to every one of the first so many default actions.

MEM's score is training tasks solved / (training tasks where the action is valid + 1), for each template if
within-template. MEM-O counts each attempt at test time 10 times (two balls: once) from the next task on. DQN-O mixes
each task's attempts with those of three of the last 32 tasks, counts a solution 8 times, and keeps Adam's state. Both
make all 100 attempts, and learn nothing within-template, as in the paper.
"""

import collections
from functools import lru_cache, partial

import numpy as np

from ...core.columns import Array, Arrays
from ...core.learning.puzzles import MAX_ATTEMPTS
from ...policies.contract import SHOWN_RANKS, AgentError
from ..world.actions import default_actions, valid
from ..world.raster import observe
from ..world.simulation import SOLVED
from ..world.task import Task
from .learners import classify
from .network import Adam, Batch, forward, unpack
from .proposals import recall, refined, spread_out
from .sight import Sight

_SCORED_AT_ONCE = 2000
_REMEMBERED_TASKS, _REPLAYED_TASKS = 32, 4
_ONLINE_RATE = 1e-3
_SOLUTION_WEIGHT = 8
_GENERATIONS = 6
_KEPT_PROPOSALS, _SPREAD_AMONG = 500, 1000


@lru_cache(maxsize=4)
def candidates(tier: str, count: int) -> Array:
    """The default actions as float64. They are shared, so they are read-only."""
    actions = default_actions(tier, count).astype(np.float64)
    actions.flags.writeable = False
    return actions


class Ranker:
    """RAND: every score is the same, so the list is tried in its own order."""

    is_online = False

    def __init__(self, tier: str, count: int) -> None:
        self.actions = candidates(tier, count)
        self.default_count = count  # The first of `actions` are the default ones, whose statuses may be cached.

    def scores(self, task: Task, indices: Array) -> Array:
        """Of the actions at `indices`. Higher is better."""
        return np.zeros(len(indices))

    def learn(self, task: Task, indices: Array, statuses: Array) -> None:
        """Takes in how valid attempts went. It is called only if `is_online`."""

    def check(self, task: Task) -> None:
        """Raises if arrays from a file do not fit together."""
        if not np.isfinite(self.scores(task, np.array([0, len(self.actions) - 1]))).all():
            raise ValueError

    def rank(self, task: Task) -> tuple[Array, Array]:
        """The indices of the valid actions, best first, and their scores. Ties go to the earlier action."""
        indices = np.flatnonzero(valid(task, self.actions))
        scores = self.scores(task, indices) if len(indices) else np.empty(0)
        if np.isnan(scores).any():
            raise AgentError(f"The agent's scores for {task.id} are NaN. Its training diverged; train it again.")
        order = np.argsort(-scores, kind="stable")
        return indices[order], scores[order]

    def extras(self, indices: Array, scores: Array, place: int) -> dict[str, Array]:
        """What an attempt reports, given the result of `rank` and its own index in that."""
        return {
            "ranked_actions": self.actions[indices[:SHOWN_RANKS]],
            "ranked_scores": scores[:SHOWN_RANKS].copy(),
            "place_in_ranking": np.array(place + 1),
        }


class CountRanker(Ranker):
    """MEM: training tasks solved / (training tasks where the action is valid + 1).

    There is a row of counts for each of `templates`, or a single row. MEM-O counts each attempt `weight` times.
    """

    def __init__(self, tier: str, count: int, arrays: Arrays, templates: list[str], weight: float) -> None:
        super().__init__(tier, count)
        self.is_online = weight > 0
        self._weight = weight
        self._rows = {template: row for row, template in enumerate(templates)}
        # The last row is for every other template.
        both = [arrays[name][:, :count].astype(float) for name in ("solved", "valid")]
        self._solved, self._valid = (np.vstack([counts, counts.sum(axis=0)]) for counts in both)

    def scores(self, task: Task, indices: Array) -> Array:
        row = self._rows.get(task.template, -1)
        return self._solved[row, indices] / (self._valid[row, indices] + 1)

    def learn(self, task: Task, indices: Array, statuses: Array) -> None:
        row = self._rows.get(task.template, -1)
        self._solved[row, indices] += self._weight * (statuses == SOLVED)
        self._valid[row, indices] += self._weight


class NetworkRanker(Ranker):
    """DQN, the bandit, PPO and A2C. Scores are chances: of solving, or for a policy of being chosen.

    DQN-O takes `updates` gradient steps after each task, on its attempts there and on some of the tasks before.
    """

    def __init__(self, tier: str, count: int, arrays: Arrays, *, is_policy: bool, updates: int, seed: int) -> None:
        super().__init__(tier, count)
        self.is_online = updates > 0
        self._adam = Adam(unpack(arrays))
        self._is_policy, self._updates = is_policy, updates
        self._memory: collections.deque[tuple[Array, ...]] = collections.deque(maxlen=_REMEMBERED_TASKS)
        self._rng = np.random.default_rng(seed)

    def scores(self, task: Task, indices: Array) -> Array:
        logits = self._logits(task, self.actions[indices])
        if not self._is_policy:
            return _chances(logits)
        odds = np.exp(logits.astype(float) - logits.max())
        return odds / odds.sum()

    def learn(self, task: Task, indices: Array, statuses: Array) -> None:
        # Fewer attempts are repeated, so that tasks stack into one batch.
        solved = np.resize(statuses == SOLVED, (1, MAX_ATTEMPTS)).astype(np.float32)
        self._memory.append((*self._batch(task, self.actions[np.resize(indices, MAX_ATTEMPTS)]), solved))
        for _ in range(self._updates):
            chosen = [-1, *self._rng.integers(len(self._memory), size=_REPLAYED_TASKS - 1)]
            *batch, solved = map(np.concatenate, zip(*(self._memory[index] for index in chosen), strict=True))
            shares = np.where(solved, _SOLUTION_WEIGHT, 1) / solved.size
            classify(self._adam, Batch(*batch), solved, shares, _ONLINE_RATE)

    def _logits(self, task: Task, actions: Array) -> Array:
        parts = np.split(actions, range(_SCORED_AT_ONCE, len(actions), _SCORED_AT_ONCE))
        return np.concatenate([forward(self._adam.weights, self._batch(task, part)).logits[0] for part in parts])

    def _batch(self, task: Task, actions: Array) -> Batch:
        sight, scene = _look_at(task)
        balls, is_mirrored = sight.balls(actions)
        return Batch(scene[None], balls[None], is_mirrored[None])


class PractisedRanker(NetworkRanker):
    """A DQN that also ranks the solutions that it remembers of the task's template, and variations of the best.

    Those follow the default actions in `actions`, until the next task is ranked.
    """

    def __init__(self, tier: str, count: int, arrays: Arrays, templates: list[str], *, updates: int, seed: int) -> None:
        super().__init__(tier, count, arrays, is_policy=False, updates=updates, seed=seed)
        self._remembered, self._seed = recall(arrays, templates), seed
        self._proposed_for: Task | None = None

    def rank(self, task: Task) -> tuple[Array, Array]:
        if task != self._proposed_for:
            self._proposed_for, defaults = task, self.actions[: self.default_count]
            known = self._remembered.get(task.template, defaults[:0])
            known = known[valid(task, known)]
            if len(known):
                rng = np.random.default_rng(self._seed)
                known, logits = refined(task, known, partial(self._logits, task), rng, _GENERATIONS)
                known = known[np.argsort(-logits, kind="stable")[:_KEPT_PROPOSALS]]
            self.actions = np.concatenate([defaults, known])
        indices, chances = (column[:_SPREAD_AMONG] for column in super().rank(task))
        if not len(indices):
            return indices, chances
        chances = chances.clip(np.finfo(float).tiny, 1 - np.finfo(float).eps)
        order, logits = spread_out(self.actions[indices], np.log(chances / (1 - chances)), MAX_ATTEMPTS)
        return indices[order], _chances(logits)


def _chances(logits: Array) -> Array:
    """The sigmoid, in a form in which tiny chances stay distinct."""
    return np.exp(-np.logaddexp(0, -logits.astype(float)))


@lru_cache(maxsize=1)
def _look_at(task: Task) -> tuple[Sight, Array]:
    sight = Sight(observe(task))
    return sight, sight.scene()
