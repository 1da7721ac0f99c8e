"""Whether a Stable-Baselines3 model was trained on normalised observations, and which file holds its normaliser.

A zip keeps the last observation that its model saw, as the model saw it. That shows whether it was normalised, and
only the model's own statistics turn it back into a raw one.

Files are looked for beside the zip, in the folder above and in RL Zoo's subfolder. Where the observation proves
nothing, as for `best_model.zip` beside the statistics of the training's end, a file is used if it is named for the zip,
RL Zoo put it there, or another zip of the same training proves it. So is the only file beside a zip that needs one, if
it has a plain name such as `vecnormalize.pkl`, is from no earlier step, and no zip of another training proves it or has
as good a claim.
"""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium import spaces

from ...core.columns import Array
from ...core.errors import InputError
from ..provenance.overrides import Caveat, Overrides
from ..provenance.zoo import Zoo
from .baselines import SavedModel
from .network import Normaliser
from .normalisers import (
    STEP_NAME,
    MissingNormaliserError,
    Statistics,
    missing_normaliser,
    normalisers_near,
    read_statistics,
)
from .pickles import explaining_damage

_SLACK = 1e-6  # Observations are kept as float32.
_TELLING_FLOORS = 8  # With fewer numbers that cannot be negative, a normalised observation could pass for a raw one.
_MOST_NEIGHBOURS = 32
_PLAIN_NAME = re.compile(
    r"(vec|env|obs|norm(ali[sz](er?|ation))?|stat(istic)?s|final|last|latest|[-_. ])+", re.IGNORECASE
)
_KEEP_STATISTICS = "To keep them when you train, pickle the wrapper's obs_rms"


@dataclass(frozen=True, eq=False)
class _Traces:
    """What a zip keeps of its observations, a row for each environment, and the bounds of raw ones.

    Attributes:
        last: As the model saw it. Loading a zip with an environment drops it.
        original: Under `VecNormalize`, a raw one: the training's first, or for SAC and TD3 its last. Without, only
            SAC and TD3 have it.
    """

    model: SavedModel
    low: Array
    high: Array
    last: Array | None
    original: Array | None

    @classmethod
    def of(cls, model: SavedModel, low: Array, high: Array) -> "_Traces":
        kept = (model.array(key) for key in ("_last_obs", "_last_original_obs"))
        # Of a stack of observations, the newest comes last.
        return cls(
            model, low, high, *(each if each is None else each.reshape(len(each), -1)[:, -len(low) :] for each in kept)
        )

    def is_outside(self, observations: Array | None) -> bool:
        return observations is not None and bool(self.outside(observations).any())

    def outside(self, observations: Array) -> Array:
        return (observations < self.low - _SLACK) | (observations > self.high + _SLACK)

    @property
    def shows_raw(self) -> bool:
        return self.last is not None and (self.low >= 0).sum() >= _TELLING_FLOORS and not self.is_outside(self.last)

    def fit(self, statistics: Statistics) -> bool | None:
        """Whether they are the model's as it was saved. None if the zip cannot tell."""
        newest, original = statistics.newest, None if self.model.is_on_policy else self.original
        if self.last is None:
            return True if _are_alike(newest, original) else None
        # A callback saves the statistics a step later than the observation.
        answers = [self._fit(each.normaliser, newest, original) for each in (statistics, statistics.before_newest())]
        if True in answers:
            return True
        return None if None in answers else False

    def _fit(self, normaliser: Normaliser, newest: Array | None, original: Array | None) -> bool | None:
        assert self.last is not None
        if any(raw is not None and _are_alike(normaliser(raw), self.last) for raw in (newest, original)):
            return True
        raw, is_whole = self.last * normaliser.std + normaliser.mean, np.abs(self.last) < normaliser.clip - _SLACK
        is_at_floor = is_whole & (np.abs(raw - self.low) < _SLACK)  # As most of a lidar's bins are.
        is_unseen = (self.last == 0) & (self.low == 0)
        if original is not None or (is_whole & self.outside(raw)).any() or (is_unseen & ~is_at_floor).any():
            return False
        return True if (is_at_floor & (normaliser.mean - self.low > 100 * _SLACK)).any() else None


def _are_alike(first: Array | None, second: Array | None) -> bool:
    if first is None or second is None or first.shape != second.shape:
        return False
    return np.allclose(first, second, rtol=1e-4, atol=1e-5)


def normaliser_of(
    model: SavedModel, scene: spaces.Box, zoo: Zoo | None, overrides: Overrides
) -> tuple[Normaliser | None, list[Caveat]]:
    """The normaliser that the model was trained behind, if any. Where the files leave doubt, it refuses."""
    scene_low, scene_high = scene.low.ravel(), scene.high.ravel()
    # For a stack, `VecFrameStack` repeats each bound in its place.
    low, high = (bound.reshape(len(scene_low), -1)[:, 0] for bound in model.observation_bounds)
    traces = _Traces.of(model, np.where(np.isinf(low), scene_low, low), np.where(np.isinf(high), scene_high, high))
    caveats = _check_ranges(traces, np.array([low, high]), np.array([scene_low, scene_high]), overrides)
    is_under_vec_normalize = traces.original is not None or not model.is_on_policy
    if traces.is_outside(traces.original) or (traces.is_outside(traces.last) and not is_under_vec_normalize):
        raise _behind_a_wrapper(model.path, "its last observation lies outside the scene's ranges")
    was_normalised = _was_normalised(traces, zoo)
    if was_normalised is False:
        return None, caveats
    found = _Search(traces, zoo, was_normalised).best()
    return (found[0], caveats + found[1]) if found else (None, caveats)


def needs_normaliser(model: SavedModel, scene: spaces.Box, zoo: Zoo | None) -> bool:
    """Whether the model itself would not be given raw observations."""
    try:
        return normaliser_of(model, scene, zoo, Overrides(plays_any_task=True))[0] is not None
    except MissingNormaliserError:
        return True


def _check_ranges(traces: _Traces, own: Array, scenes: Array, overrides: Overrides) -> list[Caveat]:
    """A wrapper that changes observations mostly changes their space, which the zip keeps. Each is a low and a high."""
    differs, path = ~np.isclose(own, scenes, rtol=1e-5), traces.model.path
    if not differs.any():
        return []
    at = int(differs.any(axis=0).argmax())
    ranges = [f"{bounds[0, at]:g} to {bounds[1, at]:g}" for bounds in (own, scenes)]
    reason = f"number {at} of its observation spans {ranges[0]}, where this scene's spans {ranges[1]}"
    if np.isinf(own[differs]).all() and traces.shows_raw:  # An adapter that only declares no bounds.
        return []
    if differs[0].any() or np.isinf(own[differs]).any():
        raise _behind_a_wrapper(path, reason)
    if not overrides.plays_any_task:
        raise InputError(
            f"{path} was trained on other observations: {reason}. Give the scene the options that it was trained "
            "with, or add ,task=any to the agent to play it here all the same."
        )
    return [Caveat("trained on other observations", f"{path.name} was trained on other observations: {reason}.")]


def _behind_a_wrapper(path: Path, evidence: str) -> InputError:
    return missing_normaliser(
        path,
        f"was trained behind a wrapper such as Gymnasium's NormalizeObservation, since {evidence}. The zip lacks its "
        f"statistics. {_KEEP_STATISTICS}",
    )


def _was_normalised(traces: _Traces, zoo: Zoo | None) -> bool | None:
    """None if nothing shows it."""
    model = traces.model
    if traces.is_outside(traces.last):
        return True
    if traces.shows_raw or (model.is_on_policy and traces.original is None and model.step):
        return False
    is_under_vec_normalize = model.is_on_policy and traces.original is not None
    if zoo is not None and zoo.config and (zoo.config.get("normalize") or not is_under_vec_normalize):
        return zoo.normalises
    return is_under_vec_normalize or None


class _Search:
    """Weighs the normalisers near a model."""

    def __init__(self, traces: _Traces, zoo: Zoo | None, was_normalised: bool | None) -> None:
        self._traces, self._model, self._was_normalised = traces, traces.model, was_normalised
        self._path = path = traces.model.path.absolute()
        self._named = [path.parent / path.stem / "vecnormalize.pkl"]
        if named := STEP_NAME.fullmatch(path.stem):
            self._named.insert(0, path.with_name(f"{named[1]}_vecnormalize_{named[2]}.pkl"))
        if zoo is not None:
            self._named += [zoo.folder / "vecnormalize.pkl", zoo.folder / "vec_normalize.pkl"]
        self._named = list(dict.fromkeys(filter(Path.is_file, self._named)))
        self._doubts: list[str] = []
        self._foreign: list[str] = []

    def best(self) -> tuple[Normaliser | None, list[Caveat]] | None:
        """One that the zip proves, or else the only one that the names, the steps and the other zips allow."""
        read, unreadable = {}, []
        for path in dict.fromkeys([*self._named, *normalisers_near(self._path)]):
            try:
                statistics = read_statistics(path)
            except InputError:
                if path in self._named:
                    raise
                unreadable.append(path)
                continue
            if statistics is not None and statistics.is_bare and statistics.mean.shape == self._traces.low.shape:
                if self._traces.last is None or self._was_normalised:
                    self._doubts.append(f"{path.name} holds only statistics, and not where they were clipped")
                continue
            read[path] = statistics
            if statistics is not None and self._is_proven(statistics):
                return statistics.normaliser, []
        allowed = [path for path, statistics in read.items() if self._allows(path, statistics)]
        allowed = [path for path in allowed if path in self._named][:1] or allowed
        allowed = [path for path in allowed if self._is_named_for_it(path)] or allowed
        rivals = [path for path in unreadable if allowed and path.parent == allowed[0].parent]
        if len(allowed + rivals) > 1 and not self._is_named_for_it(allowed[0]):
            names = ", ".join(each.name for each in (allowed + rivals)[:4])
            raise MissingNormaliserError(
                f"{self._model.path} could go with several normalisers ({names}). Add ,normalizer=FILE to choose one."
            )
        if allowed:
            return self._chosen(allowed[0], read[allowed[0]])
        for path in self._path.parent.glob(f"*_vecnormalize_{self._model.step}_steps.pkl"):  # For a renamed zip.
            with contextlib.suppress(InputError):
                if (statistics := read_statistics(path)) is not None and self._is_proven(statistics):
                    return statistics.normaliser, []
        self._doubts += [f"{path.name} cannot be read" for path in unreadable if path.parent == self._path.parent]
        reasons = "; ".join([*self._doubts, *self._foreign][:3])
        if self._was_normalised:
            reasons = reasons or "no vecnormalize.pkl lies beside it"
            raise missing_normaliser(self._model.path, f"was trained under VecNormalize, but {reasons}")
        if self._doubts:
            raise missing_normaliser(self._model.path, f"may have been trained under VecNormalize, but {reasons}")
        return None

    def _is_proven(self, statistics: Statistics) -> bool:
        return statistics.mean.shape == self._traces.low.shape and self._traces.fit(statistics) is True

    def _is_from_then(self, statistics: Statistics) -> bool:
        return statistics.step == self._model.step

    def _chosen(self, path: Path, statistics: Statistics | None) -> tuple[Normaliser | None, list[Caveat]]:
        if statistics is None or self._is_from_then(statistics):
            return statistics and statistics.normaliser, []
        when = "a later" if statistics.step > self._model.step else "an earlier"
        text = (
            f"{self._path.name} is from step {self._model.step:,}, but its normaliser, {path.name}, is from about step "
            f"{statistics.step:,}. It may play differently than it did then."
        )
        return statistics.normaliser, [Caveat(f"normaliser from {when} step", text)]

    def _allows(self, path: Path, statistics: Statistics | None) -> bool:
        """For one that the zip does not prove. It notes why not."""
        traces, is_named = self._traces, self._is_named_for_it(path)
        folder = self._path.parent
        is_beside = path.parent in (folder, folder / folder.name.rpartition("_")[0])  # RL Zoo's is ENV_1/ENV.
        if statistics is None:
            return not traces.is_outside(traces.last) and (is_named or is_beside)
        if statistics.mean.shape != traces.low.shape:
            self._foreign.append(f"{path.name} is for {statistics.mean.size} numbers")
            return False
        if self._is_from_then(statistics) and traces.fit(statistics) is False:
            self._foreign.append(f"{path.name} is another training's, of as many steps")
            return False
        if path in self._named:
            return True
        if (owner := self._owner_of(path, statistics)) is not None:
            if not owner.continues(self._model):
                self._foreign.append(f"{path.name} belongs to {owner.path.name}, of another training")
            return owner.continues(self._model)
        if is_named:
            return True
        if self._was_normalised and is_beside and self._could_be_its_last(path, statistics):
            if (rival := self._rival_for(path, statistics)) is not None:
                self._doubts.append(f"{path.name} could as well belong to {rival.path.name}, of another training")
            return rival is None
        was_saved_again = traces.last is None and self._model.step > 0
        if self._was_normalised or is_beside or was_saved_again:
            self._doubts.append(f"nothing shows that {path} is its own")
        return False

    def _could_be_its_last(self, path: Path, statistics: Statistics) -> bool:
        """Whether it could be what this training saved at its end, and its name speaks of no other model."""
        last = self._traces.last
        if statistics.step < self._model.step or not _PLAIN_NAME.fullmatch(path.stem):
            return False
        if last is None or statistics.newest is None:
            return True
        # A number whose mean is still 0 has never been anything else.
        return len(last) == statistics.batch_size and not last[:, statistics.mean == 0].any()

    def _is_named_for_it(self, path: Path) -> bool:
        """As `ppo_vecnormalize.pkl` is for `ppo.zip`, unless the name of another zip there fits it better."""
        stems = {self._path.stem, *(each.stem for each in path.parent.glob("*.zip"))}
        held = [stem for stem in stems if re.search(rf"(?<![^\W_]){re.escape(stem)}(?![^\W_])", path.stem)]
        is_beside = path.parent == self._path.parent
        return path in self._named or (is_beside and max(held, key=len, default="") == self._path.stem)

    def _owner_of(self, path: Path, statistics: Statistics) -> SavedModel | None:
        """Another zip that proves the normaliser its own. That is mostly the last one saved."""
        owners = (other for other in self._neighbours(path) if not other.shows_raw and other.fit(statistics))
        return next((other.model for other in owners), None)

    def _rival_for(self, path: Path, statistics: Statistics) -> SavedModel | None:
        """A zip of another training whose claim to a normaliser that none proves is as good."""
        for other in self._neighbours(path):
            model = other.model
            if model.continues(self._model) or self._model.continues(model) or not _was_normalised(other, None):
                continue
            if model.step == statistics.step and other.fit(statistics) is not False:
                return model
            if model.step < statistics.step and not self._is_from_then(statistics):
                return model
        return None

    def _neighbours(self, path: Path) -> Iterator[_Traces]:
        """Of the other zips beside the model or the normaliser, the newest first."""
        zips = {each for folder in (path.parent, self._path.parent) for each in folder.glob("*.zip")} - {self._path}
        for other in sorted(zips, key=_age_of)[:_MOST_NEIGHBOURS]:
            with contextlib.suppress(InputError), explaining_damage(other):
                model = self._model.neighbour(other)
                if model.step and model.observation_bounds[0].size % len(self._traces.low) == 0:
                    yield _Traces.of(model, self._traces.low, self._traces.high)


def _age_of(path: Path) -> int:
    with contextlib.suppress(OSError):  # Trainers delete old checkpoints.
        return -path.stat().st_mtime_ns
    return 0
