"""PHYRE's rule for which pixels a shape covers.

It is written for numba, which compiles it with the solver. Where that is not loaded, the same code runs as it is.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .bodies import MAX_VERTICES, SCENE_PX, Circle, Shape
from .sine import rotation_by

_FLAT_EDGE_PX = 0.001
_FAR_PX = 1e6  # A pose beyond it, or NaN, shows nothing.
_single: Any = np.float32
_HALF = np.float32(0.5)

_Box = tuple[int, int, int, int]  # The first column and row, and the column and row after the last.
_WHOLE, _NOWHERE = (0, 0, SCENE_PX, SCENE_PX), (SCENE_PX, SCENE_PX, 0, 0)


class Figures(NamedTuple):
    """Shapes in the order in which they are painted, a row each."""

    bodies: np.ndarray
    colours: np.ndarray
    radii: np.ndarray
    corner_counts: np.ndarray  # A circle has none.
    corners: np.ndarray  # complex128 (shapes, 8), in the body's frame.

    @classmethod
    def of(cls, shapes_by_body: Sequence[Sequence[Shape]], colours: Sequence[int]) -> "Figures":
        bodies = np.array([body for body, shapes in enumerate(shapes_by_body) for _ in shapes], np.int64)
        radii, counts = np.zeros(len(bodies), np.float32), np.zeros(len(bodies), np.int64)
        corners = np.zeros((len(bodies), MAX_VERTICES), complex)
        for row, shape in enumerate(shape for shapes in shapes_by_body for shape in shapes):
            if isinstance(shape, Circle):
                radii[row] = shape.radius
            else:
                counts[row] = len(shape.vertices)
                corners[row, : counts[row]] = [complex(*corner) for corner in shape.vertices]
        return cls(bodies, np.array(colours, np.uint8)[bodies], radii, counts, corners)


def _rounded(value: float) -> int:
    """The whole number nearest to the value as a float32, with ties going to the even one."""
    return round(float(_single(value)))


def _common(a: _Box, b: _Box) -> _Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def _paint_circle(grid: Any, colour: int, centre: complex, radius: Any, clip: _Box) -> _Box:
    """Paints the part of a circle that lies in `clip`, and returns a box around that. The test is in float32."""
    x, y = _single(centre.real) - _HALF, _single(centre.imag) - _HALF
    box = _common(clip, (int(x - radius) - 1, int(y - radius) - 1, int(x + radius) + 2, int(y + radius) + 2))
    to_middle = _single(int(x)) - x
    for row in range(box[1], box[3] if box[0] < box[2] else 0):
        height = _single(row) - y
        room = radius * radius - height * height
        if to_middle * to_middle <= room:
            # The square root may round either way, so the column nearest to each end takes the test itself.
            reach = math.sqrt(room)
            first, last = _rounded(x - reach), _rounded(x + reach)
            to_first, to_last = _single(first) - x, _single(last) - x
            first += int(to_first * to_first > room)
            last += int(to_last * to_last <= room)
            grid[row, max(first, box[0]) : max(min(last, box[2]), 0)] = colour
    return box


def _placed(corner_body: complex, origin: complex, rotation: complex) -> complex:
    x = corner_body.real * rotation.real - corner_body.imag * rotation.imag + origin.real
    return complex(x, corner_body.real * rotation.imag + corner_body.imag * rotation.real + origin.imag)


def _edge_at(
    corners: Any, origin: complex, rotation: complex, height: float, is_right: bool
) -> tuple[complex, complex]:
    """The low and the high end of one side's lowest edge that reaches a height, or else of its highest edge."""
    best_low = best_high = complex(0.0, -math.inf)
    start = _placed(corners[len(corners) - 1], origin, rotation)
    for corner in corners:
        end = _placed(corner, origin, rotation)
        low, high = (start, end) if is_right else (end, start)
        is_better = height <= high.imag < best_high.imag or best_high.imag < min(height, high.imag)
        if high.imag - low.imag >= _FLAT_EDGE_PX and is_better:
            best_low, best_high = low, high
        start = end
    return best_low, best_high


def _crossing(edge: tuple[complex, complex], height: float) -> int:
    """The column at which an edge crosses a height."""
    low, high = edge
    share = np.float64(_single((height - low.imag) / (high.imag - low.imag)))
    return _rounded(low.real + share * (high.real - low.real))


def _paint_polygon(grid: Any, colour: int, corners: Any, origin: complex, angle: float, clip: _Box) -> _Box:
    """Paints the part of a convex polygon that lies in `clip`, and returns a box around that."""
    rotation = rotation_by(_single(angle))
    left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
    for corner in corners:
        point = _placed(corner, origin, rotation)
        left, bottom = min(left, point.real), min(bottom, point.imag)
        right, top = max(right, point.real), max(top, point.imag)
    if right < clip[0] - 1 or left > clip[2] + 1:
        return _NOWHERE
    first_row, end_row = max(_rounded(bottom), clip[1]), min(_rounded(top), clip[3])
    left_edge = right_edge = (complex(0.0, -math.inf), complex(0.0, -math.inf))
    leftmost, rightmost = SCENE_PX, 0
    for row in range(first_row, end_row):
        height = row + 0.5
        if left_edge[1].imag < height:
            left_edge = _edge_at(corners, origin, rotation, height, False)
        if right_edge[1].imag < height:
            right_edge = _edge_at(corners, origin, rotation, height, True)
        if left_edge[1].imag == -math.inf or right_edge[1].imag == -math.inf:
            break
        first, end = max(_crossing(left_edge, height), clip[0]), min(_crossing(right_edge, height), clip[2])
        if first < end:
            grid[row, first:end] = colour
            leftmost, rightmost = min(leftmost, first), max(rightmost, end)
    return leftmost, first_row, rightmost, end_row


def paint(grids: Any, figures: Figures, poses: Any, moves: Any) -> None:
    """Paints a grid for each row of (frames, bodies, 3) poses, later bodies over earlier ones.

    The grids already show the bodies that do not move. Such a body is painted again only where it may cover one that
    does.
    """
    for frame in range(len(grids)):
        grid, changed = grids[frame], _NOWHERE
        for row in range(len(figures.bodies)):
            body, colour, count = figures.bodies[row], figures.colours[row], figures.corner_counts[row]
            x, y, angle = poses[frame, body, 0], poses[frame, body, 1], poses[frame, body, 2]
            clip = _WHOLE if moves[body] else changed
            if clip[0] >= clip[2] or not abs(x) + abs(y) + abs(angle) < _FAR_PX:
                continue
            if count:
                box = _paint_polygon(grid, colour, figures.corners[row, :count], complex(x, y), angle, clip)
            else:
                box = _paint_circle(grid, colour, complex(x, y), figures.radii[row], clip)
            if box[0] < box[2] and box[1] < box[3]:
                low_x, low_y = min(changed[0], box[0]), min(changed[1], box[1])
                changed = low_x, low_y, max(changed[2], box[2]), max(changed[3], box[3])


HELPERS = (_rounded, _common, _paint_circle, _placed, _edge_at, _crossing, _paint_polygon)
