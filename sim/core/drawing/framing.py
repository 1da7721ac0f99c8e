"""Cameras that hold a set of points, in a picture of any shape."""

import itertools
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..columns import Array
from . import Camera, Discs, Item2D, Item3D, Lines, Polygons, Solids

_FILL = 0.92  # The share of the picture's width or height that the points take.
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def camera_axes(azimuth_deg: float, elevation_deg: float) -> Array:
    """A camera's right, up and backward directions, as columns. At azimuth 0 the camera stands towards -y."""
    angles = np.radians((azimuth_deg, elevation_deg))
    (cos, level), (sin, rise) = np.cos(angles), np.sin(angles)
    return np.array([(cos, sin, 0.0), (-sin * rise, cos * rise, level), (sin * level, -cos * level, rise)]).T


def framed(
    points_world: ArrayLike, axes: Array, aspect: float, fovy_deg: float = 32.0, *, is_orthographic: bool = False
) -> Camera:
    """The nearest camera with these `camera_axes` that shows all the points. `fovy_deg` spans the shorter side."""
    every = np.reshape(points_world, (-1, 3))
    middle = (every.min(axis=0) + every.max(axis=0)) / 2
    points = (every - middle) @ axes
    tangent = np.tan(np.radians(fovy_deg) / 2) / min(aspect, 1.0)
    slopes = _FILL * tangent * np.array([aspect, 1.0])
    nearness = 0.0 if is_orthographic else slopes * points[:, 2:]
    high, low = (np.max(sign * points[:, :2] + nearness, axis=0) for sign in (1, -1))
    distances = (high + low) / (2 * slopes)  # At which the width, and the height, just fit.
    target = middle + axes[:, :2] @ (high - low) / 2
    eye = target + axes[:, 2] * distances.max()
    return Camera(
        eye_world=tuple(eye.tolist()),
        target_world=tuple(target.tolist()),
        up_world=tuple(axes[:, 1].tolist()),
        fovy_deg=float(np.degrees(2 * np.arctan(tangent))),
        min_aspect=float(aspect * min(distances[0] / distances[1], 1.0)),
        is_orthographic=is_orthographic,
    )


def corners_of(solids: Solids) -> Array:
    """The corners, (n, 8, 3) in the world, of a box around each solid."""
    half_sizes = np.array(np.broadcast_to(solids.half_sizes_m, np.shape(solids.positions_world)), float)
    if solids.shape == "capsule":
        half_sizes[:, 2] += half_sizes[:, 0]
    elif solids.shape == "plane":
        half_sizes[:, 2] = 0.0
    offsets = _CORNERS * half_sizes[:, None]
    if solids.world_from_local is not None:
        offsets = offsets @ np.swapaxes(solids.world_from_local, -1, -2)
    return np.asarray(solids.positions_world)[:, None] + offsets


def box_around(items: Iterable[Item2D | Item3D], pick_ids: Collection[int] | None = None) -> Array:
    """The low and the high corner, (2, 3), of a box around the shapes and lines, or NaN if there are none.

    With `pick_ids` it holds only the shapes that have one of those. A flat shape lies at z = 0.
    """
    parts = [np.full((1, 3), np.nan)]
    for item in items:
        if isinstance(item, Solids):
            points = corners_of(item)
        elif isinstance(item, Discs):
            points = np.asarray(item.centers_world)[:, None] + np.reshape(item.radii_world, (-1, 1, 1)) * [[-1], [1]]
        elif isinstance(item, Polygons | Lines):
            points = np.asarray(item.vertices_world if isinstance(item, Polygons) else item.points_world)
        else:
            continue
        if pick_ids is not None:
            if isinstance(item, Lines) or item.pick_ids is None:
                continue
            points = points[np.isin(item.pick_ids, list(pick_ids))]
        points = points.reshape(-1, points.shape[-1])
        parts.append(points if points.shape[1] == 3 else points @ np.eye(2, 3))
    every = np.concatenate(parts)
    return np.array([np.fmin.reduce(every), np.fmax.reduce(every)])
