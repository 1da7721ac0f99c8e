"""Where two runs first differ."""

from collections.abc import Iterator

import numpy as np

from .. import registry
from ..core.abilities import Difference
from ..core.columns import Array
from ..core.run import Run
from ..core.runner import fill_frames

OPENING = "First difference at frame"


def first_difference(a: Run, b: Run) -> Difference | None:
    """Finds the first frame at which two runs differ in any bit, or returns None.

    An action counts at the first frame that it makes.
    """
    for run in (a, b):
        if not run.has_frames:
            fill_frames(registry.build(run.spec), run)
    return min(differences(a, b), key=lambda difference: difference.frame, default=None)


def describe_difference(difference: Difference) -> str:
    """Says in a sentence at which frame two runs first differ, in what, and by how much."""
    frame, quantity, size = difference
    amount = f" by {size:.3g}" if np.isfinite(size) and size else ""
    return f"{OPENING} {frame}: {quantity} differs{amount}."


def differences(a: Run, b: Run) -> Iterator[Difference]:
    """Yields the first difference between two runs in each quantity, causes before effects."""
    if set(a.frames) != set(b.frames):
        yield Difference(0, "scene", np.nan)
        return
    last = min(a.last_frame, b.last_frame)
    if (found := first_unequal_row(a.actions, b.actions)) is not None:
        yield Difference(min(a.start_frame(found[0]) + 1, max(a.last_frame, b.last_frame)), "action", found[1])
    for name in a.frames:
        if (found := first_unequal_row(a.frames[name], b.frames[name])) is not None:
            yield Difference(found[0], name, found[1])
    for name, (first, second) in {"reward": (a.rewards, b.rewards), "cost": (a.costs, b.costs)}.items():
        if (found := first_unequal_row(first, second)) is not None:
            yield Difference(int(min(a.end_frames[found[0]], b.end_frames[found[0]], last + 1)), name, found[1])
    if a.last_frame != b.last_frame:
        yield Difference(last + 1, "length", abs(a.last_frame - b.last_frame))
    elif a.outcome != b.outcome:
        yield Difference(last, f"outcome ({a.outcome}, {b.outcome})", np.nan)


def first_unequal_row(a: Array, b: Array) -> tuple[int, float] | None:
    """Finds the first row in which two arrays differ, and by how much at most. Returns None if they agree.

    Only the rows that both have are compared, and NaN equals NaN.
    """
    count = min(len(a), len(b))
    if not count:
        return None
    if a.shape[1:] != b.shape[1:]:
        return 0, np.nan
    a, b = a[:count], b[:count]
    is_unequal = (a != b) & ((a == a) | (b == b))
    rows = np.flatnonzero(is_unequal.any(axis=tuple(range(1, a.ndim))))
    if not len(rows):
        return None
    row = int(rows[0])
    if a.dtype.kind not in "biuf" or b.dtype.kind not in "biuf":
        return row, np.nan
    where = is_unequal[row : row + 1]
    return row, float(np.abs(a[row : row + 1][where].astype(float) - b[row : row + 1][where]).max())
