"""Who acted in a branch that was stored without saying so, worked out from its ancestors' rows."""

import json
from collections.abc import Callable
from typing import Any

from ...core.run import ACTORS, UNKNOWN_ACTOR, Turn, stored_turns, turns_in
from .summary import Row


def inherited_actors(row: Row, row_of: Callable[[str], Row | None]) -> dict[str, Any]:
    """The turns to add to the info of a branch that does not say who acted in its past. Empty for any other run.

    Args:
        row_of: Finds a run by its uid. The steps of an ancestor that is gone are credited to nobody.
    """
    if row.parent_uid is None or _own_turns(row):
        return {}
    line, seen, parent = [row], {row.uid}, None
    while (uid := line[-1].parent_uid) is not None and uid not in seen and (parent := row_of(uid)) is not None:
        if parent.parent_uid is None or _own_turns(parent):
            break
        line.append(parent)
        seen.add(uid)
        parent = None
    turns = [Turn(0, UNKNOWN_ACTOR)] if parent is None else _own_turns(parent) or [Turn(0, parent.agent)]
    for child in reversed(line):
        if parent is None or not _repeats(child, parent):
            frame = child.branch_frame or 0
            turns = [turn for turn in turns if turn.frame < frame]
            if not turns or (turns[-1].agent != child.agent and frame < child.frames - 1):
                turns.append(Turn(frame, child.agent))
        parent = child
    return {} if turns == [Turn(0, row.agent)] else {ACTORS: stored_turns(turns)}


def _own_turns(row: Row) -> list[Turn]:
    """The turns that a row's own info lists."""
    return turns_in(json.loads(row.info)) if ACTORS in row.info else []


def _repeats(child: Row, parent: Row) -> bool:
    """Whether a branch has its parent's agent, length and totals.

    Such a branch had no agent of its own: it took its parent's name, and its parent's actions whoever chose them.
    """
    mine, theirs = ((row.agent, row.steps, row.frames, row.total_reward, row.total_cost) for row in (child, parent))
    return mine == theirs
