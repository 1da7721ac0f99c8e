"""The touch rule, and attempts simulated with every frame kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .actions import Ball, place
from .bodies import Body, ball
from .engines import Push, new_world
from .task import Task

MAX_STEPS = 1000
TOUCH_STEPS = 180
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
    world, later = new_world(task, balls, pushes), later or {}
    placed = list(balls)
    states: list[list[float]] = []
    streaks: list[int] = []
    points: list[tuple[float, ...]] = []
    touches = []
    streak, resting, touching = 0, False, False
    for frame in range(steps + 1):
        if frame:
            if not resting:
                if contacts:
                    touches = world.step_with_contacts()
                else:
                    world.step(1)
                touching = world.touching(*task.goal)
            streak = streak + 1 if touching else 0
        for added in later.get(frame, ()):
            world.add_ball(added)
            placed.append(added)
            resting = False
        states.append(states[-1] if resting else world.state())
        resting = resting or world.at_rest()
        streaks.append(streak)
        if touches:
            points += [(frame, *touch) for touch in touches]
        if streak == TOUCH_STEPS:
            break
    width = len(states[-1])
    if later:
        states = [state + [np.nan] * (width - len(state)) for state in states]
    table = np.array(states, np.float32).reshape(len(states), -1, 6)
    return Rollout(
        task,
        tuple(placed),
        SOLVED if streak == TOUCH_STEPS else NOT_SOLVED,
        table[..., :3].copy(),
        table[..., 3:].copy(),
        np.array(streaks, np.int16),
        np.array(points, np.float32).reshape(-1, 5),
    )
