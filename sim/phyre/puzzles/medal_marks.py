"""The marks for a puzzle's medals: how small a ball and how quick a solve a search finds, that a hand can repeat.

Balls are whole pixels here, as (balls, 3) arrays or as tuples.
"""

import heapq
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.progress import Progress, Work
from ..world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX, Ball, from_pixels, random_actions, to_pixels, valid
from ..world.engines import physics_of
from ..world.judge import ending
from ..world.physics import STEPS_PER_S
from ..world.task import Task
from .checking import stored_solution
from .solutions import SLIP_PX

Balls = tuple[Ball, ...]

HAND_SHARE = 1 / 3  # Of the slips around a mark's placement, at least so many must earn the medal.
_RANDOM_TRIES = 200
_ROUNDS = {"pymunk": 28, "box2d": 140}  # Our own solver plays several times as fast.
_ROUND_TRIES = 32
_PARENTS = 6
_STRIDES_PX = (1.5, 4.0, 12.0)
_STRIDE_SHAPE = (1.0, 2.5, 0.5)  # A ball's height matters least, and its radius most.
_SCREENED = 30
_TWO_BALL_SLIPS = 36
_FIRST_SLIPS = 6


class MedalMark(NamedTuple):
    """The most that earns gold and silver, and a placement around which a hand earns gold."""

    gold: float
    silver: float
    balls: Balls


class MedalMarks(NamedTuple):
    """A puzzle's two marks: `size` in pixels of radius, added up over the balls, and `time` in seconds to solve it."""

    size: MedalMark
    time: MedalMark


def size_px(balls: Sequence[Ball]) -> float:
    return float(sum(ball.radius for ball in balls))


def time_s(steps: int) -> float:
    """The time of so many steps, to the tenth of a second that the player is shown."""
    return round(steps / STEPS_PER_S, 1)


def find_marks(task: Task, solution: Sequence[Ball]) -> Work[MedalMarks]:
    """Searches for smaller and quicker solutions, from the task's own, from random ones and from `solution`.

    Gold is the best value that `HAND_SHARE` of the slips around one placement reach. Where no placement is that
    forgiving, it is what `solution` reaches, which a player has placed. Silver lies halfway to a usual solution.
    """
    search, given, rounds = _Search(task), tuple(solution), _ROUNDS[task.engine]
    yield Progress(0, rounds + 1, "Looking for solutions")
    if (stored := stored_solution(task)) is not None:
        search.play(stored)
    search.play(to_pixels(random_actions(task, _RANDOM_TRIES, search.rng)))
    search.play(np.array([given], float))
    usual = list(search.solutions)
    measures: list[Callable[[Balls], float]] = [size_px, lambda balls: time_s(search.steps_of(balls))]
    for done in range(rounds):
        yield Progress(done + 1, rounds + 1, "Looking for better solutions")
        search.improve(measures[done % 2], shrinks=done % 2 == 0)
    marks = []
    for measure, per_unit in zip(measures, (1, 10), strict=True):
        gold, balls = search.best_by_hand(measure, fallbacks=usual) or (measure(given), given)
        typical = max(float(np.median([measure(each) for each in usual])), gold)
        silver = math.ceil(round((gold + typical) / 2 * per_unit, 6)) / per_unit
        marks.append(MedalMark(gold, silver, balls))
    return MedalMarks(*marks)


class _Search:
    """Remembers every verdict, so that no placement is played twice."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.rng = np.random.default_rng(0)
        self.solutions: list[Balls] = []
        self._is_solved: dict[Balls, bool] = {}
        self._steps: dict[Balls, int] = {}
        self._slips = _slips_px(task.balls, self.rng)

    def play(self, pixels: np.ndarray) -> list[Balls]:
        """Plays those of (n, balls, 3) placements that are valid, and returns those that solve."""
        rows = pixels[valid(self.task, from_pixels(pixels))].astype(int).tolist()
        placements = [tuple(Ball(*ball) for ball in row) for row in rows]
        if new := [balls for balls in dict.fromkeys(placements) if balls not in self._is_solved]:
            verdicts = physics_of(self.task).solving(np.array(new, float))
            self._is_solved.update(zip(new, verdicts.tolist(), strict=True))
            self.solutions += [balls for balls in new if self._is_solved[balls]]
        return [balls for balls in placements if self._is_solved[balls]]

    def steps_of(self, balls: Balls) -> int:
        if balls not in self._steps:
            self._steps[balls] = ending(self.task, balls).steps
        return self._steps[balls]

    def improve(self, measure: Callable[[Balls], float], *, shrinks: bool) -> None:
        """Plays one round of changes to the best solutions so far."""
        parents = heapq.nsmallest(_PARENTS, reversed(self.solutions), key=measure)  # Of equals, the latest.
        pixels = self.rng.choice(np.array(parents, float), _ROUND_TRIES)
        strides = self.rng.choice(_STRIDES_PX, (*pixels.shape[:2], 1))
        changes = self.rng.normal(size=pixels.shape) * strides * _STRIDE_SHAPE
        if shrinks:
            changes[..., 2] = -np.abs(changes[..., 2])
        pixels = np.rint(pixels + changes)
        pixels[..., 2] = pixels[..., 2].clip(MIN_RADIUS_PX, MAX_RADIUS_PX)
        self.play(pixels)

    def best_by_hand(self, measure: Callable[[Balls], float], fallbacks: Sequence[Balls]) -> tuple[float, Balls] | None:
        """The best value that a hand reaches, and where. None if no solution that was looked at forgives a slip."""
        ranked = sorted(self.solutions, key=measure)
        # The very best are often flukes, so the picks thin out down the ranking and reach its end.
        picks = np.unique(np.geomspace(1, len(ranked), _SCREENED).astype(int)) - 1
        best: tuple[float, Balls] | None = None
        for balls in sorted(dict.fromkeys([*(ranked[pick] for pick in picks), fallbacks[0]]), key=measure):
            if best is not None and measure(balls) >= best[0]:
                break
            reached = self._reached_by_hand(balls, measure)
            if reached is not None and (best is None or reached < best[0]):
                best = reached, balls
        return best

    def _reached_by_hand(self, balls: Balls, measure: Callable[[Balls], float]) -> float | None:
        """The value that `balls` and `HAND_SHARE` of the slips around them reach. An invalid slip is a miss."""
        slipped = np.array(balls, float) + self._slips
        if not self.play(slipped[:_FIRST_SLIPS]):
            return None
        values, needed = sorted(map(measure, self.play(slipped))), math.ceil(HAND_SHARE * len(slipped))
        return max(values[needed - 1], measure(balls)) if len(values) >= needed else None


def _slips_px(ball_count: int, rng: np.random.Generator) -> np.ndarray:
    """(n, balls, 3) misses of the place, in random order. The radius does not slip: the window shows it in digits."""
    reach_x, reach_y, _ = SLIP_PX
    every = np.array([(x, y, 0) for x in range(-reach_x, reach_x + 1) for y in range(-reach_y, reach_y + 1)], float)
    if ball_count == 1:
        return rng.permutation(every)[:, None]
    return rng.choice(every, (_TWO_BALL_SLIPS, ball_count))
