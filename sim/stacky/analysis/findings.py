"""What can be said about a run: markers, findings, its kind of failure, each block's history, and tables."""

from collections.abc import Iterator

import numpy as np

from ...core.abilities import TOTAL, Finding, ObjectHistory
from ...core.columns import Array, Arrays
from ...core.experiments import Traits
from ...core.run import NO_REWARDS, Marker, Run
from ...core.scene import Scene
from ...core.text.plurals import counted
from ...debug.rollout import Rollouts
from ..world.moves import Move, action_at, fill_share, filled_counts, hit_ceiling, hole_counts, preview
from ..world.playouts import horizon, placements
from ..world.rules import Rules, tables_of

WORST_MOVES = 5
# Smaller losses are within what the greedy play-out itself throws away from one move to the next.
MIN_LOSS = 0.5
GOOD_FILL = 0.75
_ROUNDING = 1e-3


def markers(rules: Rules, run: Run) -> list[Marker]:
    """Lists a game's events for the timeline: each move that covered cells, and how the game ended."""
    covered = np.diff(hole_counts(rules, run))
    found = [
        Marker(step + 1, "hole covered", f"Move {step + 1} covered {counted(covered[step], 'empty cell')}", "bad")
        for step in np.flatnonzero(covered).tolist()
    ]
    last = run.last_frame
    if hit_ceiling(rules, run, last):
        found.append(Marker(last, "ceiling hit", f"Move {last} hit the ceiling", "bad"))
    elif run.frames["is_over"][last]:
        found.append(Marker(last, "envelope finished", f"{fill_share(rules, run, last):.0%} of it is filled", "good"))
    return found


def failures(rules: Rules, run: Run) -> list[str]:
    """Lists a poor game's kinds of failure: a ceiling that could be avoided, and what left most cells empty."""
    last = run.last_frame
    if not len(run.frames) or not run.frames["is_over"][last] or fill_share(rules, run, last) >= GOOD_FILL:
        return []
    kinds = ["avoidable ceiling"] if hit_ceiling(rules, run, last) and _safe_placements(rules, run) else []
    holes = int(hole_counts(rules, run)[last])
    still_open = rules.column_count * rules.layers - int(filled_counts(run)[last]) - holes
    return [*kinds, "many holes" if holes >= still_open or rules.envelope is not None else "uneven stack"]


def explain(scene: Scene, rules: Rules, run: Run) -> Iterator[Finding]:
    """Yields the findings on a game: how full it got, the ceiling, and the moves that lost the most."""
    last = run.last_frame
    if not len(run.steps) or not len(run.frames):
        return
    filled, holes = int(filled_counts(run)[last]), int(hole_counts(rules, run)[last])
    total = rules.column_count * rules.layers
    text = f"{counted(last, 'block')} filled {filled} of {total} cells and covered over {holes} empty ones"
    if rules.envelope is not None:
        text += f", leaving the envelope {fill_share(rules, run, last):.0%} full"
    if NO_REWARDS in run.labels:
        text += " in our replay, which differs from the file. The file has no rewards, so the return is unknown."
        yield Finding("fill", last, text, severity=TOTAL)
        return
    yield Finding("fill", last, f"{text}, for a return of {run.total_reward:.1f}.", severity=TOTAL)
    if hit_ceiling(rules, run, last):
        safe = _safe_placements(rules, run)
        others = f"{safe} of the {rules.column_count} placements" if safe else "no placement"
        text = f"Move {last} hit the ceiling with {total - filled - holes} cells still open; {others} stayed below it."
        yield Finding("ceiling hit", last, text, severity=MIN_LOSS / 2)
    yield from _costly_moves(scene, rules, run)


def _costly_moves(scene: Scene, rules: Rules, run: Run) -> Iterator[Finding]:
    """Yields a finding for each of the moves that lost the most, and for the one that covered the most cells."""
    worth = np.array([move_values(scene, rules, run, step) for step in range(len(run.steps))])
    # A strong player earns more after a move than greedy play would, so the move was worth at least that.
    earned = np.array([run.rewards[step : step + 1 + horizon(rules)].sum() for step in range(len(worth))])
    by_greedy = np.array([values[action_at(run, step)] for step, values in enumerate(worth)])
    losses = worth.max(axis=(1, 2)) - np.maximum(by_greedy, earned)
    worst = [step for step in np.argsort(-losses, kind="stable")[:WORST_MOVES].tolist() if losses[step] >= MIN_LOSS]
    for step in worst:
        played, values = action_at(run, step), worth[step]
        move, best = preview(rules, run, step, played), divmod(int(values.argmax()), rules.depth)
        compared = f"{values[played]:.1f} with greedy play after it, against {values[best]:.1f} at {best}"
        if earned[step] > values[played] + _ROUNDING:
            compared = f"{earned[step]:.1f} as the game went on, against {values[best]:.1f} at {best} with greedy play"
        text = (
            f"Move {step + 1} lost {losses[step]:.1f}: {rules.block_set[move.block].name} at {played} was worth "
            f"{compared}, and it covered {_lost_text(rules, move)}."
        )
        kind = "worst move" if step == worst[0] else "costly move"
        yield Finding(kind, step, text, better_action=best, severity=float(losses[step]))
    covered = np.diff(hole_counts(rules, run))
    if covered.any() and (step := int(covered.argmax())) not in worst:
        move = preview(rules, run, step, action_at(run, step))
        yield Finding("hole covered", step + 1, f"Move {step + 1} covered the most: {_lost_text(rules, move)}.")


def traits(rules: Rules, run: Run) -> Traits:
    """Returns which conditions held at each move, such as its kind of block, and which moves covered cells."""
    blocks, heights = run.frames["block"][1:], run.frames["heights"][:-1]
    x, z = run.actions.T
    conditions = {f"the block was the {block.name}": blocks == index for index, block in enumerate(rules.block_set)}
    conditions["the stack was over half its height"] = heights.max(axis=(1, 2)) > rules.layers / 2
    conditions["the block was aimed at an edge"] = np.isin(x, (0, rules.width - 1)) | np.isin(z, (0, rules.depth - 1))
    return Traits("moves that covered empty cells", "of moves", np.diff(hole_counts(rules, run)) > 0, conditions)


def history(rules: Rules, run: Run, landing_frame: int) -> ObjectHistory | None:
    """Describes the block that landed at a frame, for the inspector. Returns None if none landed there."""
    if not 1 <= landing_frame < len(run.frames):
        return None
    step = landing_frame - 1
    move = preview(rules, run, step, action_at(run, step))
    (x, z, base), (size_x, size_z, height) = move.corner, move.size
    under = np.s_[..., max(x, 0) : x + size_x, max(z, 0) : z + size_z]
    inside = run.frames["cells"][0, base : base + height][under].size
    has_landed = np.arange(len(run.frames)) >= landing_frame
    above = run.frames["cells"][:, base + height :][under].sum(axis=(1, 2, 3))
    facts = {
        "Type": f"{move.block}, {rules.block_set[move.block].size_text}",
        "Action": str(action_at(run, step)),
        "Landed on layer": str(base),
        "Reward": f"{move.reward:.3f}",
        "Cells in the grid": f"{inside} of {size_x * size_z * height}",
        "Covered": _lost_text(rules, move),
    }
    series = {
        "height of its columns (cells)": run.frames["heights"][under].max(axis=(1, 2)).astype(float),
        "filled above it (cells)": np.where(has_landed, above, 0.0),
    }
    return ObjectHistory(f"{rules.block_set[move.block].name}, move {landing_frame}", facts, series)


def tables(rules: Rules, run: Run) -> dict[str, Arrays]:
    """Makes the tables for export: a row for each block dropped, and one for each cell that a block covered."""
    blocks, corners = run.frames["block"][1:].copy(), run.frames["corner"][1:].copy()
    sizes, actions = np.array(rules.sizes)[blocks], run.actions.reshape(-1, 2).astype(np.int64)
    lost = [preview(rules, run, step, action_at(run, step)).lost_cells for step in range(len(blocks))]
    frames, counts = np.arange(len(blocks)) + 1, np.array([len(cells) for cells in lost], np.int64)
    lost_cells = np.concatenate([np.empty((0, 3), np.int64), *lost])
    return {
        "blocks": {
            "frame": frames,
            "block": blocks,
            "name": np.array([block.name for block in rules.block_set])[blocks],
            **dict(zip(("action_x", "action_z"), actions.T, strict=True)),
            **dict(zip(("x", "z", "layer"), corners.T, strict=True)),
            **dict(zip(("size_x", "size_z", "height"), sizes.T, strict=True)),
            "reward": run.rewards.copy(),
            "cells_lost": counts,
        },
        "lost_cells": {"frame": np.repeat(frames, counts), **dict(zip(("x", "z", "layer"), lost_cells.T, strict=True))},
    }


def move_values(scene: Scene, rules: Rules, run: Run, frame: int) -> Array:
    """Returns what dropping a frame's block in each column earns with greedy play after it, as (width, depth)."""
    results = Rollouts(scene, run).roll_out(placements(rules, frame))
    return np.reshape([result.reward for result in results], rules.grid[:2])


def _safe_placements(rules: Rules, run: Run) -> int:
    """Counts the placements of a game's last block that would have stayed below the ceiling."""
    step, tables = run.last_frame - 1, tables_of(rules)
    block = int(run.frames["next_block"][step])
    bases = run.frames["heights"][step].ravel()[tables.footprints[block]].max(axis=1)
    return int(np.sum(bases + tables.block_heights[block] < rules.layers))


def _lost_text(rules: Rules, move: Move) -> str:
    """Says what a move covered, as in "2 empty cells worth 1.5"."""
    if not len(move.lost_cells):
        return "no empty cell"
    x, z, layer = move.lost_cells.T
    worth = tables_of(rules).cell_rewards[x * rules.depth + z, layer].sum()
    return f"{counted(len(layer), 'empty cell')} worth {worth:.1f}"
