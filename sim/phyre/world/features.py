"""PHYRE's object features: 14 numbers for each visible object."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .actions import Ball
from .bodies import JAR_DIAMETER_PER_HEIGHT, MAX_SIZE_PX, MIN_JAR_PX, SCENE_PX, Body, ball, jar
from .engines import as_simulated
from .raster import strided
from .simulation import Rollout
from .task import KEPT_TASKS, RED, Task

KINDS = ("ball", "bar", "jar", "sticks")
_ROUNDING_PX = 1e-6


def _rows(bodies: Sequence[Body], colours: Sequence[int]) -> np.ndarray:
    """For each body: its 14 features with its stored pose in place of the first three, then its centre of mass."""
    rows = np.zeros((len(bodies), 16))
    for row, body, colour in zip(rows, bodies, colours, strict=True):
        row[:4] = body.x, body.y, body.angle, body.diameter / SCENE_PX
        row[14:] = _centre_of_mass(body)
        if body.kind in KINDS:
            row[4 + KINDS.index(body.kind)] = 1.0
        row[7 + colour] = 1.0
    return rows


def _centre_of_mass(body: Body) -> tuple[float, float]:
    """The point of a body's frame that its features give. PHYRE works a jar's out from its diameter in float32."""
    if body.kind == "jar":
        height_px = max(float(np.float32(body.diameter)) / JAR_DIAMETER_PER_HEIGHT, MIN_JAR_PX)
        return 0.0, jar(0.0, 0.0, min(height_px, MAX_SIZE_PX)).centre_of_mass[1]
    x, y = body.centre_of_mass
    return (x, y) if math.hypot(x, y) > _ROUNDING_PX else (0.0, 0.0)


@lru_cache(maxsize=KEPT_TASKS)
def _task_rows(task: Task) -> np.ndarray:
    return _rows(task.bodies, task.colours)


def _turns(angles: np.ndarray) -> np.ndarray:
    """float32 angles as shares of a whole turn, from 0 to 1, rounded at each stage as PHYRE rounds them."""
    wrapped = np.fmod(angles.astype(float), math.tau).astype(np.float32).astype(float)
    wrapped = np.where(wrapped < 0, wrapped + math.tau, wrapped).astype(np.float32)
    return (wrapped.astype(float) / math.tau).astype(np.float32)


def features_at(task: Task, balls: Sequence[Ball], poses: np.ndarray | None) -> np.ndarray:
    """(frames, objects, 14) at a Rollout's `poses`, or with None for the one frame before any physics."""
    rows = np.concatenate([_task_rows(task), _rows([ball(*placed) for placed in balls], [RED] * len(balls))])
    table = np.tile(rows[:, :14].astype(np.float32), (1 if poses is None else len(poses), 1, 1))
    if poses is not None:
        table[..., :3] = as_simulated(rows[:, :3])
        table[:, [*task.moving, *range(len(task.bodies), len(rows))], :3] = poses
    table[..., :2] /= SCENE_PX
    table[..., 2] = _turns(table[..., 2])
    angles, (x, y) = table[..., 2] * np.float32(math.tau), rows[:, 14:].T
    cos, sin = np.cos(angles), np.sin(angles)
    table[..., 0] += (x * cos - y * sin) / SCENE_PX
    table[..., 1] += (x * sin + y * cos) / SCENE_PX
    shown = [body.kind != "wall" for body in task.bodies] + [True] * len(balls)
    return np.ascontiguousarray(table[:, shown])


def object_features(source: Task | Rollout, stride: int = 60) -> np.ndarray:
    """float32 (objects, 14) for a task; for an attempt, (frames, objects, 14) at PHYRE's intermediate frames.

    The columns are x, y, angle and diameter in 0..1, then kind and colour, one-hot. Walls are left out, and the
    player's balls come last.
    """
    if isinstance(source, Task):
        return features_at(source, (), None)[0]
    return features_at(source.task, source.balls, strided(source, stride))
