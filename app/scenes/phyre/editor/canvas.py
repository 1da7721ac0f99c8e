"""What the editor draws: the task, the chosen body's handles, and what overlaps."""

from collections.abc import Sequence

import numpy as np

from .....sim.core.drawing import Color, Discs, Drawing2D, Item2D, Lines
from .....sim.core.view import View
from .....sim.phyre.view.drawing import Painter, outline
from .....sim.phyre.view.palette import BOUNDS, PAPER
from .....sim.phyre.world.bodies import SCENE_PX, Body, Circle, Point
from .....sim.phyre.world.overlaps import overlaps
from .....sim.phyre.world.task import Task

CHOSEN: Color = (0.17, 0.44, 0.88, 1.0)
HANDLE_PX = 3.2
_TURN: Color = (0.95, 0.55, 0.1, 1.0)
_FAULT: Color = (0.85, 0.1, 0.12, 1.0)
_GRID_PX = 16
_GRID = Lines(
    np.array(
        [line for at in range(_GRID_PX, SCENE_PX, _GRID_PX) for line in ([(at, 0), (at, 256)], [(0, at), (256, at)])],
        float,
    ),
    np.array((0.3, 0.35, 0.45, 0.13)),
    1.0,
)


def handles(body: Body) -> dict[str, Point]:
    """Where to take hold of a body to resize or turn it, kept inside the scene."""
    corners = [
        corner
        for shape in body.shapes
        for corner in (((shape.radius, shape.radius),) if isinstance(shape, Circle) else shape.vertices)
    ]
    right, top = np.max(corners, axis=0).tolist()
    points = np.clip(body.to_scene([(right + 5, 0.0), (0.0, top + 12)]), HANDLE_PX, SCENE_PX - HANDLE_PX).tolist()
    names = ("size",) if body.kind == "ball" else ("size", "turn")
    return {name: (x, y) for name, (x, y) in zip(names, points, strict=False)}


def task_drawing(task: Task, view: View, *, shows_grid: bool) -> Drawing2D:
    faults = overlaps(task)
    marked = {index for fault in faults for index in fault[:2]}
    items = [*([_GRID] if shows_grid else []), *Painter(task).bodies(colour_blind=view.colour_blind)]
    items += [item for index in marked for item in outline(task.bodies[index], _FAULT)]
    return Drawing2D(tuple(items), BOUNDS, PAPER, surround=view.backdrop, caption=faults[0].text if faults else "")


def handle_items(body: Body) -> list[Item2D]:
    points = np.array(list(handles(body).values()))
    spokes = np.stack([np.tile((body.x, body.y), (len(points), 1)), points], axis=1)
    return [
        *outline(body, CHOSEN),
        Lines(spokes, np.array((*CHOSEN[:3], 0.5)), 1.2),
        Discs(points, np.full(len(points), HANDLE_PX + 0.8), np.ones((len(points), 4)), role="overlay"),
        Discs(points, np.full(len(points), HANDLE_PX), np.array([CHOSEN, _TURN][: len(points)]), role="overlay"),
    ]


def corner_items(corners: Sequence[Point]) -> list[Item2D]:
    """A polygon that is being drawn."""
    points = np.array(corners, float)
    dots = Discs(points, np.full(len(points), 2.0), np.tile(CHOSEN, (len(points), 1)), role="overlay")
    return [Lines(np.concatenate([points, points[:1]])[None], np.array(CHOSEN)), dots] if len(points) > 1 else [dots]
