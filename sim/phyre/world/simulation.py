"""Attempts simulated with every frame kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .actions import Ball, place
from .bodies import Body, ball
from .engines import Push, physics_of
from .physics import MAX_STEPS, TOUCH_STEPS
from .task import Task

NOT_SOLVED, INVALID, SOLVED, UNSTABLY_SOLVED, STABLY_SOLVED = -1, 0, 1, 2, 3


@dataclass(frozen=True)
class Rollout:
    """One attempt. Frame 0 comes before any physics, and frame k follows step k.

    The second axis of `poses` and `velocities` runs over the task's dynamic bodies and then the balls. A ball added
    mid-run is NaN until then.
    """

    task: Task
    balls: tuple[Ball, ...]
    status: int
    poses: np.ndarray
    """float32 (frames, bodies, 3): x and y of the stored position in pixels, and the unwrapped angle."""
    velocities: np.ndarray
    """float32 (frames, bodies, 3): of the centre of mass in px/s, and the spin in rad/s."""
    touch_steps: np.ndarray
    """int16 (frames,): for how many steps in a row the goal bodies have touched."""
    contacts: np.ndarray
    """float32 (n, 5): frame, two body indices, x and y. Empty unless asked for."""

    @property
    def steps(self) -> int:
        return len(self.poses) - 1

    @property
    def solved(self) -> bool:
        return self.status == SOLVED

    @cached_property
    def bodies(self) -> tuple[Body, ...]:
        """The task's bodies and then the balls."""
        return self.task.bodies + tuple(ball(*placed) for placed in self.balls)


def simulate(task: Task, action: ArrayLike | None = None, *, contacts: bool = False) -> Rollout:
    """Play one action, or with None the task alone. An invalid action gives frame 0 with no ball, and status 0."""
    if action is None:
        return roll_out(task, (), contacts=contacts)
    placement = place(task, action)
    if placement.valid:
        return roll_out(task, placement.balls, contacts=contacts)
    start = roll_out(task, (), steps=0)
    return Rollout(task, (), INVALID, start.poses, start.velocities, start.touch_steps, start.contacts)


def roll_out(
    task: Task,
    balls: Sequence[Ball],
    *,
    later: Mapping[int, Sequence[Ball]] | None = None,
    pushes: Sequence[Push] = (),
    contacts: bool = False,
    steps: int = MAX_STEPS,
) -> Rollout:
    """Play balls given in pixels, unchecked. `later` maps a frame to balls that appear in it."""
    later = later or {}
    states, touch_steps, points = physics_of(task).motion(
        balls, later=later, pushes=pushes, contacts=contacts, steps=steps
    )
    added = [each for frame in sorted(later) if frame < len(states) for each in later[frame]]
    status = SOLVED if touch_steps[-1] == TOUCH_STEPS else NOT_SOLVED
    return Rollout(task, (*balls, *added), status, states[..., :3].copy(), states[..., 3:].copy(), touch_steps, points)
