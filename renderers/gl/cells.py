"""Which cells of a picture solids touch, fill and hide, since a software renderer pays for each pixel."""

from typing import NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing3D
from ...sim.core.drawing.projection import Box, Projection
from .solid_table import HALF_SIZES, POSITION, SolidTable

_CELL_PX = 8
_MARGIN = 0.1  # In cells, for rounding.
_LEAST_TRACED_CELLS = 400  # A shape whose rectangle has fewer is not worth tracing, and counts as that rectangle.
_MOST_TRACED = 12
_MOST_BLOCKS = 100  # Of more, only those that look largest are measured.
_BAND_ROWS = (8, 2, 1)  # Each divides the one before.
_CLEARANCE = 1e-3  # In a block's half sizes. A face that is flush with the block's may show.
_FAR_M = 1e9


class Sight(NamedTuple):
    """Solids to draw together.

    Attributes:
        window: The pixels outside which they are hidden, if that is known.
        is_first: It is one block, in front of any that is drawn earlier, so it needs no test of its depths.
    """

    table: SolidTable
    window: Box | None = None
    is_first: bool = False


class Cover(NamedTuple):
    """What the largest blocks of a table hide.

    Attributes:
        open_cells: Those that no block fills.
        first_cells: Those that a sight which `is_first` fills.
        sights: All the solids that may show, in the order to draw them.
    """

    open_cells: Array
    first_cells: Array
    sights: list[Sight]


def touched_cells(corners_world: Array, projection: Projection) -> Array:
    """(rows, columns): whether a cell may show any of some convex shapes, each given as a row of corners."""
    corners = _in_cells(corners_world, projection)
    corners = corners[:, ~np.isnan(corners[..., 0]).all(axis=0)]
    grid, (lows, highs) = _no_cells(projection), _bounds(corners, projection)
    traced = _largest(corners, lows, highs)
    # Each rectangle marks its corners with 1 or -1, so that the running sums count those that hold a cell.
    left, top, right, bottom = np.delete(np.column_stack([lows, highs]), traced, axis=0).T
    marks = np.zeros(np.add(grid.shape, 1), np.int32)
    for rows, columns, mark in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(marks.ravel(), rows * (grid.shape[1] + 1) + columns, np.int32(mark))
    grid = marks.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)[:-1, :-1] > 0
    if len(traced):
        grid |= _traced_cells(corners[:, traced], grid.shape).any(axis=0)
    return grid


def cover_of(table: SolidTable, projection: Projection) -> Cover:
    """What the largest blocks hide. When Mesa multisamples, it shades even the pixels that fail the depth test."""
    blocks = np.flatnonzero(table.is_block())
    if len(blocks) > _MOST_BLOCKS:
        angles = table.rows[:, HALF_SIZES].sum(axis=1) / (table.distances_m(projection) + 1e-6)
        blocks = blocks[np.argsort(-angles[blocks], kind="stable")[:_MOST_BLOCKS]]
    chosen, filled = _filled_cells(table.only(blocks).corners_world(), projection)
    if not filled.any():
        return Cover(~_no_cells(projection), _no_cells(projection), [Sight(table)])
    blocks, corners_world = blocks[chosen], table.corners_world()
    is_behind, is_before = _depth_order(corners_world, table.only(blocks), projection)
    firsts: list[int] = []
    for block in np.argsort(-filled.sum(axis=(1, 2)), kind="stable").tolist():
        if is_before[firsts, blocks[block]].all():
            firsts.append(block)
    sights = [Sight(table.only(blocks[[block]]), is_first=True) for block in firsts]
    is_plain = np.ones(len(table.rows), bool)
    is_plain[blocks[firsts]] = False
    suspects = np.flatnonzero(is_behind.any(axis=0) & is_plain)
    corners = _in_cells(corners_world[suspects], projection)
    traced = _largest(corners, *_bounds(corners, projection))
    for index, touched in zip(suspects[traced], _traced_cells(corners[:, traced], filled.shape[1:]), strict=True):
        is_plain[index] = False
        rows, columns = np.nonzero(touched & ~filled[is_behind[:, index]].any(axis=0))
        if len(rows):
            window = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
            sights.append(Sight(table.only(np.array([index])), Box(*(_CELL_PX * int(each) for each in window))))
    sights.append(Sight(table.only(is_plain)))
    return Cover(~np.logical_or.reduce(filled), np.logical_or.reduce(filled[firsts]), sights)


def rectangles_px(cells: Array) -> Array:
    """Rectangles (left, top, right, bottom) that do not overlap, and together cover the chosen cells.

    Tall ones are taken first. The pixels along a rectangle's diagonal are shaded twice, and in a strip those are half.
    """
    rows, columns = cells.shape
    uncovered = np.zeros((rows + -rows % _BAND_ROWS[0], columns + 2), bool)
    uncovered[:rows, 1:-1] = cells
    rectangles = []
    for height in _BAND_ROWS:
        bands = uncovered.reshape(-1, height, columns + 2)
        is_whole = np.logical_and.reduce(bands, axis=1)
        bands &= ~is_whole[:, None]
        y, x = np.divmod(np.flatnonzero(np.diff(is_whole)), columns + 1)
        rectangles.append(np.column_stack([x[::2], height * y[::2], x[1::2], height * (y[1::2] + 1)]))
    return np.concatenate(rectangles) * _CELL_PX


def _traced_cells(corners: Array, shape: tuple[int, ...]) -> Array:
    """(shapes, rows, columns): whether a convex shape, from `_in_cells`, touches a cell of a grid of this shape."""
    (rows, columns), x, y = shape, corners[..., :1], corners[..., 1:]
    lefts, rights = _crossings(x, y, rows)
    # Within a row, a shape is widest where it enters, where it leaves, or at a corner.
    is_in_row = np.abs(y - np.arange(rows) - 0.5) <= 0.5 + _MARGIN
    lefts = np.minimum(np.minimum(lefts[:, :-1], lefts[:, 1:]), np.where(is_in_row, x, np.inf).min(axis=0))
    rights = np.maximum(np.maximum(rights[:, :-1], rights[:, 1:]), np.where(is_in_row, x, -np.inf).max(axis=0))
    return _between(lefts - 1 - _MARGIN, rights + _MARGIN, columns)


def _filled_cells(corners_world: Array, projection: Projection) -> tuple[Array, Array]:
    """The indices of the largest of some convex solids, and (those, rows, columns): whether one fills a whole cell."""
    clip = corners_world @ projection.clip_from_world[2:, :3].T + projection.clip_from_world[2:, 3]
    is_whole = (np.abs(clip[..., 0]) < clip[..., 1]).all(axis=1)  # The camera cuts open one that is too near.
    corners, grid = _in_cells(corners_world[is_whole], projection), _no_cells(projection)
    traced = _largest(corners, *_bounds(corners, projection))
    if not len(traced):
        return traced, np.zeros((0, *grid.shape), bool)
    lefts, rights = _crossings(corners[:, traced, :1], corners[:, traced, 1:], len(grid))
    lefts, rights = np.maximum(lefts[:, :-1], lefts[:, 1:]), np.minimum(rights[:, :-1], rights[:, 1:])
    return np.flatnonzero(is_whole)[traced], _between(lefts + _MARGIN, rights - 1 - _MARGIN, grid.shape[1])


def _depth_order(corners_world: Array, blocks: SolidTable, projection: Projection) -> tuple[Array, Array]:
    """Two (blocks, solids) arrays: whether a solid is surely behind a block wherever they overlap, and surely before.

    A ray enters a box at the last plane of the faces that it turns to the eye. So a solid that is beyond all of those
    planes is behind it, and one that is on the near side of any is before it.
    """
    eye_world = projection.eye_world
    if isinstance(projection.drawing, Drawing3D) and projection.drawing.camera.is_orthographic:
        eye_world = eye_world - _FAR_M * projection.view_from_world[2]
    # In its own units, a block goes from -1 to 1.
    units_from_world = blocks.axes_world() / blocks.reaches_m()[..., None]
    middles = units_from_world @ blocks.rows[:, POSITION, None]
    eyes = units_from_world @ eye_world[:, None] - middles
    corners = units_from_world @ corners_world.reshape(-1, 3).T - middles
    is_facing = np.abs(eyes) > 1
    heights = (np.sign(eyes) * corners).reshape(len(blocks.rows), 3, -1, 8) - 1
    is_beyond = ~is_facing | (heights.max(axis=3) < -_CLEARANCE)
    is_nearer = is_facing & (heights.min(axis=3) >= 0)
    return np.logical_and(is_beyond.all(axis=1), is_facing.any(axis=1)), np.logical_or.reduce(is_nearer, axis=1)


def _no_cells(projection: Projection) -> Array:
    return np.zeros(np.ceil(np.divide(projection.size_px[::-1], _CELL_PX)).astype(int), bool)


def _in_cells(corners_world: Array, projection: Projection) -> Array:
    """(corners, shapes, 2) places in cells. With the corners first, each least and greatest is a few long passes."""
    shapes, corners, dimensions = corners_world.shape
    places = projection.to_pixel(np.swapaxes(corners_world, 0, 1).reshape(-1, dimensions)) / _CELL_PX
    return places.reshape(corners, shapes, 2)


def _bounds(corners: Array, projection: Projection) -> tuple[Array, Array]:
    """Each shape's first cell, and the one beyond its last. One that reaches behind the camera could show anywhere."""
    counts = np.ceil(np.divide(projection.size_px, _CELL_PX))
    lows = np.fmax(corners.min(axis=0) - _MARGIN, 0)  # These two pass over NaN.
    highs = np.fmin(corners.max(axis=0) + 1 + _MARGIN, counts)
    return np.minimum(lows, counts).astype(int), np.maximum(highs, 0).astype(int)


def _largest(corners: Array, lows: Array, highs: Array) -> Array:
    """The indices of the shapes that are worth tracing."""
    areas = np.where(np.isnan(corners[..., 0]).any(axis=0), 0, (highs - lows).prod(axis=1))
    large = np.flatnonzero(areas >= _LEAST_TRACED_CELLS)
    return large[np.argsort(-areas[large], kind="stable")[:_MOST_TRACED]]


def _crossings(x: Array, y: Array, rows: int) -> tuple[Array, Array]:
    """(shapes, rows + 1): the least and the greatest x at which each shape crosses the lines between rows of cells."""
    first, second = np.triu_indices(len(x), 1)  # Its outline is among the segments between its corners.
    x, y = x.astype(np.float32), y.astype(np.float32)
    rises = y[second] - y[first]
    shares = (np.arange(rows + 1, dtype=np.float32) - y[first]) / np.where(rises == 0, np.float32(1e-9), rises)
    is_crossing, places = (shares >= 0) & (shares <= 1), x[first] + shares * (x[second] - x[first])
    return np.where(is_crossing, places, np.inf).min(axis=0), np.where(is_crossing, places, -np.inf).max(axis=0)


def _between(lefts: Array, rights: Array, columns: int) -> Array:
    """(shapes, rows, columns): whether a cell's number lies within (shapes, rows) ranges."""
    numbers = np.arange(columns, dtype=np.int16)  # Short integers compare several times as quickly.
    firsts, lasts = (each.clip(-1, columns).astype(np.int16) for each in (np.ceil(lefts), np.floor(rights)))
    return (numbers >= firsts[..., None]) & (numbers <= lasts[..., None])
