"""Which shape of a drawing lies under a point or along a ray."""

import numpy as np

from ..columns import Array
from . import NO_PICK, Discs, Drawing2D, Drawing3D, Polygons, Solids

_TINY = 1e-12


def pick_flat(drawing: Drawing2D, point_world: Array, reach_world: float) -> int | None:
    """The pick id of the last shape painted within reach of a point."""
    for item in reversed(drawing.items):
        if not isinstance(item, Discs | Polygons) or item.pick_ids is None or not len(item.pick_ids):
            continue
        if isinstance(item, Discs):
            gaps = np.linalg.norm(np.asarray(item.centers_world) - point_world, axis=1) - item.radii_world
        else:
            gaps = _polygon_gaps(np.asarray(item.vertices_world, float), point_world)
        pick_ids = np.asarray(item.pick_ids)
        found = pick_ids[(gaps <= reach_world) & (pick_ids != NO_PICK)]
        if len(found):
            return int(found[-1])
    return None


def pick_solid(drawing: Drawing3D, origin_world: Array, direction_world: Array) -> tuple[int, Array] | None:
    """The pick id of the first solid that a ray enters, and where it does."""
    nearest, pick_id = np.inf, None
    for item in drawing.items:
        if not isinstance(item, Solids) or item.pick_ids is None or not len(item.pick_ids):
            continue
        origins = origin_world - np.asarray(item.positions_world, float)
        directions = np.broadcast_to(direction_world, origins.shape)
        if item.world_from_local is not None:
            origins = np.einsum("nij,ni->nj", item.world_from_local, origins)
            directions = np.einsum("nij,ni->nj", item.world_from_local, directions)
        half_sizes = np.maximum(np.broadcast_to(item.half_sizes_m, origins.shape), 1e-9)
        distances = _entries(item.shape, origins, directions, half_sizes)
        distances[np.asarray(item.pick_ids) == NO_PICK] = np.inf
        index = int(distances.argmin())
        if distances[index] < nearest:
            nearest, pick_id = distances[index], int(item.pick_ids[index])
    return None if pick_id is None else (pick_id, origin_world + nearest * direction_world)


def _polygon_gaps(vertices: Array, point: Array) -> Array:
    """The distance from a point to each convex polygon, 0 inside."""
    edges, offsets = np.roll(vertices, -1, axis=1) - vertices, point - vertices
    sides = edges[..., 0] * offsets[..., 1] - edges[..., 1] * offsets[..., 0]
    is_inside = (sides > 0).any(axis=1) != (sides < 0).any(axis=1)
    along = np.clip((offsets * edges).sum(axis=2) / np.maximum((edges**2).sum(axis=2), _TINY), 0, 1)
    return np.where(is_inside, 0.0, np.linalg.norm(offsets - along[..., None] * edges, axis=2).min(axis=1))


def _entries(shape: str, origins: Array, directions: Array, half_sizes: Array) -> Array:
    """How far each ray, in its solid's frame, goes before it enters; infinity for a miss or a start inside."""
    if shape == "capsule":
        radii, cap = half_sizes[:, :1].repeat(3, axis=1), half_sizes * (0, 0, 1)
        caps = [_entries("sphere", origins + side * cap, directions, radii) for side in (-1, 1)]
        return np.min([*caps, _entries("cylinder", origins, directions, half_sizes)], axis=0)
    # Each shape is an intersection of unit balls: in one dimension (a slab), two (a tube) or three.
    groups = {"box": ([0], [1], [2]), "cylinder": ([0, 1], [2]), "sphere": ([0, 1, 2],)}[shape]
    origins, directions = origins / half_sizes, np.where(np.abs(directions) < _TINY, _TINY, directions) / half_sizes
    enter, leave = np.full(len(origins), -np.inf), np.full(len(origins), np.inf)
    for axes in groups:
        origin, direction = origins[:, axes], directions[:, axes]
        speed_squared = (direction**2).sum(axis=1)
        middle = -(origin * direction).sum(axis=1) / speed_squared
        slack = 1 - ((origin + middle[:, None] * direction) ** 2).sum(axis=1)
        half = np.where(slack >= 0, np.sqrt(np.abs(slack) / speed_squared), -np.inf)
        enter, leave = np.maximum(enter, middle - half), np.minimum(leave, middle + half)
    return np.where((enter > 0) & (enter <= leave), enter, np.inf)
