"""The path that an agent predicted for its robot, checked against the run and drawn over it."""

from collections.abc import Iterator

import numpy as np

from ...core.columns import Array
from ...core.drawing import Lines
from ...core.drawing.shapes import with_alpha
from ...core.drawing.tracks import Still, Stills
from ...core.errors import InputError
from ...core.extras.predictions import GRIDS, LEGEND, PATH, PREDICTED, Prediction, numbers
from ...core.run import Run
from ..world.frames import world_from_robot
from ..world.task import FadingTask
from .overlays import on_floor

_TOLERANCE_M = 0.1
_HEIGHT_M = 0.04
_ACTUAL = (0.0, 0.45, 0.5, 1.0)
_NOTHING = Still()


def predictions(task: FadingTask, run: Run, step: int) -> Iterator[Prediction]:
    if GRIDS in run.extras[step]:
        raise InputError(f"This scene has no grid, so {GRIDS} is not drawn. Report {PATH}.")
    if PATH in run.extras[step]:
        predicted_world = _path_world(task, run, step)[: run.last_frame - step]
        frames = step + 1 + np.arange(len(predicted_world))
        errors_m = np.linalg.norm(predicted_world - run.frames["robot_xyz"][frames, :2], axis=1)
        yield Prediction(PATH, "m", _TOLERANCE_M, frames, errors_m)


def stills(task: FadingTask, run: Run, frames: Array, opacity: float) -> Stills:
    """The latest prediction that reaches as far as each frame, and where the robot really went in that time."""
    made: dict[int | None, tuple[int, Still]] = {None: (-1, _NOTHING)}
    shown, step, searched = [], None, -1
    for frame in frames.tolist():
        latest = min(int(frame), len(run.steps) - 1) if run.extras else -1
        step = next((each for each in range(latest, searched, -1) if PATH in run.extras.get(each, ())), step)
        searched = latest
        if step is not None and step not in made:
            made[step] = _still(task, run, step, opacity)
        last_frame, still = made[step]
        shown.append(still if frame <= last_frame else _NOTHING)
    return Stills(shown)


def _still(task: FadingTask, run: Run, step: int, opacity: float) -> tuple[int, Still]:
    """The last frame that a step's prediction reaches, and its lines."""
    try:
        predicted_world = _path_world(task, run, step)
    except InputError:  # A marker says what is wrong.
        return -1, _NOTHING
    actual_world = run.frames["robot_xyz"][step : step + len(predicted_world) + 1, :2]
    paths = ((actual_world, _ACTUAL), (np.vstack([actual_world[:1], predicted_world]), PREDICTED))
    lines = [
        Lines(on_floor(path[None], _HEIGHT_M), np.array(with_alpha(color, opacity)), 3.0, on_top=True)
        for path, color in paths
    ]
    return step + len(predicted_world), Still(lines, (*LEGEND, (_ACTUAL, "What happened")))


def _path_world(task: FadingTask, run: Run, step: int) -> Array:
    """The predicted path in the world. An agent reports it in metres ahead of its robot and to the left."""
    path_robot = numbers(PATH, run.extras[step][PATH], (2,))
    return world_from_robot(task, run.frames, step, path_robot)
