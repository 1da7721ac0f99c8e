"""The picture behind a lane that sums up many numbers, such as an agent's memory: a row for each."""

import functools

import numpy as np

from ....sim.core.columns import Array
from ....sim.core.drawing import Color, Drawing2D, Picture
from ....sim.debug.series import Series
from ...ui.track import Track

_BELOW, _ABOVE = np.array([40, 120, 230, 0]), np.array([240, 130, 30, 0])
_MOST_COLUMNS = 2048


@functools.lru_cache(maxsize=4)
def heat_drawing(series: Series, track: Track, height_px: int, background: Color) -> Drawing2D:
    """Draws the frames in sight. A number is blue below its mean and orange above, and alike ones lie together."""
    width_px = max(int(track.right - track.left), 1)
    frames = np.linspace(track.first_frame, track.last_frame, min(width_px, _MOST_COLUMNS))
    columns = np.searchsorted(series.frames, frames, side="right") - 1
    scores = _sorted_scores(series)
    rows = np.linspace(0, scores.shape[1] - 1, min(scores.shape[1], max(height_px, 1))).round().astype(int)
    shown = scores[np.ix_(columns, rows)].T
    rgba = np.where(shown[..., None] > 0, _ABOVE, _BELOW).astype(np.uint8)
    is_known = (columns >= 0) & (frames <= series.frames[-1] + 1)
    rgba[..., 3] = np.clip(np.abs(shown) / 2, 0, 1) * 220 * is_known
    bounds = (0.0, 0.0, float(width_px), float(height_px))
    return Drawing2D((Picture(rgba, bounds),), bounds, background, background)


@functools.lru_cache(maxsize=2)
def _sorted_scores(series: Series) -> Array:
    """Each number in its own standard deviations, sorted by how it goes with the one that varies most."""
    assert series.rows is not None
    rows = np.nan_to_num(series.rows, posinf=0, neginf=0)
    spread = rows.std(axis=0)
    scores = (rows - rows.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return scores[:, np.argsort(scores[:, spread.argmax()] @ scores)]
