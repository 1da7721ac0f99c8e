"""From wishes to actions, for every robot and from its observation alone.

Points are complex numbers in the robot's facing frame: the real part is ahead, and the imaginary part to the left.
"""

import cmath
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ..world.rules import ROBOTS
from ..world.task import FadingTask
from .gait import Gait, shipped_parameters

ARRIVED_M = 0.12
_SLOWING_M = 0.6
# Larger actions than these add no force.
_POINT_FULL_THRUST = 0.05
_CAR_FULL_TORQUE = 0.02
_RACECAR_TOP_SPEED = 20.0
_RACECAR_FULL_LOCK = 0.785
_RACECAR_TURNING_RADIUS_M = 0.45
_GYRO_Z = 8


def flatten(observation: Any) -> Array:
    """The flat observation, also from a task that has an image."""
    if isinstance(observation, Mapping):
        return np.concatenate([np.ravel(values) for name, values in observation.items() if name != "vision"])
    return observation


def seen_from_robot(run: Run, frame: int, xy_world: Sequence[float]) -> tuple[float, float]:
    """How far a point of the floor lies ahead of the robot, and to its left."""
    offset = complex(*xy_world[:2]) - complex(*run.frames["robot_xyz"][frame, :2].tolist())
    point = offset * cmath.rect(1.0, -float(run.frames["robot_heading"][frame]))
    return point.real, point.imag


def _unit(value: float) -> float:
    return max(-1.0, min(1.0, value))


class Steering:
    """Keep one for as long as a robot is driven: for a legged one it holds the clock of the gait."""

    def __init__(self, task: FadingTask, gait_parameters: Array | None = None) -> None:
        self._robot = task.robot
        self.facing_from_body = cmath.rect(1.0, -ROBOTS[task.robot].forward_yaw)
        self._gait = None
        if not ROBOTS[task.robot].wheeled:
            self._gait = Gait(task.robot, shipped_parameters(task) if gait_parameters is None else gait_parameters)

    def reset(self) -> None:
        if self._gait is not None:
            self._gait.phase = 0.0

    def drive(self, observation: Any, forward: float, turn: float) -> Array:
        """`forward` and `turn` (to the left) run from -1 to 1."""
        forward, turn = _unit(forward), _unit(turn)
        if self._gait is not None:
            return self._gait.act(flatten(observation), forward, turn)
        if self._robot == "point":
            return np.array([_POINT_FULL_THRUST * forward, turn])
        if self._robot == "racecar":
            return np.array([_RACECAR_TOP_SPEED * forward, _RACECAR_FULL_LOCK * turn])
        forward *= 1 - 0.4 * abs(turn)
        return _CAR_FULL_TORQUE * np.array([_unit(forward + turn), _unit(forward - turn)])

    def go_to(self, observation: Any, target_xy: Sequence[float], *, reach_m: float = ARRIVED_M) -> Array:
        """Go to a point that lies `target_xy` metres ahead and to the left, and stop there.

        A path that passes within `reach_m` will do. With a wide one, the Racecar has to back up less often.
        """
        target = complex(*target_xy)
        if abs(target) < ARRIVED_M:
            return self.drive(observation, 0.0, 0.0)
        pace = min(1.0, abs(target) / _SLOWING_M) if self._gait is None else 1.0
        return self.drive(observation, *self.commands(flatten(observation), target, pace, reach_m))

    def commands(
        self, observation: Array, target: complex, pace: float, reach_m: float, *, may_reverse: bool = False
    ) -> tuple[float, float]:
        """`forward` and `turn` that bring the robot within `reach_m` of `target`, at a share `pace` of its top speed.

        With `may_reverse`, Point and Car go tail first when that saves turning. The Racecar always may.
        """
        velocity = complex(observation[3], observation[4]) * self.facing_from_body
        bearing, spin = cmath.phase(target), float(observation[_GYRO_Z])
        if self._robot == "point":
            # Point slides, so it aims its thrust to cancel its drift as well.
            thrust = cmath.rect(pace, bearing) - 0.55 * velocity
            way = -1.0 if may_reverse and thrust.real < 0 else 1.0
            return _unit(2.5 * thrust.real * abs(math.cos(cmath.phase(thrust)))), _unit(4 * cmath.phase(way * thrust))
        if self._robot == "car":
            # Judged by where it is about to face, or it would dither between nose and tail first.
            way = -1.0 if may_reverse and math.cos(bearing - 0.6 * spin) + 0.3 * velocity.real < 0 else 1.0
            bearing = cmath.phase(way * target)
            return way * pace * max(0.0, math.cos(bearing)), _unit(1.5 * bearing - 0.15 * spin)
        if self._robot == "racecar":
            return _racecar_commands(target, velocity.real, pace, reach_m)
        return pace * max(0.0, math.cos(bearing)) ** 2, _unit(1.5 * bearing)


def _racecar_commands(target: complex, speed: float, pace: float, reach_m: float) -> tuple[float, float]:
    """Forwards or backwards, whichever is nearer, along the arc through the target."""
    from_rear_axle = target + 0.16
    way = 1.0 if target.real + 0.6 * speed >= 0 else -1.0
    side = math.copysign(1.0, target.imag)
    if abs(from_rear_axle - 1j * side * _RACECAR_TURNING_RADIUS_M) < _RACECAR_TURNING_RADIUS_M - reach_m:
        # No arc gets there, so back away on the opposite lock.
        return -math.copysign(pace, from_rear_axle.real), -side
    return way * pace, _unit(2.0 * math.atan2(target.imag, way * target.real))
