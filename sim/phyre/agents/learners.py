"""The learning rules. Each takes one step on the same network, from the same table of outcomes.

DQN reads the whole table. The bandit, A2C and PPO choose attempts by their own scores, and see only those outcomes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.progress import Progress, Work
from ..world.raster import observe
from ..world.simulation import INVALID, SOLVED
from ..world.task import Task
from .network import Adam, Batch, forward, sigmoid
from .sight import Sight

_DQN_TASKS, _DQN_ACTIONS = 64, 8
_ENOUGH_NEAR_MISSES = 8
_PLAYED_TASKS, _CANDIDATES, _ATTEMPTS = 16, 128, 32
_EXPLORATION = 0.5
_ENTROPY_WEIGHT, _VALUE_WEIGHT = 0.02, 0.5
_PPO_EPOCHS, _PPO_CLIP = 3, 0.2
_DECAY = 0.3


class Outcomes(NamedTuple):
    """Some actions on one task, and the status of each."""

    actions: Array
    statuses: Array
    near_misses: int = 0  # How many of the first misses the network itself believed in.


@dataclass(frozen=True, eq=False)
class Lessons:
    """Every valid pair of task and action. A task's pairs lie together, those that solve it first, then near misses."""

    scenes: Array
    balls: Array
    is_mirrored: Array
    starts: Array
    counts: Array
    solutions: Array  # How many of each task's pairs solve it.
    near_misses: Array

    def batch(self, tasks: Array, picks: Array) -> Batch:
        """`picks` has a row for each of `tasks`, of places among that task's pairs."""
        pairs = self.starts[tasks, None] + picks
        return Batch(self.scenes[tasks], self.balls[pairs].astype(np.float32), self.is_mirrored[pairs])

    def rewards(self, tasks: Array, picks: Array) -> Array:
        return (picks < self.solutions[tasks, None]).astype(np.float32)


def prepare(tasks: Sequence[Task], outcomes: Sequence[Outcomes]) -> Work[Lessons]:
    """Looks at each task once. Each needs a valid action among its outcomes."""
    counts = np.array([(each.statuses != INVALID).sum() for each in outcomes])
    solutions = np.array([(each.statuses == SOLVED).sum() for each in outcomes])
    starts = np.cumsum(counts) - counts
    scenes, balls, mirrored = [], np.empty(0), []
    for index, (task, (actions, row, _)) in enumerate(zip(tasks, outcomes, strict=True)):
        if index % 50 == 0:
            yield Progress(index, len(tasks), "Looking at the training tasks")
        sight = Sight(observe(task))
        features, is_mirrored = sight.balls(np.concatenate([actions[row == SOLVED], actions[row < INVALID]]))
        if index == 0:
            balls = np.empty((counts.sum(), *features.shape[1:]), np.float16)
        balls[starts[index] : starts[index] + counts[index]] = features
        scenes.append(sight.scene())
        mirrored.append(is_mirrored)
    near_misses = np.array([each.near_misses for each in outcomes])
    return Lessons(np.array(scenes), balls, np.concatenate(mirrored), starts, counts, solutions, near_misses)


def classify(adam: Adam, batch: Batch, solved: Array, shares: Array | float, rate: float, decay: float = 0.0) -> float:
    """One step of binary cross-entropy, in which each pair counts for its share. Returns the loss before it."""
    logits, _, gradients = forward(adam.weights, batch)
    adam.step(gradients((sigmoid(logits) - solved) * shares), rate, decay)
    return float(((np.logaddexp(0, logits) - solved * logits) * shares).sum())


def dqn_step(adam: Adam, lessons: Lessons, rng: np.random.Generator, rate: float) -> float:
    """Classifies a batch that is half solutions, and up to a quarter near misses. Returns the loss."""
    # A task with a single known solution would otherwise have it learnt by heart.
    odds = np.sqrt(np.minimum(lessons.solutions, 16))
    tasks = rng.choice(len(odds), _DQN_TASKS, p=odds / odds.sum())
    solutions, counts = lessons.solutions[tasks, None], lessons.counts[tasks, None]
    good, bad = rng.random((2, _DQN_TASKS, _DQN_ACTIONS // 2))
    misses = counts - solutions
    if (near := lessons.near_misses[tasks, None]).any():
        misses = np.where(rng.random(bad.shape) < np.minimum(near / _ENOUGH_NEAR_MISSES, 1) / 2, near, misses)
    picks = np.hstack([good * solutions, np.minimum(solutions + bad * misses, counts - 1)]).astype(int)
    return classify(adam, lessons.batch(tasks, picks), lessons.rewards(tasks, picks), 1 / picks.size, rate, _DECAY)


def _offer(lessons: Lessons, rng: np.random.Generator) -> tuple[Array, Array]:
    """Random tasks, and random valid actions to choose from in each."""
    tasks = rng.integers(len(lessons.counts), size=_PLAYED_TASKS)
    return tasks, rng.integers(lessons.counts[tasks, None], size=(_PLAYED_TASKS, _CANDIDATES))


def bandit_step(adam: Adam, lessons: Lessons, rng: np.random.Generator, rate: float) -> float:
    """Epsilon-greedy: tries its best candidates and some at random, and fits their rewards. Returns the mean reward."""
    tasks, offered = _offer(lessons, rng)
    best = np.argsort(-forward(adam.weights, lessons.batch(tasks, offered)).logits, axis=1)[:, :_ATTEMPTS]
    at_random = rng.integers(_CANDIDATES, size=best.shape)
    picks = np.take_along_axis(offered, np.where(rng.random(best.shape) < _EXPLORATION, at_random, best), axis=1)
    rewards = lessons.rewards(tasks, picks)
    classify(adam, lessons.batch(tasks, picks), rewards, 1 / picks.size, rate, _DECAY)
    return float(rewards.mean())


def _log_policy(logits: Array) -> Array:
    shifted = np.maximum(logits - logits.max(axis=1, keepdims=True), -40)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _actor_critic_step(adam: Adam, lessons: Lessons, rng: np.random.Generator, rate: float, epochs: int) -> float:
    """Samples one-step episodes from a softmax over the candidates. Returns their mean reward.

    In the first epoch every ratio is 1 and nothing is clipped, so one epoch is A2C and several are PPO.
    """
    tasks, offered = _offer(lessons, rng)
    batch, rewards = lessons.batch(tasks, offered), lessons.rewards(tasks, offered)
    result = forward(adam.weights, batch)
    old = _log_policy(result.logits)
    chances = np.exp(old.astype(np.float64))
    tried = rng.multinomial(_ATTEMPTS, chances / chances.sum(axis=1, keepdims=True)) / _ATTEMPTS
    returns = (tried * rewards).sum(axis=1)
    advantages = tried * (rewards - result.values[:, None])
    for epoch in range(epochs):
        result = forward(adam.weights, batch) if epoch else result
        log_policy = _log_policy(result.logits)
        policy, ratios = np.exp(log_policy), np.exp(log_policy - old)
        pull = np.where(np.sign(advantages) * (ratios - 1) > _PPO_CLIP, 0, advantages * ratios)
        entropy = -(policy * log_policy).sum(axis=1, keepdims=True)
        by_logits = policy * pull.sum(axis=1, keepdims=True) - pull + _ENTROPY_WEIGHT * policy * (log_policy + entropy)
        by_values = _VALUE_WEIGHT * (result.values - returns)
        adam.step(result.gradients(by_logits / len(tasks), by_values / len(tasks)), rate, _DECAY)
    return float(returns.mean())


@dataclass(frozen=True)
class Rule:
    step: Callable[[Adam, Lessons, np.random.Generator, float], float]
    y_name: str
    rate: float
    steps: int  # Its budget, unless the user gives one.


RULES = {
    "dqn": Rule(dqn_step, "loss", 4e-3, 2000),
    "bandit": Rule(bandit_step, "reward", 2e-3, 1000),
    "a2c": Rule(lambda *arguments: _actor_critic_step(*arguments, epochs=1), "reward", 1e-3, 1000),
    "ppo": Rule(lambda *arguments: _actor_critic_step(*arguments, epochs=_PPO_EPOCHS), "reward", 1e-3, 400),
}
