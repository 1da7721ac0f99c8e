"""Unit meshes. A vertex is a position, the cap that it belongs to (-1, 0 or 1), and a normal."""

from collections.abc import Sequence

import numpy as np

from ...sim.core.columns import Array


def box() -> tuple[Array, Array]:
    vertices, triangles = [], []
    for axis in range(3):
        for side in (-1, 1):
            normal, across, along = side * np.eye(3)[axis], np.eye(3)[(axis + 1) % 3], side * np.eye(3)[(axis + 2) % 3]
            triangles += [len(vertices) + corner for corner in (0, 1, 2, 0, 2, 3)]
            corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
            vertices += [(*(normal + u * across + v * along), 0, *normal) for u, v in corners]
    return np.array(vertices, np.float32), np.array(triangles, np.uint16)


def cylinder(sides: int) -> tuple[Array, Array]:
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
    return np.concatenate(rings).astype(np.float32), np.concatenate(triangles).astype(np.uint16).ravel()
