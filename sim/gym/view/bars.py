"""An observation as bars, for an environment that has neither a MuJoCo model nor pictures."""

import numpy as np

from ...core.columns import Array
from ...core.drawing import Drawing2D, Item2D, Label, Lines, Polygons
from ...core.run import Run
from ...core.view import View

_MOST_BARS = 64
_MOST_LABELLED = 16
_MOST_NAMES_IN_A_ROW = 8
_WIDTH, _HEIGHT = 16.0, 9.0
_BAR_COLOR = (0.25, 0.55, 0.95, 1.0)
_CAPTION = "No rgb_array frames: each number of the observation, against its largest so far"


def draw_numbers(run: Run, frame: int, view: View) -> Drawing2D:
    """A bar for each number of a frame's observation. Each is scaled by the largest that it has been so far."""
    so_far = _observations(run, frame)
    count = min(so_far.shape[1], _MOST_BARS)
    caption = _CAPTION if count == so_far.shape[1] else f"{_CAPTION} (the first {count})"
    bounds = (0.0, -_HEIGHT / 2, _WIDTH, _HEIGHT / 2)
    if not count:
        return Drawing2D((), bounds, view.backdrop, view.backdrop, "This environment gives no rgb_array frames")
    finite = np.nan_to_num(so_far[:, :count], posinf=0.0, neginf=0.0)
    heights = 0.33 * _HEIGHT * finite[-1] / np.maximum(np.abs(finite).max(axis=0), 1e-30)
    pitch = 0.9 * _WIDTH / count
    middles = 0.05 * _WIDTH + pitch * (np.arange(count) + 0.5)
    half_width = min(0.38 * pitch, 0.8)
    xs = middles[:, None] + half_width * np.array([-1, 1, 1, -1])
    ys = heights[:, None] * np.array([0, 0, 1, 1])
    ink = (0.85, 0.87, 0.9, 1.0) if view.is_dark else (0.15, 0.17, 0.2, 1.0)
    items: list[Item2D] = [
        Polygons(np.stack([xs, ys], axis=-1), np.tile(_BAR_COLOR, (count, 1))),
        Lines(np.array([[(0.04 * _WIDTH, 0.0), (0.96 * _WIDTH, 0.0)]]), np.array(ink), 1.0, role="scenery"),
    ]
    if count <= _MOST_LABELLED:
        for middle, value in zip(middles.tolist(), so_far[-1].tolist(), strict=True):
            items.append(Label((middle, -0.4 * _HEIGHT), f"{value:.3g}", ink))
        for index, (middle, name) in enumerate(zip(middles.tolist(), _names(run), strict=False)):
            row = index % 2 if count > _MOST_NAMES_IN_A_ROW else 0
            items.append(Label((middle, -(0.445 + 0.032 * row) * _HEIGHT), name, ink, size_px=12.0))
    return Drawing2D(tuple(items), bounds, background=view.backdrop, surround=view.backdrop, caption=caption)


def _names(run: Run) -> list[str]:
    """A name for each number of an observation that has parts, and none for one that has not."""
    names = []
    for column in run.frames:
        if column.startswith("obs/") and run.frames[column].dtype.kind in "biuf":
            name, size = column.removeprefix("obs/"), run.frames[column][0].size
            names += [name] if size == 1 else [f"{name}[{index}]" for index in range(size)]
    return names


def _observations(run: Run, frame: int) -> Array:
    """(frames, numbers): the observations up to a frame, flattened. At most one number more than can be shown."""
    columns = [run.frames[name] for name in run.frames if name == "obs" or name.startswith("obs/")]
    numeric = [column[: frame + 1].reshape(frame + 1, -1) for column in columns if column.dtype.kind in "biuf"]
    return np.hstack([np.empty((frame + 1, 0)), *(column[:, : _MOST_BARS + 1] for column in numeric)])
