"""A solution map as a picture of its own, with a footer, and with people's attempts on it."""

import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from ...core.drawing import Discs, Drawing2D, Item2D, Label, Polygons
from ...core.run import Run
from ...core.view import DARK_BACKDROP
from ..view.drawing import Painter
from ..world.attempt import placement_of
from ..world.bodies import SCENE_PX
from ..world.task import Task
from .maps import LEGEND, SolutionMap, attempt_marks, solution_map

_FOOTER_PX = 32  # In scene pixels, like the picture's other sizes.
_LINE_PX = 9
_RESOLUTION = 64


def map_drawing(task: Task, found: SolutionMap, marks: Sequence[Item2D], remark: str = "") -> Drawing2D:
    """A drawing of a solution map over its scene, above a footer with the count, the legend and any remark."""
    bottom = -(_FOOTER_PX + _LINE_PX) if remark else -_FOOTER_PX
    corners = np.array([[(0, bottom), (SCENE_PX, bottom), (SCENE_PX, 0), (0, 0)]], float)
    items = [*found.items(), *Painter(task).bodies(), *marks, Polygons(corners, np.array([DARK_BACKDROP]))]
    items.append(Label((SCENE_PX / 2, -7.0), found.text))
    for x, (colour, name) in zip((48.0, 128.0, 208.0), LEGEND, strict=True):
        items.append(Discs(np.array([(x, -17.0)] * 2), np.full(2, 2.5), np.array([(1.0, 1.0, 1.0, 1.0), colour])))
        items.append(Label((x, -25.0), name, size_px=12.0))
    if remark:
        items.append(Label((SCENE_PX / 2, bottom + 7.0), remark, size_px=12.0))
    return Drawing2D(tuple(items), (0.0, bottom, SCENE_PX, SCENE_PX))


def attempts_drawing(task: Task, runs: Iterable[Run]) -> Drawing2D:
    """A drawing of a task's solution map, with a dot for each valid attempt.

    The map is for the median radius of the attempts that solved, or else of all. A second ball is that attempt's.
    """
    placed = ((placement_of(task, run), run.outcome == "solved") for run in runs)
    attempts = [(placement.balls, is_solved) for placement, is_solved in placed if placement and placement.valid]
    if not attempts:
        return Drawing2D(tuple(Painter(task).bodies()), (0.0, 0.0, SCENE_PX, SCENE_PX))
    solutions = [balls for balls, is_solved in attempts if is_solved]
    candidates = solutions or [balls for balls, _ in attempts]
    radius = statistics.median_low(balls[0].radius for balls in candidates)
    typical = next(balls for balls in candidates if balls[0].radius == radius)
    found = solution_map(task, int(radius), held=typical[1] if task.balls == 2 else None, resolution=_RESOLUTION)
    marks = attempt_marks([balls[0] for balls, _ in attempts], [is_solved for _, is_solved in attempts])
    remark = f"Dots are attempts, with a ball of any size. Green ones solved: {len(solutions):,} of {len(attempts):,}."
    return map_drawing(task, found, marks, remark)
