"""Which cells of a picture solids touch and fill, since a software renderer pays for each pixel."""

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing.projection import Projection
from .solid_table import MANY_SOLIDS

_CELL_PX = 8
_MARGIN = 0.1  # In cells, for rounding.
_LEAST_TRACED_CELLS = 400  # A shape whose rectangle has fewer is not worth tracing, and counts as that rectangle.
_MOST_TRACED = 12


def touched_cells(corners_world: Array, projection: Projection) -> Array:
    """(rows, columns): whether a cell may show any of some convex shapes, each given as a row of corners."""
    corners = _in_cells(corners_world, projection)
    corners = corners[:, ~np.isnan(corners[..., 0]).all(axis=0)]
    grid, (lows, highs) = _no_cells(projection), _bounds(corners, projection)
    traced = _largest(corners, lows, highs)
    rectangles = np.delete(np.column_stack([lows, highs]), traced, axis=0)
    if len(rectangles) > MANY_SOLIDS:  # Small neighbours mostly have the same one.
        rectangles = rectangles[np.unique(rectangles @ (1 << 16 * np.arange(4)), return_index=True)[1]]
    for left, top, right, bottom in rectangles.tolist():
        grid[top:bottom, left:right] = True
    if len(traced):
        x, y = corners[:, traced, :1], corners[:, traced, 1:]
        lefts, rights = _crossings(x, y, len(grid))
        # Within a row, a shape is widest where it enters, where it leaves, or at a corner.
        is_in_row = np.abs(y - np.arange(len(grid)) - 0.5) <= 0.5 + _MARGIN
        lefts = np.minimum(np.minimum(lefts[:, :-1], lefts[:, 1:]), np.where(is_in_row, x, np.inf).min(axis=0))
        rights = np.maximum(np.maximum(rights[:, :-1], rights[:, 1:]), np.where(is_in_row, x, -np.inf).max(axis=0))
        grid |= _between(lefts - 1 - _MARGIN, rights + _MARGIN, grid.shape[1])
    return grid


def filled_cells(corners_world: Array, projection: Projection) -> Array:
    """(rows, columns): whether one of the largest of some convex solids fills the whole of a cell."""
    clip = corners_world @ projection.clip_from_world[2:, :3].T + projection.clip_from_world[2:, 3]
    is_whole = (np.abs(clip[..., 0]) < clip[..., 1]).all(axis=1)  # The camera cuts open one that is too near.
    corners, grid = _in_cells(corners_world[is_whole], projection), _no_cells(projection)
    traced = _largest(corners, *_bounds(corners, projection))
    if not len(traced):
        return grid
    lefts, rights = _crossings(corners[:, traced, :1], corners[:, traced, 1:], len(grid))
    lefts, rights = np.maximum(lefts[:, :-1], lefts[:, 1:]), np.minimum(rights[:, :-1], rights[:, 1:])
    return _between(lefts + _MARGIN, rights - 1 - _MARGIN, grid.shape[1])


def rectangles_px(cells: Array) -> Array:
    """Rectangles (left, top, right, bottom) that do not overlap, and together cover the chosen cells."""
    padded = np.zeros((cells.shape[0], cells.shape[1] + 2), np.int8)
    padded[:, 1:-1] = cells
    y, x = np.nonzero(np.diff(padded))
    return np.column_stack([x[::2], y[::2], x[1::2], y[1::2] + 1]) * _CELL_PX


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
    lows = np.nan_to_num(corners.min(axis=0) - _MARGIN, nan=0)
    highs = np.nan_to_num(corners.max(axis=0) + 1 + _MARGIN, nan=counts.max())
    return np.clip(lows, 0, counts).astype(int), np.clip(highs, 0, counts).astype(int)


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
    """(rows, columns): whether a cell's number lies within any of (shapes, rows) ranges."""
    numbers = np.arange(columns, dtype=lefts.dtype)
    return np.logical_or.reduce((numbers >= lefts[..., None]) & (numbers <= rights[..., None]))
