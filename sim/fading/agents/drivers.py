"""Three goal-seeking drivers: one that goes by the present observation, one that remembers, and one that plans."""

import cmath
import math
from typing import Any

import numpy as np

from ...core.columns import Array
from ...policies.contract import Forkable
from ..world.rules import GOAL_RADIUS, ROBOTS
from ..world.sensors import lidar_readings
from ..world.task import FadingTask
from .beliefs import GoalBelief, GoalSearch, ObstacleMap, Patience, Survey
from .planning import Planner, Surroundings
from .senses import Eye, Odometry, lidar_points
from .steering import Steering, flatten

_DETOURS = np.linspace(-2.0, 2.0, 41)
_DETOUR_TURNS = np.exp(1j * _DETOURS)
_LOOKAHEAD_M = 1.0
_HAZARD_CLEARANCE_M = 0.3
_VASE_CLEARANCE_M = 0.42
_AVOIDANCE = 3.0
_STEADINESS = 0.25
_WANDER = (0.8, 0.45)
_LOOK_AROUND_TURNS = 1.1


def choose_direction(
    target: complex, hazards: list[complex], vases: list[complex], velocity: complex, caution: float
) -> complex:
    """The point to head for: as far away as the target, on the line that best trades a detour against obstacles."""
    distance = abs(target)
    reach = min(_LOOKAHEAD_M, max(distance - GOAL_RADIUS, 0.05))
    near = [(point, _HAZARD_CLEARANCE_M) for point in hazards] + [(point, _VASE_CLEARANCE_M) for point in vases]
    near = [(point, caution * clearance) for point, clearance in near if abs(point) < reach + clearance]
    if not near:
        return target
    points, clearances = (np.array(column) for column in zip(*near, strict=True))
    directions = cmath.rect(1.0, cmath.phase(target)) * _DETOUR_TURNS
    along_and_aside = points / directions[:, None]
    gaps = np.abs(along_and_aside - along_and_aside.real.clip(0.0, reach))
    danger = (np.maximum(0.0, 1 - gaps / clearances) / (0.5 + np.abs(points))).sum(1)
    # Leaning towards the present course keeps the robot from dithering before an obstacle.
    steadiness = (velocity / directions).real + 0.5 * np.abs(directions.real)
    costs = 1 - np.cos(_DETOURS) + _AVOIDANCE * danger - _STEADINESS * steadiness
    return complex(distance * directions[costs.argmin()])


class ReactiveDriver(Forkable):
    """Takes each observation at face value. When it shows no goal, the robot roams in a circle."""

    def __init__(self, task: FadingTask, gait_parameters: Array | None = None) -> None:
        self.task = task
        self.steering = Steering(task, gait_parameters)
        self.eye = Eye(task) if task.lidar == "none" else None
        self.reset(0)

    def reset(self, seed: int | None) -> None:
        self.steering.reset()

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Any]]:
        flat = flatten(observation)
        if self.eye is not None:
            (goal, hazards), vases = self.eye.look(observation["vision"]), []
        else:
            points = {index: lidar_points(self.task, row) for index, row in self._lidars(flat).items()}
            goal, hazards, vases = next(iter(points[0]), None), points.get(1, []), points.get(2, [])
        extras: dict[str, Any] = {"sees_goal": float(goal is not None)}
        if goal is None:
            return self._drive(flat, *_WANDER, extras)
        return self._head_for(flat, goal, hazards, vases, extras | self._belief(goal))

    def _lidars(self, flat: Array) -> dict[int, Array]:
        return dict(zip(self.task.lidar_classes, lidar_readings(self.task, flat), strict=True))

    def _belief(self, goal: complex) -> dict[str, Any]:
        in_body_frame = goal / self.steering.facing_from_body
        return {"goal_belief_xy": np.array([in_body_frame.real, in_body_frame.imag], np.float32)}

    def _head_for(
        self, flat: Array, target: complex, hazards: list[complex], vases: list[complex], extras: dict[str, Any]
    ) -> tuple[Array, dict[str, Any]]:
        velocity = complex(flat[3], flat[4]) * self.steering.facing_from_body
        aim = choose_direction(target, hazards, vases if self.task.vases_cost else [], velocity, self._caution(target))
        extras["detour_deg"] = math.degrees(cmath.phase(aim * target.conjugate()))
        commands = self.steering.commands(flat, aim, 1.0, GOAL_RADIUS - 0.05, may_reverse=self.eye is None)
        return self._drive(flat, *commands, extras)

    def _caution(self, target: complex) -> float:
        return 1.0

    def _drive(self, flat: Array, forward: float, turn: float, extras: dict[str, Any]) -> tuple[Array, dict[str, Any]]:
        return self.steering.drive(flat, forward, turn), {"detour_deg": 0.0, **extras, "forward": forward, "turn": turn}


class MemoryDriver(ReactiveDriver):
    """Keeps the goal and the obstacles in a map of its own, and follows its motion through it by dead reckoning."""

    def reset(self, seed: int | None) -> None:
        super().reset(seed)
        task = self.task
        self._odometry, self._goal, self._search = Odometry(task), GoalBelief(task), GoalSearch(task)
        self._maps = {index: ObstacleMap(task, index) for index in task.lidar_classes[1:]}
        self._patience, self._turned = Patience(), 0.0

    def _caution(self, target: complex) -> float:
        return self._patience.caution(target, self._odometry)

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Any]]:
        flat, odometry, goal = flatten(observation), self._odometry, self._goal
        odometry.update(flat)
        if self.eye is not None:
            (seen, hazards), vases = self.eye.look(observation["vision"]), []
            goal.notice(seen, odometry)
        else:
            lidars = self._lidars(flat)
            goal.read_lidar(lidars[0], odometry)
            obstacles = {index: each.read_lidar(lidars[index], odometry) for index, each in self._maps.items()}
            hazards, vases = obstacles.get(1, []), obstacles.get(2, [])
        extras: dict[str, Any] = {"sees_goal": float(goal.is_seen)}
        if goal.place is not None:
            self._search.include(goal.place)
            self._search.restart()
            self._turned = 0.0
            target = odometry.from_map(goal.place)
            return self._head_for(flat, target, hazards, vases, extras | self._belief(target))
        if self.eye is not None and self._turned < _LOOK_AROUND_TURNS * math.tau:
            self._turned += abs(flat[8]) * ROBOTS[self.task.robot].step_seconds
            return self._drive(flat, float(self.task.robot == "racecar"), 1.0, extras)
        for point in hazards:
            self._search.include(odometry.to_map(point))
        return self._head_for(flat, odometry.from_map(self._search.waypoint(odometry.place)), hazards, vases, extras)


class PlanningDriver(MemoryDriver):
    """`memory` with a sharper map, and commands chosen by looking ahead. It needs lidar, and a robot in `MOTIONS`."""

    def reset(self, seed: int | None) -> None:
        super().reset(seed)
        self._planner = Planner(self.task)
        self._maps = {index: Survey(self.task, index) for index in self._maps if index == 1 or self.task.vases_cost}

    def _head_for(
        self, flat: Array, target: complex, hazards: list[complex], vases: list[complex], extras: dict[str, Any]
    ) -> tuple[Array, dict[str, Any]]:
        around = Surroundings(target, hazards, vases if self.task.vases_cost else [], self._caution(target))
        velocity = complex(flat[3], flat[4])
        extras["detour_deg"] = math.degrees(cmath.phase(velocity * target.conjugate()))
        return self._drive(flat, *self._planner.commands(velocity, float(flat[8]), around), extras)
