"""Polylines, for flat and solid drawings alike."""

import itertools
from collections.abc import Iterator

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Color, Lines
from ...sim.core.drawing.projection import REFERENCE_HEIGHT_PX, Projection
from .pen import Pen

_COLOR_STEPS = 40  # A vector line has one colour, so one that fades is cut into pieces.


def as_color(values: Array) -> Color:
    red, green, blue, alpha = np.clip(values, 0, 1).tolist()
    return red, green, blue, alpha


def polylines(lines: Lines) -> Iterator[tuple[Array, Array]]:
    """Each one's points in the world, and a colour for each point."""
    points, colors = np.asarray(lines.points_world), np.asarray(lines.colors, float)
    if points.size:
        each = np.broadcast_to(colors[:, None] if colors.ndim == 2 else colors, (*points.shape[:2], 4))
        yield from zip(points, each, strict=True)


def stroke(pen: Pen, projection: Projection, points_world: Array, colors: Array, width_px: float) -> None:
    """Segments that reach behind the camera are left out."""
    points = projection.to_pixel(points_world)
    shades = np.round(colors[:-1] * _COLOR_STEPS) * np.isfinite(points[:-1, :1] + points[1:, :1])
    width_px, start = width_px * projection.size_px[1] / REFERENCE_HEIGHT_PX, 0
    for shade, segments in itertools.groupby(shades.tolist()):
        piece = points[start : start + len(list(segments)) + 1]
        if shade[3] > 0 and np.ptp(piece, axis=0).max() > 0.01:
            pen.line(piece, as_color(colors[start]), width_px, has_caps=len(piece) == len(points))
        start += len(piece) - 1
