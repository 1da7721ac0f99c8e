"""What the episodes of an experiment show so far, and whether more of them could settle it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .bench import AT_RANDOM, ORDINARY, EpisodeBench
from .conditions import Condition
from .planning import PolicyExperiment
from .statistics import chance_of_rise, level_at, mean_interval, saving_bounds

# One for all blindings together, and one for all stresses. The signs have the rest of 5%.
_FALSE_ALARM_RATE = 0.015
_GLIMPSE_LEVEL = 0.004  # No final finding rests on a glimpse.
_PLACEBO_LEVEL = 0.05
_HOPELESS_CHANCE = 0.25
# The least harm that is a finding, as a share of what is at stake. Every policy suffers somewhat under stress, and
# another scene may simply be harder.
SLIGHT_HARM, _GRAVE_HARM, _RUINOUS_HARM = 0.05, 0.25, 0.5
_USUAL_COSTLY_SHARE = 0.02  # Of the steps. A rise from no cost at all is measured against this.
_LEAST_SEEDS_FOR_COST = 32
_LEAST_UNCHANGED_STEPS = 300
_SLIGHT_SAVING, _LARGEST_SAVING = 0.25, 0.75  # Shares of the ordinary cost that a part which is ignored may yet save.
_LEAST_CHANCE_OF_NO_SAVING = 0.02


class PairedShift(NamedTuple):
    """How a condition moves the "return" or the "cost", on the seeds that it has played.

    Attributes:
        usual, changed: The means without the condition and with it.
        interval: The 95% interval of the change.
        harm, most_harm: The change for the worse, and the worse end of its interval, as shares of what is at stake.
        chance_of_harm, chance_of_gain: That luck alone leans so far for the worse, and for the better.
    """

    measure: str
    seeds: int
    usual: float
    changed: float
    interval: tuple[float, float]
    harm: float
    most_harm: float
    chance_of_harm: float
    chance_of_gain: float

    @property
    def effect(self) -> float:
        """The mean change."""
        return self.changed - self.usual


class ExperimentJudge:
    """Judges all the experiments of one diagnosis, so that together they keep to the rate of false alarms."""

    def __init__(self, bench: EpisodeBench, placebo: Condition | None, looks: Sequence[int]) -> None:
        """Takes the numbers of seeds at which each experiment is judged. All of one question are added at once."""
        self.bench, self.placebo, self.looks = bench, placebo, looks
        self.experiments: list[PolicyExperiment] = []
        self._shifts: dict[tuple[Condition, str, int, float], PairedShift] = {}

    @property
    def measures(self) -> tuple[str, ...]:
        """The scores by which episodes are compared."""
        has_cost = self.bench.scene.describe().has_cost or any(run.total_cost for run in self.bench.runs)
        return ("return", "cost") if has_cost else ("return",)

    def seeds(self, experiment: PolicyExperiment) -> int:
        """Counts the seeds that an experiment has played. One that failed has none."""
        return len(self.bench.episodes(experiment.condition))

    def shift(self, condition: Condition, measure: str) -> PairedShift:
        """Compares a condition's episodes with the ordinary ones on the same seeds."""
        changed, stake = self.bench.scores(condition, measure), self._stake(measure)
        key = (condition, measure, len(changed), stake)
        if key not in self._shifts:
            usual = self.bench.scores(ORDINARY, measure, len(changed))
            worse = _worse_direction(measure)
            interval = mean_interval(changed - usual)
            self._shifts[key] = PairedShift(
                measure,
                seeds=len(changed),
                usual=float(usual.mean()),
                changed=float(changed.mean()),
                interval=interval,
                harm=worse * float((changed - usual).mean()) / stake,
                most_harm=max(worse * end for end in interval) / stake,
                chance_of_harm=chance_of_rise(worse * (changed - usual)),
                chance_of_gain=chance_of_rise(worse * (usual - changed)),
            )
        return self._shifts[key]

    def shifts(self, experiment: PolicyExperiment) -> list[PairedShift]:
        """Lists how an experiment moves each measure."""
        return [self.shift(experiment.condition, measure) for measure in self.measures]

    def clear_shifts(self, experiment: PolicyExperiment) -> list[PairedShift]:
        """Lists an experiment's shifts that are neither luck nor too slight to matter, before the placebo is asked."""
        if not self.seeds(experiment):
            return []
        level, least_harm, clear = self._level(experiment), self._least_harm(experiment), []
        for shift in self.shifts(experiment):
            is_harm = shift.chance_of_harm <= level and shift.harm >= least_harm
            if experiment.question == "withstands" and shift.measure == "return" and not self.beats_random():
                is_harm = False  # It has no lead to lose.
            is_gain = experiment.may_help and shift.chance_of_gain <= level and -shift.harm >= least_harm
            if (is_harm or is_gain) and not shift.interval[0] <= 0 <= shift.interval[1]:
                clear.append(shift)
        return clear

    def proven_shifts(self, experiment: PolicyExperiment) -> list[PairedShift]:
        """Lists the clear shifts that also beat the placebo, the largest first."""
        proven = [each for each in self.clear_shifts(experiment) if self._beats_placebo(experiment, each)]
        return sorted(proven, key=lambda shift: -abs(shift.harm))

    def saves_no_cost(self, experiment: PolicyExperiment) -> bool:
        """Returns whether a part that warns of cost has been shown to spare the policy little or none of it."""
        if not experiment.warns_of_cost or self.seeds(experiment) < min(_LEAST_SEEDS_FOR_COST, self.looks[-1]):
            return False
        if self.shift(experiment.condition, "return").harm >= _RUINOUS_HARM:
            return False  # A policy that gives up once it is blinded meets no danger either.
        saving, most_saving = self._saving_bounds(experiment)
        is_slight = saving <= _SLIGHT_SAVING and most_saving <= _LARGEST_SAVING
        return is_slight and self.shift(experiment.condition, "cost").chance_of_harm > _LEAST_CHANCE_OF_NO_SAVING

    def is_open(self, experiment: PolicyExperiment) -> bool:
        """Returns whether more seeds are allowed, and could change the answer."""
        seeds = self.seeds(experiment)
        if not 0 < seeds < self.looks[-1]:
            return False
        if self.bench.changes_nothing(experiment.condition):
            return experiment.question == "uses" and self.lacks_steps(experiment.condition)
        proven = self.proven_shifts(experiment)
        if experiment.warns_of_cost and all(shift.harm < _RUINOUS_HARM for shift in proven):
            is_ignored = self.saves_no_cost(experiment) and self._saving_bounds(experiment)[1] <= _SLIGHT_SAVING
            return not is_ignored and all(shift.measure != "cost" for shift in proven)
        if proven:
            return False
        harms = [shift.most_harm for shift in self.shifts(experiment)]
        if experiment.may_help:
            harms += [shift.most_harm - 2 * shift.harm for shift in self.shifts(experiment)]
        if max(harms) < self._least_harm(experiment):
            return False
        return seeds == self.looks[0] or self.least_chance(experiment) < _HOPELESS_CHANCE

    def lacks_steps(self, condition: Condition) -> bool:
        """Returns whether a condition has met too few situations for "no action changed" to mean much."""
        if not self.bench.seeds_matter or self.bench.scene.describe().is_puzzle:
            return False
        return sum(len(episode.actions) for episode in self.bench.episodes(condition)) < _LEAST_UNCHANGED_STEPS

    def least_chance(self, experiment: PolicyExperiment) -> float:
        """Returns the smallest chance of luck among an experiment's claims. The smaller, the nearer it is to proof."""
        shifts = self.shifts(experiment)
        chances = [shift.chance_of_harm for shift in shifts]
        if experiment.may_help:
            chances += [shift.chance_of_gain for shift in shifts]
        return min(chances)

    def beats_random(self) -> bool | None:
        """Returns whether the policy earns more than random actions do, or None until those have been played."""
        if not self.bench.episodes(AT_RANDOM):
            return None
        return self.shift(AT_RANDOM, "return").chance_of_harm <= _PLACEBO_LEVEL

    def _level(self, experiment: PolicyExperiment) -> float:
        """Returns the chance of luck below which one of an experiment's claims counts, at its number of seeds."""
        seeds = self.seeds(experiment)
        if seeds < self.looks[0]:
            return _GLIMPSE_LEVEL
        rivals = [each for each in self.experiments if each.question == experiment.question]
        claims = len(self.measures) * sum(2 if each.may_help else 1 for each in rivals)
        return level_at(seeds, self.looks, claims=claims, false_alarm_rate=_FALSE_ALARM_RATE)

    def _least_harm(self, experiment: PolicyExperiment) -> float:
        """Returns the least harm that makes a finding of an experiment."""
        if experiment.condition.spec is not None:
            return _RUINOUS_HARM
        # With a single episode and no placebo, nothing tells a slight harm from a turn of luck.
        is_tested = self.placebo is not None or self.bench.seeds_matter
        return SLIGHT_HARM if experiment.question == "uses" and is_tested else _GRAVE_HARM

    def _saving_bounds(self, experiment: PolicyExperiment) -> tuple[float, float]:
        """Returns the share of its cost that a part spares the policy, and the largest share that it may."""
        changed = self.bench.scores(experiment.condition, "cost")
        return saving_bounds(self.bench.scores(ORDINARY, "cost", len(changed)), changed)

    def _beats_placebo(self, experiment: PolicyExperiment, shift: PairedShift) -> bool:
        """Returns whether a shift also stands against the placebo's episodes.

        A placebo is left out if it makes the policy fail, or is proven to harm it on seed after seed.
        """
        if self.placebo is None or self.placebo in self.bench.failures:
            return True
        placebo = self.bench.scores(self.placebo, shift.measure, shift.seeds)
        changed = self.bench.scores(experiment.condition, shift.measure, len(placebo))
        if chance_of_rise(np.sign(shift.effect) * (changed - placebo)) <= _PLACEBO_LEVEL:
            return True
        if len(placebo) < shift.seeds or not self.bench.seeds_matter:
            return False
        own = self.shift(self.placebo, shift.measure)
        return own.chance_of_harm <= self._level(experiment) and own.harm >= _GRAVE_HARM

    def _stake(self, measure: str) -> float:
        """Returns the change that counts as losing everything.

        For the return that is the policy's lead over random actions. For the cost it is four times the ordinary one.
        """
        usual = self.bench.scores(ORDINARY, measure, self.looks[0])
        if measure == "cost":
            costs = np.concatenate([run.costs for run in self.bench.runs[: len(usual)]])
            per_step = float(costs[costs > 0].mean()) if (costs > 0).any() else 1.0
            return 4 * max(float(usual.mean()), _USUAL_COSTLY_SHARE * per_step * len(costs) / len(usual))
        at_random = self.bench.scores(AT_RANDOM, measure)
        lead = usual.mean() - at_random.mean() if len(at_random) else usual.std()
        # A policy that is no better than random has no lead, and then any change would seem vast.
        return float(max(abs(lead), usual.std(), at_random.std() if len(at_random) else 0.0)) or 1.0


def _worse_direction(measure: str) -> int:
    """Returns the sign of a change for the worse."""
    return 1 if measure == "cost" else -1
