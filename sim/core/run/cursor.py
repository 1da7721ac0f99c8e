"""The track of a person's mouse through a run: a float32 array with a row for each sample, in order of time.

A place is a point of the scene's world, so any camera can show it. It is NaN while the mouse is outside the scene.
"""

import numpy as np

from ..columns import Array

FRAME, TIME_S, PLACE, IS_DOWN = 0, 1, slice(2, 5), 5  # The columns.
COLUMN_COUNT = 6


def is_track(array: Array) -> bool:
    """Whether an array is such a track, whose frames and times never go back."""
    if array.dtype != np.float32 or array.ndim != 2 or array.shape[1] != COLUMN_COUNT or np.isinf(array).any():
        return False
    return bool(np.all(np.diff(array[:, [FRAME, TIME_S]], axis=0, prepend=0) >= 0))


def track_before(track: Array | None, frame: int) -> Array | None:
    """The part of a track that lies before a frame, or None if there is none."""
    if track is None or not len(earlier := track[track[:, FRAME] < frame]):
        return None
    return earlier
