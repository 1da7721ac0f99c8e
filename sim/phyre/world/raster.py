"""PHYRE's observation, pixel for pixel: 256 x 256 palette indices addressed [y, x], with row 0 at the bottom."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from . import painting
from .actions import Ball
from .bodies import SCENE_PX, Body, Circle
from .coverage import covered_pixels
from .engines import as_simulated
from .engines.solver.loading import loaded_program
from .painting import Figures
from .simulation import Rollout
from .task import KEPT_TASKS, RED, Task

PALETTE = np.array(
    [(255, 255, 255), (243, 79, 70), (107, 206, 187), (24, 119, 242), (75, 74, 164), (185, 202, 210), (0, 0, 0)],
    np.uint8,
)
_BLANK = np.zeros((SCENE_PX, SCENE_PX), np.uint8)


class _Layout(NamedTuple):
    """A task's bodies and some balls, ready to paint. The balls' radii and poses have yet to be filled in."""

    figures: Figures
    poses: np.ndarray  # (1, bodies, 3), at the start.
    moves: np.ndarray  # Of each body.


def _painted(figures: Figures, poses: np.ndarray, moves: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """A grid for each row of `poses`. The compiled painter is not worth loading for this alone."""
    grids, program = np.empty((len(poses), SCENE_PX, SCENE_PX), np.uint8), loaded_program()
    grids[:] = backdrop
    if program is not None:
        program.paint(grids, figures, poses, moves)
    elif len(poses) > 1:
        _paint_shape_by_shape(grids, figures, poses, moves)
    else:
        painting.paint(grids, figures, poses, moves)
    return grids


def _paint_shape_by_shape(grids: np.ndarray, figures: Figures, poses: np.ndarray, moves: np.ndarray) -> None:
    """Does what `painting.paint` does, but finds a shape's pixels only for the frames in which it has moved."""
    pixels_by_frame, is_touched = grids.reshape(len(grids), -1), np.zeros(SCENE_PX**2, bool)
    for row, (body, colour) in enumerate(zip(figures.bodies, figures.colours, strict=True)):
        has_moved = (poses[1:, body] != poses[:-1, body]).any(axis=1)
        starts = [0, *(np.flatnonzero(has_moved) + 1).tolist()]
        covered = covered_pixels(figures, row, poses[starts, body])
        for start, stop, pixels in zip(starts, [*starts[1:], len(poses)], covered, strict=True):
            if moves[body]:
                is_touched[pixels] = True
            else:
                pixels = pixels[is_touched[pixels]]
            pixels_by_frame[start:stop, pixels] = colour


@lru_cache(maxsize=KEPT_TASKS)
def _layout(task: Task, balls: int, is_under_way: bool) -> _Layout:
    """In PHYRE even static bodies shift by a rounding error when the simulation begins, which can change a pixel."""
    shapes = [body.shapes for body in task.bodies] + [(Circle(0.0),)] * balls
    poses = np.array([[(body.x, body.y, body.angle) for body in task.bodies] + [(np.nan,) * 3] * balls])
    if is_under_way and task.engine == "box2d":
        poses[:] = as_simulated(poses)
    moves = [body.dynamic for body in task.bodies] + [True] * balls
    return _Layout(Figures.of(shapes, task.colours + (RED,) * balls), poses, np.array(moves))


@lru_cache(maxsize=128)
def _backdrop(task: Task, is_under_way: bool) -> np.ndarray:
    """The grid of the static bodies alone."""
    figures, poses, moves = _layout(task, 0, is_under_way)
    return _painted(figures, np.where(moves[:, None], np.nan, poses), ~moves, _BLANK)[0]


def paint_frames(task: Task, balls: Sequence[Ball], poses: np.ndarray, *, is_under_way: bool = True) -> np.ndarray:
    """uint8 (frames, 256, 256) at a Rollout's `poses`."""
    figures, start, moves = _layout(task, len(balls), is_under_way)
    radii, every = figures.radii.copy(), start.repeat(len(poses), axis=0)
    radii[len(radii) - len(balls) :] = [ball.radius for ball in balls]
    every[:, moves] = poses
    return _painted(figures._replace(radii=radii), every, moves, _backdrop(task, is_under_way))


def paint_bodies(bodies: Sequence[Body], poses: np.ndarray, colours: Sequence[int]) -> np.ndarray:
    """The uint8 grid of bodies of no task, at (bodies, 3) poses."""
    figures = Figures.of([body.shapes for body in bodies], colours)
    return _painted(figures, np.array([poses], float, order="C"), np.ones(len(bodies), bool), _BLANK)[0]


def observe(task: Task, balls: Sequence[Ball] = (), poses: np.ndarray | None = None) -> np.ndarray:
    """The uint8 grid of a task with the player's balls, at the start or at one frame's `poses` (see Rollout)."""
    if poses is None:
        return _first_grid(task, tuple(balls)).copy()
    return paint_frames(task, balls, poses[None])[0]


@lru_cache(maxsize=64)
def _first_grid(task: Task, balls: tuple[Ball, ...]) -> np.ndarray:
    _, start, moves = _layout(task, 0, False)
    poses = [*start[0, moves], *((ball.x, ball.y, 0.0) for ball in balls)]
    return paint_frames(task, balls, np.array([poses]), is_under_way=False)[0]


def strided(rollout: Rollout, stride: int) -> np.ndarray:
    """The poses that PHYRE reports: its frame k follows step k x stride + 1."""
    if stride < 1:
        raise InputError(f"stride is {stride}; give 1 or more steps")
    return rollout.poses[1::stride]


def frames(rollout: Rollout, stride: int = 60) -> np.ndarray:
    """PHYRE's intermediate grids, uint8 (frames, 256, 256). An invalid attempt has none."""
    return paint_frames(rollout.task, rollout.balls, strided(rollout, stride))
