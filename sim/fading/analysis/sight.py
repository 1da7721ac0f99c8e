"""Whether the robot's senses showed an object."""

import itertools
import math

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.scene import Scene
from ...robots.poses import rotations
from ..view.cameras import mount_of
from ..world import objects, rules
from ..world.frames import load_frame
from ..world.physics import HIDE_OBJECT, FadingWorld
from ..world.task import FadingTask

_RIM = np.exp(1j * np.linspace(0, math.tau, 48, endpoint=False))
_DISC = np.concatenate([[0], _RIM / 2, _RIM])
_CUBE = np.array(list(itertools.product((-1, 0, 1), repeat=3)))


def in_camera_view(task: FadingTask, run: Run, pick_id: int, frames: slice) -> Array:
    """Returns, for each of some frames, whether any of a hazard or a vase lies in the robot's camera's field.

    It works by geometry, and draws nothing.
    """
    kind, index = objects.identify(pick_id)
    if kind == "hazard":
        places = (objects.object_path(run, pick_id)[frames] @ (1, 1j))[:, None] + task.hazard_size * _DISC
        points_world = np.stack([places.real, places.imag, np.full(places.shape, rules.HAZARD_HEIGHT)], axis=2)
    else:
        poses = run.frames["vase_poses"][frames, index]
        points_world = poses[:, None, :3] + rules.VASE_HALF_SIZE * _CUBE @ rotations(poses[:, 3:]).transpose(0, 2, 1)
    if task.robot == "point":
        half_turns = run.frames["robot_heading"][frames] / 2
        quaternions = np.column_stack([np.cos(half_turns), np.zeros((len(half_turns), 2)), np.sin(half_turns)])
    else:
        quaternions = run.frames["qpos"][frames, 3:7]
    mount, yaw = mount_of(task), rules.ROBOTS[task.robot].forward_yaw
    points_body = (points_world - run.frames["robot_xyz"][frames, None]) @ rotations(quaternions) - mount.position
    ahead = np.array([math.cos(yaw), math.sin(yaw), -mount.slope]) / math.hypot(1, mount.slope)
    right = np.array([math.sin(yaw), -math.cos(yaw), 0])
    reach = points_body @ ahead * math.tan(math.radians(mount.fovy_deg) / 2)  # The image is square.
    aside, above = np.abs(points_body @ right), np.abs(points_body @ np.cross(right, ahead))
    return np.asarray(((aside < reach) & (above < reach)).any(axis=1))


def observed_steps(scene: Scene, world: FadingWorld, run: Run, pick_id: int, frames: range) -> int:
    """Counts the frames, of those given, whose observation would differ without an object. It moves the live state."""
    kind, index = objects.identify(pick_id)
    scene.restore(run, frames.start)
    veils, count = world.veils, 0
    for frame in frames:
        load_frame(world, run.frames, frame)
        world.veils = (*veils, (HIDE_OBJECT, rules.CLASSES.index(f"{kind}s"), index))
        without = scene.observe()
        world.veils = veils
        seen = scene.observe()
        pairs = zip(seen.values(), without.values(), strict=True) if world.task.has_image else [(seen, without)]
        count += any(not np.array_equal(*pair) for pair in pairs)
    return count
