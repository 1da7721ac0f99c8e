"""PHYRE's object features: 14 numbers for each visible object."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .actions import Ball
from .bodies import SCENE_PX, Body, ball
from .raster import strided
from .simulation import Rollout
from .task import KEPT_TASKS, RED, Task

KINDS = ("ball", "bar", "jar", "sticks")


def _rows(bodies: Sequence[Body], colours: Sequence[int]) -> np.ndarray:
    """For each body: its 14 features with its stored pose in place of the first three, then its centre of mass."""
    rows = np.zeros((len(bodies), 16))
    for row, body, colour in zip(rows, bodies, colours, strict=True):
        row[:4], row[14:] = (body.x, body.y, body.angle, body.diameter / SCENE_PX), body.centre_of_mass
        if body.kind in KINDS:
            row[4 + KINDS.index(body.kind)] = 1.0
        row[7 + colour] = 1.0
    return rows


@lru_cache(maxsize=KEPT_TASKS)
def _task_rows(task: Task) -> np.ndarray:
    return _rows(task.bodies, task.colours)


def features_at(task: Task, balls: Sequence[Ball], poses: np.ndarray | None) -> np.ndarray:
    """(frames, objects, 14) at a Rollout's `poses`, or with None for the one frame before any physics."""
    rows = np.concatenate([_task_rows(task), _rows([ball(*placed) for placed in balls], [RED] * len(balls))])
    table = np.tile(rows[:, :14], (1 if poses is None else len(poses), 1, 1))
    if poses is not None:
        table[:, [*task.moving, *range(len(task.bodies), len(rows))], :3] = poses
    cos, sin, (x, y) = np.cos(table[..., 2]), np.sin(table[..., 2]), rows[:, 14:].T
    table[..., 0] = (table[..., 0] + x * cos - y * sin) / SCENE_PX
    table[..., 1] = (table[..., 1] + x * sin + y * cos) / SCENE_PX
    table[..., 2] = table[..., 2] / (2 * np.pi) % 1.0
    shown = [body.kind != "wall" for body in task.bodies] + [True] * len(balls)
    return np.ascontiguousarray(table[:, shown], np.float32)


def object_features(source: Task | Rollout, stride: int = 60) -> np.ndarray:
    """float32 (objects, 14) for a task; for an attempt, (frames, objects, 14) at PHYRE's intermediate frames.

    The columns are x, y, angle and diameter in 0..1, then kind and colour, one-hot. Walls are left out, and the
    player's balls come last.
    """
    if isinstance(source, Task):
        return features_at(source, (), None)[0]
    return features_at(source.task, source.balls, strided(source, stride))
