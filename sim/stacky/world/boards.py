"""The rules for many boards at once. Heights are int16 arrays of shape (columns, boards)."""

from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from .orders import Order, next_keys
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


def landings_each(rules: Rules, heights: Array, blocks: Array) -> Landings:
    """`landings`, where each board has its own block."""
    types = set(blocks.tolist())
    if len(types) == 1:
        return landings(rules, heights, types.pop())
    landed = Landings(np.empty_like(heights), np.empty_like(heights), np.empty(heights.shape))
    for block in types:
        boards = np.flatnonzero(blocks == block)
        for whole, part in zip(landed, landings(rules, heights.take(boards, axis=1), block), strict=True):
            whole[:, boards] = part
    return landed


def afterstates(rules: Rules, heights: Array, blocks: Array, tops: Array) -> Array:
    """(columns, placements, boards): each board after each placement."""
    return np.maximum(heights[:, None], tables_of(rules).covers.T.take(blocks, axis=2) * tops)


def room_left(rules: Rules, heights: Array) -> Array:
    """What the cells above each board could still earn."""
    starts = (rules.layers + 1) * np.arange(rules.column_count).reshape(-1, *[1] * (heights.ndim - 1))
    return tables_of(rules).room.take(np.minimum(heights, rules.layers) + starts).sum(axis=0)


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
    is_complete, boards = earning.sum(axis=0) == 0, np.arange(len(blocks))
    while (passed := ~earning[blocks, boards] & ~is_complete).any():
        positions = positions + passed
        blocks = order.blocks_at(keys, positions)
    return blocks, positions, is_complete


class Games:
    """Many games in step. A game that is over must be restarted before the next drop."""

    def __init__(self, rules: Rules, order: Order, keys: Array) -> None:
        self.rules, self.order, self.keys = rules, order, keys.copy()
        self.heights = np.zeros((rules.column_count, len(keys)), np.int16)
        self.blocks, self.positions, _ = deal(rules, order, keys, np.zeros(len(keys), np.intp), self.heights)
        self._tables = tables = tables_of(rules)
        self._indices = np.arange(len(keys))
        # By move, which is block * placements + placement. Short footprints repeat their last column.
        area = max(columns.shape[1] for columns in tables.footprints)
        padding = [((0, 0), (0, area - columns.shape[1])) for columns in tables.footprints]
        columns = [np.pad(each, pad, "edge") for each, pad in zip(tables.footprints, padding, strict=True)]
        self._columns = np.concatenate(columns).T.copy() * len(keys)
        self._inside = np.concatenate([np.pad(each, pad) for each, pad in zip(tables.inside, padding, strict=True)]).T

    def drop(self, placements: Array, ended: Array | None = None) -> tuple[Array, Array, Array]:
        """Returns each game's reward, whether it is over, and the layer that its block landed on.

        Games with the indices `ended` go on to their next order instead, and what is returned for them means nothing.
        """
        rules, tables = self.rules, self._tables
        moves = self.blocks * rules.column_count + placements
        covered = self._columns.take(moves, axis=1) + self._indices
        under = self.heights.take(covered)
        bases = np.minimum(under.max(axis=0), rules.layers - 1)  # An ended game may stand higher.
        rewards = tables.gains.take(moves * rules.layers + bases)
        if rules.overhang:
            rewards -= rules.overhang * ((under < bases) & self._inside[:, moves]).sum(axis=0)
        tops = bases + tables.block_heights.take(self.blocks)
        self.heights.reshape(-1)[covered] = tops
        self.positions += 1
        if ended is not None and len(ended):
            self.keys[ended], self.positions[ended], self.heights[:, ended] = next_keys(self.keys[ended]), 0, 0
        self.blocks, self.positions, is_complete = deal(rules, self.order, self.keys, self.positions, self.heights)
        return rewards, (tops >= rules.layers) | is_complete, bases

    def restart(self, games: Array, keys: Array | None = None) -> None:
        """Starts the games with these indices afresh: on the orders of `keys`, or else each on its next."""
        self.keys[games] = next_keys(self.keys[games]) if keys is None else keys
        self.heights[:, games] = 0
        first = np.zeros(len(games), np.intp)
        dealt = deal(self.rules, self.order, self.keys[games], first, self.heights[:, games])
        self.blocks[games], self.positions[games], _ = dealt
