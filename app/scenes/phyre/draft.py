"""The balls that the player is placing."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from ....sim.phyre.world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX, Ball, Placement, place, to_action
from ....sim.phyre.world.bodies import SCENE_PX
from ....sim.phyre.world.task import Task

START_RADIUS_PX = 12
_RIM_PX = 2.5
_SMALLEST_WITH_RIM_PX = 8


def whole_ball(x: float, y: float, radius: float) -> Ball:
    """A ball on whole pixels, within the sizes that PHYRE allows."""
    x, y = (min(max(round(value), 0), SCENE_PX - 1) for value in (x, y))
    return Ball(x, y, min(max(round(radius), MIN_RADIUS_PX), MAX_RADIUS_PX))


@dataclass
class Draft:
    """`chosen` is the ball that drags, nudges and the size slider act on."""

    task: Task
    balls: list[Ball] = field(default_factory=list)
    chosen: int = 0
    radius_px: int = START_RADIUS_PX
    grip: Literal["move", "size"] | None = None
    _offset: tuple[float, float] = (0.0, 0.0)

    @property
    def is_complete(self) -> bool:
        return len(self.balls) == self.task.balls

    def placement(self, balls: list[Ball] | None = None) -> Placement:
        """By PHYRE's rules, also for the first ball of two."""
        balls = self.balls if balls is None else balls
        task = self.task if len(balls) == self.task.balls else replace(self.task, tier="ball", solution=None)
        return place(task, to_action(balls))

    def set_balls(self, balls: list[Ball]) -> None:
        self.balls, self.grip = [whole_ball(*ball) for ball in balls], None
        self.chosen = min(self.chosen, max(len(balls) - 1, 0))
        if balls:
            self.radius_px = int(self.balls[self.chosen].radius)

    def ball_at(self, x: float, y: float, reach_px: float) -> int | None:
        gaps = [math.hypot(x - ball.x, y - ball.y) - ball.radius for ball in self.balls]
        return gaps.index(min(gaps)) if gaps and min(gaps) <= reach_px else None

    def with_ball_at(self, x: float, y: float) -> tuple[list[Ball], int]:
        """The balls after a press on free ground, and which is new. With none left to place, the nearest gives way."""
        index = self.ball_at(x, y, math.inf) or 0 if self.is_complete else len(self.balls)
        return [*self.balls[:index], whole_ball(x, y, self.radius_px), *self.balls[index + 1 :]], index

    def press(self, x: float, y: float, reach_px: float) -> None:
        index = self.ball_at(x, y, reach_px)
        if index is None:
            self.balls, self.chosen = self.with_ball_at(x, y)
            self.grip = "size"
            return
        ball, self.chosen = self.balls[index], index
        is_on_rim = math.hypot(x - ball.x, y - ball.y) > ball.radius - _RIM_PX and ball.radius >= _SMALLEST_WITH_RIM_PX
        self.grip, self._offset = "size" if is_on_rim else "move", (ball.x - x, ball.y - y)
        self.radius_px = int(ball.radius)

    def drag(self, x: float, y: float) -> None:
        ball = self.balls[self.chosen]
        if self.grip == "move":
            self._change(x + self._offset[0], y + self._offset[1], ball.radius)
        else:
            self._change(ball.x, ball.y, math.hypot(x - ball.x, y - ball.y))

    def nudge(self, dx: int, dy: int, growth: int) -> None:
        ball = self.balls[self.chosen]
        self._change(ball.x + dx, ball.y + dy, ball.radius + growth)

    def resize(self, radius_px: int) -> None:
        self.radius_px = radius_px
        if self.is_complete:
            self._change(*self.balls[self.chosen][:2], radius_px)

    def _change(self, x: float, y: float, radius: float) -> None:
        self.balls[self.chosen] = whole_ball(x, y, radius)
        self.radius_px = int(self.balls[self.chosen].radius)
