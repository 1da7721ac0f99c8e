"""Orders of blocks to hunt among."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...core.address import join_options, split_options
from ...core.experiments import InputNeed, OtherSetup, Variant, Variants
from ...core.run import Run
from ..world.moves import order_key
from ..world.orders import ORDER_NAMES
from ..world.setups import NAME, setup_of


class OrderVariants(Variants):
    """Hunts among orders of blocks."""

    is_steered = True

    def vary(self, run: Run, rng: np.random.Generator, progress: float) -> Variant:
        """Makes a relative of a game by changing or swapping a few of the blocks that it reached."""
        blocks = _blocks_dealt(run)
        for first, second in rng.integers(len(blocks), size=(rng.integers(1, 4), 2)).tolist():
            if rng.random() < 0.5:
                blocks[first] = int(rng.integers(len(setup_of(run.spec).rules.block_set)))
            else:
                blocks[first], blocks[second] = blocks[second], blocks[first]
        return _with_order(run, blocks)

    def shrinks(self, run: Run, kind: str) -> Iterator[Variant]:
        """Lists orders that leave out a stretch of blocks, the long ones first. Each stops before the game's length."""
        blocks = _blocks_dealt(run)
        for length in dict.fromkeys(max(len(blocks) // parts, 1) for parts in (2, 4, 8, len(blocks))):
            for start in range(0, len(blocks), length):
                yield _with_order(run, blocks[:start] + blocks[start + length :])._replace(max_steps=len(run.steps) - 1)

    def size(self, run: Run) -> Mapping[str, int]:
        """Counts the blocks that a game dropped."""
        return {"block": len(run.steps)}

    def input_needs(self) -> Mapping[str, InputNeed]:
        """Names the next block, without which no move can be judged."""
        return {"next block": InputNeed("to tell where a block fits")}

    def other_setups(self) -> Iterator[OtherSetup]:
        """Lists the same game with random orders of blocks, if its own order is fixed."""
        setup = setup_of(self.spec)
        if setup.order_name == "random" and not setup.blocks:
            return
        name, options = split_options(self.spec.address)
        options.pop("order", None)
        if name in (f"{NAME}/{each}" for each in ORDER_NAMES):
            address = join_options(f"{NAME}/random", options)
        else:
            address = join_options(name, options | {"order": "random", "blocks": []})
        yield OtherSetup(
            subject="another order of blocks",
            words="random orders",
            spec=dataclasses.replace(setup, order_name="random", blocks=()).spec(address),
            advice="It has learnt one order by heart. Train it on random orders, as in stacky/random.",
        )


def _blocks_dealt(run: Run) -> list[int]:
    """Lists the kinds of the blocks that a game was dealt, in order."""
    order, key = setup_of(run.spec).order, order_key(run)
    return [order.block_at(key, position) for position in range(max(int(run.frames["order_position"][-1]), 1))]


def _with_order(run: Run, blocks: Sequence[int]) -> Variant:
    """Makes the episode that has a game's rules and seed, with these blocks as its order."""
    spec = dataclasses.replace(setup_of(run.spec), blocks=tuple(blocks)).spec(run.spec.address)
    return Variant(spec, run.seed or 0, label="given order")
