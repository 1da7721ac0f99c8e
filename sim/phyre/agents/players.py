"""The baselines as agents for a single scene, where a run is one attempt."""

from pathlib import Path
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.learning.puzzles import MAX_ATTEMPTS
from ...core.scene import Scene
from ..specs import task_of
from ..world.simulation import INVALID
from ..world.task import Task
from .rankers import Ranker
from .setups import TABLE_ACTIONS
from .trained import Trained, for_task


class RankedPlayer:
    """Seed 0 plays its first choice, seed 1 its second, and so on to the hundredth, so episodes go down its ranking.

    So do the attempts of a series, between which it is not reset.

    Attributes:
        playhead_seen: Why this task is no fair test, or "". `playhead eval` refuses the task if there is a reason.
    """

    def __init__(self, ranker: Ranker, task: Task, seen: str = "") -> None:
        self.playhead_seen = self.playhead_warning = seen
        self._ranker, self._task = ranker, task
        self._indices, self._scores = ranker.rank(task)
        self._place = 0

    def reset(self, seed: int | None) -> None:
        self._place = (seed or 0) % MAX_ATTEMPTS

    def __call__(self, observation: Array) -> tuple[Array, dict[str, Any]]:
        actions = self._ranker.actions
        if not len(self._indices):  # The scene is too crowded for any of them.
            return actions[0].copy(), {}
        place = self._place % len(self._indices)
        self._place += 1
        return actions[self._indices[place]].copy(), self._ranker.extras(self._indices, self._scores, place)


class OnlinePlayer(RankedPlayer):
    """Learns from each attempt, and ranks the actions that it has not tried yet again."""

    def __init__(self, ranker: Ranker, task: Task, seen: str = "") -> None:
        super().__init__(ranker, task, seen)
        self._tried: list[int] = []

    def reset(self, seed: int | None) -> None:
        super().reset(0 if self._tried else seed)

    def feedback(self, action: Array, status: int, frames: Any) -> None:
        matches = np.flatnonzero((self._ranker.actions == action).all(axis=1))
        if status == INVALID or not len(matches):
            return
        if len(self._tried) >= MAX_ATTEMPTS or len(self._indices) <= 1:
            self._tried.clear()
        self._tried.append(int(matches[0]))
        self._ranker.learn(self._task, matches[:1], np.array([status]))
        indices, scores = self._ranker.rank(self._task)
        is_new = ~np.isin(indices, self._tried)
        self._indices, self._scores, self._place = indices[is_new], scores[is_new], 0


def built_in_player(name: str, scene: Scene) -> RankedPlayer:
    task = task_of(scene.describe().spec)
    if name == "rand":
        return RankedPlayer(Ranker(task.tier, TABLE_ACTIONS), task)
    return _player(for_task(name, task), name, task)


def trained_player(path: Path, scene: Scene) -> RankedPlayer:
    trained = Trained.read(path)
    return _player(trained, trained.learner, task_of(scene.describe().spec))


def _player(trained: Trained, learner: str, task: Task) -> RankedPlayer:
    ranker, seen = trained.ranker(learner, task), trained.seen_among([task])
    return (OnlinePlayer if ranker.is_online else RankedPlayer)(ranker, task, trained.refusal(seen) if seen else "")
