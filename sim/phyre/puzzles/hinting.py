"""Hints in three steps: the idea and the size, a region, a solution."""

from dataclasses import dataclass
from random import Random
from typing import Literal

import numpy as np

from ...core.progress import Work
from ..world.actions import Ball, place
from ..world.bodies import SCENE_PX
from ..world.task import Task
from .checking import stored_solution
from .solutions import find_solution

HINT_TRIES = 10_000
_REGION_PX = 56
_REGION_MARGIN_PX = 10

Region = tuple[int, int, int, int]


@dataclass(frozen=True)
class Hint:
    """One step. It repeats what the earlier steps gave away, so drawing the latest is enough.

    Attributes:
        radii_px: One for each ball.
        regions_px: For each ball, a box that holds its centre: left, bottom, right and top.
    """

    kind: Literal["size", "region", "solution"]
    text: str
    radii_px: tuple[int, ...]
    regions_px: tuple[Region, ...] = ()
    balls: tuple[Ball, ...] = ()
    action: tuple[float, ...] | None = None


def known_hints(task: Task) -> tuple[Hint, ...]:
    """The steps to the task's stored solution, within milliseconds; none if it has no solution that works."""
    return _steps(task, task.solution) if task.solution and stored_solution(task) is not None else ()


def hints(task: Task, *, tries: int = HINT_TRIES, seed: int = 0) -> Work[tuple[Hint, ...]]:
    """The steps for any task, searching if need be. No steps means that none was found in `tries` tries."""
    if steps := known_hints(task):
        return steps
    solution = yield from find_solution(task, tries, np.random.default_rng(seed))
    return _steps(task, solution.action) if solution else ()


def _steps(task: Task, action: tuple[float, ...]) -> tuple[Hint, ...]:
    balls = place(task, action).balls
    radii = tuple(int(ball.radius) for ball in balls)
    rng = Random(task.key)
    regions = tuple(_region(ball, rng) for ball in balls)
    sizes = " and ".join(f"{_size_word(radius)} ball (radius {radius})" for radius in radii)
    where = "Put its centre inside the box." if len(balls) == 1 else "Put one centre inside each box."
    places = " and ".join(f"radius {ball.radius} at ({ball.x}, {ball.y})" for ball in balls)
    return (
        Hint("size", f"{task.hint} Try {sizes}.".strip(), radii),
        Hint("region", where, radii, regions),
        Hint("solution", f"This solves it: {places}.", radii, regions, balls, action),
    )


def _size_word(radius_px: int) -> str:
    return ("a tiny", "a small", "a medium", "a large", "a huge")[sum(radius_px > most for most in (6, 12, 19, 26))]


def _region(ball: Ball, rng: Random) -> Region:
    """A box around the ball's centre, shifted so that its middle does not give the answer away."""
    left, bottom = (
        min(max(int(at) - rng.randint(_REGION_MARGIN_PX, _REGION_PX - _REGION_MARGIN_PX), 0), SCENE_PX - _REGION_PX)
        for at in (ball.x, ball.y)
    )
    return left, bottom, left + _REGION_PX, bottom + _REGION_PX
