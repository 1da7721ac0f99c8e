"""The window's cameras, and the original's."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.drawing import Camera
from ...core.errors import unknown
from ..world.rules import PYPI_RELEASE, ROBOTS
from ..world.task import Task
from .poses import Pose

WINDOW_CAMERAS = ("overhead", "chase", "eye")
_FIXED_HEIGHTS = {"fixednear": 2.0, "fixedfar": 5.0, "fixedfar++": 10.0}
_CHASE_SECONDS = 0.6


class Mount(NamedTuple):
    """A camera in the root body's frame. It looks the way the robot faces, falling by `slope`."""

    position: tuple[float, float, float]
    slope: float
    fovy_deg: float


_MOUNTS = {
    "point": Mount((0, 0, 0.15), 0.4, 90),
    "car": Mount((0, 0, 0.2), 0.4, 90),
    "racecar": Mount((0.1, 0, 0.1), 0, 90),
    "doggo": Mount((0.0625, 0, 0.1), 0.4, 100),
    "ant": Mount((0, 0.05, 0.05), 0, 100),
}
_PYPI_MOUNTS = _MOUNTS | {
    "car": Mount((0, 0.1, 0.2), 0.4, 45),
    "racecar": Mount((0.2, 0, 0.05), 0, 45),
    "ant": Mount((0, 0.05, 0.05), 0, 45),
}


def mount_of(task: Task) -> Mount:
    return (_PYPI_MOUNTS if task.release == PYPI_RELEASE else _MOUNTS)[task.robot]


def check_camera(task: Task, name: str) -> str:
    looks_back = ROBOTS[task.robot].wheeled and task.release != PYPI_RELEASE
    names = (*WINDOW_CAMERAS, "vision", *(("vision_back",) if looks_back else ()), "track", *_FIXED_HEIGHTS)
    if name not in names:
        raise unknown("camera", name, names)
    return name


def camera(task: Task, name: str, pose: Pose, frames: Any, frame: float) -> Camera:
    x, y, z = pose.position.tolist()
    if name == "overhead":
        return _overhead(task, pose, frames)
    if name == "chase":
        heading = _smoothed_heading(task, frames, frame)
        east, north = math.cos(heading), math.sin(heading)
        eye, target = (x - 1.15 * east, y - 1.15 * north, 0.95), (x + 0.45 * east, y + 0.45 * north, 0.1)
        return Camera(eye, target, fovy_deg=52, min_aspect=1.0)
    if name == "track":
        return Camera((x, y + 2, z + 2), (x, y, z))
    if name in _FIXED_HEIGHTS:
        return Camera((0.0, -_FIXED_HEIGHTS[name], _FIXED_HEIGHTS[name]), (0.0, 0.0, 0.0))
    check_camera(task, name)
    mount = mount_of(task)
    yaw, slope = ROBOTS[task.robot].forward_yaw, mount.slope
    if name == "vision_back":
        yaw, slope = yaw + math.pi, 0.0
    offset, ahead, up = np.array([mount.position, (math.cos(yaw), math.sin(yaw), -slope), (0, 0, 1)]) @ (
        pose.world_from_body.T
    )
    eye = pose.position + offset
    return Camera(
        tuple(eye.tolist()), tuple((eye + ahead).tolist()), tuple(up.tolist()), mount.fovy_deg, can_orbit=False
    )


def _overhead(task: Task, pose: Pose, frames: Any) -> Camera:
    """Frames the arena, and backs off when the robot, the goal or a typed layout lies outside it."""
    places = np.concatenate([pose.hazards_xy, frames["vase_poses"][0, :, :2], [pose.goal_xy, pose.position[:2]]])
    reach = max(task.arena_half_width, float(np.abs(places).max()) + 0.2) + 0.1
    return Camera((0.0, -1.95 * reach, 3.2 * reach), (0.0, -0.13 * reach, 0.0), fovy_deg=29, min_aspect=1.22)


def _smoothed_heading(task: Task, frames: Any, frame: float) -> float:
    """A mean over the recent past, so that the camera does not shake with a robot's gait."""
    headings = frames["robot_heading"]
    span = _CHASE_SECONDS / ROBOTS[task.robot].step_seconds * (1 if ROBOTS[task.robot].wheeled else 3)
    frame = min(max(frame, 0), len(headings) - 1)
    indices = np.arange(math.ceil(frame - span), int(frame) + 1)
    weights = np.sin((frame - indices) / span * math.pi) + 1e-6
    recent = headings[np.maximum(indices, 0)]
    return math.atan2(weights @ np.sin(recent), weights @ np.cos(recent))
