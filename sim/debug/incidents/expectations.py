"""Expectations: what the user says should hold in a run, as `--expect` takes it, and where a run breaks that."""

import contextlib
import functools
import itertools
import operator
import re
import typing
from dataclasses import dataclass, replace

from ...core.errors import InputError
from ...core.run import Outcome, Run, Transition
from ...core.runner import note_failure
from ...core.scene import Scene
from ...core.trials import Result
from .failures import (
    NO_FAILURE,
    KnowsFailure,
    RunFailure,
    Totals,
    check_ending_is_known,
    clear_steps,
    cost_failures,
    ends_early_and_badly,
    join_steps,
    own_failures,
)
from .lanes import Lane, find_lane, named_lanes

EXPECTED = "expected"  # The key of a run's info that holds the expectation by which it was judged.
_OUTCOMES = typing.get_args(Outcome)
_TOTALS = ("cost", "return", "steps")
_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "=": operator.eq}
_COMPARISON = re.compile(rf"\b(final +)?([^\W\d]\w*(?:\[[0-9]+\])?) *({'|'.join(_SIGNS)}) *(-?[0-9]*\.?[0-9]+)")
_MOST_LISTED_LANES = 30


@dataclass(frozen=True)
class Comparison:
    """One term of an expectation, such as "return>1". A lane must meet it at every step, or if `is_final` the last."""

    name: str
    sign: str
    limit: float
    is_final: bool = False

    def __str__(self) -> str:
        """Writes the term as the user would type it."""
        limit = f"{self.limit:.12f}".rstrip("0").rstrip(".")
        return f"{'final ' if self.is_final else ''}{self.name}{self.sign}{limit}"

    def is_met_by(self, value: float | None) -> bool:
        """Returns whether a value meets the term. A value that is missing or NaN does not."""
        return value is not None and _SIGNS[self.sign](value, self.limit)


@dataclass(frozen=True)
class Expectation:
    """What should hold over some steps of a run.

    Attributes:
        text: As the user typed it.
        outcome: The outcome that the steps must end with, or "" for any.
        wants_no_failure: Whether the steps must also be free of cost, and of the failures that the scene names.
    """

    text: str
    comparisons: tuple[Comparison, ...]
    outcome: str = ""
    wants_no_failure: bool = False

    @classmethod
    def parse(cls, text: str) -> "Expectation":
        """Reads an expectation such as "cost<=0 return>1". Any word that it does not know is refused."""
        plain = text.casefold().replace("≤", "<=").replace("≥", ">=").replace("==", "=")
        comparisons = tuple(
            Comparison(name, sign, float(limit), is_final=bool(final))
            for final, name, sign, limit in _COMPARISON.findall(plain)
        )
        rest, no_failure_count = re.subn(r"\bno +failures?\b", " ", _COMPARISON.sub(" ", plain))
        words = [word for word in re.split(r"[\s,]+", rest) if word not in ("", "and")]
        if not (comparisons or words or no_failure_count) or len(words) > 1 or not set(words) <= set(_OUTCOMES):
            raise InputError(
                f"Cannot read the expectation {text!r:.80}. Compare cost, return, steps or a lane with a number, as in "
                f'"cost<=0 return>1", say "{NO_FAILURE}", and name at most one outcome: {", ".join(_OUTCOMES)}.'
            )
        return cls(text.strip(), comparisons, outcome="".join(words), wants_no_failure=bool(no_failure_count))

    def check_fits(self, scene: Scene, run: Run) -> None:
        """Raises `InputError` if it names a lane that the run lacks, or asks of the scene what that cannot tell."""
        for term in self.comparisons:
            if term.name not in _TOTALS:
                self._lane_of(term, scene, run)
        if self.wants_no_failure and not isinstance(scene, KnowsFailure):
            raise InputError(f'This scene has no test for "{NO_FAILURE}". Compare cost, return or steps instead.')

    def totals_hold(self, totals: Totals) -> bool:
        """Returns whether some sums meet its terms on cost, return and steps. Its other terms are left aside."""
        return all(term.is_met_by(totals.named(term.name)) for term in self.comparisons if term.name in _TOTALS)

    def without_totals(self) -> "Expectation":
        """Returns the expectation without its terms on cost, return and steps."""
        return replace(self, comparisons=tuple(term for term in self.comparisons if term.name not in _TOTALS))

    def failures(self, scene: Scene, run: Run, first_step: int = 0) -> list[RunFailure]:
        """Lists the ways in which a run, from a step on, breaks the expectation, in the order in which they begin."""
        if first_step >= len(run.steps):
            return []
        self.check_fits(scene, run)
        found = []
        if self.wants_no_failure and isinstance(scene, KnowsFailure):
            if not self.outcome:
                check_ending_is_known(scene, run)
            found += own_failures(scene, run, first_step)
        if self.outcome and run.outcome != self.outcome:
            found.append(self._wrong_ending(run))
        for term in self.comparisons:
            if term == Comparison("cost", "<=", 0.0):
                found += cost_failures(scene, run, first_step, stop=_StepBreaks(self.outcome))
            elif term.name in _TOTALS:
                found += _total_failures(term, run, first_step)
            elif term.is_final:
                found += _final_failures(term, self._lane_of(term, scene, run), scene, run)
            else:
                found += self._lane_failures(term, scene, run, first_step)
        distinct = {(each.kind, each.steps): each for each in found}  # "no failure" and "cost<=0" both list costs.
        return sorted(distinct.values(), key=lambda failure: failure.steps.start)

    def _wrong_ending(self, run: Run) -> RunFailure:
        """Makes the failure of a run whose outcome is not the expected one."""
        happened = {"truncated": "Time ran out", "terminated": "The episode ended early", "unfinished": "The run stops"}
        opening = happened.get(run.outcome or "", f"The episode ended {run.outcome}")
        return RunFailure(
            kind=f"not {self.outcome}",
            text=f"{opening} at frame {run.last_frame}. It was expected to be {self.outcome}.",
            steps=_last_step(run),
            expect=self.outcome,
            is_ending=run.is_finished,
            stop=_EndsOtherwise(self.outcome),
            total_holds=None if run.is_finished else functools.partial(_has_outcome, self.outcome),
        )

    def _lane_failures(self, term: Comparison, scene: Scene, run: Run, first_step: int) -> list[RunFailure]:
        """Lists each stretch of a run in which a lane breaks a term that it must meet at every step."""
        lane = self._lane_of(term, scene, run)
        values = dict(enumerate(lane.recorded(scene, run, first_step), start=first_step))
        broken = [step for step, value in values.items() if value is not None and not term.is_met_by(value)]
        return [
            RunFailure(
                kind=f"unmet {term}",
                text=f"{term.name} was {values[steps.start]:.4g} at frame {run.end_frames[steps.start]}. "
                f"Expected {term}.",
                steps=steps,
                expect=str(term),
                stop=_StepBreaks(self.outcome, term, lane),
                needs_frames=lane.source == "frames",
            )
            for steps in join_steps(broken, gap=clear_steps(scene, run))
        ]

    def _lane_of(self, term: Comparison, scene: Scene, run: Run) -> Lane:
        """Returns the lane that a term names. If the run has none such, the error lists those that it has."""
        if (lane := find_lane(scene, run, term.name)) is not None:
            return lane
        widths = {name: width for name, (_, width) in named_lanes(scene, run).items()}
        names = [name if width == 1 else f"{name}[0 to {width - 1}]" for name, width in widths.items() if width]
        listed = ", ".join([*_TOTALS, *names[:_MOST_LISTED_LANES]])
        raise InputError(
            f"Cannot read the expectation {self.text!r:.80}: the run has no number called {term.name}. "
            f"Choose from: {listed}."
        )


def expectation_of(run: Run) -> Expectation | None:
    """Returns the expectation by which a run was judged when it was made, or None if it stores none."""
    text = run.info.get(EXPECTED)
    return Expectation.parse(text) if isinstance(text, str) else None


def stated_failures(scene: Scene, run: Run) -> list[RunFailure]:
    """Lists where a run breaks the expectation that it stores. It has none if that is absent or cannot be read."""
    with contextlib.suppress(InputError):  # A file can hold any text there, and must still open.
        if (expectation := expectation_of(run)) is not None:
            return _shown_so_far(expectation.failures(scene, run), run)
    return []


def note_verdict(scene: Scene, run: Run, expectation: Expectation | None, *, even_unfinished: bool = False) -> None:
    """Gives a run its kinds of failure, for lists to count: by an expectation, which it then stores, or its scene."""
    if expectation is None:
        note_failure(scene, run, even_unfinished=even_unfinished)
        return
    run.info = run.info | {EXPECTED: expectation.text}
    failures = _shown_so_far(expectation.failures(scene, run), run)
    kinds = list(dict.fromkeys(failure.kind for failure in failures))
    run.failure, run.other_failures = next(iter(kinds), ""), tuple(kinds[1:])


def _shown_so_far(failures: list[RunFailure], run: Run) -> list[RunFailure]:
    """Drops the failures that only the end of an episode can show, if the run stops before that."""
    return [failure for failure in failures if run.is_finished or failure.total_holds is None]


@dataclass(frozen=True)
class _EndsOtherwise:
    """A trial's `stop`, which is true of a step that ends the episode with another outcome than the wanted one."""

    outcome: str

    def __call__(self, scene: Scene, transition: Transition) -> bool:
        """Returns whether the step ends the episode with another outcome."""
        return transition.outcome not in ("unfinished", self.outcome)


@dataclass(frozen=True)
class _StepBreaks:
    """A trial's `stop`, which is true of a step at which a lane breaks a term or, with no lane, of one with a cost.

    It is also true of a bad ending other than `wanted_outcome`, since a robot that has fallen breaks no more terms.
    """

    wanted_outcome: str
    term: Comparison | None = None
    lane: Lane | None = None

    def __call__(self, scene: Scene, transition: Transition) -> bool:
        """Returns whether the step breaks the term, or ends the episode badly."""
        if transition.outcome != self.wanted_outcome and ends_early_and_badly(scene, transition):
            return True
        if self.term is None or self.lane is None:
            return transition.cost > 0
        value = self.lane(scene, transition)
        return value is not None and not self.term.is_met_by(value)


def _total_failures(term: Comparison, run: Run, first_step: int) -> list[RunFailure]:
    """Lists the one failure of a run whose cost, return or number of steps breaks a term, or nothing."""
    total = Totals.of(run, slice(first_step, None)).named(term.name)
    if term.is_met_by(total):
        return []
    steps = _last_step(run)
    if term.name == "cost" and term.sign in ("<", "<="):  # A budget is broken from the step that overdraws it.
        spent = itertools.accumulate(run.costs[first_step:].tolist())
        overdrawn = (step for step, cost in enumerate(spent, start=first_step) if not term.is_met_by(cost))
        steps = range(next(overdrawn, steps.start), steps.stop)

    def total_holds(step: int, result: Result) -> bool:
        """Returns whether the run up to a step, and then a trial from there, together meet the term."""
        before = Totals.of(run, slice(first_step, step)).named(term.name)
        return term.is_met_by(before + Totals(result.cost, result.reward, result.steps).named(term.name))

    noun = "number of steps" if term.name == "steps" else term.name
    opening = f"From frame {run.start_frame(first_step)} on, the" if first_step else "The"
    text = f"{opening} {noun} was {total:.5g}. Expected {term}."
    return [RunFailure(kind=f"unmet {term}", text=text, steps=steps, expect=str(term), total_holds=total_holds)]


def _final_failures(term: Comparison, lane: Lane, scene: Scene, run: Run) -> list[RunFailure]:
    """Lists the one failure of a run whose lane breaks a term at the last step, or nothing."""
    (value,) = lane.recorded(scene, run, len(run.steps) - 1)
    if term.is_met_by(value):
        return []
    shown = "not reported" if value is None else f"{value:.4g}"
    failure = RunFailure(
        kind=f"unmet {term}",
        text=f"{term.name} was {shown} at the end. Expected {term}.",
        steps=_last_step(run),
        expect=str(term),
        watch=lane,
        needs_frames=lane.source == "frames",
        total_holds=lambda step, result: bool(result.trace) and term.is_met_by(result.trace[-1]),
    )
    return [failure]


def _has_outcome(outcome: str, step: int, result: Result) -> bool:
    """Returns whether a trial, from whichever step, ended with an outcome."""
    return result.outcome == outcome


def _last_step(run: Run) -> range:
    """Returns the range that holds only a run's last step."""
    return range(len(run.steps) - 1, len(run.steps))
