"""Files that hold an observation normaliser: `VecNormalize`'s, SafePO's, and a pickled `RunningMeanStd`."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from .network import Normaliser
from .pickles import WAY_OUT, array_of, explaining_damage, read_pickle
from .tensors import read_whole

STEP_NAME = re.compile(r"(.*)_([0-9]+_steps)")  # As `CheckpointCallback` names its files.
_MOST_NEARBY = 64


@dataclass(frozen=True, eq=False)
class Statistics:
    """The running mean and variance of `count` observations.

    Attributes:
        newest: The last batch of raw observations, a row for each environment, where the file has it.
    """

    mean: Array
    variance: Array
    count: float
    epsilon: float = 1e-8
    clip: float = math.inf
    newest: Array | None = None

    @property
    def normaliser(self) -> Normaliser:
        return Normaliser(self.mean, np.sqrt(self.variance + self.epsilon), self.clip)

    @property
    def batch_size(self) -> int:
        return 1 if self.newest is None else len(self.newest)

    @property
    def step(self) -> int:
        """Of the training. The first reset counts as an observation too."""
        return round(self.count) - self.batch_size

    def before_newest(self) -> "Statistics":
        """As they were a step earlier."""
        if self.newest is None or (count := self.count - len(self.newest)) < 0.5:
            return self
        size, batch_mean = len(self.newest), self.newest.mean(axis=0)
        mean = (self.count * self.mean - size * batch_mean) / count
        between = (batch_mean - mean) ** 2 * count * size / self.count
        variance = (self.count * self.variance - size * self.newest.var(axis=0) - between) / count
        return Statistics(mean, np.maximum(variance, 0), count, self.epsilon, self.clip)


def read_statistics(path: Path) -> Statistics | None:
    """None for a `VecNormalize` that normalised only rewards."""
    with explaining_damage(path):
        saved = read_pickle(path, read_whole(path))
        state = (saved["Normalizer"] if isinstance(saved, dict) else saved).state
        if not state.get("norm_obs", True):
            return None
        running = state["obs_rms"].state if "obs_rms" in state else state
        mean, variance = array_of(running["mean"]).ravel(), array_of(running["var"]).ravel()
        count = float(array_of(running.get("count", 0)))
        if mean.shape != variance.shape or not np.isfinite([*mean, *variance, count]).all() or variance.min() < 0:
            raise InputError(f"{path} holds statistics that no observations can have. Choose an earlier checkpoint.")
        if "obs_rms" not in state:
            return Statistics(mean, variance, count)
        newest = None if state.get("old_obs") is None else array_of(state["old_obs"]).astype(np.float64)
        newest = newest.reshape(-1, len(mean)) if newest is not None and newest.size else None
        epsilon, clip = (float(array_of(state[key])) for key in ("epsilon", "clip_obs"))
        return Statistics(mean, variance, count, epsilon, clip, newest)


def normalisers_near(path: Path) -> list[Path]:
    """The files that are named as normalisers, the nearest first: beside a model, below it, and above it.

    RL Zoo keeps one in a subfolder, and checkpoints often have a folder of their own. Those named for a step are left
    out.
    """
    folder = path.absolute().parent
    places = (folder.glob("*.pkl"), folder.glob("*/vecnormalize.pkl"), folder.parent.glob("*.pkl"))
    found = [each for place in places for each in sorted(place) if "norm" in each.name.lower()]
    return [each for each in found if not STEP_NAME.fullmatch(each.stem)][:_MOST_NEARBY]


def missing_normaliser(path: Path, reason: str) -> InputError:
    return InputError(
        f"The observation normaliser is missing: {path} {reason}. Add ,normalizer=FILE to the agent to name it, or "
        f",normalizer=none to play on raw observations. {WAY_OUT}"
    )
