"""Which shape of a drawing lies under a point or along a ray."""

from typing import assert_never

import numpy as np

from ..columns import Array
from . import NO_PICK, Discs, Drawing, Drawing2D, Drawing3D, Polygons, Solids
from .surfaces import Mesh

_TINY = 1e-12
# Each of these shapes is an intersection of unit balls: in one dimension (a slab), two (a tube) or three.
_BOX_AXES, _CYLINDER_AXES, _SPHERE_AXES = ([0], [1], [2]), ([0, 1], [2]), ([0, 1, 2],)


def pick_ids_in(*drawings: Drawing) -> list[int]:
    """Lists the pick ids of all that some drawings show."""
    items = [item for drawing in drawings for item in pickable_items(drawing)]
    return sorted({int(each) for item in items for each in np.asarray(item.pick_ids)} - {NO_PICK})


def pickable_items(drawing: Drawing) -> list[Discs | Polygons | Solids]:
    """Lists the items of a drawing that have pick ids."""
    return [item for item in drawing.items if isinstance(item, Discs | Polygons | Solids) and item.pick_ids is not None]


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
        distances = _entries(item, origins, directions, half_sizes)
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


def _entries(solids: Solids, origins: Array, directions: Array, half_sizes: Array) -> Array:
    """How far each ray, in its solid's frame, goes before it enters; infinity for a miss or a start inside."""
    match solids.shape:
        case "box":
            return _convex_entries(_BOX_AXES, origins, directions, half_sizes)
        case "cylinder":
            return _convex_entries(_CYLINDER_AXES, origins, directions, half_sizes)
        case "sphere":
            return _convex_entries(_SPHERE_AXES, origins, directions, half_sizes)
        case "capsule":
            radii, cap = half_sizes[:, :1].repeat(3, axis=1), half_sizes * (0, 0, 1)
            caps = [_convex_entries(_SPHERE_AXES, origins + side * cap, directions, radii) for side in (-1, 1)]
            return np.min([*caps, _convex_entries(_CYLINDER_AXES, origins, directions, half_sizes)], axis=0)
        case "plane":
            distances = -origins[:, 2] / np.minimum(directions[:, 2], -_TINY)
            is_inside = (np.abs(origins + distances[:, None] * directions) <= half_sizes)[:, :2].all(axis=1)
            return np.where((origins[:, 2] > 0) & (directions[:, 2] < 0) & is_inside, distances, np.inf)
        case "mesh":
            assert solids.mesh is not None
            return _mesh_entries(solids.mesh, origins, directions, half_sizes)
        case _:
            assert_never(solids.shape)


def _convex_entries(groups: tuple[list[int], ...], origins: Array, directions: Array, half_sizes: Array) -> Array:
    """`_entries` for a shape that is a unit ball in each of these groups of axes."""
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


def _mesh_entries(mesh: Mesh, origins: Array, directions: Array, half_sizes: Array) -> Array:
    """`_entries` for a mesh. Only a ray that meets the box around it is tried on its triangles."""
    enters_box = np.isfinite(_convex_entries(_BOX_AXES, origins, directions, half_sizes))
    starts_in_box = (np.abs(origins) <= half_sizes).all(axis=1)
    distances = np.full(len(origins), np.inf)
    for index in np.flatnonzero(enters_box | starts_in_box):
        scale = mesh.half_size_m / half_sizes[index]
        distances[index] = _first_front_face(mesh, origins[index] * scale, directions[index] * scale)
    return distances


def _first_front_face(mesh: Mesh, origin: Array, direction: Array) -> float:
    """How many times `direction` a ray goes before it meets a triangle from outside, or infinity."""
    # Seen along the ray, a triangle that it meets has corners on both sides of it, both across and up. That leaves few.
    across = np.cross(direction, np.eye(3)[np.abs(direction).argmin()])
    offsets = mesh.vertices_m - origin
    triangles = mesh.triangles
    for axis in (across, np.cross(direction, across)):
        sides = np.sign(offsets @ axis).astype(np.int8)[triangles]
        triangles = triangles[np.abs(sides[:, 0] + sides[:, 1] + sides[:, 2]) < 3]
    corners = offsets[triangles]
    is_inside = (np.cross(corners, np.roll(corners, -1, axis=1)) @ direction <= 0).all(axis=1)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_met = is_inside & (normals @ direction < 0)
    distances = (normals * corners[:, 0]).sum(axis=1)[is_met] / (normals @ direction)[is_met]
    return float(distances[distances > 0].min(initial=np.inf))
