"""Paths and grids that an agent predicted for its attempt, checked against the attempt and drawn over it."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ...core.columns import Array
from ...core.drawing import Discs, Item2D, Label, Lines, Picture
from ...core.drawing.shapes import arcs, with_alpha
from ...core.drawing.tracks import Still
from ...core.errors import InputError, unknown
from ...core.extras.predictions import FRAMES, GRIDS, LEGEND, PATH, PREDICTED, Prediction, numbers
from ...core.run import Run
from ..world.attempt import motion_of, script_of
from ..world.bodies import SCENE_PX
from ..world.task import BLUE, GREEN, GREY, RED, Task
from .overlays import observation
from .palette import BOUNDS, INK

_STRIDE = 60
_RING_PX = 3.5
_TOLERANCE_PX = 8.0
_TOLERANCE_PERCENT = 75.0
_MOVING = (RED, GREEN, BLUE, GREY)


def predictions(task: Task, run: Run) -> Iterator[Prediction]:
    for name, frames, predicted_px, actual_px in _paths(task, run):
        yield _path_prediction(name, frames, predicted_px, actual_px)
    frames, grids = _grids(run)
    if len(frames):
        errors = [
            _percent_wrong(grid, observation(task, run, frame)) for frame, grid in zip(frames, grids, strict=True)
        ]
        yield Prediction(GRIDS, "% of pixels", _TOLERANCE_PERCENT, frames, np.array(errors))


def still(task: Task, run: Run, frame: float, opacity: float) -> Still:
    """The grid predicted for about this frame, and each predicted path beside the real one."""
    items: list[Item2D] = []
    if run.outcome != "invalid":
        with contextlib.suppress(InputError):  # A marker says what is wrong.
            items += _grid_items(run, frame, opacity)
            for path in _paths(task, run):
                items += _path_items(*path, frame, opacity)
    return Still(items, LEGEND if items else ())


def has_predictions(run: Run) -> bool:
    """Whether the run's agent reported a path or grids."""
    return any(name.partition("/")[0] in (PATH, GRIDS) for name in run.extras.get(0, {}))


def _reached_frames(run: Run, count: int) -> Array:
    """The frames of `count` predicted moments, up to the end of the run. By default, those of PHYRE's own grids."""
    given = run.extras[0].get(FRAMES)
    frames = 1 + _STRIDE * np.arange(count) if given is None else numbers(FRAMES, given, ())
    if len(frames) != count or (frames < 0).any() or (frames % 1).any() or (frames[1:] <= frames[:-1]).any():
        raise InputError(f"{FRAMES} must be {count} whole numbers that rise from 0 or more, one for each moment.")
    return frames[frames <= run.last_frame].astype(int)


def _paths(task: Task, run: Run) -> Iterator[tuple[str, Array, Array, Array]]:
    """Each path's name, frames, predicted points, and the body's real points at every frame of the run."""
    balls = range(len(script_of(task, run).balls))
    rows = {("red", "red2")[ball]: len(task.moving) + ball for ball in balls}
    colours = {GREEN: "green", BLUE: "blue"}
    rows |= {colours[task.colours[body]]: row for row, body in enumerate(task.moving) if task.colours[body] in colours}
    for name, value in run.extras.get(0, {}).items() if balls else ():
        if name.partition("/")[0] != PATH:
            continue
        if (body := name.partition("/")[2] or "red") not in rows:
            raise unknown(f"body in {PATH}", body, rows)
        predicted_px = SCENE_PX * numbers(name, value, (2,)).astype(float)
        if len(frames := _reached_frames(run, len(predicted_px))):
            yield name, frames, predicted_px[: len(frames)], motion_of(task, run)["poses"][:, rows[body], :2]


def _path_prediction(name: str, frames: Array, predicted_px: Array, actual_px: Array) -> Prediction:
    return Prediction(name, "px", _TOLERANCE_PX, frames, np.linalg.norm(predicted_px - actual_px[frames], axis=1))


def _grids(run: Run) -> tuple[Array, Array]:
    if (given := run.extras.get(0, {}).get(GRIDS)) is None or run.outcome == "invalid":
        return np.empty(0, int), np.empty(0)
    grids = numbers(GRIDS, given, (SCENE_PX, SCENE_PX))
    frames = _reached_frames(run, len(grids))
    return frames, grids[: len(frames)]


def _percent_wrong(predicted: Array, actual: Array) -> float:
    """For the worst colour of moving bodies: its pixels in just one grid, among its pixels in either."""
    masks = ((predicted == colour, actual == colour) for colour in _MOVING)
    return 100 * max(np.count_nonzero(ours ^ real) / max(np.count_nonzero(ours | real), 1) for ours, real in masks)


def _grid_items(run: Run, frame: float, opacity: float) -> Iterator[Item2D]:
    """The outlines of the moving bodies in the grid nearest in time."""
    frames, grids = _grids(run)
    if len(frames):
        nearest = np.abs(frames - frame).argmin()
        grid, padded = grids[nearest], np.pad(grids[nearest], 1)
        neighbours = np.stack([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])
        is_edge = np.isin(grid, _MOVING) & (neighbours != grid).any(axis=0)
        yield Picture(is_edge[..., None] * (255 * np.array(PREDICTED)).astype(np.uint8), BOUNDS, opacity)
        text = f"predicted for frame {frames[nearest]}"
        yield Label((SCENE_PX / 2, SCENE_PX - 7), text, (1, 1, 1, opacity), 14.0, with_alpha(PREDICTED, 0.85 * opacity))


def _path_items(
    name: str, frames: Array, predicted_px: Array, actual_px: Array, frame: float, opacity: float
) -> Iterator[Item2D]:
    """The predicted path, the real one so far, and a ring, tied to the body, where they part."""
    colour = np.array(with_alpha(PREDICTED, opacity))
    if frame >= 1:
        yield Lines(actual_px[None, : int(frame) + 1], np.array(with_alpha(INK, 0.55 * opacity)), 1.5)
    if len(frames) > 1:
        yield Lines(predicted_px[None], colour, 2.5)
    now_px = [np.interp(frame, frames, axis) for axis in predicted_px.T]
    radii_px = np.append(np.full(len(frames), 0.9), 2.2)
    yield Discs(np.vstack([predicted_px, now_px]), radii_px, np.tile(colour, (len(radii_px), 1)), role="overlay")
    index = _path_prediction(name, frames, predicted_px, actual_px).parting
    if index is not None and frame >= frames[index]:
        yield Lines(np.array([[predicted_px[index], actual_px[frames[index]]]]), colour, 1.5)
        yield Lines(arcs(predicted_px[index], _RING_PX), colour, 2.5)
