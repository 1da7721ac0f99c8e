"""A failed move in a viewer's words. The block that is blamed is always the one that the fix moves."""

import numpy as np

from ...core.run import Run
from ...core.telling import THE_FIX, Beat, Comparison, Evidence, Pointer, Telling
from ...core.text.plurals import counted
from ..world.moves import Move, action_at, hit_ceiling, preview
from ..world.rules import Rules

_REACH_CELLS = 1.0  # A close-up shows this much around its subject.


def tell_ceiling(rules: Rules, run: Run, evidence: Evidence) -> Telling:
    """Tells of a game that hit the ceiling. The better game is shown for just as many blocks."""
    last = run.last_frame
    too_high = Pointer(f"Block {last}: too high", last)
    failure = Beat(f"Block {last} hits the height limit, which ends the game.", last, (too_high,))
    better = next((each for each in evidence.remedies if each.last_frame >= last), None)
    if better is None or hit_ceiling(rules, better, last) or (step := _first_other_move(run, better)) is None:
        return Telling(failure, _goal(rules))
    blamed, reasons = step + 1, [_change(step)]
    caption, outcome = f"Block {blamed} goes to its new place.", "Now it stays under the limit."
    if blamed < last:
        earlier = f"{counted(last - blamed, 'move')} earlier"
        why = f"The mistake was block {blamed}, {earlier}."
        caption, outcome = f"Only block {blamed} goes elsewhere.", f"Now all {last} blocks stay under the limit."
        if better is not evidence.fix:  # A rescue changes later moves too, so it proves no more than this.
            why = f"The last chance was block {blamed}, {earlier}."
            caption = f"From block {blamed} on, each block gets a better place."
        # The game is wound back to that block, so that no later one can be taken for it.
        reasons.insert(0, Beat(why, blamed, (Pointer(f"Block {blamed}", blamed, reveals=True),)))
    results = too_high, Pointer(f"Block {last} fits", last, tone="good", reveals=True)
    comparison = Comparison(caption, outcome, better, step, (last, last), results)
    return Telling(failure, _goal(rules), tuple(reasons), comparison)


def tell_loss(rules: Rules, run: Run, step: int, evidence: Evidence) -> Telling:
    """Tells of a move that lost return, by the cells that it covered if there are any. Older holes are not marked."""
    move, frame = _move(rules, run, step), step + 1
    if move.hits_ceiling:
        return tell_ceiling(rules, run, evidence)
    gaps = len(move.lost_cells)
    if gaps:
        harm = Pointer(f"{counted(gaps, 'cell')} wasted", frame, move.lost_cells.mean(axis=0) + 0.5, reveals=True)
        cells = np.vstack([move.lost_cells, move.corner, np.add(move.corner, move.size)])
        subject = np.vstack([cells - _REACH_CELLS, cells + _REACH_CELLS])
        failure = Beat(f"Block {frame} seals off empty space beneath it.", frame, (harm,), subject)
    else:
        harm = Pointer(f"Block {frame}", frame, reveals=True)
        failure = Beat(f"The place of block {frame} costs points later on.", frame, (harm,))
    overlays = ("new_holes",) if gaps else ()
    better = next((each for each in evidence.remedies if _first_other_move(run, each) == step), None)
    if better is None:
        return Telling(failure, _goal(rules), overlays=overlays)
    caption, gaps_left = f"Block {frame} goes to its new place.", len(_move(rules, better, step).lost_cells)
    if gaps_left < gaps:
        outcome = "There it seals off less space." if gaps_left else "There it seals off no space."
        wasted = f"Only {gaps_left} wasted" if gaps_left else "None wasted"
        results, ends = (harm, Pointer(wasted, frame, tone="good", reveals=True)), (frame, frame)
    else:
        if not set(better.actors) <= set(run.actors):
            caption = f"Block {frame} goes there, and careful play follows."
        outcome, ends = "The game then scores more.", (run.last_frame, better.last_frame)
        results = Pointer("Fewer points", ends[0]), Pointer("More points", ends[1], tone="good")
    comparison = Comparison(caption, outcome, better, step, ends, results)
    return Telling(failure, _goal(rules), (_change(step),), comparison, overlays)


def _goal(rules: Rules) -> Beat:
    """Makes the opening beat, which points out the height limit."""
    space = "grid" if rules.envelope is None else "blue envelope"
    limit = Pointer("Height limit", point_world=(rules.width, 0, rules.layers), tone="neutral")
    return Beat(f"Fill the {space} without gaps, and stay under the limit.", 0, (limit,))


def _first_other_move(run: Run, better: Run) -> int | None:
    """Returns the first step at which two games drop their block in different columns, if there is one."""
    steps = range(min(len(run.steps), len(better.steps)))
    return next((step for step in steps if action_at(run, step) != action_at(better, step)), None)


def _change(step: int) -> Beat:
    """Makes the beat that shows a step's block in its old place, and beside that in its better one."""
    block = step + 1
    old, new = Pointer("Old place", block, reveals=True), Pointer("New place", block, tone="good", reveals=True)
    return Beat(f"Drop block {block} in another place.", block, (old,), title=THE_FIX, pointers_after=(new,))


def _move(rules: Rules, run: Run, step: int) -> Move:
    return preview(rules, run, step, action_at(run, step))
