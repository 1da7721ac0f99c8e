"""The window's cameras, those of films, and the original's."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import Camera
from ...core.drawing.framing import camera_axes, framed
from ...core.drawing.shapes import arcs
from ...core.errors import unknown
from ...core.view import View
from ...robots.cameras import mounted_camera
from ..world.frames import knows_goal
from ..world.rules import PYPI_RELEASE, ROBOTS
from ..world.task import FadingTask
from .poses import Pose, Poses

WINDOW_CAMERAS = ("overhead", "chase", "eye")
NUMBERED_CAMERAS = ("fixednear", "fixedfar", "vision", "track")  # As the original's release 1.0.0 numbers them.
_FIXED_HEIGHTS = {"fixednear": 2.0, "fixedfar": 5.0, "fixedfar++": 10.0}
_CHASE_SECONDS = 0.6
_TURN_SECONDS = 3.0  # A film's chase camera takes its direction from this far before and after.
_REFRAME_SECONDS = 1.5  # It widens this long before a goal appears, and narrows as long after one is gone.
_KNOT_SECONDS = 0.4
_PARKED_M = 25.0  # An object this far outside the arena has been taken out of play.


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


def mount_of(task: FadingTask) -> Mount:
    return (_PYPI_MOUNTS if task.release == PYPI_RELEASE else _MOUNTS)[task.robot]


def check_camera(task: FadingTask, name: str) -> str:
    looks_back = ROBOTS[task.robot].wheeled and task.release != PYPI_RELEASE
    names = (*WINDOW_CAMERAS, "vision", *(("vision_back",) if looks_back else ()), "track", *_FIXED_HEIGHTS)
    if name not in names:
        raise unknown("camera", name, names)
    return name


def cameras(task: FadingTask, name: str, poses: Poses, frames: Any, shown_frames: Array) -> list[Camera]:
    """The camera at each of some moments."""
    if name == "overhead":
        return _overhead(task, poses, frames)
    return [camera(task, name, pose, frames, at) for pose, at in zip(poses.each, shown_frames.tolist(), strict=True)]


def camera(task: FadingTask, name: str, pose: Pose, frames: Any, frame: float) -> Camera:
    x, y, z = pose.position.tolist()
    if name == "overhead":
        return _overhead(task, Poses.of([pose], frames), frames)[0]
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
    return mounted_camera(
        pose.position,
        pose.world_from_body,
        eye_body=mount.position,
        ahead_body=(math.cos(yaw), math.sin(yaw), -slope),
        fovy_deg=mount.fovy_deg,
    )


def is_in_play(task: FadingTask, places: Array) -> Array:
    return np.abs(places[..., :2]).max(axis=-1) < task.arena_half_width + _PARKED_M


def film_camera(task: FadingTask, name: str, pose: Pose, frames: Any, frame: float, view: View) -> Camera:
    """As `camera`, but overhead and chase frame the action, for the view's shape."""
    if name == "chase":
        return _damped_chase(task, frames, frame, view.aspect)
    if name != "overhead":
        return camera(task, name, pose, frames, frame)
    arena = task.arena_half_width * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    points = np.reshape(view.subject_world, (-1, 3))
    if view.look == "paper":  # A map.
        return framed(np.concatenate([points, arena]), camera_axes(0.0, 90.0), view.aspect, is_orthographic=True)
    elevation_deg = float(np.interp(view.aspect, (0.8, 1.8), (62.0, 36.0)))  # A steeper view fills a taller picture.
    return framed(
        np.concatenate([points, arena * (0.5 if len(points) else 1)]), camera_axes(0.0, elevation_deg), view.aspect
    )


def _damped_chase(task: FadingTask, frames: Any, frame: float, aspect: float) -> Camera:
    """A spline through the cameras of some moments, which rounds off the corners where what bounds the view changes."""
    frames_per_knot = _KNOT_SECONDS / ROBOTS[task.robot].step_seconds
    index = round(frame / frames_per_knot)
    offset = frame / frames_per_knot - index
    weights = np.array([(0.5 - offset) ** 2 / 2, 0.75 - offset**2, (0.5 + offset) ** 2 / 2])
    knots = [_chase(task, frames, (index + step) * frames_per_knot, aspect) for step in (-1, 0, 1)]
    eye, target = np.tensordot(weights, [(knot.eye_world, knot.target_world) for knot in knots], 1).tolist()
    return Camera(tuple(eye), tuple(target), fovy_deg=knots[0].fovy_deg, min_aspect=min(aspect, 1.3))


def _chase(task: FadingTask, frames: Any, frame: float, aspect: float) -> Camera:
    """From behind the robot towards its goal, with both in view. It looks ahead in the run, so it never jumps."""
    step_s, last = ROBOTS[task.robot].step_seconds, len(frames["goal_xy"]) - 1
    near = np.arange(math.ceil(frame - _TURN_SECONDS / step_s), math.floor(frame + _TURN_SECONDS / step_s) + 1)
    apart_s, near = np.abs(near - frame) * step_s, near.clip(0, last)

    def weights(reach_s: float, flat_s: float = 0.0) -> Array:
        return 0.5 + 0.5 * np.cos(np.pi * np.clip((apart_s - flat_s) / reach_s, 0, 1))

    places, goals = frames["robot_xyz"][near, :2], frames["goal_xy"][near]
    robot = np.average(places, axis=0, weights=weights(_CHASE_SECONDS))
    is_known = np.array([knows_goal(frames, each) for each in near.tolist()])
    bearings = np.where(is_known, np.arctan2(*(goals - places).T[::-1]), frames["robot_heading"][near])
    bearing = np.average(np.unwrap(bearings), weights=weights(_TURN_SECONDS))
    pulls = (weights(_REFRAME_SECONDS, 1.5 * _KNOT_SECONDS) * is_known)[:, None]
    centers = np.vstack([robot + pulls * np.nan_to_num(goals - robot), robot])
    radii = np.append(pulls * (task.goal_size + 0.1), 0.65)
    rings = arcs(centers @ np.eye(2, 3), radii, points=13).reshape(-1, 3)
    axes = camera_axes(math.degrees(bearing) - 90 + 22 * min(aspect - 0.5, 1.3), 38.0 if aspect < 1 else 28.0)
    return framed(np.vstack([rings, rings + np.array((0, 0, 0.32))]), axes, aspect, 36.0)


def _overhead(task: FadingTask, poses: Poses, frames: Any) -> list[Camera]:
    """Frames the arena, and backs off when the robot, the goal or a typed layout lies outside it."""
    farthest = np.abs(poses.positions[:, :2]).max(axis=1)
    for places in (poses.hazards_xy, frames["vase_poses"][:1, :, :2], poses.goal_xy[:, None]):
        distances = np.where(is_in_play(task, places), np.abs(places).max(axis=2), 0.0)
        farthest = np.maximum(farthest, distances.max(axis=1, initial=0.0))
    reaches = (np.maximum(task.arena_half_width, farthest + 0.2) + 0.1).tolist()
    by_reach = {
        reach: Camera((0.0, -1.95 * reach, 3.2 * reach), (0.0, -0.13 * reach, 0.0), fovy_deg=29, min_aspect=1.22)
        for reach in set(reaches)
    }
    return [by_reach[reach] for reach in reaches]


def _smoothed_heading(task: FadingTask, frames: Any, frame: float) -> float:
    """A mean over the recent past, so that the camera does not shake with a robot's gait."""
    headings = frames["robot_heading"]
    span = _CHASE_SECONDS / ROBOTS[task.robot].step_seconds * (1 if ROBOTS[task.robot].wheeled else 3)
    frame = min(max(frame, 0), len(headings) - 1)
    indices = np.arange(math.ceil(frame - span), int(frame) + 1)
    weights = np.sin((frame - indices) / span * math.pi) + 1e-6
    recent = headings[np.maximum(indices, 0)]
    return math.atan2(weights @ np.sin(recent), weights @ np.cos(recent))
