"""The two baselines."""

import numpy as np

from ...core.columns import Array
from ...policies.contract import Forkable
from ..world.boards import landings
from ..world.game import heights_seen
from ..world.playouts import greedy_costs
from ..world.rules import Rules

Decision = tuple[Array, dict[str, Array | float]]


def action_of(rules: Rules, placement: int | np.integer) -> Array:
    return np.array(divmod(int(placement), rules.depth))


class RandomDropper(Forkable):
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.reset(None)

    def reset(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, observation: Array) -> Array:
        return action_of(self._rules, self._rng.integers(self._rules.column_count))


class GreedyAgent:
    """Plays the rule that the move values' play-outs use."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def __call__(self, observation: Array) -> Decision:
        rules = self._rules
        landed = landings(rules, heights_seen(rules, observation)[:, None], int(observation[0]))
        costs = greedy_costs(rules, landed)[:, 0]
        choice = costs.argmin()
        return action_of(rules, choice), {"cells covered": float(landed.holes[choice, 0])}
