"""Verdicts without frames. Each is exactly the verdict of the full simulation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .actions import Ball, as_actions, outlines, playable_balls, to_pixels, valid
from .engines import Ending, Push, physics_of
from .simulation import INVALID, NOT_SOLVED, SOLVED, STABLY_SOLVED, UNSTABLY_SOLVED
from .task import Task

_NUDGES_PX = np.array([(x, y, 0.0) for x in (-0.5, 0.0, 0.5) for y in (-0.5, 0.0, 0.5) if x or y])


def solves(task: Task, balls: Sequence[Ball] = (), pushes: Sequence[Push] = ()) -> bool:
    """Whether balls given in pixels, unchecked, solve the task. With none, whether it solves itself."""
    return physics_of(task).solves(balls, pushes)


def ending(task: Task, balls: Sequence[Ball]) -> Ending:
    """The verdict of an attempt, how many steps it takes, and its last poses."""
    return physics_of(task).ending(balls)


def glimpses(task: Task, balls: Sequence[Ball], stride: int) -> tuple[bool, np.ndarray]:
    """The verdict, and the poses after steps 1, 1 + stride and so on, as a Rollout has them."""
    return physics_of(task).glimpses(balls, stride)


def nudged_verdicts(task: Task, balls: Sequence[Ball], *, stop_early: bool = False) -> list[bool]:
    """Whether the balls still solve at each of PHYRE's eight half-pixel offsets that overlaps nothing."""
    nudged = np.array(balls, np.float64) + _NUDGES_PX[:, None]
    results = []
    is_blocked = outlines(task).overlapped(nudged.reshape(-1, 3)).reshape(len(nudged), -1).any(axis=1)
    for rows in nudged[~is_blocked].tolist():
        results.append(solves(task, [Ball(*row) for row in rows]))
        if stop_early and not results[-1]:
            break
    return results


def is_stable(task: Task, balls: Sequence[Ball]) -> bool:
    """PHYRE's stability check, for balls that solve."""
    return all(nudged_verdicts(task, balls, stop_early=True))


def verdict(task: Task, action: ArrayLike) -> int:
    """PHYRE's status for one action. It is quicker than `verdicts` of a single row."""
    balls = playable_balls(task, action)
    if balls is None:
        return INVALID
    return SOLVED if solves(task, balls) else NOT_SOLVED


def verdicts(task: Task, actions: ArrayLike, *, stability: bool = False) -> np.ndarray:
    """PHYRE's status for each action, as int8, on one core: -1 not solved, 0 invalid, 1 solved.

    With `stability`, a solution is 2 (unstable) or 3 (stable) instead.
    """
    array = as_actions(actions, task.balls)
    statuses = np.full(len(array), INVALID, np.int8)
    playable = np.flatnonzero(valid(task, array))
    distinct, which = np.unique(to_pixels(array[playable]), axis=0, return_inverse=True)
    found = np.where(physics_of(task).solving(distinct), SOLVED, NOT_SOLVED)
    if stability:
        for index in np.flatnonzero(found == SOLVED):
            balls = [Ball(*row) for row in distinct[index].tolist()]
            found[index] = STABLY_SOLVED if is_stable(task, balls) else UNSTABLY_SOLVED
    statuses[playable] = found[which.ravel()]
    return statuses
