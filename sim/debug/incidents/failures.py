"""The failures of a run, found by asking its scene about each step."""

import abc
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...core.columns import Array
from ...core.errors import InputError
from ...core.run import INFO_PREFIX, Run, Transition
from ...core.scene import Scene
from ...core.text.plurals import counted
from ...core.trials import Result, StepReader

COST = "cost"
NO_FAILURE = "no failure"  # The expectation that the scene's own test finds nothing.
ASKS_FOR_EXPECTATION = "If ending early is a failure"  # A job reports only the text of an error.
_CLEAR_S, _LEAST_CLEAR_STEPS, _MOST_CLEAR_STEPS = 0.6, 40, 150


class UnknownEndingError(InputError):
    """Nothing tells whether the way in which an episode ended is a failure, so the user must say."""


class KnowsFailure(Scene):
    """A scene that can tell of each step whether it is a failure."""

    @abc.abstractmethod
    def failure_in(self, transition: Transition) -> str:
        """Names the kind of failure that a step is, in a word or two such as "crash", or returns "" if it is none.

        It is asked about live steps and recorded ones, so it reads only the transition, and never the live state.
        A cost needs no mention, since it always counts as a failure.
        """

    def doubt_about(self, transition: Transition) -> str:
        """Says why the scene cannot tell whether an episode's last step is a failure. Returns "" if it can."""
        return ""

    def describe_failure(self, run: Run, kind: str, steps: range) -> str:
        """Says in a sentence what happened in some steps of a run, which `failure_in` gave a kind of failure."""
        frame = int(run.end_frames[steps.start])
        if len(steps) > 1:
            return f"{kind.capitalize()} from frame {frame} to frame {run.end_frames[steps[-1]]}."
        if steps.stop == len(run.steps) and run.is_finished:
            return f"{kind.capitalize()} at frame {frame}, which ends the episode."
        return f"{kind.capitalize()} at frame {frame}."


@dataclass(frozen=True, kw_only=True)
class RunFailure:
    """Something that went wrong in some steps of a run, with the way to tell whether a trial has it too.

    Attributes:
        expect: The expectation that it breaks, as `--expect` takes it.
        is_ending: Whether it is the way in which the episode ended.
        stop, watch, needs_frames: For its trials. `stop` is true of a step that fails alike.
        total_holds: For a failure that only a whole episode can show: whether a trial from some step is free of it.
    """

    kind: str
    text: str
    steps: range
    expect: str
    is_ending: bool = False
    stop: StepReader | None = None
    watch: StepReader | None = None
    needs_frames: bool = False
    total_holds: Callable[[int, Result], bool] | None = None


def own_failures(scene: KnowsFailure, run: Run, first_step: int = 0) -> list[RunFailure]:
    """Lists a run's costs and the failures that its scene names, from a step on, in the order in which they begin."""
    steps_by_kind: dict[str, list[int]] = {}
    for step, transition in enumerate(recorded_steps(run, first_step), start=first_step):
        if kind := scene.failure_in(transition):
            steps_by_kind.setdefault(kind, []).append(step)
    found = cost_failures(scene, run, first_step, stop=fails_in_any_way)
    for kind, failed_steps in steps_by_kind.items():
        for steps in join_steps(failed_steps, gap=clear_steps(scene, run)):
            is_ending = run.is_finished and steps.start == len(run.steps) - 1
            failure = RunFailure(
                kind=kind,
                text=scene.describe_failure(run, kind, steps),
                steps=steps,
                expect=NO_FAILURE,
                is_ending=is_ending,
                stop=ends_in_failure if is_ending else fails_in_any_way,
            )
            found.append(failure)
    return sorted(found, key=lambda failure: failure.steps.start)


def cost_failures(scene: Scene, run: Run, first_step: int, stop: StepReader) -> list[RunFailure]:
    """Lists each stretch of cost in a run, from a step on, as a failure whose trials end by `stop`."""
    costly = [step for step, cost in enumerate(run.costs.tolist()) if cost > 0 and step >= first_step]
    found = []
    for steps in join_steps(costly, gap=clear_steps(scene, run)):
        cost, frame = run.costs[steps.start : steps.stop].sum(), run.end_frames[steps.start]
        text = f"It had a cost of {cost:g} in {counted(len(steps), 'step')} from frame {frame}."
        found.append(RunFailure(kind=COST, text=text, steps=steps, expect="cost<=0", stop=stop))
    return found


def check_ending_is_known(scene: Scene, run: Run) -> None:
    """Raises `UnknownEndingError`, which asks the user, if the scene cannot tell whether a run ended in failure."""
    if doubt := doubt_about_ending(scene, run):
        costs = "cost<=0 " if scene.describe().has_cost else ""
        raise UnknownEndingError(
            f'{doubt} {ASKS_FOR_EXPECTATION}, add --expect "{costs}truncated". '
            f'If it is the goal, add --expect "{costs}terminated". Or state another test, as in --expect "return>0".'
        )


def doubt_about_ending(scene: Scene, run: Run) -> str:
    """Says why a scene cannot tell whether a run ended in failure. Returns "" if it can, or the run has not ended."""
    if not isinstance(scene, KnowsFailure) or not run.is_finished or not len(run.steps):
        return ""
    return scene.doubt_about(next(recorded_steps(run, len(run.steps) - 1)))


def fails_in_any_way(scene: KnowsFailure, transition: Transition) -> bool:
    """Returns whether a step has a cost, is a failure by its scene's test, or ends the episode in doubt."""
    return transition.cost > 0 or bool(scene.failure_in(transition)) or ends_early_and_badly(scene, transition)


def ends_in_failure(scene: KnowsFailure, transition: Transition) -> bool:
    """Returns whether a step ends the episode with a failure by its scene's test, or early and in doubt."""
    if transition.outcome == "unfinished":
        return False
    return bool(scene.failure_in(transition)) or ends_early_and_badly(scene, transition)


def ends_early_and_badly(scene: Scene, transition: Transition) -> bool:
    """Returns whether a step ends the episode before its time is up, in a way that is not known to be a success."""
    if transition.outcome in ("unfinished", "truncated", "solved"):
        return False
    return not isinstance(scene, KnowsFailure) or bool(scene.failure_in(transition) or scene.doubt_about(transition))


def clear_steps(scene: Scene, run: Run) -> int:
    """Returns for how many steps past a failure a branch must go without one, to count as having got past it."""
    step_s = scene.describe().frame_s * max(run.last_frame / max(len(run.steps), 1), 1)
    return min(max(round(_CLEAR_S / step_s), _LEAST_CLEAR_STEPS), _MOST_CLEAR_STEPS)


def join_steps(steps: Sequence[int], gap: int) -> list[range]:
    """Joins rising step numbers into ranges. A new range starts after more than `gap` steps that are not listed."""
    ranges: list[range] = []
    for step in steps:
        if ranges and step - ranges[-1].stop <= gap:
            ranges[-1] = range(ranges[-1].start, step + 1)
        else:
            ranges.append(range(step, step + 1))
    return ranges


def recorded_steps(run: Run, first_step: int = 0) -> Iterator[Transition]:
    """Yields the steps of a run, from one on, as the transitions that its scene gave for them."""
    rewards, costs, end_frames = run.rewards.tolist(), run.costs.tolist(), run.end_frames.tolist()
    for step in range(first_step, len(end_frames)):
        start_frame = end_frames[step - 1] if step else 0
        is_last = step == len(end_frames) - 1
        yield Transition(
            frames=_FrameRows(run, slice(start_frame + 1, end_frames[step] + 1)),
            reward=rewards[step],
            cost=costs[step],
            outcome=run.outcome if is_last and run.outcome else "unfinished",
            info=_InfoOfStep(run.extras.get(step, {})),
        )


class _FrameRows(Mapping[str, Array]):
    """Some rows of a run's frames, by column. A column is sliced only when it is read, since most never are."""

    def __init__(self, run: Run, rows: slice) -> None:
        """Takes the run, and which of its frames to show."""
        self._frames, self._rows = run.frames, rows

    def __getitem__(self, name: str) -> Array:
        """Returns those rows of one column."""
        return self._frames[name][self._rows]

    def __iter__(self) -> Iterator[str]:
        """Yields the columns' names."""
        return iter(self._frames)

    def __len__(self) -> int:
        """Counts the columns."""
        return len(list(self._frames))


class _InfoOfStep(Mapping[str, Array]):
    """The numbers that the scene reported with a step, as they are found among the step's extras."""

    def __init__(self, extras: Mapping[str, Array]) -> None:
        """Takes all the extras of the step, the agent's included."""
        self._extras = extras

    def __getitem__(self, name: str) -> Array:
        """Returns the number that the scene reported under a name."""
        return self._extras[INFO_PREFIX + name]

    def __iter__(self) -> Iterator[str]:
        """Yields the names of the scene's numbers."""
        return (name.removeprefix(INFO_PREFIX) for name in self._extras if name.startswith(INFO_PREFIX))

    def __len__(self) -> int:
        """Counts the scene's numbers."""
        return sum(1 for _ in self)


class Totals(NamedTuple):
    """The sums over some steps of a run, under the names that an expectation gives them."""

    cost: float
    reward: float
    steps: int

    @classmethod
    def of(cls, run: Run, steps: slice) -> "Totals":
        """Sums some steps of a run."""
        return cls(float(run.costs[steps].sum()), float(run.rewards[steps].sum()), len(run.costs[steps]))

    def named(self, name: str) -> float:
        """Returns the sum that an expectation calls "cost", "return" or "steps"."""
        return {"cost": self.cost, "return": self.reward, "steps": self.steps}[name]
