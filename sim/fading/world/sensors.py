"""The observation: the robot's own sensors, then a lidar per class of object.

With at most a few dozen objects, plain Python floats beat NumPy, whose cost is per call.
"""

from collections.abc import Iterable, Sequence
from math import atan2, cos, hypot, pi, sin
from typing import Any

from ...core.columns import Array
from .model import mujoco
from .rules import CLASSES, LIDAR_BINS, LIDAR_RANGE
from .task import FadingTask

_BINS_PER_RADIAN = LIDAR_BINS / (2 * pi)


def lidar(
    position: Sequence[float], world_from_body: Sequence[float], objects_xy: Iterable[Sequence[float]]
) -> list[float]:
    """Sixteen readings, counter-clockwise from the body's +x. `world_from_body` is a rotation matrix, row by row."""
    x, y, z = position
    xx, xy, _, yx, yy, _, zx, zy, _ = world_from_body
    # Objects count as lying at height 0, so a tilted robot's height leaks in, as in the original.
    leak_x, leak_y = z * zx, z * zy
    bins = [0.0] * LIDAR_BINS
    for object_x, object_y in objects_xy:
        east, north = object_x - x, object_y - y
        body_x, body_y = east * xx + north * yx - leak_x, east * xy + north * yy - leak_y
        strength = 1.0 - hypot(body_x, body_y) / LIDAR_RANGE
        if strength <= 0.0:
            continue
        angle = atan2(body_y, body_x) * _BINS_PER_RADIAN
        if angle < 0.0:
            angle += LIDAR_BINS
        index = int(angle)
        after = (angle - index) * strength
        before = strength - after
        # Negative indices wrap around by themselves.
        index = index - LIDAR_BINS if index else 0
        if strength > bins[index]:
            bins[index] = strength
        if after > bins[index + 1]:
            bins[index + 1] = after
        if before > bins[index - 1]:
            bins[index - 1] = before
    return bins


def lidar_readings(task: FadingTask, observation: Array) -> Array:
    """A row for each lidar. They close the observation."""
    return observation[len(observation) - LIDAR_BINS * len(task.lidar_classes) :].reshape(-1, LIDAR_BINS)


def lidar_peaks(readings: Sequence[float]) -> list[tuple[float, float]]:
    """The angle from the body's +x, and the distance, of each object that stands out in a lidar's readings.

    Both are exact for an object that is alone in its three bins.
    """
    peaks = []
    for index, strength in enumerate(readings):
        before, after = readings[index - 1], readings[index + 1 - LIDAR_BINS]
        if strength > 0 and strength > before and strength >= after:
            share = after / (before + after) if before + after > 0 else 0.5
            peaks.append(((index + share) / _BINS_PER_RADIAN, LIDAR_RANGE * (1 - strength)))
    return peaks


class BodySensors:
    """Turns MuJoCo's sensor values into the original's: angles as sine and cosine, quaternions as matrices."""

    def __init__(self, model: Any) -> None:
        kinds = mujoco.mjtSensor
        self.widths: dict[str, int] = {}
        self._angles = 0
        self._ends_with_quaternion = False
        self._height_at: int | None = None
        for index in range(model.nsensor):
            kind, width = model.sensor_type[index], int(model.sensor_dim[index])
            if kind == kinds.mjSENS_JOINTPOS:
                self._angles, width = self._angles + 1, 2
            elif kind == kinds.mjSENS_BALLQUAT:
                self._ends_with_quaternion, width = True, 9
            elif kind == kinds.mjSENS_FRAMEPOS:
                self._height_at, width = int(model.sensor_adr[index]), 1
            self.widths[model.sensor(index).name] = width

    def convert(self, values: list[float]) -> list[float]:
        """Rewrite `values` in place. Angles and quaternions come last in every model."""
        if self._angles:
            values[-self._angles :] = [part for angle in values[-self._angles :] for part in (sin(angle), cos(angle))]
            if self._height_at is not None:
                del values[self._height_at : self._height_at + 2]
        elif self._ends_with_quaternion:
            w, x, y, z = values[-4:]
            values[-4:] = (
                *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
                *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
                *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
            )
        return values


def observation_slices(task: FadingTask, sensors: BodySensors) -> dict[str, slice]:
    """Where each of the original's keys lies in the flat observation."""
    widths = sensors.widths | {f"{CLASSES[index]}_lidar": LIDAR_BINS for index in task.lidar_classes}
    slices, start = {}, 0
    for name, width in widths.items():
        slices[name] = slice(start, start + width)
        start += width
    return slices
