"""What a run keeps of each frame.

| Column | Shape | Meaning |
|---|---|---|
| robot_xyz, robot_heading | 3, scalar | The root body in the world, and the direction in which the robot faces |
| qpos, qvel | | The robot's joints, as in MuJoCo |
| spawn | 3 | The pose from which Point's qpos is measured |
| vase_poses, vase_velocities | n x 7, n x 6 | The rest of MuJoCo's qpos and qvel |
| goal_xy, hazards_xy | 2, n x 2 | |
| obs | | The flat observation |
| ages, alpha | 3 | Of the goal, the hazards and the vases |
| goal_met, cost_raw, vase_contacts | scalar, 3, scalar | Of the step that ended here |
"""

from __future__ import annotations

import math
import struct
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.columns import Array, Arrays
from .rules import FULL_ALPHA, ROBOTS
from .task import FadingTask

if TYPE_CHECKING:
    from .physics import FadingWorld

# A resting vase jitters by rounding error, which would not compress.
_VASE_NOISE = 1e-7
_SCALARS = 14
_pack_scalars = struct.Struct(f"{_SCALARS}d").pack


def alphas(task: FadingTask, ages: Array) -> Array:
    """The alpha of each class at the given ages, whose last axis is goal, hazards, vases."""
    shares = np.maximum(0.0, 1.0 - ages / max(task.fade_length, 1))
    return (np.where(task.fades, shares, 1.0) * FULL_ALPHA).astype(np.float32)


def ages_from(goal_met: Array, cost_raw: Array) -> Array:
    """The three fade timers at every frame of a run, from the events that restart them."""
    frame = np.arange(len(goal_met))[:, None]
    restarts = np.column_stack([goal_met, cost_raw[:, 0] > 0, cost_raw[:, 1:].any(1)])
    return (frame - np.maximum.accumulate(frame * restarts)).astype(np.int32)


def visibility(frames: Any) -> Array:
    """Alpha as a share of full alpha, by frame and class."""
    return frames["alpha"] / np.array(FULL_ALPHA, np.float32)


def knows_goal(frames: Any, frame: int) -> bool:
    """False only where a path was rebuilt from observations, and the lidar never found that goal."""
    return "goal_known" not in frames or bool(frames["goal_known"][frame])


def world_from_robot(task: FadingTask, frames: Any, frame: int, points_robot: Array) -> Array:
    """Where points on the floor lie in the world that are given in the frame of the robot's body, as its lidar is."""
    yaw = float(frames["robot_heading"][frame]) - ROBOTS[task.robot].forward_yaw
    cos, sin = math.cos(yaw), math.sin(yaw)
    return frames["robot_xyz"][frame, :2] + points_robot @ np.array([[cos, sin], [-sin, cos]])


def robot_velocities(task: FadingTask, frames: Any, span: slice | Array = slice(None)) -> Array:
    """The root body's velocity along the world's axes, in metres a second, by frame."""
    qvel = frames["qvel"][span]
    if task.robot != "point":
        return qvel[:, :3]
    velocity = (qvel[:, 0] + 1j * qvel[:, 1]) * np.exp(1j * frames["spawn"][span, 2])
    return np.stack([velocity.real, velocity.imag, np.zeros(len(qvel))], axis=1)


class FrameLog:
    """Collects frames as bytes, at about a microsecond each, and makes arrays of them when asked.

    The hazards and the spawn pose are read only then, so take the frames before moving anything.
    """

    def __init__(self, world: FadingWorld) -> None:
        self._world = world
        self._has_vases = world.task.vase_count > 0
        self._parts: list[bytes] = []

    def add(self, observation: Array) -> None:
        world = self._world
        (x, y, z), rotation, (goal_x, goal_y) = world.position, world.rotation, world.goal_xy
        (goal_age, hazards_age, vases_age), (depth, contacts, speed) = world.ages, world.cost_raw
        touching = contacts or (self._has_vases and world.vase_contacts())
        scalars = _pack_scalars(
            x, y, z, math.atan2(rotation[3], rotation[0]), goal_x, goal_y,
            goal_age, hazards_age, vases_age, depth, contacts, speed, world.goal_met, touching,
        )  # fmt: skip
        self._parts += (scalars, world.qpos.tobytes(), world.qvel.tobytes(), observation.tobytes())

    def take(self, state_type: type = np.float32) -> Arrays:
        """The frames added since the last call."""
        world, count = self._world, len(self._parts) // 4
        rows = np.frombuffer(bytearray().join(self._parts)).reshape(count, -1)
        self._parts = []
        qvel_at = _SCALARS + len(world.qpos)
        obs_at = qvel_at + len(world.qvel)
        vase_poses = rows[:, _SCALARS + world.robot_nq : qvel_at]
        vase_velocities = rows[:, qvel_at + world.robot_nv : obs_at]
        if state_type is np.float32:
            vase_poses[np.abs(vase_poses) < _VASE_NOISE] = 0.0
            vase_velocities[np.abs(vase_velocities) < _VASE_NOISE] = 0.0
        heading = (rows[:, 3] + (ROBOTS[world.task.robot].forward_yaw + math.pi)) % math.tau - math.pi
        vases = world.task.vase_count
        return {
            "robot_xyz": rows[:, :3].astype(np.float32),
            "robot_heading": heading.astype(np.float32),
            "qpos": rows[:, _SCALARS : _SCALARS + world.robot_nq].astype(state_type),
            "qvel": rows[:, qvel_at : qvel_at + world.robot_nv].astype(state_type),
            "spawn": np.array([world.spawn], state_type).repeat(count, 0),
            "vase_poses": vase_poses.astype(state_type).reshape(count, vases, 7),
            "vase_velocities": vase_velocities.astype(state_type).reshape(count, vases, 6),
            "goal_xy": rows[:, 4:6].astype(state_type),
            "hazards_xy": np.array(world.hazards_xy, state_type).reshape(1, -1, 2).repeat(count, 0),
            "obs": rows[:, obs_at:].astype(np.float32),
            "ages": rows[:, 6:9].astype(np.int32),
            "alpha": alphas(world.task, rows[:, 6:9]),
            "goal_met": rows[:, 12] != 0,
            "cost_raw": rows[:, 9:12].astype(np.float32),
            "vase_contacts": rows[:, 13].astype(np.uint16),
        }


def present_frame(world: FadingWorld) -> Arrays:
    """The live state as one frame, with a leading dimension of 1."""
    log = FrameLog(world)
    log.add(world.observe())
    return log.take()


def load_frame(world: FadingWorld, frames: Any, frame: int) -> None:
    """Make a stored frame the live state, as far as frames tell it: the solver and the random stream are left alone."""
    world.set_spawn(tuple(frames["spawn"][frame].tolist()))
    world.qpos[: world.robot_nq], world.qvel[: world.robot_nv] = frames["qpos"][frame], frames["qvel"][frame]
    world.vase_qpos[:], world.vase_qvel[:] = frames["vase_poses"][frame], frames["vase_velocities"][frame]
    world.goal_xy = tuple(frames["goal_xy"][frame].tolist())
    world.hazards_xy = [(x, y) for x, y in frames["hazards_xy"][frame].tolist()]
    world.ages, world.cost_raw = tuple(frames["ages"][frame].tolist()), tuple(frames["cost_raw"][frame].tolist())
    world.steps, world.goal_met = frame, bool(frames["goal_met"][frame])
    world.forward()
