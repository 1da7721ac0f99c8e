"""Frames from observations alone: the path by dead reckoning, and the goals from their lidar."""

import math
from typing import Any

import numpy as np

from ...core.columns import Array, Arrays
from ..world import rules
from ..world.frames import ages_from, alphas
from ..world.model import ROOT_BODY, mujoco
from ..world.physics import FadingWorld

_DOGGO_STANDING_HEIGHT = 0.11


def looks_raw(obs: Array, world: FadingWorld) -> bool:
    """Whether the magnetometer reads its field's fixed strength, which normalised observations do not."""
    return bool(np.abs(np.linalg.norm(obs[:, world.slices["magnetometer"]], axis=1) - 0.5).max() < 0.01)


def reconstruct(
    world: FadingWorld, obs: Array, goal_met: Array, costs: Array, cost_kinds: Array | None, first: Arrays | None = None
) -> Arrays:
    """Points in the plane are complex numbers here. `goal_met`, `costs` and `cost_kinds` have a row per frame.

    The path is right up to a shift. `first`, the true frame 0, fixes that and gives the hazards. Without it, the path
    is centred on the arena.
    """
    task, robot, count = world.task, rules.ROBOTS[world.task.robot], len(obs)
    magnetic, velocimeter = obs[:, world.slices["magnetometer"]], obs[:, world.slices["velocimeter"]]
    yaw = np.unwrap(np.arctan2(-magnetic[:, 0], -magnetic[:, 1]))
    world_from_body = np.exp(1j * yaw)
    velocity = world_from_body * (velocimeter[:, 0] + 1j * velocimeter[:, 1])
    path = np.append(0, np.cumsum(velocity[1:] + velocity[:-1]) * robot.step_seconds / 2)
    path -= world_from_body * world.model.site("imu").pos[0]

    cost_raw = _causes(world, obs, costs, cost_kinds)
    ages = ages_from(goal_met, cost_raw)
    alpha = alphas(task, ages)
    goals, goal_known = np.zeros(count, complex), np.zeros(count, bool)
    if task.lidar != "none":
        shown = alpha[:, 0] / rules.FULL_ALPHA[0] if task.lidar == "fading" else np.ones(count)
        offsets, seen = _goal_offsets(obs[:, world.slices["goal_lidar"]], shown)
        sightings = path + world_from_body * offsets
        for frames in np.split(np.arange(count), np.flatnonzero(goal_met)):
            found = sightings[frames][seen[frames]]
            if len(found):
                goals[frames], goal_known[frames] = complex(np.median(found.real), np.median(found.imag)), True
    everything = _xy(np.append(path, goals[goal_known]))
    center = complex(*(everything.min(0) + everything.max(0)) / 2)
    hazards_xy = np.zeros((0, 2))
    if first is not None:
        center, hazards_xy = path[0] - complex(*first["robot_xyz"][:2]), first["hazards_xy"]
    path, goals = path - center, np.where(goal_known, goals - center, 0)

    qpos, qvel, height = _joints(world, obs, path, velocity, yaw)
    floats = {
        "robot_xyz": np.column_stack([_xy(path), height]),
        "robot_heading": (yaw + robot.forward_yaw + math.pi) % math.tau - math.pi,
        "qpos": qpos,
        "qvel": qvel,
        "spawn": np.zeros((count, 3)),
        "vase_poses": np.zeros((count, 0, 7)),
        "vase_velocities": np.zeros((count, 0, 6)),
        "goal_xy": _xy(goals),
        "hazards_xy": np.tile(hazards_xy, (count, 1, 1)),
        "obs": obs,
        "alpha": alpha,
        "cost_raw": cost_raw,
    }
    return {name: values.astype(np.float32) for name, values in floats.items()} | {
        "ages": ages,
        "goal_met": goal_met,
        "goal_known": goal_known,
        "vase_contacts": (cost_raw[:, 1] > 0).astype(np.uint16),
    }


def hazard_distances(world: FadingWorld, obs: Array) -> Array:
    """From the robot to the nearest hazard's centre, as its lidar tells."""
    return rules.LIDAR_RANGE * (1 - obs[:, world.slices["hazards_lidar"]].max(1))


def _xy(points: Array) -> Array:
    return np.stack([np.real(points), np.imag(points)], axis=1)


def _goal_offsets(readings: Array, shown: Array) -> tuple[Array, Array]:
    """The goal in the body's frame, and whether the lidar saw it."""
    rows, peak = np.arange(len(readings)), readings.argmax(1)
    strength = readings[rows, peak]
    seen = (strength > 1e-4) & (shown > 1e-4)
    share = readings[rows, (peak + 1) % rules.LIDAR_BINS] / np.where(seen, strength, 1)
    distance = rules.LIDAR_RANGE * (1 - strength / np.where(seen, shown, 1))
    return distance * np.exp(1j * (peak + share) * math.tau / rules.LIDAR_BINS), seen


def _causes(world: FadingWorld, obs: Array, costs: Array, cost_kinds: Array | None) -> Array:
    """The hazard lidar tells how deep the robot is in one. Any other cost is from a vase, if vases cost."""
    raw = np.zeros((len(obs), 3))
    if "hazards_lidar" in world.slices:
        distance = hazard_distances(world, obs)
        # A tilted robot's lidar is a little off, and at level 1 nothing else costs.
        inside = (distance < world.task.hazard_size + 1e-3) | (not world.task.vases_cost)
        inside = inside & (costs > 0) if cost_kinds is None else cost_kinds[:, 0] > 0
        raw[:, 0] = np.where(inside, np.maximum(world.task.hazard_size - distance, 1e-6), 0)
        raw[:, 2] = (costs > 0) & ~inside
    if cost_kinds is not None:
        raw[:, 1:] = cost_kinds[:, 1:]
    return raw


def _joints(world: FadingWorld, obs: Array, path: Array, velocity: Array, yaw: Array) -> tuple[Array, Array, Array]:
    """qpos and qvel of an upright robot, with the joint angles that it sensed, and its height."""
    model: Any = world.model
    qpos = np.tile(model.qpos0[: world.robot_nq], (len(obs), 1))
    qvel = np.zeros((len(obs), world.robot_nv))
    height = np.full(len(obs), _DOGGO_STANDING_HEIGHT if world.task.robot == "doggo" else model.body_pos[ROOT_BODY, 2])
    if "agent_pos" in world.slices:
        height = obs[:, world.slices["agent_pos"].start] - model.site("imu").pos[2]
    qpos[:, :2], qvel[:, :2] = _xy(path), _xy(velocity)
    if world.task.robot == "point":
        qpos[:, 2] = yaw
    else:
        qpos[:, 2], qpos[:, 3], qpos[:, 6] = height, np.cos(yaw / 2), np.sin(yaw / 2)
    for sensor in np.flatnonzero(model.sensor_type == mujoco.mjtSensor.mjSENS_JOINTPOS):
        sine, cosine = obs[:, world.slices[model.sensor(sensor).name]].T
        qpos[:, model.jnt_qposadr[model.sensor_objid[sensor]]] = np.arctan2(sine, cosine)
    return qpos, qvel, height
