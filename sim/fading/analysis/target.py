"""The goal as something to remember: where it lies from the robot, and when the observation lacks it."""

import numpy as np

from ...core.extras.memory import HiddenTarget
from ...core.run import Run
from ..world.rules import ROBOTS
from ..world.sensors import lidar_readings
from ..world.task import FadingTask


def goal_target(task: FadingTask, run: Run) -> HiddenTarget:
    """The goal in the body's frame, which is the lidar's.

    It is hidden when its lidar reads nothing, and with no lidar when it has faded, wherever the camera points.
    """
    frames = run.frames.arrays(stop=len(run.steps))
    offsets = (frames["goal_xy"] - frames["robot_xyz"][:, :2]) @ np.array([1, 1j])
    places = offsets * np.exp(-1j * (frames["robot_heading"] - ROBOTS[task.robot].forward_yaw))
    places_m = np.column_stack([np.real(places), np.imag(places)])
    if "goal_known" in frames:
        places_m[~frames["goal_known"].astype(bool)] = np.nan
    if task.lidar_classes:
        is_hidden = np.array([not lidar_readings(task, observation)[0].any() for observation in frames["obs"]], bool)
    else:
        is_hidden = frames["alpha"][:, 0] == 0
    is_new = (np.diff(frames["goal_xy"], axis=0, prepend=frames["goal_xy"][:1]) != 0).any(axis=1)
    steps = np.arange(len(is_hidden))
    last_seen = np.maximum.accumulate(np.where(is_hidden, -1, steps))
    return HiddenTarget("the goal", places_m, steps - last_seen, is_new)
