"""The path that an agent predicted for its robot, checked against the run and drawn over it."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core.columns import Array
from ...core.drawing import Drawing3D, Lines
from ...core.drawing.compose import in_overlay, with_items
from ...core.drawing.shapes import with_alpha
from ...core.errors import InputError
from ...core.extras.predictions import GRIDS, LEGEND, OVERLAY, PATH, PREDICTED, Prediction, numbers
from ...core.run import Run
from ...core.view import View
from ..world import rules
from ..world.task import FadingTask
from .overlays import on_floor

_TOLERANCE_M = 0.1
_HEIGHT_M = 0.04
_ACTUAL = (0.0, 0.45, 0.5, 1.0)


def predictions(task: FadingTask, run: Run, step: int) -> Iterator[Prediction]:
    if GRIDS in run.extras[step]:
        raise InputError(f"This scene has no grid, so {GRIDS} is not drawn. Report {PATH}.")
    if PATH in run.extras[step]:
        predicted_world = _path_world(task, run, step)[: run.last_frame - step]
        frames = step + 1 + np.arange(len(predicted_world))
        errors_m = np.linalg.norm(predicted_world - run.frames["robot_xyz"][frames, :2], axis=1)
        yield Prediction(PATH, "m", _TOLERANCE_M, frames, errors_m)


def with_predictions(drawing: Drawing3D, task: FadingTask, run: Run, frame: float, view: View) -> Drawing3D:
    """Adds the latest prediction that reaches as far as `frame`, and where the robot really went in that time."""
    opacity = view.opacity(OVERLAY.name)
    steps = range(min(int(frame), len(run.steps) - 1), -1, -1) if opacity and run.extras else ()
    step = next((step for step in steps if PATH in run.extras.get(step, ())), None)
    with contextlib.suppress(InputError):  # A marker says what is wrong.
        if step is not None and frame <= step + len(predicted_world := _path_world(task, run, step)):
            actual_world = run.frames["robot_xyz"][step : step + len(predicted_world) + 1, :2]
            paths = ((actual_world, _ACTUAL), (np.vstack([actual_world[:1], predicted_world]), PREDICTED))
            lines = (
                Lines(on_floor(path[None], _HEIGHT_M), np.array(with_alpha(color, opacity)), 3.0, on_top=True)
                for path, color in paths
            )
            legend = (*drawing.legend, *LEGEND, (_ACTUAL, "What happened"))
            return replace(with_items(drawing, in_overlay(OVERLAY.name, lines)), legend=legend)
    return drawing


def _path_world(task: FadingTask, run: Run, step: int) -> Array:
    """An agent knows no world coordinates, so it reports metres ahead of its robot and to the left."""
    path_robot = numbers(PATH, run.extras[step][PATH], (2,))
    yaw = float(run.frames["robot_heading"][step]) - rules.ROBOTS[task.robot].forward_yaw
    cos, sin = math.cos(yaw), math.sin(yaw)
    return run.frames["robot_xyz"][step, :2] + path_robot @ np.array([[cos, sin], [-sin, cos]])
