"""What is drawn over the board for the balls that the player holds, or is about to place."""

from collections.abc import Sequence

import numpy as np

from ....sim.core.drawing import Color, Item2D, Label
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.run import Run
from ....sim.core.view import View
from ....sim.phyre.view import preview
from ....sim.phyre.view.drawing import ghost_balls, invalid_balls, loose_balls
from ....sim.phyre.view.palette import FLAT, INK, palette
from ....sim.phyre.world.actions import Ball
from ....sim.phyre.world.bodies import SCENE_PX
from ....sim.phyre.world.task import RED, Task
from .draft import Draft

_FAULT = (0.80, 0.10, 0.12, 1.0)


def ghosts(balls: Sequence[Ball], view: View, *, fill: float, edge: float = 1.0) -> list[Item2D]:
    """`fill` and `edge` are opacities."""
    return ghost_balls(balls, _red(view, fill), _red(view, edge))


def held(draft: Draft, view: View) -> list[Item2D]:
    """The balls in hand, or why they cannot go there."""
    if not draft.balls:
        return []
    if not (placement := draft.placement()).valid:
        return invalid_balls(draft.task, placement, view)
    rows = np.array(draft.balls, float)
    colours = np.tile(_red(view, 1.0), (len(rows), 1))
    return loose_balls(rows * (1, 1, 0), rows[:, 2], colours, is_flat=bool(view.opacity(FLAT)))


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


def size_label(ball: Ball) -> Label:
    """On the side of the ball where the reason for an invalid place is not."""
    y = ball.y - ball.radius - 9 if ball.y < SCENE_PX / 2 else ball.y + ball.radius + 9
    position = (min(max(ball.x, 34), SCENE_PX - 34), min(max(y, 7), SCENE_PX - 7))
    return Label(position, f"({ball.x}, {ball.y}), radius {ball.radius}", backdrop=with_alpha(INK, 0.75))


def _red(view: View, opacity: float) -> Color:
    return with_alpha(palette(view.colour_blind)[RED], opacity)
