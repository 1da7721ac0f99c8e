"""A failed move in a viewer's words. The block that is blamed is always the one that the fix moves."""

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.telling import THE_FIX, Beat, Comparison, Evidence, Pointer, Telling
from ..world.moves import Move, action_at, hit_ceiling, preview
from ..world.rules import Rules

_REACH_CELLS = 1.0  # A close-up shows this much around its subject.


def tell_ceiling(rules: Rules, run: Run, evidence: Evidence) -> Telling:
    """Tells of a game that hit the ceiling. The better game is shown for just as many blocks."""
    last = run.last_frame
    failure = Beat("This block hits the height limit, which ends the game.", last, (Pointer("Too high", last),))
    better = next((each for each in evidence.remedies if each.last_frame >= last), None)
    if better is None or hit_ceiling(rules, better, last) or (step := _first_other_move(run, better)) is None:
        return Telling(failure, _goal(rules))
    reasons = [_change(rules, run, better, step)]
    if step + 1 < last:
        pointer = Pointer("This one", step + 1, reveals=True)
        why = "An earlier block, now part of the stack, led to it."
        if better is not evidence.fix:  # A rescue changes later moves too, so it proves no more than this.
            why = "At this earlier block, the game could still be saved."
        reasons.insert(0, Beat(why, last, (pointer,)))
    caption = "Now the same blocks stay under the limit."
    if better is not evidence.fix:
        caption = "With better play from there, the same blocks fit."
    results = Pointer("Too high", last), Pointer("It fits", last, tone="good", reveals=True)
    return Telling(failure, _goal(rules), tuple(reasons), Comparison(caption, better, step, (last, last), results))


def tell_loss(rules: Rules, run: Run, step: int, evidence: Evidence) -> Telling:
    """Tells of a move that lost return, by the cells that it covered if there are any."""
    move, frame = _move(rules, run, step), step + 1
    if move.hits_ceiling:
        return tell_ceiling(rules, run, evidence)
    gaps = len(move.lost_cells)
    if gaps:
        harm = Pointer("Wasted space", frame, move.lost_cells.mean(axis=0) + 0.5, reveals=True)
        cells = np.vstack([move.lost_cells, move.corner, np.add(move.corner, move.size)])
        subject = np.vstack([cells - _REACH_CELLS, cells + _REACH_CELLS])
        failure = Beat("This block seals off empty space beneath it.", frame, (harm,), subject)
    else:
        harm = Pointer("Badly placed", frame, reveals=True)
        failure = Beat("This block's place costs points later on.", frame, (harm,))
    overlays = ("holes",) if gaps else ()
    better = next((each for each in evidence.remedies if _first_other_move(run, each) == step), None)
    if better is None:
        return Telling(failure, _goal(rules), overlays=overlays)
    gaps_left = len(_move(rules, better, step).lost_cells)
    if gaps_left < gaps:
        caption = "There it wastes less space." if gaps_left else "There it leaves no gap beneath it."
        results = harm, Pointer("Less waste" if gaps_left else "No gap", frame, tone="good", reveals=True)
        ends = frame, frame
    else:
        has_help = not set(better.actors) <= set(run.actors)
        caption = "With careful play after it, the game scores more." if has_help else "The game then scores more."
        ends = run.last_frame, better.last_frame
        results = Pointer("Fewer points", ends[0]), Pointer("More points", ends[1], tone="good")
    comparison = Comparison(caption, better, step, ends, results)
    return Telling(failure, _goal(rules), (_change(rules, run, better, step),), comparison, overlays)


def _goal(rules: Rules) -> Beat:
    """Makes the opening beat, which points out the height limit."""
    space = "grid" if rules.envelope is None else "blue envelope"
    limit = Pointer("Height limit", point_world=(rules.width, 0, rules.layers), tone="neutral")
    return Beat(f"Fill the {space} without gaps, and stay under the limit.", 0, (limit,))


def _first_other_move(run: Run, better: Run) -> int | None:
    """Returns the first step at which two games drop their block in different columns, if there is one."""
    steps = range(min(len(run.steps), len(better.steps)))
    return next((step for step in steps if action_at(run, step) != action_at(better, step)), None)


def _change(rules: Rules, run: Run, better: Run, step: int) -> Beat:
    """Makes the beat that shows a block in its better place, with a ghost of it in the old one."""
    pointers = (
        Pointer("Before", point_world=_middle(_move(rules, run, step))),
        Pointer("After", step + 1, tone="good", reveals=True),
    )
    return Beat("Drop that block here instead.", step + 1, pointers, title=THE_FIX, shows_change=True)


def _move(rules: Rules, run: Run, step: int) -> Move:
    return preview(rules, run, step, action_at(run, step))


def _middle(move: Move) -> Array:
    return np.add(move.corner, np.divide(move.size, 2))
