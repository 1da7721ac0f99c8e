"""The two agents that need no training."""

from typing import Any

import numpy as np

from ...core.columns import Array
from ..world.actions import random_actions
from ..world.judge import verdicts
from ..world.search import search
from ..world.simulation import SOLVED
from ..world.task import Task

_REPORTED = 100


class RandomAgent:
    """Draws uniformly from the actions that are valid on its task."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.reset(0)

    def reset(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, observation: Array) -> Array:
        return random_actions(self._task, 1, self._rng)[0]


class SearchAgent:
    """Tries actions in the simulator before it commits to one, which the benchmark's agents may not do."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.reset(0)

    def reset(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, observation: Array) -> tuple[Array, dict[str, Any]]:
        task = self._task
        found = search(task, seed=int(self._rng.integers(2**32)))
        actions, scores = found.actions[:_REPORTED], found.scores[:_REPORTED]
        if not found.solved and task.solution is not None and verdicts(task, [task.solution])[0] == SOLVED:
            actions, scores = np.vstack([task.solution, actions]), np.append(1.0, scores)
        return actions[0].copy(), {"ranked_actions": actions, "ranked_scores": scores, "simulations": len(found.scores)}
