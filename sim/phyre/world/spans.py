"""The grids of many frames at once, by the rule in raster.py. Shapes become spans: stretches of one row of pixels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .actions import Ball
from .bodies import SCENE_PX, Circle, Shape
from .task import KEPT_TASKS, RED, Task

FLAT_EDGE_PX = 0.001
_AREA = SCENE_PX * SCENE_PX
_FRAMES_AT_ONCE = 32
_COUNTING = np.arange(4 * _AREA)  # Making it anew would take a fifth of the time.
_IS_RIGHT = np.array([False, True])[:, None, None]


class Shapes(NamedTuple):
    """The shapes of some bodies, each with its body's number. Polygons with fewer corners repeat their last."""

    radii: np.ndarray
    circle_bodies: np.ndarray
    vertices: np.ndarray
    polygon_bodies: np.ndarray

    @classmethod
    def of(cls, bodies: Sequence[Sequence[Shape]]) -> "Shapes":
        owned = [(index, shape) for index, shapes in enumerate(bodies) for shape in shapes]
        circles = [(index, shape.radius) for index, shape in owned if isinstance(shape, Circle)]
        polygons = [(index, shape.vertices) for index, shape in owned if not isinstance(shape, Circle)]
        corners = max((len(vertices) for _, vertices in polygons), default=3)
        rings = [(*vertices, *vertices[-1:] * (corners - len(vertices)), vertices[0]) for _, vertices in polygons]
        return cls(
            np.array([radius for _, radius in circles], np.float32),
            np.array([index for index, _ in circles], np.intp),
            np.array(rings).reshape(-1, corners + 1, 2),
            np.array([index for index, _ in polygons], np.intp),
        )


class _Spans(NamedTuple):
    """`starts` count pixels from the first frame's first."""

    starts: np.ndarray
    lengths: np.ndarray
    bodies: np.ndarray

    def pixels(self) -> np.ndarray:
        return _ranges(self.starts, self.lengths)

    def paint(self, grids: np.ndarray, values: np.ndarray) -> None:
        """Of two spans with a pixel in common, the later one wins."""
        grids.reshape(-1)[self.pixels()] = values[self.bodies].repeat(self.lengths)


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    values = (starts - lengths.cumsum() + lengths).repeat(lengths)
    values += _COUNTING[: len(values)] if len(values) <= len(_COUNTING) else np.arange(len(values))
    return values


def _circle_rows(radii: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each row of each circle: which circle, the row, its first column, and the column after its last."""
    x, y = poses[:, :2].astype(np.float32).T - np.float32(0.5)
    bottoms = np.maximum(y - radii, 0).astype(np.intp)
    counts = np.maximum(np.minimum(y + radii + 2, SCENE_PX).astype(np.intp) - bottoms, 0)
    which, rows = np.arange(len(radii)).repeat(counts), _ranges(bottoms, counts)
    x, room = x[which], (radii * radii)[which] - (rows.astype(np.float32) - y[which]) ** 2
    reach = np.sqrt(np.maximum(room, 0))
    # The square root may round either way, so the column nearest to each end takes the test itself.
    first, last = np.rint(x - reach), np.rint(x + reach)
    first += (first - x) ** 2 > room
    last += (last - x) ** 2 <= room
    return which, rows, first, np.where((np.trunc(x) - x) ** 2 <= room, last, first)


def _polygon_rows(vertices: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, ...]:
    """As `_circle_rows`."""
    turns = poses[:, 2:].astype(np.float32).astype(float)
    cos, sin = np.cos(turns).astype(np.float32), np.sin(turns).astype(np.float32)
    x = vertices[..., 0] * cos - vertices[..., 1] * sin + poses[:, :1]
    y = vertices[..., 0] * sin + vertices[..., 1] * cos + poses[:, 1:2]
    heights = np.minimum(np.maximum(np.rint(y.astype(np.float32)), 0), SCENE_PX).astype(np.intp)
    bottoms, tops = heights.min(axis=1), heights.max(axis=1)

    # Axes: left or right side, polygon, edge. Each edge runs upwards, and a side's own come first, from the lowest.
    x0, x1 = np.where(_IS_RIGHT, x[:, :-1], x[:, 1:]), np.where(_IS_RIGHT, x[:, 1:], x[:, :-1])
    y0, y1 = np.where(_IS_RIGHT, y[:, :-1], y[:, 1:]), np.where(_IS_RIGHT, y[:, 1:], y[:, :-1])
    is_own = y1 - y0 >= FLAT_EDGE_PX
    order = np.where(is_own, y1, np.inf).argsort(axis=2)
    order += np.arange(0, order.size, order.shape[2]).reshape(2, -1, 1)
    ends = np.minimum(np.maximum(np.floor(y1.take(order) + 0.5).astype(np.intp), bottoms[:, None]), tops[:, None])
    ends = np.where(np.arange(1, order.shape[2] + 1) < is_own.sum(axis=2, keepdims=True), ends, tops[:, None])
    ends[..., 1:] -= ends[..., :-1].copy()
    ends[..., 0] -= bottoms

    rows = _ranges(bottoms, tops - bottoms)
    edges = np.array([x0, x1 - x0, y0, y1 - y0]).reshape(4, -1)[:, order.ravel()]
    x0, width, y0, rise = edges.repeat(ends.ravel(), axis=1).reshape(4, 2, -1)
    first, last = np.rint((x0 + ((rows + 0.5 - y0) / rise).astype(np.float32) * width).astype(np.float32))
    return np.arange(len(poses)).repeat(tops - bottoms), rows, first, last


def _spans(shapes: Shapes, poses: np.ndarray, is_shown: np.ndarray) -> _Spans:
    """In the order of their bodies. `poses` is (frames, bodies, 3), and `is_shown` (frames, bodies)."""
    parts = []
    for find_rows, sizes, bodies in (
        (_circle_rows, shapes.radii, shapes.circle_bodies),
        (_polygon_rows, shapes.vertices, shapes.polygon_bodies),
    ):
        picked, frames = is_shown[:, bodies].T.nonzero()
        if len(picked):
            which, rows, first, last = find_rows(sizes[picked], poses[frames, bodies[picked]])
            first = np.maximum(first, 0).astype(np.intp)
            lengths = np.maximum(np.minimum(last, SCENE_PX).astype(np.intp) - first, 0)
            parts.append(((frames * _AREA)[which] + rows * SCENE_PX + first, lengths, bodies[picked][which]))
    starts, lengths, bodies = map(np.concatenate, zip(*parts, strict=True)) if parts else np.zeros((3, 0), np.intp)
    order = bodies.argsort(kind="stable")
    return _Spans(starts[order], lengths[order], bodies[order])


def paint_bodies(shapes: Shapes, poses: np.ndarray, colours: Sequence[int]) -> np.ndarray:
    """The uint8 grid of bodies at (bodies, 3) poses."""
    grid = np.zeros((SCENE_PX, SCENE_PX), np.uint8)
    _spans(shapes, poses[None], np.ones((1, len(poses)), bool)).paint(grid, np.array(colours, np.uint8))
    return grid


@lru_cache(maxsize=KEPT_TASKS)
def _prepared(task: Task) -> tuple[Shapes, _Spans]:
    """The task's shapes, and the spans of its static bodies."""
    shapes = Shapes.of([body.shapes for body in task.bodies])
    poses = np.array([[(body.x, body.y, body.angle) for body in task.bodies]])
    spans = _spans(shapes, poses, np.array([[not body.dynamic for body in task.bodies]]))
    return shapes, _Spans(spans.starts.astype(np.int32), spans.lengths.astype(np.int16), spans.bodies.astype(np.uint8))


@lru_cache(maxsize=64)
def _backdrop(task: Task) -> tuple[np.ndarray, np.ndarray, int]:
    """The static bodies' flat grid, the number of the body at each pixel, and the highest such number."""
    static = _prepared(task)[1]
    backdrop, owners = np.zeros((2, _AREA), np.uint8)
    static.paint(backdrop, np.array(task.colours, np.uint8))
    static.paint(owners, np.arange(len(task.bodies), dtype=np.uint8))
    return backdrop, owners, int(static.bodies.max(initial=0))


def paint_frames(task: Task, balls: Sequence[Ball], poses: np.ndarray) -> np.ndarray:
    """uint8 (frames, 256, 256) at a Rollout's `poses`."""
    shapes = _prepared(task)[0]
    count = len(task.bodies) + len(balls)
    shapes = shapes._replace(
        radii=np.concatenate([shapes.radii, [ball.radius for ball in balls]], dtype=np.float32),
        circle_bodies=np.concatenate([shapes.circle_bodies, np.arange(len(task.bodies), count)]),
    )
    every = np.full((len(poses), count, 3), np.nan)
    every[:, [*task.moving, *range(len(task.bodies), count)]] = poses
    colours = np.array(task.colours + (RED,) * len(balls), np.uint8)
    backdrop, owners, last_static = _backdrop(task)
    grids = np.empty((len(poses), _AREA), np.uint8)
    moving_count = len(poses) - int((poses == poses[-1:]).all(axis=(1, 2))[::-1].cumprod()[1:].sum())
    for start in range(0, moving_count, _FRAMES_AT_ONCE):
        part = slice(start, min(start + _FRAMES_AT_ONCE, moving_count))
        grids[part] = backdrop
        spans = _spans(shapes, every[part], np.isfinite(every[part, :, 0]))
        pixels, flat = spans.pixels(), grids[part].reshape(-1)
        flat[pixels] = colours[spans.bodies].repeat(spans.lengths)
        # A static body covers those that come before it in the task.
        early = slice(spans.bodies.searchsorted(last_static))
        bodies = spans.bodies[early].astype(np.uint8).repeat(spans.lengths[early])
        covered = pixels[: len(bodies)][owners.take(pixels[: len(bodies)] & (_AREA - 1)) > bodies]
        flat[covered] = backdrop[covered & (_AREA - 1)]
    grids[moving_count:] = grids[moving_count - 1 : moving_count].copy()
    return grids.reshape(-1, SCENE_PX, SCENE_PX)
