"""Distances between points and bodies, for many points at once."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from .bodies import MAX_VERTICES, Body, Circle, Point
from .sine import rotation_by

_CHUNK = 2048
_TANGENCY_PX = 1e-5  # A ball may reach this far into a body.


def _circles_overlap(apart_px: Any, both_radii_px: Any) -> Any:
    """Whether circles overlap whose centres lie so far apart. PHYRE decides that in float32."""
    return np.float32(apart_px) + np.float32(_TANGENCY_PX) < np.float32(both_radii_px)


def _as_phyre_places(body: Body, corners: Sequence[Point]) -> list[Point]:
    """Corners in the scene, turned by PHYRE's float32 sine. At the end of a long bar that decides a grazing ball."""
    rotation = rotation_by(cast(float, np.float32(body.angle)))
    placed = (complex(*corner) * rotation + complex(body.x, body.y) for corner in corners)
    return [(point.real, point.imag) for point in placed]


class Outlines:
    """The shapes of some bodies at their poses, laid out as arrays."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        circles, circle_owners, polygons, polygon_owners = [], [], [], []
        for index, body in enumerate(bodies):
            for shape in body.shapes:
                if isinstance(shape, Circle):
                    circles.append((body.x, body.y, shape.radius))
                    circle_owners.append(index)
                else:
                    polygons.append(_as_phyre_places(body, shape.vertices))
                    polygon_owners.append(index)
        corners = max(map(len, polygons), default=MAX_VERTICES)
        # Shorter polygons go round again, which repeats edges and changes no distance.
        rings = np.array([[p[i % len(p)] for i in range(corners + 1)] for p in polygons]).reshape(-1, corners + 1, 2)
        self._starts = rings[:, :-1]
        self._edges = np.diff(rings, axis=1)
        self._squared_lengths = (self._edges**2).sum(axis=2)
        self._circles = np.array(circles).reshape(-1, 3)
        self._owners = np.array(polygon_owners + circle_owners)

    @cached_property
    def _box_sides(self) -> np.ndarray:
        """(polygons, 4): the left, bottom, right and top of each."""
        return np.concatenate([self._starts.min(axis=1), self._starts.max(axis=1)], axis=1)

    @cached_property
    def _boxes(self) -> list[list[float]]:
        return self._box_sides.tolist()

    def overlapped(self, discs: np.ndarray) -> np.ndarray:
        """For (n, 3) rows of x, y and radius: whether each overlaps any body, by PHYRE's rule."""
        found = np.empty(len(discs), bool)
        left, bottom, right, top = self._box_sides.T[:, :, None]
        for start in range(0, len(discs), _CHUNK):
            x, y, radius = np.ascontiguousarray(discs[start : start + _CHUNK].T)
            circle_x, circle_y, circle_radius = self._circles.T[:, :, None]
            to_centres = np.sqrt((x - circle_x) ** 2 + (y - circle_y) ** 2)
            is_hit = _circles_overlap(to_centres, circle_radius + radius).any(axis=0)
            # Most discs are far from most polygons, and their boxes show it.
            is_near = (x + radius > left) & (x - radius < right) & (y + radius > bottom) & (y - radius < top)
            polygons, near = is_near.nonzero()
            distances = self._to_polygons(x[near, None], y[near, None], polygons)
            is_hit[near[distances + _TANGENCY_PX < radius[near]]] = True
            found[start : start + _CHUNK] = is_hit
        return found

    def overlap_disc(self, x: float, y: float, radius: float) -> bool:
        """Whether one disc overlaps any body. It is `overlapped` in plain Python, which is quicker for one."""
        for circle_x, circle_y, circle_radius in self._circles.tolist():
            apart, both_radii = math.hypot(x - circle_x, y - circle_y), circle_radius + radius
            if apart < both_radii and _circles_overlap(apart, both_radii):
                return True
        reach = radius - _TANGENCY_PX
        for index, (left, bottom, right, top) in enumerate(self._boxes):
            if left - reach < x < right + reach and bottom - reach < y < top + reach:
                is_inside = True
                for (x0, y0), (ex, ey) in zip(self._starts[index].tolist(), self._edges[index].tolist(), strict=True):
                    dx, dy = x - x0, y - y0
                    along = min(max((dx * ex + dy * ey) / (ex * ex + ey * ey), 0.0), 1.0)
                    if math.hypot(dx - along * ex, dy - along * ey) < reach:
                        return True
                    is_inside = is_inside and ex * dy >= ey * dx
                if is_inside:
                    return True
        return False

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (n, 2) points: the distance to the nearest body (0 inside one), and that body's index."""
        distances, owners = np.empty(len(points)), np.empty(len(points), int)
        for start in range(0, len(points), _CHUNK):
            part = slice(start, start + _CHUNK)
            to_shapes = self._to_shapes(points[part])
            distances[part], owners[part] = to_shapes.min(axis=1), self._owners[to_shapes.argmin(axis=1)]
        return distances, owners

    def _to_polygons(self, x: np.ndarray, y: np.ndarray, which: np.ndarray | slice) -> np.ndarray:
        """The distance from points to some polygons, 0 inside one. `x` and `y` broadcast against (polygons, edges)."""
        dx, dy = x - self._starts[which, :, 0], y - self._starts[which, :, 1]
        ex, ey = self._edges[which, :, 0], self._edges[which, :, 1]
        along = np.clip((dx * ex + dy * ey) / self._squared_lengths[which], 0.0, 1.0)
        distances = np.sqrt(((dx - along * ex) ** 2 + (dy - along * ey) ** 2).min(axis=-1))
        distances[(ex * dy >= ey * dx).all(axis=-1)] = 0.0
        return distances

    def _to_shapes(self, points: np.ndarray) -> np.ndarray:
        to_polygons = self._to_polygons(points[:, 0, None, None], points[:, 1, None, None], slice(None))
        x, y, radius = self._circles.T
        to_circles = np.maximum(np.hypot(points[:, :1] - x, points[:, 1:] - y) - radius, 0.0)
        return np.concatenate([to_polygons, to_circles], axis=1)


def to_scene(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(k, 2) points of a body's frame at each of (n, 3) poses, as (n, k, 2) in the scene."""
    cos, sin = np.cos(poses[:, 2:]), np.sin(poses[:, 2:])
    x, y = points.T
    return np.stack([poses[:, :1] + x * cos - y * sin, poses[:, 1:2] + x * sin + y * cos], axis=-1)


def gaps(a: Body, poses_a: np.ndarray, b: Body, poses_b: np.ndarray) -> np.ndarray:
    """The distance between two bodies at each of n pairs of poses; 0 once a corner of one is in the other."""
    return np.maximum(np.minimum(_corner_gaps(a, poses_a, b, poses_b), _corner_gaps(b, poses_b, a, poses_a)), 0.0)


def _corner_gaps(a: Body, poses_a: np.ndarray, b: Body, poses_b: np.ndarray) -> np.ndarray:
    """From a's corners, or its centre if it is round, to b."""
    corners = np.array(
        [
            corner
            for s in a.shapes
            for corner in ([(0.0, 0.0, s.radius)] if isinstance(s, Circle) else [(*v, 0.0) for v in s.vertices])
        ]
    )
    offsets = to_scene(poses_a, corners[:, :2]) - poses_b[:, None, :2]
    cos, sin = np.cos(poses_b[:, 2:]), np.sin(poses_b[:, 2:])
    dx, dy = offsets[..., 0], offsets[..., 1]
    in_b = np.stack([dx * cos + dy * sin, dy * cos - dx * sin], axis=-1)
    distances, _ = Outlines([Body(b.kind, 0.0, 0.0, 0.0, b.dynamic, b.shapes, b.diameter)]).nearest(in_b.reshape(-1, 2))
    return (distances.reshape(len(poses_a), -1) - corners[:, 2]).min(axis=1)
