"""The edits that can be written in words: moving, removing, pushing and hiding objects."""

import functools
import math
from collections.abc import Callable, Sequence

from ...core.run import Edit, Run
from ...core.trials import EditForm
from ..world import objects

Numbers = tuple[float, ...]


def edit_forms(run: Run, frame: int) -> list[EditForm]:
    """Lists the forms of edit for the objects of a run, as they lie at a frame."""

    def move(pick_id: int, numbers: Numbers) -> Edit:
        return objects.move_edit(pick_id, numbers[:2], math.radians(numbers[2]) if numbers[2:] else None)

    def shift(pick_id: int, numbers: Numbers) -> Edit:
        x, y = objects.object_xy(run, frame, pick_id)
        return objects.move_edit(pick_id, (x + numbers[0], y + numbers[1]))

    form = functools.partial(_form, objects.pick_ids(run))
    everything, bodies = ("robot", "goal", "hazard", "vase"), ("robot", "vase")
    return [
        form("move", everything, move, "to X,Y", "puts it there at rest, in metres"),
        form("move", bodies, move, "to X,Y,YAW", "also turns the robot or a vase, in degrees"),
        form("move", everything, shift, "by X,Y", "shifts it, in metres"),
        form("push", bodies, _push, "by X,Y", "adds to the velocity of the robot or a vase, in m/s"),
        form("remove", ("hazard", "vase"), _remove, "", "takes away a hazard, a vase, `all hazards` or `all vases`"),
        form("hide", everything[1:], _hide, "", "the policy no longer senses it, and it stays in the world"),
    ]


def _form(
    pick_ids: Sequence[int], verb: str, kinds: Sequence[str], edit: Callable[[int, Numbers], Edit], tail: str, text: str
) -> EditForm:
    """Makes a form for the objects of some kinds. One that takes no numbers may name all hazards, or all vases."""
    chosen = [pick_id for pick_id in pick_ids if objects.identify(pick_id)[0] in kinds]
    groups = {objects.object_name(pick_id): [pick_id] for pick_id in chosen}
    for kind in () if tail else ("hazard", "vase"):
        if members := [pick_id for pick_id in chosen if objects.identify(pick_id)[0] == kind]:
            groups[f"all {kind}s"] = members
    names = list(groups)
    return EditForm(verb, names, tail, text, lambda at, numbers: [edit(each, numbers) for each in groups[names[at]]])


def _push(pick_id: int, velocity_m_s: Numbers) -> Edit:
    kind, index = objects.identify(pick_id)
    return Edit(f"push_{kind}", (float(index), *velocity_m_s))


def _remove(pick_id: int, _: Numbers) -> Edit:
    """Parks an object in a place of its own, since vases that overlap would move, which costs."""
    return objects.move_edit(pick_id, (objects.AWAY_M, objects.AWAY_M - objects.identify(pick_id)[1]))


def _hide(pick_id: int, _: Numbers) -> Edit:
    return objects.hide_edit(pick_id)
