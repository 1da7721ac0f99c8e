"""What the two trained agents see of a board, and their networks in plain NumPy."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...core.columns import Array, Arrays
from ...core.errors import InputError
from ...policies.perceptron import Perceptron
from ...policies.trained import Bundle, read_agent
from ..world.boards import afterstates, landings_each
from ..world.rules import Rules, tables_of

# Networks predict the return that will be lost, in units of this much reward.
LOSS_UNIT = 10.0
PLACEMENT_FEATURES = 12
_TOP_LAYERS = 4


def torch_network(*sizes: int) -> Any:
    """A trainable ReLU network with one output, for inputs of shape (..., features)."""
    from torch import nn

    hidden = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*hidden, nn.Linear(sizes[-1], 1))


def arrays_of(name: str, network: Any) -> dict[str, Array]:
    """A torch network's weights, as views that follow its training."""
    return {
        f"{name}.{index}.{part}": getattr(layer, part).detach().numpy()
        for index, layer in enumerate(network[::2])
        for part in ("weight", "bias")
    }


def perceptron_of(name: str, arrays: Arrays) -> Perceptron:
    """The ReLU network whose weights `arrays_of` stored under a name."""
    count = sum(key.startswith(f"{name}.") for key in arrays) // 2
    layers = [(arrays[f"{name}.{index}.weight"], arrays[f"{name}.{index}.bias"]) for index in range(count)]
    return Perceptron(layers, "relu")


def shape_facts(rules: Rules) -> dict[str, Any]:
    """What a network's inputs depend on, as it is stored."""
    return {"grid": list(rules.grid), "block_sizes": [list(size) for size in rules.sizes]}


def read_weights(path: Path, rules: Rules) -> Bundle:
    bundle = read_agent(path)
    for key, value in shape_facts(rules).items():
        if bundle.meta.get(key) != value:
            raise InputError(
                f"{path} was trained with {key} {bundle.meta.get(key)}, not {value}. Train an agent for this scene."
            )
    return bundle


def steps_between(rules: Rules, heights: Array) -> Array:
    """(pairs, ...): the difference in height between each two neighbouring columns."""
    grid, rest = heights.reshape(*rules.grid[:2], -1), heights.shape[1:]
    along_x, along_z = grid[1:] - grid[:-1], grid[:, 1:] - grid[:, :-1]
    pairs = np.concatenate([along.reshape(-1, grid.shape[-1]) for along in (along_x, along_z)])
    return pairs.reshape(len(pairs), *rest)


def board_features(rules: Rules, heights: Array) -> Array:
    """(features, boards): the skyline, its steps, and where each type of block would fit flush below the ceiling."""
    tables, layers = tables_of(rules), rules.layers
    steps = steps_between(rules, heights)
    flags = [heights >= layers - gap for gap in range(1, _TOP_LAYERS + 1)] + [steps == 0]
    summary = [flags[-1].sum(axis=0, dtype=np.int16) / 20, heights.min(axis=0) / layers]
    for footprint, height in zip(tables.footprints, tables.block_heights, strict=True):
        under = heights[footprint]
        bases = under.max(axis=1)
        misfit = np.where(bases + height < layers, np.minimum(bases - under.min(axis=1), 3), np.int16(4))
        flags.append(misfit == 0)
        fits, least = flags[-1].sum(axis=0, dtype=np.int16), misfit.min(axis=0)
        summary += [np.minimum(fits, 8) / 4, fits < 1, fits < 2, fits < 3, least > 1, least > 3]
    scaled = [heights * np.float32(2 / layers) - 1, steps.clip(-2, 2) * np.float32(0.5)]
    return np.concatenate([*scaled, *flags, np.array(summary, np.float32)], dtype=np.float32)


def placement_features(rules: Rules, heights: Array, blocks: Array) -> Array:
    """(boards, placements, PLACEMENT_FEATURES): what each placement would do, whichever column it is in."""
    tops, holes, rewards = landings_each(rules, heights, blocks)
    after, layers = afterstates(rules, heights, blocks, tops), rules.layers
    before_steps, after_steps = (np.abs(steps_between(rules, each)) for each in (heights[:, None], after))

    def change(before: Array, now: Array) -> Array:
        return (now.sum(axis=0, dtype=np.int32) - before.sum(axis=0, dtype=np.int32)) / 4

    features = np.broadcast_arrays(
        np.minimum(holes, 8) / 2,
        holes > 0,
        tops >= layers,
        tops / layers,
        (tops - heights.mean(axis=0)) / 2,
        heights.mean(axis=0) / layers,
        rewards.clip(-4, 8) / 4,
        change(heights[:, None], after) - holes / 4,
        change(before_steps == 0, after_steps == 0),
        change(np.minimum(before_steps, 3), np.minimum(after_steps, 3)) / 2,
        (after.min(axis=0) - heights.min(axis=0)) / 2,
        np.minimum((after < layers - tables_of(rules).block_heights.max()).sum(axis=0), 4) / 2,
    )
    return np.array(features, np.float32).T


def critic_features(rules: Rules, heights: Array, blocks: Array) -> Array:
    """(boards, features): the heights in rising order, so that mirrored boards look alike, and the next block."""
    is_level = (steps_between(rules, heights) == 0).sum(axis=0, keepdims=True) / rules.column_count
    is_block = blocks == np.arange(len(rules.block_set))[:, None]
    return np.concatenate([np.sort(heights, axis=0) * 2 / rules.layers - 1, is_level, is_block], dtype=np.float32).T
