"""A failed move in a viewer's words. The block that is blamed is always the one that the fix moves."""

import dataclasses
import itertools

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.telling import LAST_CHANCE, THE_FIX, Beat, BySide, Callout, Evidence, SideBySide, Telling
from ...core.text.plurals import counted
from ..world.moves import Move, action_at, hit_ceiling, preview
from ..world.rules import Rules

_TITLE = "Stacky-Block"
_BELOW_CELLS, _ABOVE_CELLS = 4, 3  # Of the ceiling, in a close-up. The last block falls through those above.


def tell_ceiling(rules: Rules, run: Run, evidence: Evidence) -> Telling:
    """Tells of a game that hit the ceiling. The better game is shown for just as many blocks."""
    last = run.last_frame
    caption = f"No room is left for block {last}: it hits the ceiling."
    places = itertools.product(range(rules.width), range(rules.depth))
    if not all(preview(rules, run, last - 1, place).hits_ceiling for place in places):
        caption = f"Block {last} hits the ceiling, though there is room elsewhere."
    top = _space(rules, max(rules.layers - _BELOW_CELLS, 0), rules.layers + _ABOVE_CELLS)
    failure = Beat(caption, last, (_at_block(last)._replace(is_early=True),), top)
    better = next((each for each in evidence.remedies if each.last_frame >= last), None)
    if better is None or hit_ceiling(rules, better, last) or (step := _first_other_move(run, better)) is None:
        return Telling(failure, _goal(rules), title=_TITLE)
    blamed, results = step + 1, ((_at_block(last),), (_at_block(last, f"Block {last} fits", "good"),))
    if blamed == last:
        outcome = "There it stays under the ceiling."
        comparison = SideBySide(_advice(last), outcome, better, step, (last, last), results, followed=_places(last))
        comparison = dataclasses.replace(comparison, subject_world=_space(rules, 1, rules.layers + 1))
        return Telling(failure, _goal(rules), (), comparison, title=_TITLE)
    # The game is wound back to the blamed block, so that no later one can be taken for it.
    if better is evidence.fix:
        why, title = f"The mistake was made earlier, with block {blamed}.", "The mistake"
        caption, changes = _after_the_change(run, better, step), (_change(step),)
    else:  # A rescue changes later moves too, so it proves no more than this.
        why, title = f"Back at block {blamed}, the game could still be saved.", LAST_CHANCE
        caption, changes = f"From block {blamed} on, the blocks go to other places.", ()
    reason = Beat(why, blamed, title=title, since=step, followed=(_at_block(blamed, tone="neutral"),))
    outcome = f"Now all {last} blocks stay under the ceiling."
    comparison = SideBySide(caption, outcome, better, step, (last, last), results)
    return Telling(failure, _goal(rules), (reason, *changes), comparison, title=_TITLE)


def tell_loss(rules: Rules, run: Run, step: int, evidence: Evidence) -> Telling:
    """Tells of a move that lost return, by the cells that it covered if there are any. Older holes are not marked."""
    move, frame = _move(rules, run, step), step + 1
    if move.hits_ceiling:
        return tell_ceiling(rules, run, evidence)
    gaps = len(move.lost_cells)
    tower = _space(rules, 1, int(run.frames["heights"][frame].max()) + _ABOVE_CELLS - 1)
    failure = Beat(f"The place of block {frame} loses points later on.", frame, (_at_block(frame),))
    if gaps:
        failure = Beat(f"Block {frame} seals off empty space beneath it.", frame, _waste(move, frame, "bad"), tower)
    goal = _goal(rules, is_about_ceiling=False)
    telling = Telling(failure, goal, overlays={"new_holes": 1.0} if gaps else {}, title=_TITLE)
    better = next((each for each in evidence.remedies if _first_other_move(run, each) == step), None)
    if better is None:
        return telling
    better_move = _move(rules, better, step)
    if len(better_move.lost_cells) < gaps:
        outcome = f"There it seals off {'less' if len(better_move.lost_cells) else 'no'} space."
        results, ends = (failure.pointers, _waste(better_move, frame, "good")), (frame, frame)
        comparison = SideBySide(_advice(frame), outcome, better, step, ends, results, tower, followed=_places(frame))
        return dataclasses.replace(telling, comparison=comparison)
    ends = run.last_frame, better.last_frame
    results = (Callout("Fewer points", ends[0]),), (Callout("More points", ends[1], tone="good"),)
    caption = _after_the_change(run, better, step)
    comparison = SideBySide(caption, "The game then scores more.", better, step, ends, results)
    return dataclasses.replace(telling, reasons=(_change(step),), comparison=comparison, overlays={})


def _after_the_change(run: Run, better: Run, step: int) -> str:
    """Says how a better game drops the blocks after a step's, as far as both games have them."""
    later = range(step + 1, min(len(run.steps), len(better.steps)))
    others = [each for each in later if action_at(run, each) != action_at(better, each)]
    if not others:
        return "The blocks after it are dropped just as before."
    if {better.actors[each] for each in others} <= set(run.actors):
        return "The same player goes on from there."
    return "From there on, a careful player takes over."


def _goal(rules: Rules, *, is_about_ceiling: bool = True) -> Beat:
    """Makes the opening beat. It points out the ceiling only if that matters, since a film of a low tower has none."""
    space = "grid" if rules.envelope is None else "blue outline"
    if not is_about_ceiling:
        return Beat(f"Fill the {space} with as few gaps as possible.", 0)
    ceiling = Callout("Ceiling", point_world=(rules.width, rules.depth, rules.layers), tone="neutral")
    return Beat(f"Fill the {space} with few gaps, and stay under the ceiling.", 0, (ceiling,))


def _space(rules: Rules, *heights: int) -> Array:
    """Returns the corners of the grid at some heights."""
    return np.array(list(itertools.product((0, rules.width), (0, rules.depth), heights)), float)


def _at_block(block: int, text: str = "", tone: str = "bad") -> Callout:
    """Makes an arrow to a block. All others turn pale, and it keeps its own colour."""
    return Callout(text or f"Block {block}", block, tone=tone, reveals=True)


def _waste(move: Move, block: int, tone: str) -> tuple[Callout, ...]:
    """Makes the arrows to a block, and to the most central of the cells that its move covered."""
    cells = move.lost_cells
    if not len(cells):
        return (_at_block(block, "Nothing wasted", tone),)
    central = cells[np.linalg.norm(cells - cells.mean(axis=0), axis=1).argmin()]
    wasted = Callout(f"{counted(len(cells), 'cell')} wasted", point_world=central + 0.5, tone=tone)
    return _at_block(block, tone="neutral"), wasted


def _places(block: int) -> BySide:
    return (_at_block(block, "Old place"),), (_at_block(block, "New place", "good"),)


def _advice(block: int) -> str:
    return f"Drop block {block} in another place."


def _first_other_move(run: Run, better: Run) -> int | None:
    """Returns the first step at which two games drop their block in different columns, if there is one."""
    steps = range(min(len(run.steps), len(better.steps)))
    return next((step for step in steps if action_at(run, step) != action_at(better, step)), None)


def _change(step: int) -> Beat:
    """Makes the beat that shows a step's block in its old place, and beside that in its better one."""
    old, new = _places(step + 1)
    return Beat(_advice(step + 1), step + 1, old, title=THE_FIX, since=step, pointers_after=new)


def _move(rules: Rules, run: Run, step: int) -> Move:
    return preview(rules, run, step, action_at(run, step))
