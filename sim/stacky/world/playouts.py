"""The greedy rule, and what each placement is worth when greedy play follows it on the same order."""

import functools
from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.runner import time_limit
from ...core.trials import ActionOverride, Result, Trial
from .boards import Landings, deal, dropped, landings, landings_each
from .moves import heights_at, order_key
from .orders import Order
from .rules import Rules
from .setups import Setup

GREEDY = "greedy"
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


def placements(rules: Rules, frame: int) -> list[Trial]:
    """Every placement of a frame's block, each with greedy play after it."""
    columns = np.array(list(np.ndindex(rules.grid[:2])))
    return [Trial(frame, (ActionOverride(column[None]),), GREEDY, frame + 1 + horizon(rules)) for column in columns]


def greedy_results(setup: Setup, run: Run, trials: Sequence[Trial]) -> list[Result] | None:
    """The rollout's shortcut for trials of `placements`, which it plays all at once."""
    results, limit = [], time_limit(run)
    for trial in trials:
        action, last_frame = trial.first_action, trial.frame + 1 + horizon(setup.rules)
        if action is None or trial.policy != GREEDY or trial.horizon != last_frame:
            return None
        total, is_over = (each[tuple(action)] for each in greedy_playouts(setup, run, trial.frame))
        otherwise = "truncated" if limit is not None and last_frame >= limit else "unfinished"
        results.append(Result("terminated" if is_over else otherwise, float(total)))
    return results


def greedy_playouts(setup: Setup, run: Run, frame: int) -> tuple[Array, Array]:
    """(width, depth) twice: each placement's reward plus that of its play-out, and whether that ended the game."""
    block, position = (int(run.frames[name][frame]) for name in ("next_block", "order_position"))
    limit, most = time_limit(run), horizon(setup.rules)
    if limit is not None:
        most = min(most, limit - frame - 1)
    return _playouts(setup.rules, setup.order, order_key(run), block, position, heights_at(run, frame).tobytes(), most)


@functools.lru_cache(maxsize=4096)
def _playouts(
    rules: Rules, order: Order, key: int, block: int, position: int, board: bytes, most_blocks: int
) -> tuple[Array, Array]:
    first = np.frombuffer(board, np.int16)[:, None]
    tops, _, rewards = (column[:, 0] for column in landings(rules, first, block))
    live = np.arange(rules.column_count)
    heights, totals = dropped(rules, first, block, live, tops), rewards.copy()
    keys, positions = np.array([key], np.uint64), np.full(len(live), position)
    for _ in range(most_blocks):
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
    is_over = ~np.isin(np.arange(rules.column_count), live[tops < rules.layers] if len(live) else live)
    return totals.reshape(rules.grid[:2]), is_over.reshape(rules.grid[:2])
