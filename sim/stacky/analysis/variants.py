"""Orders of blocks to hunt among."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...core.experiments import Variant, Variants
from ...core.run import Run
from ..world.moves import order_key
from ..world.setups import setup_of


class OrderVariants(Variants):
    def vary(self, run: Run, rng: np.random.Generator, progress: float) -> Variant:
        """Changes or swaps a few of the blocks that the game reached."""
        blocks = _blocks(run)
        for first, second in rng.integers(len(blocks), size=(rng.integers(1, 4), 2)).tolist():
            if rng.random() < 0.5:
                blocks[first] = int(rng.integers(len(setup_of(run.spec).rules.block_set)))
            else:
                blocks[first], blocks[second] = blocks[second], blocks[first]
        return _variant(run, blocks)

    def shrinks(self, run: Run, kind: str) -> Iterator[Variant]:
        """Leaves out stretches of blocks, the long ones first. A game that would last as long is cut short."""
        blocks = _blocks(run)
        for length in dict.fromkeys(max(len(blocks) // parts, 1) for parts in (2, 4, 8, len(blocks))):
            for start in range(0, len(blocks), length):
                yield _variant(run, blocks[:start] + blocks[start + length :])._replace(max_steps=len(run.steps) - 1)

    def size(self, run: Run) -> Mapping[str, int]:
        return {"block": len(run.steps)}


def _blocks(run: Run) -> list[int]:
    order, key = setup_of(run.spec).order, order_key(run)
    return [order.block_at(key, position) for position in range(max(int(run.frames["order_position"][-1]), 1))]


def _variant(run: Run, blocks: Sequence[int]) -> Variant:
    spec = dataclasses.replace(setup_of(run.spec), blocks=tuple(blocks)).spec(run.spec.address)
    return Variant(spec, run.seed or 0, label="given order")
