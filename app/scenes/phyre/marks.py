"""What is drawn over the board for the balls that the player holds or is about to place, and to help their aim."""

from collections.abc import Sequence

import numpy as np

from ....sim.core.drawing import Color, Discs, Item2D, Label, Lines, Polygons
from ....sim.core.drawing.shapes import arcs, with_alpha
from ....sim.core.run import Run
from ....sim.core.view import View
from ....sim.phyre.puzzles.hinting import Region
from ....sim.phyre.view import look, preview
from ....sim.phyre.view.drawing import Painter, ghost_balls, invalid_balls, loose_balls
from ....sim.phyre.view.overlays import whole_paths
from ....sim.phyre.view.palette import FLAT, INK, palette
from ....sim.phyre.world.actions import Ball
from ....sim.phyre.world.attempt import motion_of
from ....sim.phyre.world.bodies import SCENE_PX, Polygon
from ....sim.phyre.world.task import RED, Task
from .draft import Draft

_FAULT = (0.80, 0.10, 0.12, 1.0)
_UNMOVED_PX = 1.0
_START_FILL, _START_EDGE, _PATH_OPACITY = 0.16, 0.55, 0.7


def ghosts(balls: Sequence[Ball], view: View, *, fill: float, edge: float = 1.0) -> list[Item2D]:
    """`fill` and `edge` are opacities."""
    return ghost_balls(balls, _red(view, fill), _red(view, edge))


def starts(task: Task, run: Run, frame: int, view: View) -> list[Item2D]:
    """A ghost of each loose body that has moved by `frame`, where the next attempt will find it."""
    poses, colours = motion_of(task, run)["poses"], palette(view.colour_blind)
    items: list[Item2D] = []
    for row, index in enumerate(task.moving):
        body, colour = task.bodies[index], look.darker(colours[task.colours[index]])
        reach_px = 0.0 if body.kind == "ball" else body.diameter / 2
        if (np.abs(poses[frame, row] - poses[0, row]) * (1, 1, reach_px)).max() < _UNMOVED_PX:
            continue
        fill = np.array([with_alpha(colour, _START_FILL)])
        if body.kind == "ball":
            items.append(Discs(np.array([(body.x, body.y)]), np.array([body.size]), fill, role="overlay"))
            edges = arcs((body.x, body.y), body.size)
        else:
            parts = [body.to_scene(shape.vertices) for shape in body.shapes if isinstance(shape, Polygon)]
            items += [Polygons(np.array([part]), fill, role="overlay") for part in parts]
            edges = np.array([body.to_scene(segment) for segment in look.rim(body).tolist()])
        items.append(Lines(edges, np.array(with_alpha(colour, _START_EDGE)), 1.5))
    return items


def paths(task: Task, run: Run, frame: int, view: View) -> list[Item2D]:
    """Where the player's balls and the loose bodies of an attempt went, up to `frame`."""
    frames = motion_of(task, run)
    classes = [task.colours[index] for index in task.moving] + [RED] * int((frames["ball_radii"][0] > 0).sum())
    centres = Painter(task).centres(frames["poses"][: frame + 1, : len(classes)])
    return [whole_paths(centres, palette(view.colour_blind)[classes], _PATH_OPACITY)]


def held(draft: Draft, view: View) -> list[Item2D]:
    """The balls in hand, or why they cannot go there."""
    if not draft.balls:
        return []
    if not (placement := draft.placement()).valid:
        return invalid_balls(draft.task, placement, view)
    rows = np.array(draft.balls, float)
    colours = np.tile(_red(view, 1.0), (len(rows), 1))
    return list(loose_balls(rows * (1, 1, 0), rows[:, 2], colours, is_flat=bool(view.opacity(FLAT))))


def hovered(draft: Draft, point_px: tuple[int, int], view: View) -> list[Item2D]:
    """The ball that a press would place."""
    balls, index = draft.with_ball_at(*point_px)
    if not (placement := draft.placement(balls)).valid:
        return invalid_balls(draft.task, placement, view)
    return ghosts([balls[index]], view, fill=0.25, edge=0.7)


def added(task: Task, run: Run, frame: int, ball: Ball, view: View, *, predicts: bool) -> list[Item2D]:
    """A ball that is about to be added in the middle of a run."""
    if reason := preview.obstacle(task, run, frame, ball):
        is_room_above = ball.y + ball.radius < SCENE_PX - 18
        y = ball.y + ball.radius + 9 if is_room_above else ball.y - ball.radius - 9
        label = Label((SCENE_PX / 2, y), reason, size_px=17.0, backdrop=_FAULT)
        return [*ghost_balls([ball], _red(view, 0.3), _FAULT), label]
    items = ghosts([ball], view, fill=0.5)
    if predicts and frame < run.last_frame:
        items += preview.path_items(preview.predict_added(task, run, frame, ball), view, start_frame=frame)
    return items


def size_label(ball: Ball, hint_boxes: Sequence[Region], *, fits: bool) -> Label:
    """A label of the ball's place and size, outside the hint's boxes.

    It takes the outer side, since the reason why a ball does not fit takes the inner. At the board's edge it would
    cover the ball there, so one that `fits` has it on the inner side.
    """
    outwards = (ball.radius + 9) * (-1 if ball.y < SCENE_PX / 2 else 1)
    y = ball.y + outwards
    if fits and not 7 <= y <= SCENE_PX - 7:
        y = ball.y - outwards
    for left, bottom, right, top in hint_boxes:
        if left - 34 < ball.x < right + 34 and bottom - 9 < y < top + 9:
            y = min(bottom, ball.y - ball.radius) - 9 if bottom > SCENE_PX / 4 else max(top, ball.y + ball.radius) + 9
    position = (min(max(ball.x, 34), SCENE_PX - 34), min(max(y, 7), SCENE_PX - 7))
    return Label(position, f"({ball.x}, {ball.y}), radius {ball.radius}", backdrop=with_alpha(INK, 0.75))


def _red(view: View, opacity: float) -> Color:
    return with_alpha(palette(view.colour_blind)[RED], opacity)
