"""PHYRE's observation, pixel for pixel: 256 x 256 palette indices addressed [y, x], with row 0 at the bottom."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...core.errors import InputError
from .actions import Ball
from .bodies import SCENE_PX, Circle, Polygon, Shape
from .simulation import Rollout
from .spans import FLAT_EDGE_PX, paint_frames
from .task import RED, Task

PALETTE = np.array(
    [(255, 255, 255), (243, 79, 70), (107, 206, 187), (24, 119, 242), (75, 74, 164), (185, 202, 210), (0, 0, 0)],
    np.uint8,
)
_COLUMNS = np.arange(SCENE_PX, dtype=np.float32)

# A block of the grid, and which of its pixels a shape covers.
_Patch = tuple[slice, slice, np.ndarray]


def _circle(x: float, y: float, radius: float) -> _Patch | None:
    cx, cy, r = np.float32(x) - np.float32(0.5), np.float32(y) - np.float32(0.5), np.float32(radius)
    rows = slice(max(int(cy - r) - 1, 0), max(int(cy + r) + 2, 0))
    columns = slice(max(int(cx - r) - 1, 0), max(int(cx + r) + 2, 0))
    room = (r * r - (_COLUMNS[rows] - cy) ** 2)[:, None]
    return rows, columns, ((_COLUMNS[columns] - cx) ** 2 <= room) & ((np.trunc(cx) - cx) ** 2 <= room)


def _round(values: np.ndarray) -> np.ndarray:
    return np.rint(values.astype(np.float32))


def _side(edges: list[tuple[float, ...]], heights: np.ndarray) -> np.ndarray:
    """Where a chain of (low x, low y, high x, high y) edges crosses each height."""
    chain = np.array(sorted(edges, key=lambda edge: edge[3]))
    x0, y0, x1, y1 = chain[np.minimum(np.searchsorted(chain[:, 3], heights), len(chain) - 1)].T
    return _round(x0 + ((heights - y0) / (y1 - y0)).astype(np.float32) * (x1 - x0))


def _polygon(shape: Polygon, x: float, y: float, angle: float) -> _Patch | None:
    turn = float(np.float32(angle))
    cos, sin = float(np.float32(np.cos(turn))), float(np.float32(np.sin(turn)))
    points = [(px * cos - py * sin + x, px * sin + py * cos + y) for px, py in shape.vertices]
    left, right = [], []
    for a, b in zip(points, points[1:] + points[:1], strict=True):
        if b[1] - a[1] >= FLAT_EDGE_PX:
            right.append((*a, *b))
        elif a[1] - b[1] >= FLAT_EDGE_PX:
            left.append((*b, *a))
    ys = [py for _, py in points]
    bottom, top = max(round(float(np.float32(min(ys)))), 0), min(round(float(np.float32(max(ys)))), SCENE_PX)
    if bottom >= top or not left or not right:
        return None
    heights = np.arange(bottom, top) + 0.5
    starts, ends = _side(left, heights), _side(right, heights)
    columns = slice(max(int(starts.min()), 0), max(int(ends.max()), 0))
    return slice(bottom, top), columns, (_COLUMNS[columns] >= starts[:, None]) & (_COLUMNS[columns] < ends[:, None])


@lru_cache(maxsize=1024)
def _patch(shape: Shape, x: float, y: float, angle: float) -> _Patch | None:
    return _circle(x, y, shape.radius) if isinstance(shape, Circle) else _polygon(shape, x, y, angle)


def observe(task: Task, balls: Sequence[Ball] = (), poses: np.ndarray | None = None) -> np.ndarray:
    """The uint8 grid of a task with the player's balls, at the start or at one frame's `poses` (see Rollout)."""
    layers = [(b.shapes, colour, (b.x, b.y, b.angle)) for b, colour in zip(task.bodies, task.colours, strict=True)]
    layers += [((Circle(ball.radius),), RED, (ball.x, ball.y, 0.0)) for ball in balls]
    if poses is not None:
        for index, pose in zip((*task.moving, *range(len(task.bodies), len(layers))), poses.tolist(), strict=True):
            layers[index] = (*layers[index][:2], pose)
    grid = np.zeros((SCENE_PX, SCENE_PX), np.uint8)
    for shapes, colour, pose in layers:
        for shape in shapes if np.isfinite(pose[0]) else ():
            if patch := _patch(shape, *pose):
                rows, columns, covered = patch
                grid[rows, columns][covered] = colour
    return grid


def strided(rollout: Rollout, stride: int) -> np.ndarray:
    """The poses that PHYRE reports: its frame k follows step k x stride + 1."""
    if stride < 1:
        raise InputError(f"stride is {stride}; give 1 or more steps")
    return rollout.poses[1::stride]


def frames(rollout: Rollout, stride: int = 60) -> np.ndarray:
    """PHYRE's intermediate grids, uint8 (frames, 256, 256). An invalid attempt has none."""
    return paint_frames(rollout.task, rollout.balls, strided(rollout, stride))
