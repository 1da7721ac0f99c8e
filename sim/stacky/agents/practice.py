"""What the two learners share: games to practise on, and their scores."""

import numpy as np

from ...core.columns import Array
from ...learning.training import TrainingSession
from ..world.boards import Games
from ..world.setups import Setup

_CURVE_POINTS = 200


def practice_games(setup: Setup, training: TrainingSession, count: int) -> Games:
    """Keys are drawn from all 64 bits, so the orders are not those of any seed that an evaluation uses."""
    rng = np.random.default_rng((training.request.seed, training.steps))
    return Games(setup.rules, setup.order, rng.integers(2**64, size=count, dtype=np.uint64))


class PracticeScores:
    def __init__(self, game_count: int) -> None:
        self._running = np.zeros(game_count)
        self._finished: list[float] = []
        self._logged_fraction = -1.0

    def add(self, rewards: Array, is_over: Array) -> None:
        self._running += rewards
        self._finished += self._running[is_over].tolist()
        self._running[is_over] = 0.0

    def log(self, training: TrainingSession) -> None:
        """Adds the mean return since the last point to the curve, when one is due."""
        if self._finished and (training.is_over or training.fraction - self._logged_fraction >= 1 / _CURVE_POINTS):
            training.log(float(np.mean(self._finished)))
            self._finished, self._logged_fraction = [], training.fraction
