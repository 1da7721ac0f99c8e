"""`best`: two moves of search, averaged over the block that may come next, with a value for the boards at its end."""

from collections.abc import Callable

import numpy as np

from ...core.columns import Array
from ...policies.perceptron import Perceptron
from ..world.boards import afterstates, earning_types, landings, landings_each, room_left
from ..world.game import heights_seen
from ..world.rules import CEILING_REWARD, Rules, tables_of
from .networks import LOSS_UNIT, board_features
from .simple import Decision, action_of

# From boards, (columns, n), to the return still to come on each.
BoardValue = Callable[[Array], Array]

_MAX_CANDIDATES = 8
# Columns looked at in the second move, at most. Large grids search fewer candidates, and then only one move.
_SEARCH_LIMIT = 500_000
_TEMPERATURE = 0.25
# The cells expected to be lost for each step between neighbours, each layer of it, and the heights' squared spread.
_STEP_CELLS, _RISE_CELLS, _SPREAD_CELLS = 0.2, 0.05, 0.01


def ceiling_of(rules: Rules) -> float:
    """Without an envelope, every game ends at the ceiling."""
    return CEILING_REWARD if rules.envelope is None else 0.0


def learned_value(rules: Rules, network: Perceptron, scale: float = 1.0) -> BoardValue:
    """Values boards by a network that predicts the return still to be lost."""

    def value(heights: Array) -> Array:
        lost = LOSS_UNIT * scale * network(board_features(rules, heights))[0]
        return room_left(rules, heights) + ceiling_of(rules) - lost

    return value


def cell_worth(rules: Rules) -> float:
    """What a typical cell earns, among those that earn anything."""
    rewards = tables_of(rules).cell_rewards
    return float(np.median(rewards[rewards > 0])) if (rewards > 0).any() else 0.0


def estimated_value(rules: Rules) -> BoardValue:
    """For rules that no network was trained on: the room left, less a charge for an uneven top."""
    worth = cell_worth(rules)
    column_ids = np.arange(rules.column_count).reshape(rules.grid[:2])
    first = np.concatenate([column_ids[1:].ravel(), column_ids[:, 1:].ravel()])
    second = np.concatenate([column_ids[:-1].ravel(), column_ids[:, :-1].ravel()])
    # Steps that an envelope itself asks for are free.
    limits = (tables_of(rules).room > 0).sum(axis=1, keepdims=True, dtype=np.int16)
    shared_limits = np.minimum(limits[first], limits[second])

    def value(heights: Array) -> Array:
        steps = np.abs(np.minimum(heights[first], shared_limits) - np.minimum(heights[second], shared_limits))
        spread = rules.column_count * np.minimum(heights, limits).var(axis=0, dtype=np.float32)
        charge = _STEP_CELLS * (steps > 0).sum(axis=0) + _RISE_CELLS * steps.sum(axis=0) + _SPREAD_CELLS * spread
        room = room_left(rules, heights)
        # Close to `room - worth * charge`, but never negative, so that ending early never looks better.
        return room * np.exp(-worth * charge / (room + 1e-9)) + ceiling_of(rules)

    return value


def one_move_values(rules: Rules, value: BoardValue, heights: Array, blocks: Array) -> tuple[Array, Array]:
    """Each placement's reward plus the value of the board that it leaves, (placements, boards), and those boards."""
    tops, _, rewards = landings_each(rules, heights, blocks)
    after = afterstates(rules, heights, blocks, tops)
    goes_on = tops < rules.layers
    if goes_on.any():
        rewards[goes_on] += value(after.reshape(rules.column_count, -1).compress(goes_on.ravel(), axis=1))
    return rewards, after


class BestAgent:
    def __init__(self, rules: Rules, value: BoardValue) -> None:
        self._rules, self._value = rules, value
        affordable = _SEARCH_LIMIT // (len(rules.block_set) * rules.column_count**2)
        self._candidates = min(_MAX_CANDIDATES, affordable)

    def __call__(self, observation: Array) -> Decision:
        rules, block = self._rules, int(observation[0])
        heights = heights_seen(rules, observation)[:, None]
        values, after = (each[..., 0] for each in one_move_values(rules, self._value, heights, np.array([block])))
        tops, _, rewards = (each[:, 0] for each in landings(rules, heights, block))
        ranked = np.argsort(-values, kind="stable")
        searched = ranked[: max(self._candidates, 1)]
        deeper = searched[tops[searched] < rules.layers]
        if len(deeper) and self._candidates > 1:
            refined = rewards[deeper] + self._expected_value(after[:, deeper])
            values[deeper] = refined
            # What was not searched ranked below what was, and stays there.
            rest = ranked[len(searched) :]
            values[rest] = np.minimum(values[rest], values[searched].min())
        choice = searched[values[searched].argmax()]
        chances = np.exp((values - values[choice]) / (_TEMPERATURE * (cell_worth(rules) or 1.0)))
        return action_of(rules, choice), {
            "value": float(values[choice]),
            "values": values.reshape(rules.grid[:2]).astype(np.float32),
            "probabilities": (chances / chances.sum()).reshape(rules.grid[:2]).astype(np.float32),
        }

    def _expected_value(self, heights: Array) -> Array:
        rules, type_count = self._rules, len(self._rules.block_set)
        blocks = np.repeat(np.arange(type_count), heights.shape[1])
        values, _ = one_move_values(rules, self._value, np.tile(heights, type_count), blocks)
        best = values.max(axis=0).reshape(type_count, -1)
        if rules.envelope is None:
            return best.mean(axis=0)
        earning = earning_types(rules, heights)
        return (best * earning).sum(axis=0) / np.maximum(earning.sum(axis=0), 1)
