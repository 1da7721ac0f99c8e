"""A 3D drawing as flat-shaded polygons, painted from back to front."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from pymunk.autogeometry import to_convex_hull

from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing3D, Floor, Lines, Orbit, Solids
from ...sim.core.drawing.framing import camera_axes, corners_of
from ...sim.core.drawing.kinds import Items3D, sorted_3d
from ...sim.core.drawing.projection import REFERENCE_HEIGHT_PX, Box, Projection
from ...sim.core.errors import InputError
from ..gl import meshes
from .bitmap import bitmap_of, needs_bitmap
from .pen import Pen
from .strokes import as_color, polylines, stroke

_SUN = camera_axes(-25.0, 55.0)[:, 2]
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_SIDES = 48
_MOST_COMPARED = 2000  # Comparing every pair of more pieces takes too long, so they go by distance alone.
_TOUCHING_M = 1e-4
_THINNEST_EDGE_IN = 0.25 / 72


class _Piece(NamedTuple):
    """A solid or a stretch of line, which is painted as a whole."""

    points_world: Array
    paint: Callable[[], None]
    outline: Array | None = None  # In pixels, if it hides what is behind it.


def draw_3d(pen: Pen, drawing: Drawing3D, projection: Projection, orbit: Orbit) -> None:
    """Draws all items but the labels. If any solid needs a bitmap, all go in it, so that they hide each other."""
    if drawing.depth_range_m:
        raise InputError("Depth is made of pixels, so SVG and PDF cannot show it. Write a PNG or a video.")
    items = sorted_3d(drawing.items)
    if needs_bitmap(drawing):
        width, height = map(int, projection.size_px)
        pen.image(bitmap_of(drawing, (width, height), orbit, pen.px_per_in), left=0, top=0, width=width, height=height)
    else:
        _draw_as_polygons(pen, items, drawing.look, projection)
    for lines in items.lines_on_top:
        for points, colors in polylines(lines):
            stroke(pen, projection, points, colors, lines.width_px)


def _draw_as_polygons(pen: Pen, items: Items3D, look: str, projection: Projection) -> None:
    """Draws the floors, and then the solids and the lines among them from back to front."""
    if look == "debug":
        for floor in items.floors:
            _floor(pen, floor, projection)
    pieces: list[_Piece] = []
    for solids in items.solids:
        pieces += _solids(pen, solids, projection, has_edges=solids.is_lit and look == "paper")
    for lines in items.lines:
        pieces += _lines(pen, lines, projection)
    whole = (_SQUARE + 1) / 2 * projection.size_px
    for piece, painted_too_soon in _back_to_front(pieces, projection):
        with contextlib.ExitStack() as stack:
            for other in painted_too_soon:
                if other.outline is not None:
                    stack.enter_context(pen.clipped([whole, other.outline]))
            piece.paint()


def _lines(pen: Pen, lines: Lines, projection: Projection) -> Iterator[_Piece]:
    """A piece for each polyline. A short one gets one for each side, since a frame passes around what it holds."""
    paint = functools.partial(stroke, pen, projection, width_px=lines.width_px)
    for points, colors in polylines(lines):
        spans = [slice(at, at + 2) for at in range(len(points) - 1)] if len(points) <= 5 else [slice(None)]
        for span in spans:
            yield _Piece(points[span], functools.partial(paint, points[span], colors[span]))


def _floor(pen: Pen, floor: Floor, projection: Projection) -> None:
    """Draws a floor without its pattern. One that reaches behind the camera fills the picture."""
    corners_xy = _SQUARE * floor.half_sizes_m + floor.center_world
    corners = projection.to_pixel(np.column_stack([corners_xy, np.full(4, floor.height_m)]))
    color = as_color(np.mean(floor.colors, axis=0))
    if np.isfinite(corners).all():
        pen.polygon(corners, color)
    else:
        pen.plate(Box(0, 0, *map(int, projection.size_px)), color)


def _solids(pen: Pen, solids: Solids, projection: Projection, *, has_edges: bool) -> Iterator[_Piece]:
    """A piece for each solid that is visible and in view."""
    count = len(solids.positions_world)
    turns = np.broadcast_to(np.eye(3) if solids.world_from_local is None else solids.world_from_local, (count, 3, 3))
    sizes, colors = np.broadcast_to(solids.half_sizes_m, (count, 3)), np.broadcast_to(solids.colors, (count, 4))
    edge_px = max(1.1 * min(projection.size_px) / REFERENCE_HEIGHT_PX, _THINNEST_EDGE_IN * pen.px_per_in)

    def paint(faces: list[tuple[Array, Array]], color: Array) -> None:
        edge = as_color(color * (0.55, 0.55, 0.55, 1.0)) if has_edges or solids.has_edges else None
        for at, (points, normal) in enumerate(faces):
            light = 0.72 + 0.06 * normal[2] + 0.27 * max(normal @ _SUN, 0.0) if solids.is_lit else 1.0
            light += (1.0 - light) * 0.6 * (1.0 - color[3])  # As in GL, the shaded side of glass stays bright.
            with contextlib.ExitStack() as stack:
                # A cylinder's side is its whole outline. Seen through its end as well, it would tint twice.
                if solids.shape == "cylinder" and at == 0 and color[3] <= 0.99:
                    for end, _ in faces[1:]:
                        stack.enter_context(pen.clipped([(_SQUARE + 1) / 2 * projection.size_px, end]))
                pen.polygon(points, as_color(color * (light, light, light, 1.0)), edge, edge_px)

    for corners, turn, half_sizes, color in zip(corners_of(solids), turns, sizes, colors, strict=True):
        pixels = projection.to_pixel(corners)
        if color[3] > 0.004 and (pixels.max(axis=0) > 0).all() and (pixels.min(axis=0) < projection.size_px).all():
            faces, outline = _faces(solids.shape, corners.mean(axis=0), turn, half_sizes, projection)
            yield _Piece(corners, functools.partial(paint, faces, color), outline if color[3] > 0.99 else None)


def _faces(
    shape: str, center: Array, turn: Array, half_sizes: Array, projection: Projection
) -> tuple[list[tuple[Array, Array]], Array]:
    """The polygons that face the camera, each with its normal, and the outline of them all."""

    def pixels(points_local: Array) -> Array:
        return projection.to_pixel(center + points_local @ turn.T)

    vertices = _vertices(shape)
    if shape == "capsule":
        local = vertices[:, :3] * half_sizes[0] + np.outer(vertices[:, 3], (0, 0, half_sizes[2]))
    else:
        local = vertices[:, :3] * half_sizes
    outline = np.array(to_convex_hull(pixels(local).tolist(), 0.02))
    if shape == "box":
        faces, flat = [], [(local[at : at + 4], vertices[at, meshes.NORMAL]) for at in range(0, len(vertices), 4)]
    else:
        faces, flat = [(outline, -projection.view_from_world[2])], []
    if shape == "cylinder":  # The mesh's second and fifth rings are the rims of its ends.
        flat = [(local[at : at + _SIDES], vertices[at, meshes.NORMAL]) for at in (_SIDES + 1, 4 * (_SIDES + 1))]
    for points_local, normal_local in flat:
        points, normal = pixels(points_local), turn @ normal_local
        if normal @ projection.ray(points[0])[1] < -1e-6:
            faces.append((points, normal))
    return faces, outline


@functools.cache
def _vertices(shape: str) -> Array:
    """The vertices of a shape's unit mesh."""
    if shape == "box":
        return meshes.box()[0].astype(float)
    vertices, _ = meshes.cylinder(_SIDES) if shape == "cylinder" else meshes.ball(_SIDES)
    return vertices.astype(float)


def _back_to_front(pieces: list[_Piece], projection: Projection) -> Iterator[tuple[_Piece, list[_Piece]]]:
    """The pieces in the order of painting, each with any in front of it that came earlier.

    There can be such, since long blocks can hide each other in a circle.
    """
    if not pieces:
        return
    lows, highs = (np.array([end(piece.points_world, axis=0) for piece in pieces]) for end in (np.min, np.max))
    by_distance = np.argsort(-(lows + highs) @ projection.view_from_world[2], kind="stable")
    pieces, lows, highs = [pieces[index] for index in by_distance], lows[by_distance], highs[by_distance]
    if len(pieces) > _MOST_COMPARED:
        yield from ((piece, []) for piece in pieces)
        return
    hides = _hides(pieces, lows, highs, projection)
    waiting_for, is_painted = hides.sum(axis=1), np.zeros(len(pieces), bool)
    for _ in pieces:
        index = int(np.where(is_painted, len(pieces), waiting_for).argmin())
        yield pieces[index], [pieces[other] for other in np.flatnonzero(hides[:, index] & is_painted)]
        is_painted[index], waiting_for = True, waiting_for - hides[:, index]


def _hides(pieces: list[_Piece], lows: Array, highs: Array, projection: Projection) -> Array:
    """Whether piece a is in front of piece b, at [a, b]. A plane between them decides, or else which is taller."""
    is_ahead = np.zeros((len(pieces), len(pieces)), bool)
    is_apart, is_orthographic = is_ahead.copy(), not projection.clip_from_world[3, :3].any()
    eye = projection.eye_world - projection.view_from_world[2] * (1e9 if is_orthographic else 0.0)
    for axis in range(3):
        is_beyond = lows[:, None, axis] >= highs[:, axis] - _TOUCHING_M
        is_eye_beyond = eye[axis] > lows[:, None, axis]
        is_ahead |= (is_beyond & is_eye_beyond) | (is_beyond & ~is_eye_beyond).T
        is_apart |= is_beyond | is_beyond.T
    is_ahead |= ~is_apart & (highs[:, None, 2] > highs[:, 2])
    pixels = [np.nan_to_num(projection.to_pixel(piece.points_world)) for piece in pieces]
    starts, ends = (np.array([end(each, axis=0) for each in pixels]) for end in (np.min, np.max))
    overlaps = (starts[:, None] <= ends).all(axis=2)
    return is_ahead & ~is_ahead.T & overlaps & overlaps.T
