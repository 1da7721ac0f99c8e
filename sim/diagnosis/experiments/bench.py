"""The episodes of a diagnosis. Every condition plays the same seeds in the same order, so its episodes are paired."""

import contextlib
import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ... import registry
from ...core.columns import Array
from ...core.errors import InputError, PlayheadError
from ...core.experiments import Variant
from ...core.progress import Progress, Work
from ...core.run import Run
from ...core.runner import MAX_SEED
from ...debug.breaking import variants_of
from ...debug.workers import SharedPolicy
from ...jobs.cluster import Mapper
from ...jobs.pool import core_count
from ...policies.host import PolicySpec
from ..lapses import outcomes_of
from ..subjects import DiagnosisSubject
from .conditions import Condition, PlayedEpisode, PolicyTraits, play_episodes, replay
from .parts import Seen

RANDOM_POLICY = SharedPolicy(PolicySpec("random"))
ORDINARY = Condition(words="nothing changed")
REPEATED = Condition(words="nothing changed, once more")
AT_RANDOM = Condition(words="random actions", policy=RANDOM_POLICY)
FULL_EPISODES = {ORDINARY: 16, AT_RANDOM: 4}  # So many are kept as runs, with what was seen in them.
MOST_STEPS = 10_000  # A scene may have no time limit.
USUAL_BUDGET = 320  # The probes, the signs and the runs that are shown take the time of some more episodes.
_LEAST_CUT_OFF_STEPS = 1000
_RESET_STEPS = 10  # What starting an episode is taken to cost.
_MOST_BATCH_SEEDS = 6  # A checkpoint is opened anew for each batch, but progress shows only between them.


class _Batch(NamedTuple):
    """Episodes for one worker to play. With `is_needed`, a failure ends the diagnosis and not just one experiment."""

    condition: Condition
    variants: Sequence[Variant]
    most_steps: int
    in_full: bool
    is_needed: bool


class EpisodeBench:
    """Plays episodes under conditions, and keeps how they went.

    Attributes:
        budget: The time that may be spent, in ordinary episodes.
        failures: Why a condition could not be played, for each that could not.
    """

    def __init__(self, subject: DiagnosisSubject, mapper: Mapper, *, first_seed: int) -> None:
        """Takes the mapper that shares the episodes out."""
        self.scene, self.policy, self.mapper = registry.build(subject.spec), SharedPolicy(subject.policy), mapper
        self.variants = variants_of(self.scene)
        self.budget = USUAL_BUDGET
        self.failures: dict[Condition, str] = {}
        self._first_seed = first_seed
        self._addresses = [address for family in subject.templates for address in family.addresses]
        self._variant_at = functools.cache(self._draw_variant)
        self._episodes: dict[Condition, list[PlayedEpisode]] = {}
        self._fatal_failures: list[str] = []
        self._stand_ins: dict[Condition, Condition] = {}
        self._replays: dict[tuple[Condition, int], Run] = {}

    @property
    def traits(self) -> PolicyTraits:
        """What the policy says of itself."""
        return self.episodes(ORDINARY)[0].traits

    @property
    def runs(self) -> list[Run]:
        """The ordinary episodes that were kept in full."""
        return [episode.run for episode in self.episodes(ORDINARY) if episode.run is not None]

    @property
    def played_count(self) -> int:
        """The number of episodes played so far."""
        return sum(map(len, self._episodes.values()))

    @property
    def spent(self) -> float:
        """The time spent so far, in ordinary episodes. It is counted in steps, so that no clock decides anything."""
        return sum(len(episodes) * self._time_of_one(condition) for condition, episodes in self._episodes.items())

    @property
    def seeds_matter(self) -> bool:
        """Whether the ordinary episodes differ from each other, in how they went or in what the policy saw."""
        (first, *others), (first_seen, *others_seen) = self.episodes(ORDINARY), self.seen()
        look_alike = all(np.array_equal(rows, seen[path]) for seen in others_seen for path, rows in first_seen.items())
        return not look_alike or not all(_play_alike(first, other) for other in others)

    @property
    def fatal_failures(self) -> list[str]:
        """For each of `runs`, the kind of failure that ended it early, or ""."""
        for run in self.runs[len(self._fatal_failures) :]:
            is_cut_short = run.outcome == "terminated" and len(run.steps) > 1
            self._fatal_failures.append(outcomes_of(self.scene, run).fatal_failure if is_cut_short else "")
        return self._fatal_failures

    @property
    def is_repeatable(self) -> bool:
        """Whether a seed gave the same episode twice, as far as that has been tried."""
        return not self.episodes(REPEATED) or self.changes_nothing(REPEATED)

    def episodes(self, condition: Condition) -> list[PlayedEpisode]:
        """Returns the episodes played under a condition, by seed. One that failed has none."""
        return self._episodes.get(self._stand_ins.get(condition, condition), [])

    def seen(self, condition: Condition = ORDINARY) -> list[Seen]:
        """Returns the observations of those of a condition's episodes that were kept in full."""
        return [episode.seen for episode in self.episodes(condition) if episode.seen is not None]

    def scores(self, condition: Condition, measure: str, count: int | None = None) -> Array:
        """Returns the "return" or the "cost" of a condition's first `count` episodes, or of all."""
        episodes = self.episodes(condition)[:count]
        return np.array([episode.cost if measure == "cost" else episode.reward for episode in episodes])

    def changes_nothing(self, condition: Condition) -> bool:
        """Returns whether a condition has been played, and every episode under it went as the ordinary one did."""
        pairs = list(zip(self.episodes(condition), self.episodes(ORDINARY), strict=False))
        return bool(pairs) and all(_play_alike(changed, usual) for changed, usual in pairs)

    def let_stand_in(self, stand_in: Condition, conditions: Sequence[Condition]) -> None:
        """Lets the episodes of one condition count for each of some others, if it changes nothing, and else not."""
        self._stand_ins = dict.fromkeys(conditions, stand_in) if self.changes_nothing(stand_in) else {}

    def run_of(self, condition: Condition, index: int) -> Run:
        """Returns one of a condition's episodes as a run."""
        episode = self.episodes(condition)[index]
        if episode.run is not None:
            return episode.run
        if (condition, index) not in self._replays:
            self._replays[condition, index] = replay(episode, condition)
        return self._replays[condition, index]

    def time_for(self, wanted: Mapping[Condition, int]) -> float:
        """Estimates the time that `playing` would take, in ordinary episodes."""
        return sum(max(count - len(self.episodes(each)), 0) * self._time_of_one(each) for each, count in wanted.items())

    def playing(self, wanted: Mapping[Condition, int]) -> Work[None]:
        """Plays until each condition has its wanted number of episodes, or has failed."""
        lacking = {each: range(len(self.episodes(each)), count) for each, count in wanted.items()}
        size = min(math.ceil(sum(map(len, lacking.values())) / (2 * core_count())), _MOST_BATCH_SEEDS)
        batches = [batch for each, indices in lacking.items() for batch in self._batches(each, indices, size)]
        with contextlib.closing(self.mapper(functools.partial(_play_batch, self.policy), batches)) as results:
            for batch, result in zip(batches, results, strict=True):
                if isinstance(result, str):
                    self.failures.setdefault(batch.condition, result)
                    self._episodes.pop(batch.condition, None)
                elif batch.condition not in self.failures:
                    self._episodes.setdefault(batch.condition, []).extend(result)
                yield self.progress(f"Playing with {batch.condition.words}")

    def progress(self, text: str, partial: object = None) -> Progress:
        """Reports how much of the budget is spent."""
        return Progress(min(self.spent, self.budget), self.budget, text, partial)

    def _draw_variant(self, index: int) -> Variant:
        """Picks the scene and the seed of every condition's episode at an index."""
        seed = (self._first_seed + index) % (MAX_SEED + 1)
        if not self._addresses:
            return self.variants.sample(seed)
        address = self._addresses[np.random.default_rng(seed).integers(len(self._addresses))]
        return Variant(registry.resolve(address), seed)

    def _time_of_one(self, condition: Condition) -> float:
        """Returns how long an episode under a condition takes, in ordinary episodes."""
        own, usual = self.episodes(condition), self.episodes(ORDINARY)
        if not own:
            return 1.0
        return (_mean_steps(own) + _RESET_STEPS) / (_mean_steps(usual) + _RESET_STEPS)

    def _batches(self, condition: Condition, indices: range, size: int) -> list[_Batch]:
        """Divides the episodes that a condition lacks among batches of at most `size`."""
        if condition in self.failures or not indices:
            return []
        is_ordinary, full_count = condition is ORDINARY, FULL_EPISODES.get(condition, 0)
        most_steps = MOST_STEPS if is_ordinary else self._cut_off_steps()
        batches = []
        for in_full in (True, False):
            variants = [self._variant_at(index) for index in indices if (index < full_count) == in_full]
            for start in range(0, len(variants), size):
                batches.append(_Batch(condition, variants[start : start + size], most_steps, in_full, is_ordinary))
        return batches

    def _cut_off_steps(self) -> int:
        """Returns the steps after which a changed episode is cut off, since a blinded policy may never finish."""
        longest = max(len(episode.actions) for episode in self.episodes(ORDINARY))
        return min(max(4 * longest, _LEAST_CUT_OFF_STEPS), self.traits.time_limit or MOST_STEPS, MOST_STEPS)


def _mean_steps(episodes: Sequence[PlayedEpisode]) -> float:
    """Returns the mean length of some episodes."""
    return sum(len(episode.actions) for episode in episodes) / len(episodes)


def _play_alike(one: PlayedEpisode, other: PlayedEpisode) -> bool:
    """Returns whether two episodes have the same actions and, but for the rounding of its sum, the same return."""
    is_same_return = math.isclose(one.reward, other.reward, rel_tol=1e-4, abs_tol=1e-4)
    return is_same_return and np.array_equal(one.actions, other.actions)


def _play_batch(policy: SharedPolicy, batch: _Batch) -> list[PlayedEpisode] | str:
    """Plays a batch in a worker. If a changed condition makes the policy or the scene fail, returns why."""
    try:
        episodes = play_episodes(
            policy, batch.condition, batch.variants, most_steps=batch.most_steps, in_full=batch.in_full
        )
        for episode in episodes:
            if not np.isfinite([episode.reward, episode.cost]).all():
                raise InputError(
                    f"Seed {episode.variant.seed} has a return of {episode.reward} and a cost of {episode.cost}. "
                    "Make the scene give finite numbers."
                )
    except PlayheadError as error:
        if batch.is_needed:
            raise
        return str(error)
    return episodes
