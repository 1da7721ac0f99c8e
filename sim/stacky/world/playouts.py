"""The greedy rule, and what each placement is worth when greedy play follows it on the same order."""

import functools

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from .boards import Landings, deal, dropped, landings, landings_each
from .moves import heights_at, order_key
from .orders import Order
from .rules import Rules
from .setups import Setup

_HOLE_COST = 3
_LAST_RESORT = 10_000
# Placements weighed for one heat map, at most. The original's grid plays every game out within this.
_WORK_LIMIT = 400_000


def greedy_costs(rules: Rules, landed: Landings) -> Array:
    """Three for each cell covered over, plus the height of the block's top. Ending the game is the last resort.

    Where a brief weighs overhangs or has an envelope, the reward counts too.
    """
    costs = _HOLE_COST * landed.holes + landed.tops + _LAST_RESORT * (landed.tops >= rules.layers)
    if rules.envelope is not None or rules.overhang:
        return costs - _HOLE_COST * landed.rewards / max(abs(rules.envelope_weight), abs(rules.overhang), 1e-9)
    return costs


def horizon(rules: Rules) -> int:
    """The most blocks in a play-out. Only large grids reach it."""
    return max(_WORK_LIMIT // rules.column_count**2, 3)


def move_values(setup: Setup, run: Run, frame: int) -> Array:
    """(width, depth): each placement's reward plus that of its play-out, at a frame where the game is not over."""
    position = int(run.frames["order_position"][frame])
    return _values(setup.rules, setup.order, order_key(run), position, heights_at(run, frame).tobytes()).copy()


@functools.lru_cache(maxsize=4096)
def _values(rules: Rules, order: Order, key: int, position: int, board: bytes) -> Array:
    first, block = np.frombuffer(board, np.int16)[:, None], order.block_at(key, position)
    tops, _, rewards = (column[:, 0] for column in landings(rules, first, block))
    live = np.arange(rules.column_count)
    heights, totals = dropped(rules, first, block, live, tops), rewards.copy()
    keys, positions = np.array([key], np.uint64), np.full(len(live), position)
    for _ in range(horizon(rules)):
        blocks, positions, is_complete = deal(rules, order, keys, positions + 1, heights)
        goes_on = (tops < rules.layers) & ~is_complete
        if not goes_on.all():
            live, heights, blocks, positions = live[goes_on], heights[:, goes_on], blocks[goes_on], positions[goes_on]
        if not len(live):
            break
        landed = landings_each(rules, heights, blocks)
        choice = greedy_costs(rules, landed).argmin(axis=0), np.arange(len(live))
        tops = landed.tops[choice]
        totals[live] += landed.rewards[choice]
        heights = dropped(rules, heights, blocks, choice[0], tops)
    return totals.reshape(rules.grid[:2])
