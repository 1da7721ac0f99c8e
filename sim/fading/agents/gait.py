"""A steerable gait: sine waves of joint targets, followed by a position servo.

    target(phase) = rest + max(|forward|, |turn|) * lift(phase) + forward * stride(phase) + turn * twist(phase)

Only one side of the body has parameters. The other mirrors it half a cycle later, with the turn reversed.
"""

import functools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .... import assets
from ...core.columns import Array
from ...core.errors import InputError
from ...policies.trained import read_agent
from ..world.rules import PYPI_RELEASE
from ..world.task import FadingTask


class Legs(NamedTuple):
    """Joints are counted in action order. `rest` and the gains are where a search starts from."""

    side: tuple[int, ...]
    other_side: tuple[int, ...]
    mirror_sign: float
    rest: tuple[float, ...]
    stiffness: float
    damping: float
    speeds: slice
    sines_and_cosines: slice


LEGS = {
    "doggo": Legs(
        (0, 1, 4, 5, 8, 9),
        (3, 2, 7, 6, 11, 10),
        1,
        (0.2, 0.2, 0, 0.9, -0.5, -0.7),
        0.8,
        0.11,
        slice(20, 32),
        slice(32, 56),
    ),
    "ant": Legs((0, 1, 6, 7), (2, 3, 4, 5), -1, (0, 1.1, 0, 1.1), 0.55, 0.09, slice(12, 20), slice(24, 40)),
}
_CYCLE_STEPS = 6.0


def parameter_count(robot: str) -> int:
    """The pace and two gains; then, for each joint of one side, its rest angle and three waves of three numbers."""
    return 3 + 10 * len(LEGS[robot].side)


class Gait:
    """With all parameters at 0 the robot stands still."""

    def __init__(self, robot: str, parameters: Array) -> None:
        if robot not in LEGS or parameters.shape != (parameter_count(robot),) or not (abs(parameters) < 100).all():
            raise InputError(f"These parameters are not a gait for {robot}. Train one with --agent gait.")
        self._legs = legs = LEGS[robot]
        pace, stiffness, damping = np.exp(0.5 * parameters[:3]).tolist()
        self._phase_step = math.tau / _CYCLE_STEPS * pace
        self._stiffness, self._damping = legs.stiffness * stiffness, legs.damping * damping
        own = parameters[3:].reshape(len(legs.side), 10).copy()
        own[:, 0] += legs.rest
        self._weights = np.empty((2 * len(legs.side), 10))
        self._weights[list(legs.side)] = own
        self._weights[list(legs.other_side)] = legs.mirror_sign * own * (1, 1, -1, -1, 1, -1, -1, -1, 1, 1)
        self.phase = 0.0

    def act(self, observation: Array, forward: float, turn: float) -> Array:
        self.phase += self._phase_step
        sin, cos, effort = math.sin(self.phase), math.cos(self.phase), max(abs(forward), abs(turn))
        waves = [1.0, *(size * wave for size in (effort, forward, turn) for wave in (1.0, sin, cos))]
        pairs = observation[self._legs.sines_and_cosines]
        errors = self._weights @ waves - np.arctan2(pairs[::2], pairs[1::2])
        return (self._stiffness * errors - self._damping * observation[self._legs.speeds]).clip(-1.0, 1.0)


def shipped_parameters(task: FadingTask) -> Array:
    is_light = task.robot == "ant" and task.release == PYPI_RELEASE
    return _read(f"fading-{task.robot}{'-light' if is_light else ''}.npz")


@functools.cache
def _read(name: str) -> Array:
    return read_agent(Path(assets.__file__).parent / "agents" / name).arrays["gait"]
