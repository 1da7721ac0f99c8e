"""Reading a run: its order, its blocks, and what each move covered over or would have earned."""

import functools
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from .boards import landings
from .orders import key_of
from .rules import Rules, tables_of


class Move(NamedTuple):
    """A block at rest. `corner` and `size` are x, z and height. `lost_cells` is (n, 3): the cells it covers over."""

    block: int
    corner: tuple[int, int, int]
    size: tuple[int, int, int]
    reward: float
    lost_cells: Array
    hits_ceiling: bool


class StackTally(NamedTuple):
    """How a game stands. `score` is the return so far, to one decimal, and `filled` counts among the `target` cells."""

    score: float
    blocks: int
    holes: int
    filled: int
    target: int


def order_key(run: Run) -> int:
    state = run.checkpoints.get(0)
    return key_of(run.seed or 0) if state is None else int(state["order_key"].item())


def heights_at(run: Run, frame: int) -> Array:
    """One board, as `boards` takes it."""
    return run.frames["heights"][frame].reshape(-1, 1).astype(np.int16)


def preview(rules: Rules, run: Run, frame: int, action: tuple[int, int]) -> Move:
    """What dropping the next block at `action` would do, at a frame where the game is not over."""
    return _move(rules, int(run.frames["next_block"][frame]), heights_at(run, frame).tobytes(), action)


@functools.lru_cache(maxsize=1024)  # A replay draws each move once for every camera and theme.
def _move(rules: Rules, block: int, board: bytes, action: tuple[int, int]) -> Move:
    heights = np.frombuffer(board, np.int16)[:, None]
    kind, placement = rules.block_set[block], action[0] * rules.depth + action[1]
    landed = landings(rules, heights, block)
    top = int(landed.tops[placement, 0])
    base = top - kind.size[2]
    lost = [
        (*divmod(column, rules.depth), layer)
        for column in np.flatnonzero(tables_of(rules).covers[block, placement]).tolist()
        for layer in range(heights[column, 0], base)
    ]
    corner = (action[0] + kind.offset[0], action[1] + kind.offset[1], base)
    reward = float(landed.rewards[placement, 0])
    return Move(block, corner, kind.size, reward, np.array(lost, int).reshape(-1, 3), top >= rules.layers)


def action_at(run: Run, step: int) -> tuple[int, int]:
    x, z = run.actions[step].tolist()
    return int(x), int(z)


def hole_counts(rules: Rules, run: Run) -> Array:
    """By frame: the empty cells that lie under a block."""
    covered = np.minimum(run.frames["heights"], rules.layers).sum(axis=(1, 2))
    return covered - filled_counts(run)


def filled_counts(run: Run) -> Array:
    return run.frames["cells"].sum(axis=(1, 2, 3), dtype=np.int64)


def hit_ceiling(rules: Rules, run: Run, frame: int) -> bool:
    return bool(run.frames["heights"][frame].max() >= rules.layers)


def target_cells(rules: Rules) -> Array:
    """(layers, width, depth): the cells worth filling, which are the envelope or else the whole grid."""
    if rules.envelope is None:
        return np.ones(rules.cells_shape, bool)
    return np.arange(rules.layers)[:, None, None] < np.array(rules.envelope)


def tally(rules: Rules, run: Run, frame: int) -> StackTally:
    cells, target = run.frames["cells"][frame], target_cells(rules)
    covered = np.minimum(run.frames["heights"][frame], rules.layers).sum()
    return StackTally(
        score=round(float(run.rewards[:frame].sum()), 1) + 0.0,  # The sum turns -0.0 into 0.0.
        blocks=frame,
        holes=int(covered) - int(cells.sum()),
        filled=int(cells[target].sum()),
        target=int(target.sum()),
    )


def fill_share(rules: Rules, run: Run, frame: int) -> float:
    target = target_cells(rules)
    return float(run.frames["cells"][frame][target].sum() / max(target.sum(), 1))
