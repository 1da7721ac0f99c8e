"""PHYRE's object features: 14 numbers for each visible object."""

from collections.abc import Sequence

import numpy as np

from .actions import Ball
from .bodies import SCENE_PX, ball
from .geometry import to_scene
from .raster import strided
from .simulation import Rollout
from .task import RED, Task

_KINDS = ("ball", "bar", "jar", "sticks")


def _features(task: Task, balls: Sequence[Ball], poses: np.ndarray | None) -> np.ndarray:
    bodies = task.bodies + tuple(ball(*placed) for placed in balls)
    colours = task.colours + (RED,) * len(balls)
    every = np.tile([(body.x, body.y, body.angle) for body in bodies], (1 if poses is None else len(poses), 1, 1))
    if poses is not None:
        every[:, [index for index, body in enumerate(bodies) if body.dynamic]] = poses
    shown = [index for index, body in enumerate(bodies) if body.kind != "wall"]
    table = np.zeros((len(every), len(shown), 14), np.float32)
    for row, index in enumerate(shown):
        body = bodies[index]
        table[:, row, :2] = to_scene(every[:, index], np.array([body.centre_of_mass]))[:, 0] / SCENE_PX
        table[:, row, 2] = every[:, index, 2] / (2 * np.pi) % 1.0
        table[:, row, 3] = body.diameter / SCENE_PX
        if body.kind in _KINDS:
            table[:, row, 4 + _KINDS.index(body.kind)] = 1.0
        table[:, row, 7 + colours[index]] = 1.0
    return table


def object_features(source: Task | Rollout, stride: int = 60) -> np.ndarray:
    """float32 (objects, 14) for a task; for an attempt, (frames, objects, 14) at PHYRE's intermediate frames.

    The columns are x, y, angle and diameter in 0..1, then kind and colour, one-hot. Walls are left out, and the
    player's balls come last.
    """
    if isinstance(source, Task):
        return _features(source, (), None)[0]
    return _features(source.task, source.balls, strided(source, stride))
