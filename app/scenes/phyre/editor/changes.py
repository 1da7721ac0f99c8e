"""Changes to a task. Each gives a new, valid task, or raises `InputError`."""

import itertools
import math
from collections.abc import Container, Sequence
from dataclasses import replace

from .....sim.core.errors import InputError
from .....sim.phyre.world import bodies
from .....sim.phyre.world.bodies import SCENE_PX, Body, Point
from .....sim.phyre.world.task import Task
from . import hinges

SNAP_PX = 4.0
SNAP_DEG = 15.0
SIZE_RANGES_PX = {"ball": (2.0, 100.0), "jar": (12.0, 200.0)}
_USUAL_SIZE_RANGE_PX = (8.0, 400.0)
_NEW_BODIES = {
    "Ball": (bodies.ball, 12.0),
    "Bar": (bodies.bar, 80.0),
    "Jar": (bodies.jar, 48.0),
    "Sticks": (bodies.standing_sticks, 72.0),
}
KINDS = tuple(_NEW_BODIES)
_STICKS_SIZE_PER_HEIGHT = 1.5


def starter_task(taken_titles: Container[str] = ()) -> Task:
    """A small puzzle to build on. Its title is a new one, so that saving it does not offer to replace another."""
    floor, shelf = bodies.bar(128, 0, 256).placed(bottom=0), bodies.bar(128, 96, 64)
    green = bodies.ball(128, 0, 12).placed(bottom=shelf.bounds[3])
    titles = itertools.chain(["My puzzle"], (f"My puzzle {number}" for number in itertools.count(2)))
    title = next(each for each in titles if each not in taken_titles)
    return Task.build("puzzle", [floor, shelf, green], (green, floor), title=title)


def new_body(kind: str, at: Point) -> Body:
    make, size_px = _NEW_BODIES[kind]
    return make(*at, size_px)


def drawn_body(kind: str, start: Point, end: Point) -> Body:
    """The body that a drag draws: a ball from its centre, a bar from end to end, the others from foot to top."""
    make, _ = _NEW_BODIES[kind]
    length_px, angle = math.dist(start, end), math.atan2(end[1] - start[1], end[0] - start[0])
    middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    low, high = SIZE_RANGES_PX.get(kind.lower(), _USUAL_SIZE_RANGE_PX)
    size_px = min(max(length_px * (_STICKS_SIZE_PER_HEIGHT if kind == "Sticks" else 1), low), high)
    if kind == "Ball":
        return make(*start, round(size_px))
    if kind == "Bar":
        return make(*middle, round(size_px, 3), angle=(angle + math.pi / 2) % math.pi - math.pi / 2)
    return turned(make(*(start if kind == "Jar" else middle), round(size_px)), round(math.degrees(angle)) - 90)


def drawn_box(start: Point, end: Point) -> Body:
    """An upright rectangle between two opposite corners."""
    width_px, height_px = (max(abs(to - at), SNAP_PX) for at, to in zip(start, end, strict=True))
    return bodies.bar((start[0] + end[0]) / 2, (start[1] + end[1]) / 2, width_px, thickness=height_px)


def new_polygon(corners: Sequence[Point]) -> Body:
    """The corners may come in any order."""
    x, y = (sum(values) / len(corners) for values in zip(*corners, strict=True))
    return bodies.polygon(sorted(corners, key=lambda corner: math.atan2(corner[1] - y, corner[0] - x)))


def snapped(value: float, step: float) -> float:
    return round(round(value / step) * step, 3)


def moved(body: Body, x: float, y: float) -> Body:
    return replace(body, x=min(max(x, 0.0), SCENE_PX), y=min(max(y, 0.0), SCENE_PX))


def turned(body: Body, degrees: float) -> Body:
    return replace(body, angle=math.radians((degrees + 180) % 360 - 180))


def size_range_px(body: Body) -> tuple[float, float]:
    return SIZE_RANGES_PX.get(body.kind, _USUAL_SIZE_RANGE_PX)


def resized(body: Body, size_px: float, *, is_hinged: bool = False) -> Body:
    """A polygon that would become too thin keeps its size."""
    low, high = size_range_px(body)
    size_px = min(max(size_px, low), high)
    try:
        return hinges.stretched(body, size_px) if is_hinged else body.resized(size_px)
    except InputError:
        return body


def with_body(task: Task, index: int, body: Body) -> Task:
    """Replaces a body, or adds one if `index` is past the last. A hinged beam takes its pin along."""
    if index == task.goal[0] and not body.dynamic:
        raise InputError("The green body must be able to move. Make another body green first.")
    if task.bodies[index : index + 1] == (body,):
        return task
    changed = replace(task, bodies=(*task.bodies[:index], body, *task.bodies[index + 1 :]), solution=None)
    return hinges.with_pin_following(task, changed, index)


def with_hinged(task: Task, index: int, beam: Body) -> Task:
    """Puts a beam in place of a body, or after the last, and adds the pin that it turns on."""
    task = with_body(task, index, beam)
    return with_body(task, len(task.bodies), hinges.pin_for(beam))


def without_body(task: Task, index: int) -> Task:
    """Removes a body. A hinged beam takes its pin along."""
    pin = hinges.pin_index(task, index)
    for each in sorted({index} if pin is None else {index, pin}, reverse=True):
        task = _without_one(task, each)
    return task


def _without_one(task: Task, index: int) -> Task:
    if index in task.goal:
        raise InputError("The goal needs this body. Give its part to another body first.")
    first, second = (each - (each > index) for each in task.goal)
    return replace(task, bodies=(*task.bodies[:index], *task.bodies[index + 1 :]), goal=(first, second), solution=None)


def with_goal(task: Task, role: int, index: int) -> Task:
    """Makes a body the green one (role 0) or the one it must touch (1). If it had the other role, the two swap."""
    goal = list(task.goal)
    if goal[1 - role] == index:
        goal[1 - role] = goal[role]
    goal[role] = index
    loose = with_body(task, goal[0], replace(task.bodies[goal[0]], dynamic=True))
    return replace(loose, goal=(goal[0], goal[1]), solution=None)
