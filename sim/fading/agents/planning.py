"""Choosing commands by looking ahead: imagine many futures, follow the best for a moment, and imagine again."""

import math
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ..world.rules import ROBOTS, VASE_HALF_SIZE
from ..world.task import FadingTask
from .motion import MOTIONS, STAGES, MotionState, Paths

_FUTURES = 192
_FRESH_FUTURES = 64  # The others are variations on the last plan.
_NEW_TARGET_M = 0.3
_NEW_TARGET_ROUNDS = 3
_INSIDE_GOAL_M = 0.03
_RELEVANT_M = 1.8
_STAGE_INDICES = np.arange(STAGES, dtype=np.float32)
# Later stages are less certain, so they keep further from obstacles. They count for less, since they will be replanned.
_MARGINS_M = np.minimum(0.05 + 0.006 * _STAGE_INDICES, 0.08)
_DANGERS = 50 * 0.93**_STAGE_INDICES
_BLOCKED_S = 2.0
_GRAZING_M = 0.1
_HURRY_PER_M = 0.3
_OVERSHOOT_S_PER_SPEED = 0.3
_OVERSHOOT_STAGES = 3
# The spread of each of a future's three held values, for `forward` and `turn`. Most come out at full throttle.
_SPREADS = np.array([[2.5, 1.5], [2.5, 0.6], [2.5, 0.3]], np.float32)[..., None, None]


class Surroundings(NamedTuple):
    """Points are as in `steering`. `caution` scales the fear of obstacles."""

    target: complex
    hazards: list[complex]
    vases: list[complex]
    caution: float


class Planner:
    """Model-predictive control by random sampling. A plan is `forward` and `turn` for each stage of a few steps."""

    def __init__(self, task: FadingTask) -> None:
        self._task, self._motion = task, MOTIONS[task.robot]
        self._stage_s = self._motion.stage_steps * ROBOTS[task.robot].step_seconds
        self._rng = np.random.default_rng(0)
        self._plan = np.zeros((2, STAGES), np.float32)
        self._target, self._steps_left = 0j, 0

    def commands(self, velocity: complex, spin: float, around: Surroundings) -> tuple[float, float]:
        """`forward` and `turn` for this step. Call it at every step."""
        is_new = abs(around.target - self._target) > _NEW_TARGET_M
        if is_new or not self._steps_left:
            state = MotionState(velocity, spin, float(self._plan[1, 0]))
            self._plan = np.concatenate([self._plan[:, 1:], self._plan[:, -1:]], axis=1)
            for _ in range(_NEW_TARGET_ROUNDS if is_new else 1):
                futures = self._futures()
                self._plan = futures[:, self._seconds(self._motion.predict(state, *futures), around).argmin()]
            self._steps_left = self._motion.stage_steps
        self._target = around.target
        self._steps_left -= 1
        return float(self._plan[0, 0]), float(self._plan[1, 0])

    def _futures(self) -> Array:
        """(2, futures, stages). The last is the plan itself."""
        rng = self._rng
        first, second, third = _SPREADS * rng.standard_normal((3, 2, _FUTURES, 1), np.float32)
        early, late = np.sort(STAGES * rng.random((2, 2, _FUTURES, 1), np.float32) ** 2, axis=0)
        futures = np.where(early > _STAGE_INDICES, first, np.where(late > _STAGE_INDICES, second, third))
        sizes = rng.random((2, _FUTURES - _FRESH_FUTURES, 1), np.float32) ** 2
        sizes[:, -1] = 0
        futures[:, _FRESH_FUTURES:] = self._plan[:, None] + sizes * futures[:, _FRESH_FUTURES:]
        limits = np.array([1.0, self._motion.most_turn], np.float32)[:, None, None]
        return futures.clip(-limits, limits)

    def _seconds(self, paths: Paths, around: Surroundings) -> Array:
        """Each future's time to the target, with every risk counted as time lost."""
        task, motion = self._task, self._motion
        distances = np.abs(paths.places - around.target)
        to_go = np.minimum.accumulate(distances - (task.goal_size - _INSIDE_GOAL_M), axis=1).clip(0)
        under_way = np.minimum(to_go / (motion.cruise_speed * self._stage_s), 1)
        seconds = (under_way + _HURRY_PER_M * to_go).sum(axis=1) * self._stage_s
        # The next goal may lie in any direction, so speed that is left over will often have to be shed.
        after = np.minimum((to_go > 0).sum(axis=1) + _OVERSHOOT_STAGES, STAGES - 1)
        seconds += _OVERSHOOT_S_PER_SPEED * np.abs(paths.velocities[np.arange(len(after)), after])
        remaining = distances[:, -1] / motion.cruise_speed
        # A hazard costs when the robot's centre is in it, and a vase when any part touches it.
        for points, radius_m, offsets_m in (
            (around.hazards, task.hazard_size, (0.0,)),
            (around.vases, math.sqrt(2) * VASE_HALF_SIZE + motion.body_radius_m, motion.body_m),
        ):
            near = np.array([point for point in points if abs(point) < radius_m + _RELEVANT_M], np.complex64)
            if len(near):
                for offset_m in offsets_m:
                    dangers = _dangers(paths.places + offset_m * paths.facings, near, radius_m)
                    seconds += around.caution * self._stage_s * dangers
                remaining += around.caution * _BLOCKED_S * _blocking(paths.places[:, -1], around.target, near, radius_m)
        return seconds + remaining * (to_go[:, -1] > 0)


def _dangers(places: Array, obstacles: Array, radius_m: float) -> Array:
    """For each path: 0 if it keeps its margins, and more the nearer, deeper and sooner it comes."""
    gaps = np.abs(places - obstacles[:, None, None]).min(axis=0) - radius_m
    depths = (1 - gaps / _MARGINS_M).clip(0)
    return (np.minimum(depths, 1) ** 2 + 0.1 * depths) @ _DANGERS


def _blocking(starts: Array, target: complex, obstacles: Array, radius_m: float) -> Array:
    """How many obstacles lie on the straight line from each start to the target. One that is grazed counts in part."""
    lengths = np.abs(target - starts) + 1e-6
    along_and_aside = (obstacles[:, None] - starts) * ((target - starts).conjugate() / lengths)
    gaps = np.abs(along_and_aside - along_and_aside.real.clip(0, lengths))
    return (0.5 + (radius_m - gaps) / (2 * _GRAZING_M)).clip(0, 1).sum(axis=0)
