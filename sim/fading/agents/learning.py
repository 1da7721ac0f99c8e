"""Learning a gait with an evolution strategy. It needs NumPy only.

The gaits in `assets/agents/` come from these commands, in 2.1, 1.2 and 1.2 CPU-minutes:

    playhead train fading/doggo-easy0 --agent gait --set steps=150
    playhead train fading/ant-easy0 --agent gait --set steps=50
    playhead train fading/ant-easy0,release=1.0.0 --agent gait --set steps=50

Doggo is slow in reverse, and the light Ant of release 1.0.0 falls in 6 of 20 episodes.
"""

import cmath
import math
from pathlib import Path

import numpy as np

from ... import registry
from ...core.address import check_number, check_option_names
from ...core.columns import Array
from ...core.errors import InputError
from ...core.learning import TrainRequest
from ...core.progress import Work
from ...learning.training import TrainingSession
from ...policies.trained import write_agent
from ..setups import SIMULATOR_NAME, task_of
from ..world.layout import Layout
from ..world.physics import FadingWorld
from ..world.rules import ROBOTS
from ..world.task import FadingTask
from .gait import LEGS, parameter_count
from .steering import Steering

_FIRST_SPREAD = 0.18
_LEAST_SPREAD = 0.03
_CHASE_STEPS = 35
_KEY_STEPS = 12
_TARGET_M = 3.0
_FALL_PENALTY = 1.5
_EMPTY_FLOOR = Layout((0.0, 0.0, 0.0), (50.0, 50.0, 0.0))


class _FellError(Exception):
    pass


class GaitTest:
    """Scores a gait, roughly in metres: it chases two far targets, backs up, turns on the spot and stops."""

    def __init__(self, task: FadingTask) -> None:
        self._task = FadingTask(task.robot, layout=_EMPTY_FLOOR, release=task.release)
        self._world = FadingWorld(self._task)
        self._score = 0.0

    def score(self, parameters: Array, seed: int) -> float:
        steering, random = Steering(self._task, parameters), np.random.default_rng(seed)
        self._world.reset(seed)
        self._score = 0.0
        try:
            self._chase(steering, random.uniform(-1.0, 1.0))
            moved, turned = self._hold(steering, -1.0, 0.0)
            self._score += -0.6 * moved.real - 0.1 * abs(turned)
            side = random.choice([-1.0, 1.0])
            moved, turned = self._hold(steering, 0.0, side)
            self._score += 0.4 * min(side * turned, 2.0) - 0.3 * abs(moved)
            self._chase(steering, -side * random.uniform(0.8, 2.2))
            self._score -= 0.5 * abs(self._hold(steering, 0.0, 0.0, _KEY_STEPS // 2)[0])
        except _FellError:
            return 0.5 * self._score - _FALL_PENALTY
        return self._score

    def _pose(self) -> tuple[complex, float]:
        world = self._world
        return complex(*world.position[:2]), world.yaw + ROBOTS[world.task.robot].forward_yaw

    def _step(self, action: Array) -> None:
        upright = self._world.rotation[8]
        if self._world.step(action).terminated or upright < 0.5:
            raise _FellError
        self._score -= 0.25 * (1 - upright)

    def _chase(self, steering: Steering, bearing: float) -> None:
        start, heading = self._pose()
        target = start + cmath.rect(_TARGET_M, heading + bearing)
        seen = cmath.rect(_TARGET_M, bearing)
        for _ in range(_CHASE_STEPS):
            self._step(steering.go_to(self._world.observe(), (seen.real, seen.imag)))
            place, heading = self._pose()
            seen = (target - place) * cmath.rect(1.0, -heading)
        self._score += _TARGET_M - abs(seen) + 0.3 * (abs(bearing) - abs(cmath.phase(seen)))

    def _hold(self, steering: Steering, forward: float, turn: float, steps: int = _KEY_STEPS) -> tuple[complex, float]:
        """How far the robot moves, in the frame that it starts in, and how far it turns."""
        start, first_heading = self._pose()
        place, heading, turned = start, first_heading, 0.0
        for _ in range(steps):
            self._step(steering.drive(self._world.observe(), forward, turn))
            place, new_heading = self._pose()
            turned, heading = turned + math.remainder(new_heading - heading, math.tau), new_heading
        return (place - start) * cmath.rect(1.0, -first_heading), turned


def train_gait(request: TrainRequest) -> Work[Path]:
    """Each generation tries mirrored pairs around the mean on one seed, and moves to a weighted mean of the best."""
    task = task_of(registry.resolve(request.target))
    if task.robot not in LEGS:
        raise InputError(f"{task.robot} has wheels and needs no gait. Train fading/doggo-easy0 or fading/ant-easy0.")
    check_option_names(request.options, ("steps", "pairs"))
    pairs = check_number("The option pairs", request.options.get("pairs", 16), 2, 1000, whole=True)
    training = TrainingSession(request, minutes=3, x_name="generations", y_name="gait score")
    count, trial = parameter_count(task.robot), GaitTest(task)
    mean = training.arrays.get("mean", np.zeros(count))
    spread = training.arrays.get("spread", np.full(count, _FIRST_SPREAD))
    weights = np.log(pairs + 0.5) - np.log(np.arange(1, pairs + 1))
    weights /= weights.sum()
    while not training.is_over:
        # A generation's randomness depends on its number alone, so a resumed run goes on as an unbroken one would.
        random = np.random.default_rng([request.seed, training.steps])
        half, seed = random.standard_normal((pairs, count)), int(random.integers(2**32))
        noise = np.concatenate([half, -half])
        scores = np.array([trial.score(mean + spread * row, seed) for row in noise])
        best = noise[np.argsort(-scores)[:pairs]]
        mean = mean + spread * (weights @ best)
        spread = np.maximum(_LEAST_SPREAD, 0.992 * spread * np.sqrt(0.95 + 0.05 * weights @ best**2))
        training.steps += 1
        training.log(float(scores.mean()))
        if training.is_save_due:
            training.save({"mean": mean, "spread": spread})
        yield training.progress()
    training.save({"mean": mean, "spread": spread})
    path = request.folder / "gait.npz"
    write_agent(path, SIMULATOR_NAME, {**training.facts(), "robot": task.robot}, {"gait": mean})
    return path
