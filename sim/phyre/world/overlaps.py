"""Bodies that start inside one another, which the engine would fling apart."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .bodies import SCENE_PX, WALLS, Body, Circle, Shape
from .task import Task

TOLERANCE_PX = 0.25  # Both engines settle less than this without a visible jump.


class Overlap(NamedTuple):
    """Two indices into `task.bodies`, and how far one must move to clear the other."""

    first: int
    second: int
    depth_px: float
    text: str


def overlaps(task: Task) -> list[Overlap]:
    """Every overlap that involves a loose body, deepest first. Fixed bodies may overlap freely."""
    depths = {}
    bounds = {index: body.bounds for index, body in enumerate(task.bodies) if index >= len(WALLS)}
    for index in task.moving:
        left, bottom, right, top = bounds[index]
        for wall, depth in enumerate((-bottom, -left, top - SCENE_PX, right - SCENE_PX)):
            depths[index, wall] = depth
    for (i, p), (j, q) in combinations(bounds.items(), 2):
        a, b = task.bodies[i], task.bodies[j]
        if (a.dynamic or b.dynamic) and p[0] < q[2] and q[0] < p[2] and p[1] < q[3] and q[1] < p[3]:
            depths[i, j] = max(_depth(_hull(a, s), _hull(b, t)) for s in a.shapes for t in b.shapes)
    found = [
        Overlap(i, j, depth, f"The {task.name(i)} overlaps the {task.name(j)} by {depth:.1f} px.")
        for (i, j), depth in depths.items()
        if depth > TOLERANCE_PX
    ]
    return sorted(found, key=lambda overlap: -overlap.depth_px)


def _hull(body: Body, shape: Shape) -> tuple[np.ndarray, float]:
    """A shape as corners in the scene and a radius around them."""
    if isinstance(shape, Circle):
        return np.array([(body.x, body.y)]), shape.radius
    return np.array(body.to_scene(shape.vertices)), 0.0


def _depth(a: tuple[np.ndarray, float], b: tuple[np.ndarray, float]) -> float:
    """By separating axes: the edges' normals, and the lines between corners, which discs need. Negative if apart."""
    (p, radius_p), (q, radius_q) = a, b
    edges = np.concatenate([np.roll(p, 1, axis=0) - p, np.roll(q, 1, axis=0) - q])
    axes = np.concatenate([edges[:, ::-1] * (1, -1), (p[:, None] - q).reshape(-1, 2), [(1.0, 0.0)]])
    lengths = np.hypot(*axes.T)
    axes = axes[lengths > math.ulp(SCENE_PX)] / lengths[lengths > math.ulp(SCENE_PX), None]
    on_p, on_q = p @ axes.T, q @ axes.T
    shared = np.minimum(on_p.max(axis=0) - on_q.min(axis=0), on_q.max(axis=0) - on_p.min(axis=0))
    return float(shared.min()) + radius_p + radius_q
