"""Changes to a brief in the making. Each takes rules and returns new ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..core.columns import Array
from .world.rules import BlockType, Rules
from .world.setups import DEFAULT_COLORS, Setup

# From a column's distance to the nearest edge and its place along z, both in 0..1, to its share of the full height.
SHAPES: dict[str, Callable[[Array, Array], ArrayLike]] = {
    "Box": lambda inward, along: np.full(inward.shape, 0.67),
    "Terraces": lambda inward, along: np.ceil(along * 3 + 1e-9).clip(1, 3) / 3,
    "Ziggurat": lambda inward, along: 0.25 + 0.75 * inward,
    "Courtyard": lambda inward, along: 0.56 * (inward < 0.4),
}


def first_brief() -> Setup:
    """Something to change, which is easier than starting from nothing."""
    sizes = {"Studio": (1, 1, 1), "Flat along x": (2, 1, 1), "Flat along z": (1, 2, 1), "Duplex": (1, 1, 2)}
    sizes |= {"Hall": (2, 2, 1), "Stair core": (1, 1, 3)}
    blocks = tuple(
        BlockType(name, size, color) for (name, size), color in zip(sizes.items(), DEFAULT_COLORS, strict=False)
    )
    return Setup(shaped(Rules((6, 6, 8), blocks, r=0.25, m=0.0, overhang=0.5), "Terraces"), title="My brief")


def envelope_of(rules: Rules) -> Array:
    return np.zeros(rules.grid[:2], int) if rules.envelope is None else np.array(rules.envelope)


def with_envelope(rules: Rules, heights: Array) -> Rules:
    """An envelope of no cells is no envelope. A new one starts with a weight, so that it has an effect."""
    rows = tuple(map(tuple, heights.clip(0, rules.layers - 1).tolist())) if heights.any() else None
    is_new = rows is not None and rules.envelope is None
    return replace(rules, envelope=rows, envelope_weight=rules.envelope_weight or float(is_new))


def shaped(rules: Rules, shape: str) -> Rules:
    x, z = np.indices(rules.grid[:2])
    inward = np.minimum(np.minimum(x, rules.width - 1 - x), np.minimum(z, rules.depth - 1 - z))
    shares = SHAPES[shape](inward / max(inward.max(), 1), z / rules.depth)
    return with_envelope(rules, np.ceil(np.multiply(shares, rules.layers - 1) - 1e-9).astype(int))


def painted(rules: Rules, column: tuple[int, int], height: int) -> Rules:
    heights = envelope_of(rules)
    heights[column] = height
    return with_envelope(rules, heights)


def resized(rules: Rules, grid: tuple[int, int, int]) -> Rules:
    """The envelope is cut to a smaller grid, and its edge is carried on into a larger one."""
    heights = envelope_of(rules)[: grid[0], : grid[1]]
    padding = [(0, side - kept) for side, kept in zip(grid, heights.shape, strict=False)]
    return with_envelope(replace(rules, grid=grid), np.pad(heights, padding, "edge"))


def with_block(rules: Rules, index: int, block: BlockType | None) -> Rules:
    """Replaces a block type, adds one at the end, or with None removes one."""
    return replace(rules, block_set=(*rules.block_set[:index], *filter(None, [block]), *rules.block_set[index + 1 :]))


def new_block(rules: Rules) -> BlockType:
    used = {block.color for block in rules.block_set}
    color = next(color for color in DEFAULT_COLORS if color not in used)
    return BlockType(f"Block {len(rules.block_set)}", (2, 1, 1), color)
