"""What would happen, for a ball that is still being dragged. A preview takes a few milliseconds, and is exact."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.columns import Arrays
from ...core.drawing import Item2D
from ...core.run import Run
from ...core.view import View
from ..world.actions import Ball, blockers
from ..world.attempt import frames_of, pick_ids, script_of
from ..world.bodies import SCENE_PX, ball
from ..world.geometry import Outlines
from ..world.simulation import Rollout, roll_out
from ..world.task import GREY, RED, Task
from .drawing import Painter
from .overlays import whole_paths
from .palette import palette


def predict(task: Task, balls: Sequence[Ball]) -> Rollout:
    """The attempt that balls placed at the start would give."""
    return roll_out(task, balls)


def predict_added(task: Task, run: Run, frame: int, extra: Ball) -> Rollout:
    """The run as it would go if a ball were added at `frame`."""
    return script_of(task, run, frame).plus(frame, extra).play(task)


def path_items(rollout: Rollout, view: View, *, start_frame: int = 0) -> list[Item2D]:
    """The paths of the balls and the goal bodies, from `start_frame` on, to draw over the scene."""
    task = rollout.task
    colours = np.array([task.colours[index] for index in task.moving] + [RED] * len(rollout.balls))
    paths = Painter(task).centres(rollout.poses[min(start_frame, rollout.steps) :])[:, colours != GREY]
    return [whole_paths(paths, palette(view.colour_blind)[colours[colours != GREY]], 0.9)]


def obstacle(task: Task, run: Run, frame: int, extra: Ball) -> str:
    """Why a ball cannot be added at `frame`, or "" if it can."""
    frames = frames_of(task, run)
    kept = len(task.moving) + sum(map(len, script_of(task, run, frame)))
    return obstacle_in(task, {"poses": frames["poses"][frame, :kept], "ball_radii": frames["ball_radii"][frame]}, extra)


def obstacle_in(task: Task, row: Arrays, extra: Ball) -> str:
    """`obstacle`, given one frame."""
    if not all(extra.radius <= value <= SCENE_PX - extra.radius for value in extra[:2]):
        return "The ball crosses the scene's edge."
    bodies = list(task.bodies)
    for index, (x, y, angle) in zip(pick_ids(task), row["poses"].tolist(), strict=False):
        if index < len(task.bodies):
            bodies[index] = replace(bodies[index], x=x, y=y, angle=angle)
        elif radius := float(row["ball_radii"][index - len(task.bodies)]):
            bodies.append(ball(x, y, radius))
    blocker = int(blockers(Outlines(bodies), np.array([extra], float))[0])
    return f"The ball overlaps the {task.name(blocker)}." if blocker >= 0 else ""
