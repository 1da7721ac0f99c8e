"""What the rest of Playhead asks of a 2D engine. Everything crosses this interface in scene pixels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..actions import Ball
from ..physics import PX_PER_M


def as_simulated(poses: np.ndarray) -> np.ndarray:
    """(..., 3) poses as PHYRE reports them once a simulation has begun: after a trip through float32 metres."""
    rounded = poses.astype(np.float32)
    rounded[..., :2] = rounded[..., :2] / np.float32(PX_PER_M) * np.float32(PX_PER_M)
    return rounded


class Push(NamedTuple):
    """After the step that makes `frame`, a dynamic body's velocity changes. `row` counts as in `World.state`."""

    frame: int
    row: int
    change_px_s: tuple[float, float]


class AttemptMotion(NamedTuple):
    """Every frame of an attempt, from frame 0."""

    states: np.ndarray  # float32 (frames, bodies, 6), as in `World.state`. A ball is NaN until it is added.
    touch_steps: np.ndarray  # int16 (frames,).
    contacts: np.ndarray  # float32 (n, 5): the frame, the lower and the higher body number, x and y.


class Ending(NamedTuple):
    """How an attempt ends: the same as the last frame of its Rollout."""

    solved: bool
    steps: int
    poses: np.ndarray


class World(Protocol):
    """Bodies in motion. They are numbered as the task gives them, and balls follow."""

    def step(self, count: int) -> None:
        """Advances by `count` sixtieths of a second. How steps are batched changes nothing."""
        ...

    def touching(self, first: int, second: int) -> bool:
        """PHYRE's touch test; `first` is dynamic."""
        ...

    def at_rest(self) -> bool:
        """Whether every dynamic body sleeps, so that no further step changes anything."""
        ...

    def state(self) -> list[float]:
        """x, y, angle and their rates of change per second, for each dynamic body in turn."""
        ...


class Physics(Protocol):
    """One task on one engine. It does not check the balls that it is given, and its shortcuts change no result."""

    releases_interpreter: bool  # Whether other threads run while `solving` works.

    def new_world(self, balls: Sequence[Ball]) -> World:
        """The task before its first step, with the player's balls."""
        ...

    def motion(
        self,
        balls: Sequence[Ball],
        *,
        later: Mapping[int, Sequence[Ball]],
        pushes: Sequence[Push],
        contacts: bool,
        steps: int,
    ) -> AttemptMotion:
        """Plays `steps` steps, or until the task is solved. `later` maps a frame to balls that appear in it."""
        ...

    def glimpses(self, balls: Sequence[Ball], stride: int) -> tuple[bool, np.ndarray]:
        """The verdict, and the poses after steps 1, 1 + stride and so on, as a Rollout has them."""
        ...

    def ending(self, balls: Sequence[Ball]) -> Ending:
        """The verdict and the last frame."""
        ...

    def solves(self, balls: Sequence[Ball], pushes: Sequence[Push] = ()) -> bool:
        """The verdict alone, as soon as it is certain."""
        ...

    def solving(self, balls_px: np.ndarray) -> np.ndarray:
        """The verdict of each attempt of (attempts, balls, 3), whose rows are x, y and radius."""
        ...
