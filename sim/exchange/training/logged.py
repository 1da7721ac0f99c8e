"""What a training logged as its return, at the step of one of its checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from ...core.learning import Curve, TrainingCheckpoint
from .curves import ABANDONED_FACT, LOG_FACT, place_of
from .folder import Training
from .logs import EVALUATION_RETURNS, TRAINING_RETURNS

BY_EPISODE = ("episode return", "charts/episodic_return")
_EPISODES = 20
_NEIGHBOURS = 2  # On each side, for the spread of a curve of means.
_EVALUATED_WITHIN = 0.02  # Of the checkpoint's step. An evaluation from further off is another policy's.


@dataclass(frozen=True)
class Logged:
    """A return that a training logged.

    Attributes:
        name: Its curve.
        step: That of the point nearest the checkpoint.
        value: For a curve of single episodes, the mean of the last 20.
        spread: The standard deviation of those episodes, or of the points around it.
        cost: The cost logged with it, if any.
    """

    name: str
    step: int
    value: float
    spread: float
    cost: float | None


def logged_return(training: Training, checkpoint: TrainingCheckpoint) -> Logged | None:
    """Prefers the training's own evaluation. None unless exactly one log of this checkpoint's reaches its step."""
    if (step := checkpoint.step) is None:
        return None
    curves = curves_of_checkpoint(training, checkpoint)
    for name, cost_name in (EVALUATION_RETURNS | TRAINING_RETURNS).items():
        named = [each for each in curves if each.y_name == name]
        if not any(each.x[-1] >= step for each in named):  # It may be from before a restart that has not come as far.
            named += [each for each in curves if each.facts.get(ABANDONED_FACT) == name and each.x[-1] >= step]
        near = [each for each in named if _reaches(each, step, name in EVALUATION_RETURNS)]
        abandoned = [each for each in near if ABANDONED_FACT in each.facts]
        if (curve := _closest(abandoned or near, checkpoint)) is not None:
            cost_name += curve.y_name.removeprefix(name)
            costs = [each for each in curves if each.y_name == cost_name]
            own_costs = [each for each in costs if each.facts[LOG_FACT] == curve.facts[LOG_FACT]]
            return _logged(curve, own_costs, step, name in BY_EPISODE)
    return None


def _logged(curve: Curve, costs: Sequence[Curve], step: int, is_by_episode: bool) -> Logged:
    at = _nearest(curve, step)
    value, spread = _value_at(curve, at, is_by_episode)
    cost = next((each for each in costs if curve.x[at] in each.x), None)
    cost_value = None if cost is None else _value_at(cost, _nearest(cost, step), is_by_episode)[0]
    return Logged(curve.y_name, int(curve.x[at]), value, spread, cost_value)


def _value_at(curve: Curve, at: int, is_by_episode: bool) -> tuple[float, float]:
    """With its spread."""
    if is_by_episode:
        episodes = curve.y[max(at + 1 - _EPISODES, 0) : at + 1]
        return float(np.mean(episodes)), float(np.std(episodes))
    return curve.y[at], float(np.std(curve.y[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]))


def _nearest(curve: Curve, step: int) -> int:
    return int(np.abs(np.subtract(curve.x, step)).argmin())


def _reaches(curve: Curve, step: int, is_evaluation: bool) -> bool:
    """A training's own episodes come at intervals, and a checkpoint may lie anywhere in one."""
    gaps = np.diff(np.unique(curve.x))
    interval = np.median(gaps) if len(gaps) and not is_evaluation else 0.0
    return abs(curve.x[_nearest(curve, step)] - step) <= max(interval, _EVALUATED_WITHIN * step)


def curves_of_checkpoint(training: Training, checkpoint: TrainingCheckpoint) -> list[Curve]:
    """The curves of a checkpoint's own training: those in a folder above it, or no closer to another checkpoint."""
    is_own = {}
    for log in {curve.facts[LOG_FACT] for curve in training.curves}:
        depth = _shared_depth(log, checkpoint)
        is_above = depth == len(place_of(PurePosixPath(log)).parts)
        is_own[log] = is_above or all(_shared_depth(log, other) <= depth for other in training.checkpoints)
    return [curve for curve in training.curves if is_own[curve.facts[LOG_FACT]] and curve.x_name == "step"]


def checkpoints_beside(training: Training, checkpoint: TrainingCheckpoint) -> list[TrainingCheckpoint]:
    """The checkpoints that share a log with this one, and so are of its training. It is among them."""

    def logs_of(member: TrainingCheckpoint) -> set[str]:
        """The logs of a checkpoint's own training."""
        return {curve.facts[LOG_FACT] for curve in curves_of_checkpoint(training, member)}

    own_logs = logs_of(checkpoint)
    by_folder = {each.path.parent: each for each in training.checkpoints}
    folders = {folder for folder, member in by_folder.items() if logs_of(member) & own_logs}
    return [each for each in training.checkpoints if each.path.parent in folders]


def _closest(curves: Sequence[Curve], checkpoint: TrainingCheckpoint) -> Curve | None:
    """None if two are as close."""
    depths = [_shared_depth(curve.facts[LOG_FACT], checkpoint) for curve in curves]
    return curves[depths.index(max(depths))] if curves and depths.count(max(depths)) == 1 else None


def _shared_depth(log: str, checkpoint: TrainingCheckpoint) -> int:
    """How many folders deep a log and a checkpoint lie together."""
    log_parts, own_parts = place_of(PurePosixPath(log)).parts, PurePosixPath(checkpoint.name).parent.parts
    return max(depth for depth in range(len(log_parts) + 1) if log_parts[:depth] == own_parts[:depth])
