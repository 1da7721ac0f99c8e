"""Where a task's solutions lie, and how attempts are measured against them."""

import numpy as np

from ...core.columns import Array
from ...core.learning.puzzles import AttemptAxis
from ..world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX, from_pixels, random_actions, to_pixels
from ..world.bodies import SCENE_PX
from ..world.judge import verdicts
from ..world.search import any_solution
from ..world.simulation import SOLVED
from ..world.task import Task

_NEAR_MISS_PX = 12.0
_PLACE_SLACK_PX, _RADIUS_SLACK_PX = 4.0, 1.5
_JITTER_PX = np.array([4.0, 4.0, 2.0])
_ROUNDS = 4
# Tries in each part of the search. Our own solver is many times as quick as pymunk.
_TRIES = {"box2d": 240, "pymunk": 48}


def attempt_axes(task: Task, actions: Array) -> list[AttemptAxis]:
    """Measures each ball's height, size and place across, from the green body. Of two, the lower comes first."""
    balls_px = _lower_first(to_pixels(actions))
    green, target = (task.bodies[index] for index in task.goal)
    origin, target_name = (f"the {task.name(index)}" for index in task.goal)
    # Half of a template's variants may be mirrored, and then only this direction is the same in all.
    towards_target = 1.0 if target.x >= green.x else -1.0
    axes = []
    for index, which in enumerate(("",) if task.balls == 1 else (" with the lower ball", " with the upper ball")):
        x_px, y_px, radii_px = balls_px[:, index].T
        axes += [
            AttemptAxis(
                name=f"height over {origin}{which}",
                unit="px",
                values=y_px - green.y,
                too_little=f"too low{which}",
                too_much=f"too high{which}",
                slack=_PLACE_SLACK_PX,
                origin=origin,
            ),
            AttemptAxis(
                name=f"radius{which}",
                unit="px",
                values=radii_px,
                too_little=f"too small{which}",
                too_much=f"too large{which}",
                slack=_RADIUS_SLACK_PX,
            ),
            AttemptAxis(
                name=f"distance right of {origin}{which}",
                unit="px",
                values=x_px - green.x,
                too_little=f"too far left{which}",
                too_much=f"too far right{which}",
                slack=_PLACE_SLACK_PX,
                origin=origin,
                below="left of",
                above="right of",
            ),
            AttemptAxis(
                name=f"distance from {origin} towards {target_name}{which}",
                unit="px",
                values=towards_target * (x_px - green.x),
                too_little=f"too far back from {target_name}{which}",
                too_much=f"too far towards {target_name}{which}",
                slack=_PLACE_SLACK_PX,
            ),
        ]
    return axes


def attempt_gaps(first: Array, second: Array) -> Array:
    """Gives the distance between each pair of actions over x, y and radius, in units of a near miss."""
    first_px, second_px = (_lower_first(to_pixels(actions)) for actions in (first, second))
    return np.sqrt(((first_px[:, None] - second_px[None]) ** 2).sum(axis=(2, 3))) / _NEAR_MISS_PX


def find_solutions(task: Task, failed: Array) -> Array:
    """Searches for solving actions: anywhere, near some failed attempts, and then around those that it has found.

    It tries solutions at the attempts' own height, size and place, so that it blames none of those wrongly.
    """
    rng, tries = np.random.default_rng(0), _TRIES[task.engine]
    failed_px = _lower_first(to_pixels(failed))
    near_px = rng.choice(failed_px, tries) + _JITTER_PX * rng.normal(size=(tries, task.balls, 3))
    found_px = _solving(task, np.concatenate([near_px, to_pixels(random_actions(task, 2 * tries, rng))]))
    if (task.solution is not None or not len(found_px)) and (known := any_solution(task)[0]):
        found_px = np.concatenate([found_px, _lower_first(np.array([known], float))])
    for _ in range(_ROUNDS if len(found_px) else 0):
        varied_px = _varied(rng.choice(found_px, tries), rng.choice(failed_px, tries), rng)
        found_px = np.unique(np.concatenate([found_px, _solving(task, varied_px)]), axis=0)
    return from_pixels(found_px)


def _varied(solutions_px: Array, failed_px: Array, rng: np.random.Generator) -> Array:
    """Changes each solution: a third a little in every number, and the others in one, towards a failed attempt."""
    varied_px = solutions_px.copy()
    count, ball_count = solutions_px.shape[:2]
    chosen = np.arange(count), rng.integers(ball_count, size=count), rng.integers(3, size=count)
    way = np.minimum(rng.uniform(0, 2, count), 1)  # Half of them go the whole way.
    varied_px[chosen] += way * (failed_px[chosen] - solutions_px[chosen])
    varied_px[::3] = solutions_px[::3] + _JITTER_PX * rng.normal(size=solutions_px[::3].shape)
    return varied_px


def _solving(task: Task, balls_px: Array) -> Array:
    """Keeps those of some placements, rounded to pixels, that solve the task."""
    balls_px = np.rint(balls_px).clip((0, 0, MIN_RADIUS_PX), (SCENE_PX - 1, SCENE_PX - 1, MAX_RADIUS_PX))
    balls_px = _lower_first(balls_px)
    return balls_px[verdicts(task, from_pixels(balls_px)) == SOLVED]


def _lower_first(balls_px: Array) -> Array:
    """Sorts the balls of each placement by height, since their order in an action means nothing."""
    order = np.argsort(balls_px[..., 1], axis=1, kind="stable")
    return np.take_along_axis(balls_px, order[..., None], axis=1)
