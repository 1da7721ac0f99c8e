"""Verdicts without frames. Each shortcut here gives exactly the verdict of the full simulation.

Skipping balls that never meet a moving body would not: Box2D's continuous collision shifts a static body by a rounding
error when something hits it, and that reaches whatever else lies on that body.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .actions import Ball, as_actions, blockers, outlines, to_pixels, valid
from .engines import Push, World, new_world
from .simulation import INVALID, MAX_STEPS, NOT_SOLVED, SOLVED, STABLY_SOLVED, TOUCH_STEPS, UNSTABLY_SOLVED
from .task import Task

_PROBE_STEPS = 60
_LAST_START = MAX_STEPS - TOUCH_STEPS + 1
_NUDGES_PX = np.array([(x, y, 0.0) for x in (-0.5, 0.0, 0.5) for y in (-0.5, 0.0, 0.5) if x or y])


class Ending(NamedTuple):
    """How an attempt ends: the same as the last frame of its Rollout."""

    solved: bool
    steps: int
    poses: np.ndarray


def solves(task: Task, balls: Sequence[Ball] = (), pushes: Sequence[Push] = ()) -> bool:
    """Whether balls given in pixels, unchecked, solve the task. With none, whether it solves itself."""
    return _play(task, balls, _PROBE_STEPS, pushes)[0]


def ending(task: Task, balls: Sequence[Ball]) -> Ending:
    solved, step, world = _play(task, balls, _PROBE_STEPS)
    if solved:
        _, step, world = _play(task, balls, 1)
    elif not world.at_rest():
        world.step(MAX_STEPS - step)
    return Ending(solved, step if solved else MAX_STEPS, np.array(world.state(), np.float32).reshape(-1, 6)[:, :3])


def glimpses(
    task: Task, balls: Sequence[Ball], stride: int, probe_steps: int = _PROBE_STEPS
) -> tuple[bool, np.ndarray]:
    """The verdict, and the poses after steps 1, 1 + stride and so on, as a Rollout has them."""
    world, (first, second) = new_world(task, balls), task.goal
    states: list[list[float]] = []
    step = apart_at = 0
    touch_from = None
    for stop in _stops(stride, probe_steps):
        while step < stop:
            count = 1 if touch_from else stop - step
            world.step(count)
            step += count
            if step % stride == 1 % stride:
                states.append(world.state())
            if world.touching(first, second) and (touch_from or step <= _LAST_START):
                touch_from = touch_from or step
            elif touch_from and step - 1 - apart_at >= TOUCH_STEPS:
                return glimpses(task, balls, stride, 1)
            else:
                touch_from, apart_at = None, step
            last = touch_from + TOUCH_STEPS - 1 if touch_from else MAX_STEPS
            if step == last or (step == stop and world.at_rest()):
                states += [world.state()] * (len(range(1, last + 1, stride)) - len(states))
                return bool(touch_from), np.array(states, np.float32).reshape(len(states), -1, 6)[..., :3]
        if not touch_from and step >= _LAST_START and step + stride > MAX_STEPS + (step - 1) % stride:
            break
    return False, np.array(states, np.float32).reshape(len(states), -1, 6)[..., :3]


@lru_cache(maxsize=16)
def _stops(stride: int, probe_steps: int) -> list[int]:
    """A test three seconds before each frame settles whether a solved attempt lasts until that frame."""
    frames = range(1, MAX_STEPS + 1, stride)
    stops = {*frames, *(frame - TOUCH_STEPS for frame in frames), *range(1, _LAST_START, probe_steps)}
    stops |= {_LAST_START, MAX_STEPS}
    return sorted(stop for stop in stops if stop > 0)


def _play(task: Task, balls: Sequence[Ball], probe_steps: int, pushes: Sequence[Push] = ()) -> tuple[bool, int, World]:
    """Steps until the verdict is certain. Returns it, the step reached, and the world there.

    While the goal bodies are apart, they are tested only every `probe_steps`. A touch that is found may then have
    begun a few steps unseen; in the rare case that those steps decide, the attempt is repeated with every step tested.
    """
    world, (first, second) = new_world(task, balls, pushes), task.goal
    step = 0
    while step < _LAST_START:
        apart_at, step = step, min(step + probe_steps, _LAST_START)
        world.step(step - apart_at)
        if not world.touching(first, second):
            if world.at_rest():
                break
            continue
        # Found by _LAST_START, this touch has time to last the three seconds.
        solved_at = step + TOUCH_STEPS - 1
        while world.touching(first, second):
            if step == solved_at or world.at_rest():
                return True, solved_at, world
            world.step(1)
            step += 1
        if step - 1 - apart_at >= TOUCH_STEPS:
            return _play(task, balls, 1, pushes)
    return False, step, world


def nudged_verdicts(task: Task, balls: Sequence[Ball], *, stop_early: bool = False) -> list[bool]:
    """Whether the balls still solve at each of PHYRE's eight half-pixel offsets that overlaps nothing."""
    nudged = np.array(balls, np.float64) + _NUDGES_PX[:, None]
    results = []
    for rows in nudged[(blockers(outlines(task), nudged) < 0).all(axis=1)].tolist():
        results.append(solves(task, [Ball(*row) for row in rows]))
        if stop_early and not results[-1]:
            break
    return results


def is_stable(task: Task, balls: Sequence[Ball]) -> bool:
    """PHYRE's stability check, for balls that solve."""
    return all(nudged_verdicts(task, balls, stop_early=True))


def verdicts(task: Task, actions: ArrayLike, *, stability: bool = False) -> np.ndarray:
    """PHYRE's status for each action, as int8, on one core: -1 not solved, 0 invalid, 1 solved.

    With `stability`, a solution is 2 (unstable) or 3 (stable) instead.
    """
    array = as_actions(actions, task.balls)
    statuses = np.full(len(array), INVALID, np.int8)
    playable = np.flatnonzero(valid(task, array))
    known: dict[tuple[Ball, ...], int] = {}
    for index, rows in zip(playable, to_pixels(array[playable]).tolist(), strict=True):
        balls = tuple(Ball(*row) for row in rows)
        if balls not in known:
            if not solves(task, balls):
                known[balls] = NOT_SOLVED
            elif stability:
                known[balls] = STABLY_SOLVED if is_stable(task, balls) else UNSTABLY_SOLVED
            else:
                known[balls] = SOLVED
        statuses[index] = known[balls]
    return statuses
