"""The grids that an agent predicted for its next moves, checked against the game and drawn over it."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Item3D
from ...core.drawing.shapes import with_alpha
from ...core.drawing.tracks import Still
from ...core.errors import InputError
from ...core.extras.predictions import GRIDS, OVERLAY, PATH, PREDICTED, Prediction, numbers
from ...core.run import Run
from ...core.view import View
from .stage import boxes, ink, outline


def predictions(run: Run, step: int) -> Iterator[Prediction]:
    if PATH in run.extras[step]:
        raise InputError(f"Nothing travels in this scene, so {PATH} is not drawn. Report {GRIDS}.")
    if GRIDS in run.extras[step]:
        predicted = _grids(run, step)[: run.last_frame - step]
        frames = step + 1 + np.arange(len(predicted))
        errors = (predicted != (run.frames["cells"][frames] > 0)).sum(axis=(1, 2, 3))
        yield Prediction(GRIDS, "cells", 0.0, frames, errors)


def still(run: Run, shown: int, view: View) -> Still:
    """Marks the cells that the latest prediction for a frame got wrong."""
    opacity = view.opacity(OVERLAY.name)
    steps = range(shown - 1, -1, -1) if run.extras else ()
    step = next((step for step in steps if GRIDS in run.extras.get(step, ())), None)
    with contextlib.suppress(InputError):  # A marker says what is wrong.
        if step is not None and shown - step <= len(grids := _grids(run, step)):
            predicted, actual = grids[shown - step - 1], run.frames["cells"][shown] > 0
            surplus, missed = (np.argwhere(each)[:, [1, 2, 0]] for each in (predicted & ~actual, actual & ~predicted))
            items: list[Item3D] = []
            legend: list[tuple[Color, str]] = []
            if len(surplus):
                color = with_alpha(PREDICTED, 0.45 * opacity)
                items.append(boxes(surplus, 1.0, color, 0.04, role="overlay", is_lit=False, casts_shadow=False))
                legend.append((PREDICTED, "Predicted, but empty"))
            if len(missed):
                items.append(outline(missed + 0.1, np.full(3, 0.8), ink(view, opacity), 1.6, on_top=True))
                legend.append((ink(view), "Filled, but not predicted"))
            return Still(items, tuple(legend))
    return Still()


def _grids(run: Run, step: int) -> Array:
    """The cells that an agent predicted to be filled after each next move. Chances count from one half."""
    return numbers(GRIDS, run.extras[step][GRIDS], run.frames["cells"].shape[1:]) >= 0.5
