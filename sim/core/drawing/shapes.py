"""Small helpers for building drawings."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from ..columns import Array
from . import Color, Drawing2D, Picture, Role, Solids
from .surfaces import Mesh

# Dark violet to yellow: it reads in order with any common colour blindness, and in grey.
HEAT = np.array([(0.27, 0.0, 0.33), (0.23, 0.32, 0.55), (0.13, 0.57, 0.55), (0.37, 0.79, 0.38), (0.99, 0.91, 0.14)])


def split_frame(frame: float, last_frame: int) -> tuple[int, int, float]:
    """The two whole frames around `frame`, and how far it lies from the first to the second."""
    frame = min(max(frame, 0), last_frame)
    before = int(frame)
    return before, min(before + 1, last_frame), frame - before


def with_alpha(color: ArrayLike, alpha: float) -> Color:
    """The colour with this opacity in place of its own."""
    red, green, blue = np.asarray(color, float)[:3].tolist()
    return red, green, blue, alpha


def arcs(centers_world: ArrayLike, radii_world: ArrayLike, turns: float = 1.0, points: int = 49) -> Array:
    """Arcs for `Lines`, clockwise from +y, level in z if the centres are 3D. Shape (n, points, 2 or 3)."""
    centers = np.atleast_2d(np.asarray(centers_world, float))
    return centers[:, None] + np.asarray(radii_world).reshape(-1, 1, 1) * _unit_arc(
        float(turns), points, centers.shape[1]
    )


@functools.lru_cache(maxsize=256)
def _unit_arc(turns: float, points: int, dimensions: int) -> Array:
    """The points of an arc of radius 1 around the origin."""
    angles = np.linspace(0.0, 2 * np.pi * turns, points)
    unit = np.zeros((points, dimensions))
    unit[:, 0], unit[:, 1] = np.sin(angles), np.cos(angles)
    return unit


def heat_colors(values: ArrayLike, alpha: float = 1.0, *, scale: Array = HEAT) -> Array:
    """The RGBA colour of each value in 0..1, on a scale of RGB rows: by default, from dark violet to yellow."""
    levels = np.asarray(values, float)
    stops = np.linspace(0.0, 1.0, len(scale))
    channels = [np.interp(levels, stops, channel) for channel in scale.T]
    return np.stack([*channels, np.full(levels.shape, alpha)], axis=-1)


def picture_drawing(rgb: Array, *, surround: Color = Drawing2D.surround, caption: str = "") -> Drawing2D:
    """A drawing that shows only an image: (height, width, 3) uint8, top row first. A pixel is one unit wide."""
    height, width, _ = rgb.shape
    rgba = np.full((height, width, 4), 255, np.uint8)
    rgba[..., :3] = rgb[::-1]
    bounds = (0.0, 0.0, float(width), float(height))
    return Drawing2D((Picture(rgba, bounds, role="body", is_smooth=True),), bounds, surround=surround, caption=caption)


def capsules_between(
    starts_world: ArrayLike, ends_world: ArrayLike, radii_m: ArrayLike, colors: ArrayLike, *, role: Role = "body"
) -> Solids:
    """Capsules whose caps are centred on (n, 3) starts and ends, such as the segments of a tendon."""
    starts, ends = np.reshape(starts_world, (-1, 3)), np.reshape(ends_world, (-1, 3))
    lengths_m = np.linalg.norm(ends - starts, axis=1, keepdims=True)
    z_axes = np.where(lengths_m > 0, (ends - starts) / np.maximum(lengths_m, 1e-30), (0.0, 0.0, 1.0))
    least_parallel = np.eye(3)[np.abs(z_axes).argmin(axis=1)]
    x_axes = np.cross(least_parallel, z_axes)
    x_axes /= np.linalg.norm(x_axes, axis=1, keepdims=True)
    radii = np.broadcast_to(radii_m, len(starts))
    return Solids(
        "capsule",
        positions_world=(starts + ends) / 2,
        half_sizes_m=np.column_stack([radii, radii, lengths_m / 2]),
        colors=np.broadcast_to(colors, (len(starts), 4)),
        world_from_local=np.stack([x_axes, np.cross(z_axes, x_axes), z_axes], axis=2),
        role=role,
    )


def height_field_mesh(heights: ArrayLike, size: ArrayLike) -> Mesh:
    """The mesh of a terrain with walls and a bottom, as MuJoCo defines a height field.

    Args:
        heights: (rows, columns) in 0..1. Rows go along +y, and columns along +x.
        size: In metres: the half sizes along x and y, the elevation of a height of 1, and the depth of the base.
    """
    half_x_m, half_y_m, top_m, base_m = np.asarray(size, float)
    elevations_m = top_m * np.asarray(heights, float)
    rows, columns = elevations_m.shape
    x, y = np.meshgrid(np.linspace(-half_x_m, half_x_m, columns), np.linspace(-half_y_m, half_y_m, rows))
    top = np.stack([x, y, elevations_m], axis=-1).reshape(-1, 3)
    grid = np.arange(rows * columns).reshape(rows, columns)
    surface = _quads(grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1])

    # The walls have vertices of their own, so that they do not bend the surface's normals.
    rim = top[np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])]
    foot = rim * (1, 1, 0) - (0, 0, base_m)
    upper = len(top) + np.arange(len(rim))
    lower = upper + len(rim)
    walls = _quads(lower, np.roll(lower, -1), np.roll(upper, -1), upper)
    bottom = _quads(*lower[[0, -(rows - 1), columns + rows - 2, columns - 1]])
    return Mesh(np.concatenate([top, rim, foot]), np.concatenate([surface, walls, bottom]))


def _quads(first: Array, second: Array, third: Array, fourth: Array) -> Array:
    """Two triangles for each quadrilateral, from the indices of its corners in anticlockwise order."""
    return np.stack([first, second, third, first, third, fourth], axis=-1).reshape(-1, 3)
