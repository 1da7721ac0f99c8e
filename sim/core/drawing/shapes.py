"""Small helpers for building drawings."""

import numpy as np
from numpy.typing import ArrayLike

from ..columns import Array
from . import Color

# Dark violet to yellow: it reads in order with any common colour blindness, and in grey.
_HEAT = np.array([(0.27, 0.0, 0.33), (0.23, 0.32, 0.55), (0.13, 0.57, 0.55), (0.37, 0.79, 0.38), (0.99, 0.91, 0.14)])


def split_frame(frame: float, last_frame: int) -> tuple[int, int, float]:
    """The two whole frames around `frame`, and how far it lies from the first to the second."""
    frame = min(max(frame, 0), last_frame)
    before = int(frame)
    return before, min(before + 1, last_frame), frame - before


def with_alpha(color: ArrayLike, alpha: float) -> Color:
    red, green, blue = np.asarray(color, float)[:3].tolist()
    return red, green, blue, alpha


def arcs(centers_world: ArrayLike, radii_world: ArrayLike, turns: float = 1.0, points: int = 49) -> Array:
    """Arcs for `Lines`, clockwise from +y, level in z if the centres are 3D. Shape (n, points, 2 or 3)."""
    centers = np.atleast_2d(np.asarray(centers_world, float))
    angles = np.linspace(0.0, 2 * np.pi * turns, points)
    unit = np.zeros((points, centers.shape[1]))
    unit[:, 0], unit[:, 1] = np.sin(angles), np.cos(angles)
    return centers[:, None] + np.reshape(radii_world, (-1, 1, 1)) * unit


def heat_colors(values: ArrayLike, alpha: float = 1.0) -> Array:
    """RGBA for values in 0..1."""
    levels = np.asarray(values, float)
    stops = np.linspace(0.0, 1.0, len(_HEAT))
    channels = [np.interp(levels, stops, channel) for channel in _HEAT.T]
    return np.stack([*channels, np.full(levels.shape, alpha)], axis=-1)
