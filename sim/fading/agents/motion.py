"""Where a robot would go under many sequences of commands at once. Points are as in `steering`.

These are rough models, fitted to the robots' own sensor readings. They need only be right until the next plan.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.columns import Array

STAGES = 20

_POINT_STAGE_S = 0.1
_POINT_TOP_SPEED, _POINT_TOP_SPIN = 1.5, 3.0
_POINT_SPEED_KEPT = 0.825  # Over one stage, with no thrust.
_RACECAR_STAGE_S = 0.16
_RACECAR_SPEED_GAIN = 0.14  # The most in one stage, in m/s.
_RACECAR_SPIN_KEPT = 0.72
_RACECAR_CURVATURE = 1.75  # Per metre, at full lock.


class MotionState(NamedTuple):
    velocity: complex
    spin: float
    turn: float  # The last command, which the Racecar's wheels still show.


class Paths(NamedTuple):
    """Complex arrays of (sequences, stages), at the end of each stage."""

    places: Array
    facings: Array
    velocities: Array


class MotionModel(NamedTuple):
    predict: Callable[[MotionState, Array, Array], Paths]  # From `forward` and `turn`, each (sequences, stages).
    stage_steps: int
    cruise_speed: float
    most_turn: float
    body_m: tuple[float, ...]  # Discs along the robot's axis that nearly cover it,
    body_radius_m: float  # and their radius.


def _lag(kept: float) -> tuple[Array, Array]:
    """A first-order lag as (matrix, decay): its outputs are `inputs @ matrix + start * decay`."""
    ages = np.arange(STAGES) - np.arange(STAGES)[:, None]
    return (np.triu(kept ** np.abs(ages)) * (1 - kept)).astype(np.float32), kept ** np.arange(1, STAGES + 1, dtype="f")


_POINT_LAG, _RACECAR_LAG = _lag(_POINT_SPEED_KEPT), _lag(_RACECAR_SPIN_KEPT)


def _directions(angles: Array) -> Array:
    return np.cos(angles) + 1j * np.sin(angles)


def _before(values: Array, start: complex) -> Array:
    """Each stage's value at its start, given those at the ends."""
    earlier = np.roll(values, 1, axis=1)
    earlier[:, 0] = start
    return earlier


def _point(state: MotionState, forward: Array, turn: Array) -> Paths:
    """It turns at once, and slides."""
    turned = turn * (_POINT_TOP_SPIN * _POINT_STAGE_S)
    facings = _directions(turned.cumsum(axis=1) - turned / 2)
    velocities = (_POINT_TOP_SPEED * forward * facings) @ _POINT_LAG[0] + state.velocity * _POINT_LAG[1]
    moves = (velocities + _before(velocities, state.velocity)) * (_POINT_STAGE_S / 2)
    return Paths(moves.cumsum(axis=1), facings, velocities)


def _racecar(state: MotionState, forward: Array, turn: Array) -> Paths:
    """Its heavy rear axle is slow to change speed. With no differential it is slow to turn too, and skids meanwhile."""
    wanted = forward * (1 - 0.3 * turn**2)
    speeds, speed = np.empty_like(forward), np.float32(state.velocity.real)
    for stage in range(STAGES):
        speed = np.minimum(np.maximum(wanted[:, stage], speed - _RACECAR_SPEED_GAIN), speed + _RACECAR_SPEED_GAIN)
        speeds[:, stage] = speed
    ahead = (speeds + _before(speeds, state.velocity.real)) / 2
    steered = ahead * (0.6 * turn + 0.4 * _before(turn, state.turn))
    spins = (_RACECAR_CURVATURE * steered) @ _RACECAR_LAG[0] + state.spin * _RACECAR_LAG[1]
    spins = (spins + _before(spins, state.spin)) / 2
    facings = _directions((spins.cumsum(axis=1) - spins / 2) * _RACECAR_STAGE_S)
    velocities = (ahead + 1j * (0.08 * spins + 0.27 * steered)) * facings
    return Paths(velocities.cumsum(axis=1) * _RACECAR_STAGE_S, facings, velocities)


MOTIONS = {
    "point": MotionModel(_point, 5, 0.9, 1.0, (0.0,), 0.13),
    # Near full lock the front wheels rub, and in reverse they jam.
    "racecar": MotionModel(_racecar, 4, 0.6, 0.8, (-0.1, 0.13), 0.16),
}
