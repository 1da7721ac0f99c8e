"""The edits that can be written in words: moving, removing, pushing and hiding bodies, and adding a ball."""

import functools
from collections.abc import Callable, Sequence

from ...core.address import SceneSpec, check_number
from ...core.errors import InputError
from ...core.run import Edit, Run
from ...core.trials import Change, EditForm, HiddenInputs, Rebuild
from ..specs import task_of, with_task
from ..world.attempt import PUSH, add_ball_edit, pick_ids, script_of
from ..world.bodies import SCENE_PX
from ..world.raster import observe
from ..world.task import Task
from .incidents import with_body_moved, without_body

Numbers = tuple[float, ...]


def edit_forms(task: Task, run: Run) -> list[EditForm]:
    """Lists the forms of edit for the bodies of an attempt."""

    def form(
        verb: str, bodies: Sequence[int], edit: Callable[[int, Numbers], Change | Rebuild], tail: str, text: str
    ) -> EditForm:
        names = [task.name(index) for index in bodies]
        return EditForm(verb, names, tail, text, lambda at, numbers: [edit(bodies[at], numbers)])

    def rebuild(index: int, change: Callable[[Task, int], Task]) -> Rebuild:
        return Rebuild(functools.partial(_with_body_changed, task, index, change))

    def shift(index: int, by_px: Numbers) -> Rebuild:
        body = task.bodies[index]
        for axis, place_px in (("x", body.x + by_px[0]), ("y", body.y + by_px[1])):
            check_number(f"The new {axis} of the {task.name(index)}", place_px, -SCENE_PX, 2 * SCENE_PX)
        return rebuild(index, lambda now, at: with_body_moved(now, at, *by_px))

    def move(index: int, to_px: Numbers) -> Rebuild:
        return shift(index, (to_px[0] - task.bodies[index].x, to_px[1] - task.bodies[index].y))

    def hide(index: int, _: Numbers) -> HiddenInputs:
        return HiddenInputs(0, tuple(observe(without_body(task, index)).ravel().tolist()))

    own = range(len(task.bodies))
    spare = [index for index in own if index not in task.goal]
    moving = pick_ids(task)[: len(task.moving) + len(script_of(task, run).balls)]
    return [
        form("move", own, move, "to X,Y", "puts it there at frame 0, in pixels from the bottom left"),
        form("move", own, shift, "by X,Y", "shifts it at frame 0, in pixels"),
        form("remove", spare, lambda index, _: rebuild(index, without_body), "", "takes it away at frame 0"),
        form("push", moving, lambda index, by: Edit(PUSH, (index, *by)), "by X,Y", "adds to its velocity, in px/s"),
        form("hide", spare, hide, "", "the policy does not see it, and it stays in the world"),
        EditForm("add", ["ball"], "at X,Y,RADIUS", "drops in a ball, in pixels", lambda _, at: [add_ball_edit(*at)]),
    ]


def _with_body_changed(task: Task, index: int, change: Callable[[Task, int], Task], spec: SceneSpec) -> SceneSpec:
    """Changes a body of `task` in a spec, in which earlier edits may have given it another index."""
    bodies = task_of(spec).bodies
    if task.bodies[index] not in bodies:
        raise InputError(f"Two edits change the {task.name(index)}. Keep one.")
    return with_task(spec, change(task_of(spec), bodies.index(task.bodies[index])))
