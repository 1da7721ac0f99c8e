"""The rules as data: the grid, the block types and the reward. The defaults are the original's.

Cells are named as in the original: x and z lie on the floor, and h counts layers from 0. A column, and the placement
whose action `(x, z)` names it, both have the flat index `x * depth + z`.
"""

import functools
from dataclasses import dataclass

import numpy as np

from ...core.columns import Array

CEILING_REWARD = -10.0
_STRAY_FACTOR = 4


@dataclass(frozen=True)
class BlockType:
    """A box of `size` cells along x, z and height. `color` is `#rrggbb`."""

    name: str
    size: tuple[int, int, int]
    color: str

    @property
    def offset(self) -> tuple[int, int]:
        """From the column that an action names to the block's low corner: a bar of four starts one cell before it."""
        return -((self.size[0] - 1) // 2), -((self.size[1] - 1) // 2)

    @property
    def size_text(self) -> str:
        return " × ".join(map(str, self.size))


ORIGINAL_BLOCKS = (
    BlockType("Slab", (2, 2, 1), "#f2b134"),
    BlockType("Wall along z", (1, 2, 2), "#ee6c5a"),
    BlockType("Wall along x", (2, 1, 2), "#4fa3e8"),
    BlockType("Post", (1, 1, 4), "#a783e6"),
    BlockType("Bar along z", (1, 4, 1), "#58c08a"),
    BlockType("Bar along x", (4, 1, 1), "#e9e2d0"),
)


@dataclass(frozen=True)
class Rules:
    """A cell filled in layer h of the grid earns `r / (h + 1) ** z + m`.

    Attributes:
        grid: Cells along x, along z, and in height. A block whose top reaches that height ends the game.
        overhang: Charged for each cell of a block's underside that is over a gap or outside the grid.
        envelope: The target height of each column, as `envelope[x][z]`. With one, a block that can earn nothing
            anywhere is passed over, and the game ends when that is so for every type.
        envelope_weight: Paid for each of a block's cells inside the envelope. Each one outside is charged four
            times as much, so that a small block that sticks out loses.
    """

    grid: tuple[int, int, int] = (5, 5, 10)
    block_set: tuple[BlockType, ...] = ORIGINAL_BLOCKS
    r: float = 1.0
    z: float = 1.0
    m: float = 0.5
    overhang: float = 0.0
    envelope: tuple[tuple[int, ...], ...] | None = None
    envelope_weight: float = 0.0

    @property
    def width(self) -> int:
        return self.grid[0]

    @property
    def depth(self) -> int:
        return self.grid[1]

    @property
    def layers(self) -> int:
        return self.grid[2]

    @property
    def column_count(self) -> int:
        return self.grid[0] * self.grid[1]

    @property
    def cells_shape(self) -> tuple[int, int, int]:
        """The occupancy grid's axes in the observation: h, x, z."""
        return self.layers, self.width, self.depth

    @property
    def sizes(self) -> tuple[tuple[int, int, int], ...]:
        return tuple(block.size for block in self.block_set)


class Tables:
    """What follows from the rules, computed once.

    Only columns inside the grid need a height. A box that covers a column outside also covers the nearest one inside,
    so that one is always at least as high, and parts that stick out never decide where a later block lands.

    Attributes:
        footprints: Per block type, (placements, area): the columns under it, with those outside moved to the edge.
        inside: Like `footprints`: whether each column is really in the grid.
        covers: (types, placements, columns): the footprints as masks.
        cell_rewards: (columns, layers): what filling each cell earns.
        room: (columns, layers + 1): what the cells from each height up could still earn, short of the top layer.
        gains: (types, placements, layers): a block's reward by the layer it lands on, before gaps are charged.
    """

    def __init__(self, rules: Rules) -> None:
        layers = np.arange(rules.layers)
        self.block_heights = np.array([size[2] for size in rules.sizes], np.int16)
        self.cell_rewards = np.tile(rules.r / (layers + 1.0) ** rules.z + rules.m, (rules.column_count, 1))
        stray_reward = 0.0
        if rules.envelope is not None:
            stray_reward = -_STRAY_FACTOR * rules.envelope_weight
            is_target = layers < np.reshape(rules.envelope, (-1, 1))
            self.cell_rewards += np.where(is_target, rules.envelope_weight, stray_reward)
        worth = np.maximum(self.cell_rewards, 0.0)
        worth[:, -1] = 0.0
        self.room = np.pad(np.cumsum(worth[:, ::-1], axis=1)[:, ::-1], ((0, 0), (0, 1)))

        shapes = [_footprints(rules, block) for block in rules.block_set]
        self.footprints = [columns for columns, _ in shapes]
        self.inside = [inside for _, inside in shapes]
        self.covers = np.zeros((len(shapes), rules.column_count, rules.column_count), bool)
        self.gains = np.empty((len(shapes), rules.column_count, rules.layers))
        for block, (columns, inside) in enumerate(shapes):
            np.put_along_axis(self.covers[block], columns, True, axis=1)
            height, outside = rules.sizes[block][2], (~inside).sum(axis=1, keepdims=True)
            by_layer = (self.cell_rewards[columns] * inside[..., None]).sum(axis=1) + stray_reward * outside
            by_layer = np.pad(by_layer, ((0, 0), (0, height)), constant_values=stray_reward * columns.shape[1])
            gains = sum(by_layer[:, rise : rise + rules.layers] for rise in range(height))
            self.gains[block] = gains - rules.overhang * outside + CEILING_REWARD * (layers + height >= rules.layers)


def _footprints(rules: Rules, block: BlockType) -> tuple[Array, Array]:
    x, z = np.indices(rules.grid[:2]).reshape(2, -1, 1) + np.indices(block.size[:2]).reshape(2, 1, -1)
    x, z = x + block.offset[0], z + block.offset[1]
    near_x, near_z = x.clip(0, rules.width - 1), z.clip(0, rules.depth - 1)
    return near_x * rules.depth + near_z, (x == near_x) & (z == near_z)


@functools.lru_cache(maxsize=16)
def tables_of(rules: Rules) -> Tables:
    return Tables(rules)
