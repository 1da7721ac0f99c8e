"""The pixels that a shape covers at each of many poses: the rule of `painting.py`, in whole arrays.

That one is quick only once numba has compiled it, and numba takes longer to load than this takes for an attempt.
"""

from collections.abc import Iterator

import numpy as np

from .bodies import SCENE_PX
from .painting import Figures
from .sine import rotation_by

_FLAT_EDGE_PX = 0.001  # As in `painting.py`.
_FAR_PX = 1e6  # A pose beyond it, or NaN, shows nothing.
_FLAT_INDICES = np.arange(SCENE_PX**2).reshape(SCENE_PX, SCENE_PX)
_PLACES_PX, _HALF = np.arange(SCENE_PX, dtype=np.float32), np.float32(0.5)


def covered_pixels(figures: Figures, row: int, poses: np.ndarray) -> Iterator[np.ndarray]:
    """Yields, for each of (n, 3) poses of its body, the flat indices of the pixels that one of the figures covers."""
    is_near = np.abs(poses).sum(axis=1) < _FAR_PX
    poses = np.where(is_near[:, None], poses, (-_FAR_PX, -_FAR_PX, 0.0))
    if count := figures.corner_counts[row]:
        return _polygon_pixels(figures.corners[row, :count], poses)
    return _circle_pixels(figures.radii[row], poses)


def _circle_pixels(radius_px: np.float32, poses: np.ndarray) -> Iterator[np.ndarray]:
    reach_px = int(radius_px) + 2
    for x, y in poses[:, :2].astype(np.float32) - _HALF:
        rows, columns = (slice(max(int(at) - reach_px, 0), max(int(at) + reach_px + 1, 0)) for at in (y, x))
        room = radius_px * radius_px - np.square(_PLACES_PX[rows, None] - y)
        is_row_painted = np.square(np.float32(int(x)) - x) <= room
        yield _FLAT_INDICES[rows, columns][is_row_painted & (np.square(_PLACES_PX[columns] - x) <= room)]


def _polygon_pixels(corners_body: np.ndarray, poses: np.ndarray) -> Iterator[np.ndarray]:
    turns = np.array([rotation_by(angle) for angle in poses[:, 2].astype(np.float32)], complex)[:, None]
    cosines, sines, x_body, y_body = np.real(turns), np.imag(turns), np.real(corners_body), np.imag(corners_body)
    x = x_body * cosines - y_body * sines + poses[:, 0, None]
    y = x_body * sines + y_body * cosines + poses[:, 1, None]
    first_rows, end_rows = _to_pixels(y.min(axis=1)), _to_pixels(y.max(axis=1))
    heights = first_rows[:, None] + np.arange((end_rows - first_rows).max()) + 0.5
    corners = np.array([x, y])
    corners_before = np.roll(corners, 1, axis=2)
    lefts, rights = _crossings(corners, corners_before, heights), _crossings(corners_before, corners, heights)
    is_in_view = (x.max(axis=1, keepdims=True) >= -1) & (x.min(axis=1, keepdims=True) <= SCENE_PX + 1)
    is_painted = is_in_view & (heights < end_rows[:, None]) & ~np.isnan(lefts + rights)
    firsts, ends = (_to_pixels(np.where(is_painted, side, 0.0)) for side in (lefts, rights))
    starts = SCENE_PX * heights.astype(int) + firsts
    for own_starts, lengths in zip(starts, np.maximum(ends - firsts, 0), strict=True):
        yield np.repeat(own_starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def _crossings(lows: np.ndarray, highs: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The x at which one side crosses each of (poses, rows) heights, or NaN where that side has only flat edges.

    `lows` and `highs` are the x and y of the edges' ends, as (2, poses, edges). At each height the lowest edge that
    reaches it counts, or else the highest.
    """
    chosen, chosen_top = np.zeros(heights.shape, int), np.full(heights.shape, -np.inf)
    for edge in range(lows.shape[2]):
        bottom, top = lows[1, :, edge, None], highs[1, :, edge, None]
        is_better = ((heights <= top) & (top < chosen_top)) | (chosen_top < np.minimum(heights, top))
        is_better &= top - bottom >= _FLAT_EDGE_PX
        chosen, chosen_top = np.where(is_better, edge, chosen), np.where(is_better, top, chosen_top)
    (low_x, low_y), (high_x, high_y) = (np.take_along_axis(ends, chosen[None], axis=2) for ends in (lows, highs))
    rises = np.where(np.isfinite(chosen_top), high_y - low_y, np.nan)
    shares = ((heights - low_y) / rises).astype(np.float32)
    return low_x + shares * (high_x - low_x)


def _to_pixels(places_px: np.ndarray) -> np.ndarray:
    """Rounds places as float32, with ties going to the even pixel, and keeps them within the grid's edges."""
    return np.rint(places_px.astype(np.float32)).clip(0, SCENE_PX).astype(int)
