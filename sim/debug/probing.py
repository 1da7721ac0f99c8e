"""Reading a hidden thing's place from an agent's memory, with a linear probe that was fitted on other episodes."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.address import short_agent_name
from ..core.columns import Array
from ..core.errors import InputError
from ..core.extras.memory import (
    HELD_OUT_ERROR,
    PROBE_ERROR,
    PROBE_PREFIX,
    PROBED,
    HasTarget,
    HiddenTarget,
    kept_memory,
)
from ..core.learning.luck import chance_of_wins
from ..core.run import Marker, Run
from ..core.scene import Scene
from ..core.text.plurals import counted
from .incidents.observations import flat_observation

FORGETS = "forgets"  # The kind of marker.
LEAST_EPISODES = 5
_HELD_OUT_KEY = "probe_held_out_m"  # In a run's info.
_FOLDS = 5
_SIGN_TEST_LEVEL = 0.05
_RIDGE = 1e-3  # For each row, on numbers of unit variance.
_HIDDEN_STEPS = ((0, 0), (1, 20), (21, 50), (51, 100), (101, None))  # The spans by which errors are reported.
_LEAST_LOST_STEPS = 50
_SMOOTHING_STEPS = 25
_MOST_OBSERVED_NUMBERS = 1000


@dataclass(frozen=True, kw_only=True)
class ProbeErrors:
    """Median distances from the true place in metres, over some steps of held-out episodes.

    Attributes:
        least_hidden_steps, most_hidden_steps: For how long the target had been hidden. 0 is in sight, None no limit.
        memory_m: Of the probe of the memory.
        observation_m: Of a like probe of the observation alone, or None if that is too large to fit one.
        guess_m: Of always naming one place, the other episodes' median.
        memory_helps: Whether the memory's error is below each of the others in more episodes than chance gives.
    """

    least_hidden_steps: int
    most_hidden_steps: int | None
    steps: int
    memory_m: float
    observation_m: float | None
    guess_m: float
    memory_helps: bool


@dataclass(frozen=True, kw_only=True)
class Forgetting:
    """A moment at which the probe, which had been right about a target that is now hidden, went off for long.

    Attributes:
        hidden_steps: For how long the target had been hidden by then.
    """

    frame: int
    hidden_steps: int


@dataclass(frozen=True, kw_only=True)
class ProbeReading:
    """What the probe reads from one run's memory, with a row for each of the `steps` that have one."""

    target: str
    held_out_m: float
    steps: Array
    places_m: Array
    errors_m: Array
    forgettings: tuple[Forgetting, ...]


@dataclass(frozen=True, kw_only=True)
class MemoryProbe:
    """How well one agent's memory tells where a scene's target is.

    Attributes:
        errors: By how long the target had been hidden. Spans that never occurred are left out.
        held_out_m: The median error over all steps.
        lost_beyond_m: The error past which the target counts as lost: half that of a guess while it is in sight.
            None if the probe does not do that well even then.
        readings: By each run's uid. None comes from a probe that was fitted on that run's episode.
    """

    target: str
    episodes: int
    errors: tuple[ProbeErrors, ...]
    held_out_m: float
    lost_beyond_m: float | None
    readings: dict[str, ProbeReading]


class _Rows(NamedTuple):
    """The steps of one run that have a memory and a known place, and the episode that the run is a version of."""

    run: Run
    episode: object
    steps: Array
    memory: Array
    target: HiddenTarget

    @property
    def stints(self) -> list[slice]:
        """The stretches of rows during which the target stayed in one place."""
        starts = sorted({0, *np.flatnonzero(self.target.is_new).tolist()})
        return [slice(start, stop) for start, stop in itertools.pairwise([*starts, len(self.steps)])]

    @property
    def weights(self) -> Array:
        """The weight of each row. Stints count alike, or one long search for a lost target would swamp the rest."""
        lengths = np.array([stint.stop - stint.start for stint in self.stints])
        return np.repeat(1 / np.maximum(lengths, _LEAST_LOST_STEPS), lengths)


class _LinearMap(NamedTuple):
    weights: Array
    offset: Array

    @classmethod
    def fitted(cls, inputs: Array, places_m: Array, shares: Array) -> "_LinearMap":
        """Weighted ridge regression on standardised inputs."""
        shares = shares / shares.sum()
        mean, mean_place = shares @ inputs, shares @ places_m
        spread = np.sqrt(shares @ (inputs - mean) ** 2)
        spread[spread < 1e-6] = np.inf  # A number that never changes says nothing.
        scaled = (inputs - mean) / spread
        weighted = scaled.T * shares
        weights = np.linalg.solve(weighted @ scaled + _RIDGE * np.eye(len(mean)), weighted @ (places_m - mean_place))
        weights /= spread[:, None]
        return cls(weights, mean_place - mean @ weights)

    def __call__(self, inputs: Array) -> Array:
        return inputs @ self.weights + self.offset


def fit_probe(scene: Scene, runs: Sequence[Run]) -> MemoryProbe:
    """Reads every run with a probe that was fitted on the other episodes, and measures its error.

    The runs are of one agent in one scene, and have kept its memory. Branches are read, but not fitted on or measured,
    since they repeat their parent's past and may have been tampered with.
    """
    check_has_target(scene)
    every = [rows for run in runs if len((rows := _rows_of(scene, run, runs)).steps)]
    whole = list({rows.episode: rows for rows in every if rows.run.parent_uid is None}.values())
    if len(whole) < LEAST_EPISODES:
        raise InputError(
            f"A probe is fitted on other episodes, and needs the memory of {short_agent_name(runs[0].agent)} in "
            f"{LEAST_EPISODES} or more. There are {len(whole)}. Add --agent with that agent, to play some more."
        )
    if len({rows.memory.shape[1] for rows in every}) > 1:
        name = short_agent_name(runs[0].agent)
        raise InputError(f"The memory of {name} differs in size from run to run. Keep each network's runs apart.")
    fold_of = {rows.episode: number % _FOLDS for number, rows in enumerate(whole)}
    episodes = np.repeat(np.arange(len(whole)), [len(rows.steps) for rows in whole])
    folds = episodes % _FOLDS
    truth = np.concatenate([rows.target.places_m for rows in whole])
    hidden_steps = np.concatenate([rows.target.hidden_steps for rows in whole])
    weights = np.concatenate([rows.weights for rows in whole])
    maps, errors = _cross_fitted(np.concatenate([rows.memory for rows in whole]), truth, weights, folds)
    observations = _observations(scene, whole)
    control = None if observations is None else _cross_fitted(observations, truth, weights, folds)[1]
    guesses = np.array([np.median(truth[folds != fold], axis=0) for fold in range(_FOLDS)])
    guess_errors = np.linalg.norm(truth - guesses[folds], axis=1)
    rivals = [guess_errors] if control is None else [guess_errors, control]

    def errors_within(least: int, most: int | None) -> ProbeErrors | None:
        chosen = (hidden_steps >= least) & (hidden_steps <= (np.inf if most is None else most))
        if not chosen.any():
            return None
        return ProbeErrors(
            least_hidden_steps=least,
            most_hidden_steps=most,
            steps=int(chosen.sum()),
            memory_m=float(np.median(errors[chosen])),
            observation_m=None if control is None else float(np.median(control[chosen])),
            guess_m=float(np.median(guess_errors[chosen])),
            memory_helps=all(_is_less(errors[chosen], other[chosen], episodes[chosen]) for other in rivals),
        )

    in_sight, limit_m = errors_within(0, 0), None
    if in_sight is not None and in_sight.memory_m < in_sight.guess_m / 2:
        limit_m = in_sight.guess_m / 2
    held_out_m = float(np.median(errors))
    return MemoryProbe(
        target=whole[0].target.name,
        episodes=len(whole),
        errors=tuple(filter(None, itertools.starmap(errors_within, _HIDDEN_STEPS))),
        held_out_m=held_out_m,
        lost_beyond_m=limit_m,
        readings={
            rows.run.uid: _reading(rows, maps[fold_of.get(rows.episode, 0)], held_out_m, limit_m) for rows in every
        },
    )


def check_has_target(scene: Scene) -> None:
    """Raises `InputError` for a scene in which a probe has nothing to look for."""
    if not isinstance(scene, HasTarget):
        raise InputError(
            f"{scene.describe().spec.address} names no goal for a probe to look for, as the Fading tasks do. Its "
            "timeline still shows the memory, and `playhead branch --wipe-memory` shows what that is worth."
        )


def take_reading(run: Run, reading: ProbeReading) -> None:
    """Puts a probe's reading into a run's extras and markers, in place of any earlier one."""
    extras = {
        step: {name: value for name, value in each.items() if not name.startswith(PROBE_PREFIX)}
        for step, each in run.extras.items()
    }
    for step, place, error_m in zip(reading.steps.tolist(), reading.places_m, reading.errors_m, strict=True):
        read = {PROBED: place, PROBE_ERROR: error_m, HELD_OUT_ERROR: reading.held_out_m}
        extras[step] |= {name: np.array(value, np.float32) for name, value in read.items()}
    markers = [marker for marker in run.markers if marker.kind != FORGETS]
    for each in reading.forgettings:
        text = f"The probe of its memory loses {reading.target}, after {counted(each.hidden_steps, 'step')} unseen."
        markers.append(Marker(each.frame, FORGETS, text, "bad"))
    run.info = run.info | {_HELD_OUT_KEY: reading.held_out_m}  # A recording notices this change, and not the extras'.
    run.extras, run.markers = extras, sorted(markers, key=lambda marker: marker.frame)


def _rows_of(scene: Scene, run: Run, family: Sequence[Run]) -> _Rows:
    assert isinstance(scene, HasTarget)
    (steps, memory), target = kept_memory(run), scene.target(run)
    is_known = np.isfinite(target.places_m[steps]).all(axis=1) & np.isfinite(memory).all(axis=1)
    steps = steps[is_known]
    target = HiddenTarget(target.name, *(column[steps] for column in target[1:]))
    return _Rows(run, _episode_of(run, family), steps, memory[is_known], target)


def _episode_of(run: Run, family: Sequence[Run]) -> object:
    """What all versions of one episode share: the seed, or without one the uid of the first ancestor."""
    if run.seed is not None:
        return run.seed
    parents, uid = {each.uid: each.parent_uid for each in family}, run.uid
    while (parent_uid := parents.pop(uid, None)) is not None:
        uid = parent_uid
    return uid


def _cross_fitted(inputs: Array, truth: Array, weights: Array, folds: Array) -> tuple[list[_LinearMap], Array]:
    """For each fold, the map that was fitted on the others. Also each row's error under its own fold's map."""
    maps, errors = [], np.empty(len(truth))
    for fold in range(_FOLDS):
        is_held = folds == fold
        maps.append(_LinearMap.fitted(inputs[~is_held], truth[~is_held], weights[~is_held]))
        errors[is_held] = np.linalg.norm(maps[-1](inputs[is_held]) - truth[is_held], axis=1)
    return maps, errors


def _is_less(errors: Array, others: Array, episodes: Array) -> bool:
    """A one-sided sign test of whether the first errors are the smaller. Each episode counts once, by its medians."""
    wins = [np.median(errors[episodes == each]) < np.median(others[episodes == each]) for each in np.unique(episodes)]
    return chance_of_wins(int(sum(wins)), len(wins)) < _SIGN_TEST_LEVEL


def _observations(scene: Scene, whole: Sequence[_Rows]) -> Array | None:
    """What the agent saw at each row, or None for an image."""

    def seen(run: Run, step: int) -> Array:
        return flat_observation(scene, scene.recall(run, run.start_frame(step)))

    if not 0 < len(seen(whole[0].run, 0)) <= _MOST_OBSERVED_NUMBERS:
        return None
    return np.array([seen(rows.run, step) for rows in whole for step in rows.steps.tolist()], np.float64)


def _reading(rows: _Rows, probe: _LinearMap, held_out_m: float, limit_m: float | None) -> ProbeReading:
    """Reads one run's memory. With no `limit_m`, the probe is too poor to tell when the target is lost."""
    places_m = probe(rows.memory)
    errors_m = np.linalg.norm(places_m - rows.target.places_m, axis=1)
    return ProbeReading(
        target=rows.target.name,
        held_out_m=held_out_m,
        steps=rows.steps,
        places_m=places_m,
        errors_m=errors_m,
        forgettings=() if limit_m is None else tuple(_forgettings(rows, errors_m, limit_m)),
    )


def _forgettings(rows: _Rows, errors_m: Array, limit_m: float) -> Iterator[Forgetting]:
    """Yields the moment in each stint, if any, from which the probe stays further off than `limit_m`."""
    hidden_steps = rows.target.hidden_steps
    for stint in rows.stints:
        at = _first_loss(_smoothed(errors_m[stint]) > limit_m, hidden_steps[stint] > 0)
        if at is not None:
            frame = rows.run.start_frame(int(rows.steps[stint][at]))
            yield Forgetting(frame=frame, hidden_steps=int(hidden_steps[stint][at]))


def _smoothed(errors_m: Array) -> Array:
    """A running median, which removes a reading's jitter and leaves a jump where it is."""
    padded = np.pad(errors_m, _SMOOTHING_STEPS // 2, "reflect")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, _SMOOTHING_STEPS), axis=1)


def _first_loss(is_off: Array, is_hidden: Array) -> int | None:
    """Within a stint, the first step from which the probe stays off for long. It must have been mostly right before.

    Without that, a lost agent's probe would seem to forget each time that it had passed the target by chance.
    """
    for at in np.flatnonzero(is_off[1:] & ~is_off[:-1]) + 1:
        if is_off[at : at + _LEAST_LOST_STEPS].sum() == _LEAST_LOST_STEPS:
            had_it = is_off[:at].sum() < min(at / 2, _LEAST_LOST_STEPS)
            return int(at) if had_it and is_hidden[at] else None
    return None
