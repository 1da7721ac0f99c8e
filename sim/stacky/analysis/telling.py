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
_HOLES = {"holes": 1.0, "new_holes": 1.0}  # Older holes stay marked, or they would seem to have been mended.
_RING_CELLS = 0.6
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
    blamed, fitting = step + 1, _move(rules, better, last - 1)
    if blamed == last:
        old, new = _places(last)
        outcome, results = "There it stays under the ceiling.", ((old,), (new, _headroom(rules, fitting)))
        comparison = SideBySide(_advice(last), outcome, better, step, (last, last), results, followed=_named(last))
        comparison = dataclasses.replace(comparison, subject_world=_space(rules, 1, rules.layers + 1))
        return Telling(failure, _goal(rules), (), comparison, title=_TITLE)
    # The game is wound back to the blamed block, so that no later one can be taken for it.
    named = _at_block(blamed, tone="neutral")
    why = f"Back at block {blamed}, the game could still be saved."
    reason = Beat(why, blamed, title=LAST_CHANCE, since=step, followed=(named,))
    if better is evidence.fix:
        reason = dataclasses.replace(reason, title="Earlier")
        if (taken_world := _overlap(_move(rules, run, step), fitting)) is not None:
            needed = Callout(f"Needed for block {last}", point_world=taken_world, radius_world=_RING_CELLS)
            why = f"Block {blamed} takes up space where block {last} could have fitted."
            reason = dataclasses.replace(reason, caption=why, pointers=(named, needed))
        caption, changes = _after_the_change(run, better, step), (_change(step),)
    else:  # A rescue changes later moves too, so it blames no one block.
        caption, changes = f"From block {blamed} on, the blocks go to other places.", ()
    outcome = f"Now all {last} blocks stay under the ceiling."
    results = (_at_block(last),), (_at_block(last, f"Block {last} fits", "good"), _headroom(rules, fitting))
    comparison = SideBySide(caption, outcome, better, step, (last, last), results, close_ups=(top, top))
    return Telling(failure, _goal(rules), (reason, *changes), comparison, title=_TITLE)


def tell_loss(rules: Rules, run: Run, step: int, evidence: Evidence) -> Telling:
    """Tells of a move that lost return, by the cells that it covered if there are any."""
    move, frame = _move(rules, run, step), step + 1
    if move.hits_ceiling:
        return tell_ceiling(rules, run, evidence)
    gaps = len(move.lost_cells)
    height = int(run.frames["heights"][frame].max())
    tower, close_up = _space(rules, 1, height + _ABOVE_CELLS - 1), _space(rules, 0, height)
    failure = Beat(f"The place of block {frame} loses points later on.", frame, (_at_block(frame),))
    if gaps:
        pointers = _at_block(frame, tone="neutral"), _waste(move, "bad"), *_older_hole(rules, run, step)
        failure = Beat(f"Block {frame} seals off empty space beneath it.", frame, pointers, close_up)
    goal = _goal(rules, is_about_ceiling=False)
    telling = Telling(failure, goal, overlays=_HOLES if gaps else {}, title=_TITLE)
    better = next((each for each in evidence.remedies if _first_other_move(run, each) == step), None)
    if better is None:
        return telling
    better_move = _move(rules, better, step)
    if len(better_move.lost_cells) < gaps:
        old, new = _places(frame)
        outcome, mended = "There it leaves no new gap beneath it.", (new._replace(text="New place: no gap"),)
        if len(better_move.lost_cells):
            outcome, mended = "There it seals off less space.", (new, _waste(better_move, "good"))
        results, ends = ((old, _waste(move, "bad")), (*mended, *_older_hole(rules, run, step))), (frame, frame)
        comparison = SideBySide(_advice(frame), outcome, better, step, ends, results, tower, followed=_named(frame))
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
    return Callout(text or f"Block {block}", block, tone=tone, must_show=True)


def _waste(move: Move, tone: str) -> Callout:
    """Makes the arrow to the most central of the cells that a move covered."""
    cells = move.lost_cells
    central = cells[np.linalg.norm(cells - cells.mean(axis=0), axis=1).argmin()]
    return Callout(f"{counted(len(cells), 'cell')} wasted", point_world=central + 0.5, tone=tone)


def _older_hole(rules: Rules, run: Run, step: int) -> tuple[Callout, ...]:
    """Makes an arrow to the last cell that was covered before a step, if any was."""
    for earlier in reversed(range(step)):
        if len(cells := _move(rules, run, earlier).lost_cells):
            return (Callout("Older gap", point_world=cells[-1] + 0.5, tone="neutral"),)
    return ()


def _headroom(rules: Rules, move: Move) -> Callout:
    """Makes the line from the top of a block up to the ceiling."""
    x, z, top = np.add(move.corner, np.multiply(move.size, (0.5, 0.5, 1.0))).tolist()
    text = f"{counted(rules.layers - int(top), 'cell')} clear"
    return Callout(text, point_world=(x, z, top), tone="good", line_to_world=(x, z, rules.layers))


def _overlap(one: Move, other: Move) -> Array | None:
    """Returns the middle of the space that two blocks would both take up, or None if there is none."""
    low = np.maximum(one.corner, other.corner)
    high = np.minimum(np.add(one.corner, one.size), np.add(other.corner, other.size))
    return (low + high) / 2 if (low < high).all() else None


def _named(block: int) -> BySide:
    """Makes the arrows that go along with a block as it falls. It has no place until it lands."""
    named = _at_block(block, tone="neutral")
    return (named,), (named,)


def _places(block: int) -> tuple[Callout, Callout]:
    return _at_block(block, "Old place"), _at_block(block, "New place", "good")


def _advice(block: int) -> str:
    return f"Drop block {block} in another place."


def _first_other_move(run: Run, better: Run) -> int | None:
    """Returns the first step at which two games drop their block in different columns, if there is one."""
    steps = range(min(len(run.steps), len(better.steps)))
    return next((step for step in steps if action_at(run, step) != action_at(better, step)), None)


def _change(step: int) -> Beat:
    """Makes the beat that shows a step's block in its old place, and beside that in its better one."""
    old, new = _places(step + 1)
    return Beat(_advice(step + 1), step + 1, (old,), title=THE_FIX, since=step, pointers_after=(new,))


def _move(rules: Rules, run: Run, step: int) -> Move:
    return preview(rules, run, step, action_at(run, step))
