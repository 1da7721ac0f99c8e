"""A failed attempt as its player sees it: when it was decided, and how close it came."""

from typing import NamedTuple

import numpy as np

from ...core.run import Run
from ..view.drawing import touch_time
from ..world.attempt import motion_of
from ..world.physics import STEPS_PER_S
from ..world.task import Task
from .events import first_hits, goal_gaps, touches

_MOVING_PX_S = 3.0
_AS_NEAR_PX, _NOTICEABLE_PX = 1.0, 5.0
_LINGER_FRAMES = 3 * STEPS_PER_S // 2


class Miss(NamedTuple):
    """How a failed attempt is told to its player, in a sentence and as a `brief` of a word or two.

    After `frame` the goal bodies come no nearer, and nothing new is set moving.
    """

    frame: int
    text: str
    brief: str


def miss_of(task: Task, run: Run) -> Miss:
    """The frame by which a failed attempt was decided, and how close it came, in words for its player."""
    frames = motion_of(task, run)
    gaps, every, hits = goal_gaps(task, frames), touches(frames), first_hits(task, frames)
    velocities = frames["velocities"][..., :2]
    is_moving = np.abs(velocities).max(axis=2) > _MOVING_PX_S
    nearest = int(np.argmax(gaps <= gaps.min() + _AS_NEAR_PX))
    landings = (np.diff(velocities[:, len(task.moving) :, 1], axis=0) > 0).argmax(axis=0)  # A fall ends in a rise.
    moments = [
        nearest,
        *is_moving.argmax(axis=0),
        *landings,
        *(touch.last for touch in every),
        *(hit.frame for hit in hits),
    ]
    at_rest = np.flatnonzero(is_moving.any(axis=1)).max(initial=0) + STEPS_PER_S // 2
    latest_touch = every[-1].last if every else 0
    frame = int(min(max(moments) + _LINGER_FRAMES, max(at_rest, latest_touch), run.last_frame))
    if every:
        seconds = touch_time(max(touch.steps for touch in every))
        ending = ", and time ran out" if latest_touch == run.last_frame else ""
        return Miss(frame, f"They touched for {seconds} of 3 seconds{ending}.", f"{seconds} of 3 s")
    gap = f"{max(gaps.min(), 1):.0f} px"
    if gaps.min() < gaps[0] - _NOTICEABLE_PX:
        return Miss(frame, f"The gap closed from {gaps[0]:.0f} px to {gap}.", f"{gap} short")
    first, second = (task.names[index] for index in task.goal)
    reason = "" if hits or not len(run.steps) else "You hit nothing loose. "
    return Miss(frame, f"{reason}The {first} stayed {gap} from the {second}.", f"{gap} short")
