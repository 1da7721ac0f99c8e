"""Unit meshes, each as its vertices and the indices of its triangles. It needs no GL."""

from collections.abc import Sequence

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing.surfaces import Mesh

# A vertex: its position with the cap of a capsule that it belongs to (-1, 0 or 1), its normal, and for a mesh its uv.
PLACE, NORMAL, UV = slice(0, 4), slice(4, 7), slice(7, 9)


def vertices_of(mesh: Mesh) -> Array:
    """The vertices for `mesh.unit.triangles`. Normals are times the half sizes, which the shader divides by."""
    unit = mesh.unit
    no_cap = np.zeros((len(unit.vertices), 1), np.float32)
    return np.concatenate([unit.vertices, no_cap, unit.normals * mesh.half_size_m, unit.uvs], axis=1)


def plane() -> tuple[Array, Array]:
    """A square in x and y that faces +z."""
    vertices = [(x, y, 0, 0, 0, 0, 1) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return np.array(vertices, np.float32), np.array((0, 1, 2, 0, 2, 3), np.uint32)


def box() -> tuple[Array, Array]:
    """A cube from -1 to 1, with four vertices of its own for each face."""
    vertices, triangles = [], []
    for axis in range(3):
        for side in (-1, 1):
            normal, across, along = side * np.eye(3)[axis], np.eye(3)[(axis + 1) % 3], side * np.eye(3)[(axis + 2) % 3]
            triangles += [len(vertices) + corner for corner in (0, 1, 2, 0, 2, 3)]
            corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
            vertices += [(*(normal + u * across + v * along), 0, *normal) for u, v in corners]
    return np.array(vertices, np.float32), np.array(triangles, np.uint32)


def cylinder(sides: int) -> tuple[Array, Array]:
    """A closed cylinder of radius 1, from -1 to 1 along z."""
    bottom = [(0, -1, 0, 0, -1), (1, -1, 0, 0, -1)]
    top = [(1, 1, 0, 0, 1), (0, 1, 0, 0, 1)]
    return _revolve([*bottom, (1, -1, 0, 1, 0), (1, 1, 0, 1, 0), *top], (0, 2, 4), sides)


def ball(sides: int) -> tuple[Array, Array]:
    """Two half spheres and a band between them. Moving the caps apart makes a capsule."""
    lower = np.linspace(-np.pi / 2, 0, sides // 4 + 1)
    halves = ((-1, lower), (1, lower + np.pi / 2))
    profile = [(np.cos(a), np.sin(a), cap, np.cos(a), np.sin(a)) for cap, latitudes in halves for a in latitudes]
    return _revolve(profile, tuple(range(len(profile) - 1)), sides)


def _revolve(profile: Sequence[Sequence[float]], bands: tuple[int, ...], sides: int) -> tuple[Array, Array]:
    """Turns rings of (radius, z, cap, radial normal, z normal) about z. A band joins a ring to the next."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    cos, sin, one = np.cos(angles), np.sin(angles), np.ones(sides)
    rings = [
        np.stack([radius * cos, radius * sin, z * one, cap * one, out * cos, out * sin, up * one], axis=1)
        for radius, z, cap, out, up in profile
    ]
    triangles = []
    for band in bands:
        here, beside = band * sides + np.arange(sides), band * sides + (np.arange(sides) + 1) % sides
        if profile[band][0] > 1e-6:
            triangles.append(np.stack([here, beside, beside + sides], axis=1))
        if profile[band + 1][0] > 1e-6:
            triangles.append(np.stack([here, beside + sides, here + sides], axis=1))
    return np.concatenate(rings).astype(np.float32), np.concatenate(triangles).astype(np.uint32).ravel()
