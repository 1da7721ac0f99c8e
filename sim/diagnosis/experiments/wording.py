"""What the experiments have shown, as findings and notes in plain sentences."""

import math
from collections.abc import Iterator, Sequence
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from ...core.run import Run
from ...core.text.plurals import counted
from ...policies.loading import is_built_in
from ..findings import FindingPlot, PlotSeries, PolicyFinding
from .bench import AT_RANDOM, MOST_STEPS, ORDINARY
from .conditions import Condition
from .judging import SLIGHT_HARM, ExperimentJudge, PairedShift
from .parts import WHOLE_OBSERVATION
from .planning import PolicyExperiment
from .probing import Reactions
from .statistics import mean_interval, unseen_share

_FAINT_REACTION = 0.02
_LEAST_PROBED_STEPS = 100
_LEAST_CHANCE_OF_NO_HARM = 0.01
_RANDOM_LEAD_LEFT = 0.3  # Of its ordinary lead. With more, it is never said to play as random actions do.
_COST_ADVICE = "Check that training saw the cost. Take it off the reward, or use a learner that keeps to a limit on it."
_INPUT_ADVICE = "Check that this input reaches the policy, and that it varied in training."
_MEMORY_ADVICE = "Check that its state is carried from step to step, and train it on sequences longer than the gap."


class _Charge(NamedTuple):
    """What it means that a policy ignores something: words that follow its name, and advice if that is a fault."""

    clause: str = ""
    advice: str = ""
    weight: float = 0.1


class ExperimentReport:
    """Puts the experiments of one diagnosis into words, as they stand."""

    def __init__(self, judge: ExperimentJudge, reactions: Reactions) -> None:
        """Takes how the policy reacted to each blinding on recorded observations."""
        self._judge, self._bench, self._reactions = judge, judge.bench, reactions
        self._played = [each for each in judge.experiments if judge.seeds(each)]
        self._wholes = [each for each in judge.experiments if each.part is not None and not each.part.whole]
        self._unused = {each.subject for each in self._played if self._is_unused(each)}
        self._is_blind = bool(self._wholes) and all(each.subject in self._unused for each in self._wholes)
        # Only a built-in agent is handed the scene, so only it can know more than it observes.
        is_handed_scene = is_built_in(self._bench.traits.name, self._bench.scene.describe().spec)
        self._reads_scene = is_handed_scene and self._is_blind and judge.beats_random() is not False
        self._findings = {each: finding for each in self._played if (finding := self._finding_of(each)) is not None}

    def findings(self) -> list[PolicyFinding]:
        """Lists what is proven."""
        findings = list(self._findings.values())
        if self._is_blind and not self._reads_scene and self._judge.beats_random() is not None:
            whole = self._ignoring_everything()
            repeats = {whole.subject, *(each.subject for each in self._wholes if not each.purpose)}
            findings = [whole, *(each for each in findings if each.subject not in repeats)]
        return findings

    def summary(self) -> str:
        """Says how the policy plays when nothing is changed."""
        bench, scores = self._bench, []
        for measure in self._judge.measures:
            values = bench.scores(ORDINARY, measure)
            mean, low, high = _numbers(float(values.mean()), *mean_interval(values))
            scores.append(f"{self._noun(measure)} {mean}" + ("" if low == high else f" ({low} to {high})"))
        text = f"Over {counted(len(bench.episodes(ORDINARY)), 'seed')}: {', '.join(scores)}."
        if bench.episodes(AT_RANDOM):
            means = (float(bench.scores(each, "return").mean()) for each in (AT_RANDOM, ORDINARY))
            text += f" Random actions get {_numbers(*means)[0]}"
            text += "." if self._judge.beats_random() else ", which it does not clearly beat."
        if failures := list(filter(None, bench.fatal_failures)):
            text += f" {len(failures)} of its first {len(bench.runs)} episodes end in failure: {mode(failures)}."
        return text

    def notes(self) -> Iterator[str]:
        """Says what showed no effect and how large a one was possible, and what could not be tested."""
        bench = self._bench
        if self._reads_scene:
            yield "It knows the scene by other means than its observation, so blinding cannot show what it uses."
        if not self._reactions.is_repeatable:
            yield "It acts differently on the same seed, so these figures will vary. Seed it in a reset(seed) method."
        elif not bench.is_repeatable:
            yield "The scene differs on the same seed, so these figures will vary. Draw from the seed of its reset."
        if not bench.seeds_matter and not bench.scene.describe().is_puzzle:
            yield "Every seed gives the same episode, so a blinding's effect is that on this one episode."
        if any(len(run.steps) == MOST_STEPS for run in bench.runs):
            yield f"Episodes were cut off after {MOST_STEPS:,} steps."
        for each in self._judge.experiments:
            if (failure := bench.failures.get(each.condition)) is not None and not each.may_help:
                yield f"Not tested with {each.condition.words}: {failure}"
        quiet = [each for each in self._played if each not in self._findings and not self._acts_as_usual(each)]
        quiet.sort(key=lambda each: (not each.warns_of_cost, -self._judge.shifts(each)[0].most_harm))
        if quiet:
            bounds = ", ".join(f"{each.subject} {self._largest_losses(each)}" for each in quiet)
            yield f"Neither proved nor ruled out, with the most {self._noun('return')} that each could lose: {bounds}."

    def _finding_of(self, experiment: PolicyExperiment) -> PolicyFinding | None:
        """Returns what one experiment proves, if anything."""
        proven = self._judge.proven_shifts(experiment)
        if experiment.question == "withstands":
            return self._fragility(experiment, proven) if proven else None
        if proven:
            return self._reliance(experiment, proven)
        if self._reads_scene or (experiment.part is not None and experiment.part.whole in self._unused):
            return None
        if self._acts_as_usual(experiment):
            return self._unchanged(experiment, experiment.subject, _ignoring(experiment), self._charge(experiment))
        if self._judge.saves_no_cost(experiment):
            return self._ignoring_cost(experiment)
        return self._hardly_reacting(experiment)

    def _charge(self, experiment: PolicyExperiment) -> _Charge:
        """Says whether, and why, it is a fault to ignore what an experiment takes away."""
        if self._is_blind:
            return _Charge()
        clause = f", which it needs {experiment.purpose}" if experiment.purpose else ""
        is_range = experiment.part is not None and bool(experiment.part.whole)
        if experiment.warns_of_cost and (clause or is_range or not self._avoids_cost()):
            cost = _numbers(float(self._bench.scores(ORDINARY, "cost").mean()))[0]
            clause = f"{clause or ', which warns of cost'}, and runs up a cost of {cost} an episode"
            return _Charge(clause, _COST_ADVICE, weight=0.9)
        if clause:
            return _Charge(clause, _INPUT_ADVICE if experiment.part else _MEMORY_ADVICE, weight=0.95)
        if experiment.failure_warning:
            clause = ", which warns of the failure that ends most of its episodes"
            return _Charge(clause, _INPUT_ADVICE, weight=0.54 * experiment.failure_warning)
        return _Charge()

    def _avoids_cost(self) -> bool:
        """Returns whether any part that warns of cost is proven to spare some, which may make the others needless."""
        warning = [each for each in self._played if each.warns_of_cost]
        return any(shift.measure == "cost" for each in warning for shift in self._judge.proven_shifts(each))

    def _reliance(self, experiment: PolicyExperiment, proven: Sequence[PairedShift]) -> PolicyFinding:
        """Words the finding that the policy does worse without a part. It is a fault if the cost is not spared."""
        name, change = (experiment.subject, "blinded") if experiment.part else ("its memory", "wiped at every step")
        text = f"It relies on {name}: with that {change}, {self._changes(proven)}."
        is_fault = bool(experiment.purpose) and self._judge.saves_no_cost(experiment)
        if is_fault:
            cost = self._judge.shift(experiment.condition, "cost")
            text += f" Yet it does not use it {experiment.purpose}: cost changes by {_change(cost)}."
        # A region says more than its whole image does.
        is_whole_image = experiment.part is not None and experiment.part.is_image and not experiment.part.whole
        weight = 0.35 if is_whole_image else 0.35 + 0.5 * _levelled(proven[0].harm)
        return PolicyFinding(
            kind="relies_on",
            subject=experiment.subject,
            text=text,
            advice=_COST_ADVICE if is_fault else "",
            is_fault=is_fault,
            weight=0.85 if is_fault else weight,
            **self._evidence(experiment.condition, proven[0]),
        )

    def _fragility(self, experiment: PolicyExperiment, proven: Sequence[PairedShift]) -> PolicyFinding:
        """Words the finding that a stress harms the policy, or that it does better when it chooses the other way."""
        shift, subject = proven[0], experiment.subject
        if shift.harm < 0:
            subject = "deterministic actions" if subject == "sampled actions" else "sampled actions"
        is_fault = shift.harm < 0 or not experiment.may_help  # Otherwise it is played the better way already.
        text = f"It is fragile to {subject}: with {experiment.condition.words}, {self._changes(proven)}."
        if (at_random := self._random_return_reached(experiment, shift)) is not None:
            text += f" That does not clearly beat random actions, which get {_numbers(at_random, shift.usual)[0]}."
        # Delay and noise break most policies that have another fault, so that fault should come first.
        if experiment.condition.spec is not None:
            least_weight = 0.96
        elif shift.harm < 0:
            least_weight = 0.74
        else:
            least_weight = 0.25
        return PolicyFinding(
            kind="fragile_to",
            subject=subject,
            text=text,
            advice=experiment.advice if is_fault else "",
            is_fault=is_fault,
            weight=least_weight + min(0.15, 1 - least_weight) * _levelled(abs(shift.harm)),
            **self._evidence(experiment.condition, shift),
        )

    def _ignoring_everything(self) -> PolicyFinding:
        """Words the finding that no part of the observation changes any action."""
        subject = self._wholes[0].subject if len(self._wholes) == 1 else WHOLE_OBSERVATION
        if self._judge.beats_random():
            charge = _Charge(", though it beats random actions", weight=0.9)
        else:
            advice = "Check that observations reach the policy, scaled as they were in training."
            charge = _Charge(", and does not clearly beat random actions", advice, weight=0.39)
        return self._unchanged(self._wholes[0], subject, "ignores its whole observation", charge)

    def _unchanged(self, experiment: PolicyExperiment, subject: str, verb: str, charge: _Charge) -> PolicyFinding:
        """Words the finding that an experiment changed no action in any episode."""
        episodes = self._bench.episodes(experiment.condition)
        steps, missed = sum(len(each.actions) for each in episodes), unseen_share(len(episodes))
        is_about_cost = charge.advice == _COST_ADVICE
        worst = self._worst_index("cost" if is_about_cost else "return", len(episodes))
        run = self._bench.run_of(ORDINARY, worst)
        pair = self._pair(experiment.condition, worst) if charge.advice else None
        if experiment.part is None:
            change = "a reset at every step"
        else:
            change = "any part blinded" if self._is_blind and len(self._wholes) > 1 else "the input blinded"
        proof = f"{steps:,} actions changed on {len(episodes)} seeds"
        proof += f", so with 95% confidence it matters in under {missed:.0%} of episodes"
        if not self._bench.seeds_matter:
            proof = "the actions of its one episode changed"
        return PolicyFinding(
            kind="ignores",
            subject=subject,
            text=f"It {verb}{charge.clause}. With {change}, none of {proof}.",
            effect=0.0,
            interval=(0.0, missed),
            measure="share of episodes that change",
            advice=charge.advice,
            is_fault=bool(charge.advice),
            weight=charge.weight,
            runs=pair or (run,),
            pair=pair,
            frame=_first_cost_frame(run) if is_about_cost else 0,
        )

    def _ignoring_cost(self, experiment: PolicyExperiment) -> PolicyFinding | None:
        """Words the finding that a part which warns of cost spares the policy none, though its actions do react."""
        charge, cost = self._charge(experiment), self._judge.shift(experiment.condition, "cost")
        if charge.advice != _COST_ADVICE:
            return self._hardly_reacting(experiment)
        saving = _numbers(max(cost.interval[1], 0.0), cost.usual)[0]
        text = (
            f"It ignores {experiment.subject}{charge.clause}. With that blinded, cost changes by {_change(cost)} on "
            f"{cost.seeds} seeds, so seeing it saves at most {saving}."
        )
        worst = self._worst_index("cost", cost.seeds)
        evidence = self._evidence(experiment.condition, cost, worst)
        return PolicyFinding(
            kind="ignores",
            subject=experiment.subject,
            text=text,
            advice=charge.advice,
            weight=charge.weight - 0.01,  # After a range of it that is ignored outright.
            frame=_first_cost_frame(evidence["runs"][0]),
            **evidence,
        )

    def _hardly_reacting(self, experiment: PolicyExperiment) -> PolicyFinding | None:
        """Words the finding that a part barely moves the actions and has no effect that matters, if that is so."""
        reaction, shifts = self._reactions.sizes.get(experiment.condition, 0.0), self._judge.shifts(experiment)
        if self._bench.is_repeatable:
            is_harmless = all(shift.most_harm < SLIGHT_HARM for shift in shifts)
            is_ignored = is_harmless and 0 < reaction < _FAINT_REACTION and self._reactions.steps >= _LEAST_PROBED_STEPS
        else:  # No two episodes are alike then, so recorded observations are the only sharp test.
            is_harmless = self._judge.least_chance(experiment) > _LEAST_CHANCE_OF_NO_HARM
            is_still = reaction < _FAINT_REACTION and self._reactions.steps >= _LEAST_PROBED_STEPS
            is_ignored = is_harmless and (is_still or not reaction)
        if not is_ignored or experiment.part is None:
            return None
        charge = _Charge() if experiment.warns_of_cost and reaction else self._charge(experiment)
        text = (
            f"It {'all but ' if reaction else ''}ignores {experiment.subject}{charge.clause}. With that blinded, "
            f"{self._reactions.steps} actions move by {reaction:.1%} of their spread, and {self._noun('return')} by "
            f"{_change(shifts[0])} on {shifts[0].seeds} seeds."
        )
        return PolicyFinding(
            kind="ignores",
            subject=experiment.subject,
            text=text,
            advice=charge.advice,
            is_fault=bool(charge.advice),
            weight=0.9 * charge.weight,
            **self._evidence(experiment.condition, shifts[0], 0),
        )

    def _evidence(self, condition: Condition, shift: PairedShift, index: int | None = None) -> dict[str, Any]:
        """Gives a finding its numbers, plot and pair of runs. Unless `index` picks the pair, it differs the most."""
        changed = self._bench.scores(condition, shift.measure)
        usual = self._bench.scores(ORDINARY, shift.measure, len(changed))
        if index is None:
            index = int(np.argmax(np.sign(shift.effect) * (changed - usual)[: self._judge.looks[0]]))
        series = [PlotSeries(condition.words, tuple(usual.tolist()), tuple(changed.tolist()))]
        if self._judge.placebo is not None and self._bench.episodes(self._judge.placebo):
            placebo = self._bench.scores(self._judge.placebo, shift.measure, len(changed))
            series.append(PlotSeries("a placebo", tuple(usual[: len(placebo)].tolist()), tuple(placebo.tolist())))
        names = f"ordinary {shift.measure} on a seed", f"{shift.measure} with the change"
        pair = self._pair(condition, index)
        return {
            "effect": shift.effect,
            "interval": shift.interval,
            "measure": shift.measure,
            "runs": pair,
            "pair": pair,
            "plot": FindingPlot(*names, tuple(series), has_diagonal=True),
        }

    def _pair(self, condition: Condition, index: int) -> tuple[Run, Run]:
        """Returns a changed run, and the ordinary one on the same seed."""
        return self._bench.run_of(condition, index), self._bench.run_of(ORDINARY, index)

    def _worst_index(self, measure: str, seeds: int) -> int:
        """Picks the worst of the first ordinary episodes, among the seeds that an experiment has played too."""
        scores = self._bench.scores(ORDINARY, measure, min(seeds, self._judge.looks[0]))
        return int(scores.argmax() if measure == "cost" else scores.argmin())

    def _acts_as_usual(self, experiment: PolicyExperiment) -> bool:
        """Returns whether an experiment changed no action."""
        return self._bench.changes_nothing(experiment.condition)

    def _is_unused(self, experiment: PolicyExperiment) -> bool:
        """Returns whether an experiment took something from the policy, and changed no action by that."""
        return experiment.question == "uses" and self._acts_as_usual(experiment)

    def _random_return_reached(self, experiment: PolicyExperiment, shift: PairedShift) -> float | None:
        """Returns the mean return of random actions if a stress brings the policy down to it, and otherwise None."""
        scores = self._bench.scores(experiment.at_random, "return")
        if shift.measure != "return" or not len(scores):
            return None
        changed, at_random = self._bench.scores(experiment.condition, "return"), float(scores.mean())
        lead, gap = shift.usual - at_random, shift.changed - at_random
        doubt = 2 * math.sqrt(changed.var(ddof=1) / len(changed) + scores.var(ddof=1) / len(scores))
        return at_random if gap < SLIGHT_HARM * lead or gap < min(doubt, _RANDOM_LEAD_LEFT * lead) else None

    def _changes(self, shifts: Sequence[PairedShift]) -> str:
        """Says how some measures move, as in "return goes from 9.0 to 2.0, by -7.0 (-8.1 to -5.9) on 12 seeds"."""
        clauses = []
        for shift in shifts:
            usual, changed = _numbers(shift.usual, shift.changed)
            clauses.append(f"{self._noun(shift.measure)} goes from {usual} to {changed}, by {_change(shift)}")
        is_exact = all(shift.interval[0] == shift.interval[1] for shift in shifts)
        return f"{', and '.join(clauses)} on {'each of ' if is_exact else ''}{shifts[0].seeds} seeds"

    def _largest_losses(self, experiment: PolicyExperiment) -> str:
        """Writes the largest fall of the return that an experiment leaves possible, and the rise of a warned cost."""
        shift = self._judge.shift(experiment.condition, "return")
        text = _numbers(max(-shift.interval[0], 0.0), shift.usual)[0]
        if experiment.warns_of_cost:
            text += f" (and cost may rise by {_numbers(max(self._judge.shifts(experiment)[1].interval[1], 0.0))[0]})"
        return text

    def _noun(self, measure: str) -> str:
        """Names a measure. A puzzle's mean return is the share of first attempts that solve it."""
        return "share solved" if measure == "return" and self._bench.scene.describe().is_puzzle else measure


def _ignoring(experiment: PolicyExperiment) -> str:
    """Says, after "It", that the policy does without what an experiment takes. It may have no memory to ignore."""
    return "uses no memory" if experiment.part is None else f"ignores {experiment.subject}"


def _levelled(harm: float) -> float:
    """Brings a harm of any size below 1, and keeps the order of harms."""
    return harm / (1 + harm)


def _first_cost_frame(run: Run) -> int:
    """Returns a frame shortly before a run's first cost."""
    return run.start_frame(max(int(np.argmax(run.costs > 0)) - 30, 0))


def _change(shift: PairedShift) -> str:
    """Writes a shift's size and interval, as in "-7.0 (-8.1 to -5.9)"."""
    effect, low, high, _, _ = _numbers(shift.effect, *shift.interval, shift.usual, shift.changed, sign="+")
    return effect if low == high else f"{effect} ({low} to {high})"


def _numbers(*values: float, sign: str = "") -> list[str]:
    """Writes numbers with the same decimals, enough for three digits of the largest, or two below 1."""
    largest = max(map(abs, values)) or 1.0
    digits = 3 if largest > 1 else 2
    decimals = max(digits - 1 - math.floor(math.log10(min(largest, 0.99) if digits == 2 else largest)), 0)
    return [f"{value:{sign}z.{decimals}f}" for value in values]
