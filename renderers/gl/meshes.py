"""Unit meshes, each as its vertices and the indices of its triangles. It needs no GL."""

import math
import weakref
from collections.abc import Sequence

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing.surfaces import Mesh

# A vertex: its position with the cap of a capsule that it belongs to (-1, 0 or 1), its normal, and its uv.
# The primitives' uvs are those that MuJoCo gives its own.
PLACE, NORMAL, UV = slice(0, 4), slice(4, 7), slice(7, 9)
_MOST_CELLS = 1024  # Along a mesh's longest side. With finer ones, little would be saved.
_FEWEST_CELLS = 4
_MOST_KEPT_SHARE = 0.8  # Of the triangles, for a simpler mesh to be worth its memory.
_PULL_TO_MEAN = 0.02  # It settles a merged vertex along a flat face or a straight edge.
_simpler_by_mesh: weakref.WeakKeyDictionary[Mesh, dict[int, Mesh | None]] = weakref.WeakKeyDictionary()


def vertices_of(mesh: Mesh) -> Array:
    """The vertices for `mesh.unit.triangles`. Normals are times the half sizes, which the shader divides by."""
    unit = mesh.unit
    no_cap = np.zeros((len(unit.vertices), 1), np.float32)
    return np.concatenate([unit.vertices, no_cap, unit.normals * mesh.half_size_m, unit.uvs], axis=1)


def simplified(mesh: Mesh, cell_m: float) -> Mesh:
    """The mesh with the vertices in each cell of a grid made one. Cells are at most `cell_m`, in a few set sizes."""
    side_m = 2 * float(mesh.half_size_m.max())
    level = math.ceil(2 * math.log2(max(side_m / cell_m, _FEWEST_CELLS)))
    if level > 2 * math.log2(_MOST_CELLS):
        return mesh
    known = _simpler_by_mesh.setdefault(mesh, {})
    if level not in known:
        known[level] = _clustered(mesh, side_m / 2 ** (level / 2))
    return known[level] or mesh


def _clustered(mesh: Mesh, cell_m: float) -> Mesh | None:
    """What `simplified` gives, or None if that would save little. Sharp edges keep a normal for each side."""
    unit = mesh.unit
    points_m = unit.vertices * mesh.half_size_m
    cell_codes = ((points_m + mesh.half_size_m) / cell_m).astype(np.int64) @ (1, 1 << 12, 1 << 24)
    # A part thinner than a cell, such as an aerial, would be left with no triangle. Its vertices stay apart.
    is_lost = ~np.isin(cell_codes, cell_codes[_uncollapsed(unit.triangles, cell_codes)])
    cell_codes[is_lost] = -1 - np.flatnonzero(is_lost)
    cells = np.unique(cell_codes, return_inverse=True)[1]
    triangles = _uncollapsed(unit.triangles, cells)
    if not 0 < len(triangles) <= _MOST_KEPT_SHARE * len(unit.triangles):
        return None
    normal_codes = np.rint(2 * unit.normals + 2).astype(np.int64) @ (1, 5, 25)
    _, sources, merged = np.unique(125 * cells + normal_codes, return_index=True, return_inverse=True)
    used, triangles = np.unique(merged[triangles], return_inverse=True)
    vertices_m = _fitted(points_m, unit.triangles, cells, cell_m)[cells[sources[used]]]
    normals = _means(unit.normals, merged)[used]
    # A vertex that no triangle uses keeps the mesh's size, by which it is stretched.
    vertices_m = np.vstack([vertices_m.clip(-mesh.half_size_m, mesh.half_size_m), mesh.half_size_m])
    return Mesh(vertices_m, triangles.reshape(-1, 3), np.vstack([normals, (0, 0, 1)]))


def _uncollapsed(triangles: Array, cells: Array) -> Array:
    """The triangles whose corners lie in three different cells."""
    first, second, third = cells[triangles].T
    return triangles[(first != second) & (second != third) & (third != first)]


def _fitted(points_m: Array, triangles: Array, cells: Array, cell_m: float) -> Array:
    """For each cell, the point that is nearest to the planes of its triangles. Their mean would blunt an edge."""
    means_m, corners_m = _means(points_m, cells), points_m[triangles].astype(float)
    normals = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    normals /= np.sqrt(np.linalg.norm(normals, axis=1, keepdims=True)) + 1e-30  # So that a plane weighs as its area.
    normals, owners = normals.repeat(3, axis=0), cells[triangles].ravel()
    gaps = np.einsum("ij,ij->i", normals, corners_m.reshape(-1, 3) - means_m[owners])
    squares = _sums((normals[:, :, None] * normals[:, None]).reshape(-1, 9), owners, len(means_m)).reshape(-1, 3, 3)
    squares += np.multiply.outer(_PULL_TO_MEAN * np.trace(squares, axis1=1, axis2=2) + 1e-30, np.eye(3))
    shifts_m = np.linalg.solve(squares, _sums(normals * gaps[:, None], owners, len(means_m))[..., None])
    return means_m + shifts_m[..., 0].clip(-cell_m / 2, cell_m / 2)


def _sums(rows: Array, groups: Array, count: int = 0) -> Array:
    """The sum of the rows in each of at least `count` groups."""
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T])


def _means(rows: Array, groups: Array) -> Array:
    """The mean of the rows in each group."""
    return _sums(rows, groups) / np.bincount(groups)[:, None]


def plane() -> tuple[Array, Array]:
    """A square in x and y that faces +z."""
    vertices = [(x, y, 0, 0, 0, 0, 1, (1 + x) / 2, (1 - y) / 2) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return np.array(vertices, np.float32), np.array((0, 1, 2, 0, 2, 3), np.uint32)


def box() -> tuple[Array, Array]:
    """A cube from -1 to 1, with four vertices of its own for each face."""
    vertices, triangles = [], []
    for axis in range(3):
        for side in (-1, 1):
            normal, across, along = side * np.eye(3)[axis], np.eye(3)[(axis + 1) % 3], side * np.eye(3)[(axis + 2) % 3]
            triangles += [len(vertices) + corner for corner in (0, 1, 2, 0, 2, 3)]
            corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
            for point in (normal + a * across + b * along for a, b in corners):
                right, up = np.delete(point, axis)
                vertices.append((*point, 0, *normal, (1 + right) / 2, (1 - up) / 2))
    return np.array(vertices, np.float32), np.array(triangles, np.uint32)


def cylinder(sides: int) -> tuple[Array, Array]:
    """A closed cylinder of radius 1, from -1 to 1 along z."""
    bottom = [(0, -1, 0, 0, -1), (1, -1, 0, 0, -1)]
    top = [(1, 1, 0, 0, 1), (0, 1, 0, 0, 1)]
    vertices, indices = _revolve([*bottom, (1, -1, 0, 1, 0), (1, 1, 0, 1, 0), *top], bands=(0, 2, 4), sides=sides)
    x, y, z, _, _, _, normal_z, u, _ = vertices.T
    is_end = normal_z[:, None] != 0
    vertices[:, UV] = np.where(is_end, np.column_stack([1 + x, 1 + y]) / 2, np.column_stack([u, (1 - z) / 2]))
    return vertices, indices


def disc(sides: int) -> tuple[Array, Array]:
    """The two ends of `cylinder`, in the fewest triangles."""
    vertices, _ = _revolve([(1, -1, 0, 0, -1), (1, 1, 0, 0, 1)], bands=(0,), sides=sides)
    fan = np.array([(0, corner, corner + 1) for corner in range(1, sides - 1)], np.uint32)
    return vertices, np.concatenate([fan[:, ::-1], fan + sides + 1]).ravel()


def ball(sides: int) -> tuple[Array, Array]:
    """Two half spheres and a band between them. Moving the caps apart makes a capsule."""
    lower = np.linspace(-np.pi / 2, 0, sides // 4 + 1)
    halves = ((-1, lower), (1, lower + np.pi / 2))
    profile = [(np.cos(a), np.sin(a), cap, np.cos(a), np.sin(a)) for cap, latitudes in halves for a in latitudes]
    return _revolve(profile, bands=tuple(range(len(profile) - 1)), sides=sides)


def _revolve(profile: Sequence[Sequence[float]], bands: tuple[int, ...], sides: int) -> tuple[Array, Array]:
    """Turns rings of (radius, z, cap, radial normal, z normal) about z. A band joins a ring to the next.

    A ring has `sides` + 1 vertices: its last lies on its first, with u = 1 in place of 0. v is the angle from +z.
    """
    u = np.linspace(0, 1, sides + 1)
    cos, sin, one = np.cos(2 * np.pi * (u % 1)), np.sin(2 * np.pi * (u % 1)), np.ones(sides + 1)
    rings = []
    for radius, z, cap, out, up in profile:
        place, normal = [radius * cos, radius * sin, z * one, cap * one], [out * cos, out * sin, up * one]
        rings.append(np.column_stack([*place, *normal, u, np.arccos(z) / np.pi * one]))
    triangles = []
    for band in bands:
        here = band * (sides + 1) + np.arange(sides)
        beside, above = here + 1, here + sides + 1
        if profile[band][0] > 1e-6:
            triangles.append(np.stack([here, beside, above + 1], axis=1))
        if profile[band + 1][0] > 1e-6:
            triangles.append(np.stack([here, above + 1, above], axis=1))
    return np.concatenate(rings).astype(np.float32), np.concatenate(triangles).astype(np.uint32).ravel()
