"""Files that hold an observation normaliser: `VecNormalize`'s, SafePO's, a pickled `RunningMeanStd`, and an NPZ."""

import contextlib
import io
import itertools
import math
import os
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ..provenance.places import holds_only_models
from .network import Normaliser
from .pickles import WAY_OUT, Made, array_of, explaining_damage, read_pickle
from .tensors import open_zip, read_member, read_whole

STEP_NAME = re.compile(r"(.*)_([0-9]+_steps)")  # As `CheckpointCallback` names its files.
_MOST_NEARBY = 64
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".p", ".joblib", "")
_CLASS_NAMES = re.compile(rb"VecNormalize|RunningMeanStd")
_HEAD_BYTES = 256  # A pickle names its class first.
_ARRAY_NAME = re.compile(r"(?:obs_|running_)?(mean|var|std|count|epsilon|clip)(?:_obs)?\.npy")


class MissingNormaliserError(InputError):
    """A policy was trained behind a normaliser, or may have been, and no file is known to be it."""


@dataclass(frozen=True, eq=False)
class Statistics:
    """The running mean and variance of `count` observations.

    Attributes:
        newest: The last batch of raw observations, a row for each environment, where the file has it.
        reward_scale, reward_clip: As a `Normaliser` has them.
        is_raw: For a dict of which only some keys were normalised, whether each number was left as it is.
    """

    mean: Array
    variance: Array
    count: float
    epsilon: float = 1e-8
    clip: float = math.inf
    newest: Array | None = None
    reward_scale: float | None = None
    reward_clip: float | None = None
    is_raw: Array | None = None

    @property
    def normaliser(self) -> Normaliser:
        mean, std, clip = self.mean, np.sqrt(self.variance + self.epsilon), self.clip
        if (is_raw := self.is_raw) is not None:
            mean, std, clip = np.where(is_raw, 0.0, mean), np.where(is_raw, 1.0, std), np.where(is_raw, np.inf, clip)
        return Normaliser(mean, std, clip, reward_scale=self.reward_scale, reward_clip=self.reward_clip)

    @property
    def is_bare(self) -> bool:
        """Whether they were saved without their wrapper's settings."""
        return self.newest is None and math.isinf(self.clip)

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
        return Statistics(mean, np.maximum(variance, 0), count, self.epsilon, self.clip, is_raw=self.is_raw)


def read_statistics(path: Path) -> Statistics | None:
    """None for a `VecNormalize` that normalised only rewards."""
    with explaining_damage(path):
        state = _arrays_in(path) if path.suffix.lower() == ".npz" else _pickled_in(path)
        if not state.get("norm_obs", True):
            return None
        if isinstance(state.get("obs_rms"), dict):
            state = _with_keys_joined(state)
        running = state["obs_rms"].state if "obs_rms" in state else state
        mean, variance = array_of(running["mean"]).ravel(), array_of(running["var"]).ravel()
        count = float(array_of(running.get("count", 0)))
        if mean.shape != variance.shape or not np.isfinite([*mean, *variance, count]).all() or variance.min() < 0:
            raise InputError(f"{path} holds statistics that no observations can have. Choose an earlier checkpoint.")
        if "obs_rms" not in state:
            epsilon, clip = float(array_of(state.get("epsilon", 1e-8))), float(array_of(state.get("clip", math.inf)))
            return Statistics(mean, variance, count, epsilon, clip)
        newest = None if state.get("old_obs") is None else array_of(state["old_obs"]).astype(np.float64)
        newest = newest.reshape(-1, len(mean)) if newest is not None and newest.size else None
        epsilon, clip = (float(array_of(state[key])) for key in ("epsilon", "clip_obs"))
        return Statistics(
            mean, variance, count, epsilon, clip, newest, *_reward_rule(state, epsilon), state.get("is_raw")
        )


def _with_keys_joined(state: dict[str, Any]) -> dict[str, Any]:
    """The `VecNormalize` of a dict, as if its boxes were one row, in the order of their keys and without raw images."""
    by_key, means, variances, is_raw, newest = state["obs_rms"], [], [], [], []
    for key, space in sorted(state["observation_space"].state["spaces"].items()):
        if space.kind != "Box":
            continue
        low, high = array_of(space.state["low"]), array_of(space.state["high"])
        if low.ndim == 3 and low.dtype == np.uint8 and not low.any() and (high == 255).all():
            continue
        running = by_key[key].state if key in by_key else {"mean": np.zeros(low.size), "var": np.ones(low.size)}
        means.append(array_of(running["mean"]))
        variances.append(array_of(running["var"]))
        is_raw.append(np.full(low.size, key not in by_key))
        if isinstance(state.get("old_obs"), dict):
            newest.append(array_of(state["old_obs"][key]).reshape(-1, low.size))
    joined = {
        "mean": np.concatenate(means, axis=None),
        "var": np.concatenate(variances, axis=None),
        "count": next(iter(by_key.values())).state["count"],
    }
    return state | {
        "obs_rms": Made("RunningMeanStd", (), joined),
        "old_obs": np.concatenate(newest, axis=1) if newest else None,
        "is_raw": np.concatenate(is_raw),
    }


def _reward_rule(state: dict[str, Any], epsilon: float) -> tuple[float | None, float | None]:
    """The factor by which a `VecNormalize` multiplied rewards, and where it clipped them. None is for unknown."""
    if not state.get("norm_reward", True):
        return 1.0, None
    if "ret_rms" not in state or "clip_reward" not in state:
        return None, None
    variance, clip = float(array_of(state["ret_rms"].state["var"])) + epsilon, float(array_of(state["clip_reward"]))
    if not (0 < variance < math.inf and clip > 0):
        return None, None
    return variance**-0.5, clip


def _pickled_in(path: Path) -> dict[str, Any]:
    saved = read_pickle(path, read_whole(path))
    if isinstance(saved, dict):
        saved = saved.get("Normalizer", saved.get("obs_rms", saved))
    return saved if isinstance(saved, dict) else saved.state


def _arrays_in(path: Path) -> dict[str, Any]:
    archive = open_zip(path, read_whole(path))
    named = {found[1]: name for name in archive.namelist() if (found := _ARRAY_NAME.fullmatch(name))}
    arrays = {key: np.load(io.BytesIO(read_member(archive, name))).astype(np.float64) for key, name in named.items()}
    return arrays if "var" in arrays else {**arrays, "var": arrays["std"] ** 2, "epsilon": 0.0}


def normalisers_near(path: Path) -> list[Path]:
    """The files that are normalisers by their name or their content: beside a model, below it, and above it.

    RL Zoo keeps one in a subfolder, and checkpoints often have a folder of their own. Those named for a step are left
    out.
    """
    folder = path.absolute().parent
    places = [folder.glob("*"), folder.glob("*/vecnormalize.pkl"), folder.parent.glob("*")]
    if holds_only_models(folder):
        places.append(folder.parent.glob("*/*.pkl"))
    near = dict.fromkeys(each for place in places for each in sorted(filter(_may_be_normaliser, place)))
    named_first = sorted(near, key=lambda each: not _is_named_so(each))
    found = (each for each in named_first if is_normaliser(each))
    return list(itertools.islice(found, _MOST_NEARBY))


def is_normaliser(path: Path) -> bool:
    """By its name, or by a glance at its content."""
    return _may_be_normaliser(path) and (_is_named_so(path) or _looks_like_one(path))


def _may_be_normaliser(path: Path) -> bool:
    is_of_its_kind = path.suffix.lower() in (*_PICKLE_SUFFIXES, ".npz") and not STEP_NAME.fullmatch(path.stem)
    return is_of_its_kind and not path.name.startswith(".") and os.path.isfile(path)  # noqa: PTH113 (it never raises)


def _is_named_so(path: Path) -> bool:
    return path.suffix.lower() in (".pkl", ".pickle") and bool(re.search("norm|obs_?rms", path.name.lower()))


def _looks_like_one(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile), path.open("rb") as file:
        if path.suffix.lower() != ".npz":
            head = file.read(_HEAD_BYTES)
            return head.startswith(b"\x80") and bool(_CLASS_NAMES.search(head))
        keys = {found[1] for name in zipfile.ZipFile(file).namelist() if (found := _ARRAY_NAME.fullmatch(name))}
        return "mean" in keys and bool(keys & {"var", "std"})
    return False


def missing_normaliser(path: Path, reason: str) -> InputError:
    return MissingNormaliserError(
        f"The observation normaliser is missing: {path} {reason}. Add ,normalizer=FILE to the agent to name it, or "
        f",normalizer=none to play on raw observations. {WAY_OUT}"
    )
