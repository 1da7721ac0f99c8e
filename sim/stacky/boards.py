"""The rules for many boards at once. Heights are int16 arrays of shape (columns, boards)."""

from typing import NamedTuple

import numpy as np

from ..core.columns import Array
from .orders import Order
from .rules import Rules, tables_of


class Landings(NamedTuple):
    """Where one block would land. Each array is (placements, boards). `holes` counts the cells it would cover over."""

    tops: Array
    holes: Array
    rewards: Array


def landings(rules: Rules, heights: Array, block: int) -> Landings:
    tables = tables_of(rules)
    under = heights[tables.footprints[block]]
    bases = under.max(axis=1)
    gaps = (bases[:, None] - under) * tables.inside[block][..., None]
    rewards = tables.gains[block].take(bases + rules.layers * np.arange(rules.column_count)[:, None])
    if rules.overhang:
        rewards -= rules.overhang * (gaps > 0).sum(axis=1)
    return Landings(bases + tables.block_heights[block], gaps.sum(axis=1, dtype=np.int16), rewards)


def dropped(rules: Rules, heights: Array, blocks: int | Array, placements: Array, tops: Array) -> Array:
    """Each board after its own placement."""
    return np.maximum(heights, tables_of(rules).covers[blocks, placements].T * tops)


def earning_types(rules: Rules, heights: Array) -> Array:
    """(types, boards): whether a block of each type could earn something."""
    return np.array([landings(rules, heights, block).rewards.max(axis=0) > 0 for block in range(len(rules.block_set))])


def deal(rules: Rules, order: Order, keys: Array, positions: Array, heights: Array) -> tuple[Array, Array, Array]:
    """The next block of each board, its position in the order, and whether the board's envelope is complete."""
    blocks = order.blocks_at(keys, positions)
    if rules.envelope is None:
        return blocks, positions, np.zeros(len(blocks), bool)
    earning = earning_types(rules, np.minimum(heights, rules.layers - 1))
    is_complete, boards = ~earning.any(axis=0), np.arange(len(blocks))
    while (passed := ~earning[blocks, boards] & ~is_complete).any():
        positions = positions + passed
        blocks = order.blocks_at(keys, positions)
    return blocks, positions, is_complete
