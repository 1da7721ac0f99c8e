"""What a driver makes of an observation: how it has moved, and where things are. Points are as in `steering`."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ..view.cameras import mount_of
from ..world.rules import GOAL_RADIUS, IMAGE_SIZE, LIDAR_RANGE, ROBOTS
from ..world.sensors import lidar_peaks
from ..world.task import FadingTask

_FAINTEST_READING = 1e-5
_PIXEL_STRIDE = 2
_ROOT_HEIGHT_M = {"point": 0.1, "car": 0.1, "racecar": 0.05, "doggo": 0.12, "ant": 0.15}
_HAZARD_CELL_M = 0.2
_HAZARD_SIGHT_M = 1.5


class Odometry:
    """Dead reckoning from the magnetometer and the velocimeter, in a map that starts at the robot."""

    def __init__(self, task: FadingTask) -> None:
        self._robot = ROBOTS[task.robot]
        self.place = 0j
        self.facing = 1 + 0j
        self._velocity: complex | None = None

    def update(self, observation: Array) -> None:
        map_from_body = cmath.rect(1.0, math.atan2(-observation[9], -observation[10]))
        velocity = map_from_body * complex(observation[3], observation[4])
        if self._velocity is not None:
            self.place += (self._velocity + velocity) * self._robot.step_seconds / 2
        self._velocity, self.facing = velocity, map_from_body * cmath.rect(1.0, self._robot.forward_yaw)

    def to_map(self, point: complex) -> complex:
        return self.place + point * self.facing

    def from_map(self, point: complex) -> complex:
        return (point - self.place) / self.facing


def lidar_points(task: FadingTask, readings: Array, visibility: float = 1.0) -> list[complex]:
    """The objects that stand out in one lidar, given how far its readings have faded."""
    if visibility <= 0 or readings.max() < _FAINTEST_READING:
        return []
    forward_yaw = ROBOTS[task.robot].forward_yaw
    return [
        cmath.rect(distance, angle - forward_yaw) for angle, distance in lidar_peaks((readings / visibility).tolist())
    ]


class LidarSight(NamedTuple):
    goal: complex | None
    hazards: list[complex]


class Eye:
    """Finds the green goal and the blue hazards in the image, taking the robot to stand level."""

    def __init__(self, task: FadingTask) -> None:
        mount = mount_of(task)
        across = ((np.arange(0, IMAGE_SIZE, _PIXEL_STRIDE) + 0.5) * 2 / IMAGE_SIZE - 1) * math.tan(
            math.radians(mount.fovy_deg) / 2
        )
        down, right = np.meshgrid(across, across, indexing="ij")
        pitch = math.atan(mount.slope)
        rays = math.cos(pitch) - down * math.sin(pitch) - 1j * right
        fall = math.sin(pitch) + down * math.cos(pitch)
        height = _ROOT_HEIGHT_M[task.robot] + mount.position[2]
        self._camera = complex(*mount.position[:2]) * cmath.rect(1.0, -ROBOTS[task.robot].forward_yaw)
        self._bearings = np.angle(rays)
        self._ranges = np.minimum(np.abs(rays) * height / np.maximum(fall, 1e-6), LIDAR_RANGE)

    def look(self, image: Array) -> LidarSight:
        red, green, blue = image[::_PIXEL_STRIDE, ::_PIXEL_STRIDE].astype(np.int16).transpose(2, 0, 1)
        is_goal = green - np.maximum(red, blue) > 6
        goal = None
        if is_goal.any():
            # The lowest green pixel is where the goal's near side meets the floor.
            bearings = self._bearings[is_goal]
            distance = self._ranges[is_goal].min() + GOAL_RADIUS
            goal = self._camera + cmath.rect(distance, (bearings.min() + bearings.max()) / 2)
        is_hazard = (blue - np.maximum(red, green) > 6) & (red > 100) & (self._ranges < _HAZARD_SIGHT_M)
        points = self._camera + self._ranges[is_hazard] * np.exp(1j * self._bearings[is_hazard])
        return LidarSight(goal, (np.unique(np.round(points / _HAZARD_CELL_M)) * _HAZARD_CELL_M).tolist())
