"""What a simulator proposes, so that `whatif`, `hunt` and `explain` can answer by experiment."""

import abc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from .address import SceneSpec
from .columns import Array
from .run import Run
from .telling import Beat, Callout, Evidence, SideBySide, Telling, brief
from .trials import Proposals, Result, Trial


class PlaceboTest(NamedTuple):
    """Pairs of tries that tell a cause from luck. Both sides are judged by the suspect's own test.

    Attributes:
        with_change: The tries with the suspect's change, each from its own frame or with its own small disturbance.
        placebos: The same tries without the change. Where the finding is that a change does nothing, they have in
            its place a change that must do something.
        words: What the placebos have, as it can follow "with".
    """

    with_change: tuple[Trial, ...]
    placebos: tuple[Trial, ...]
    words: str = "a placebo"


@dataclass(frozen=True, kw_only=True)
class Suspect:
    """A possible cause of a failure. It is blamed if its trial avoids the failure, and it passes its placebo test.

    Attributes:
        kind: The experiment, in a word, such as "remove".
        subject: What is changed, in words, with its `pick_id` if it can be lit up in the scene.
        text: The finding, should it hold.
        trial: The change alone. Its branch is the evidence.
        placebo_test: The further tries that it must pass.
        is_about_policy: Whether it blames the policy and not the scene. Such causes are shown first.
        weight: The cause's strength if every try holds and no placebo does.
        holds: Judges a try by its result, where that takes something else than the failure being avoided.
        unless: It is not tried if an earlier suspect of one of these kinds, with the same subject, is a cause.
    """

    kind: str
    subject: str
    text: str
    trial: Trial
    placebo_test: PlaceboTest
    pick_id: int | None = None
    is_about_policy: bool = False
    weight: float = 1.0
    holds: Callable[[Trial, Result], bool] | None = None
    unless: tuple[str, ...] = ()


class CaseTerms(NamedTuple):
    """The frame, expectation and length of a case. With `steps` of None, it lasts to the end of the episode."""

    frame: int
    expect: str
    steps: int | None = None


class Incident(abc.ABC):
    """One failure in a run, with the experiments to try on it.

    In its methods, a `policy` is the agent that plays on after a change, or None if the run's actions repeat.

    Attributes:
        frame: The failure's first frame.
        span: The frames at which the user may ask about it.
        kind, text: The failure in a few words, and in a sentence.
        noise: How its futures differ, in words.
        placebo: What its placebos do, in words.
        graze_share: If this share of them avoids it, it is a graze, and has no causes.
        case: A case that it would fail, to offer to the user.
        is_listed: False for one that is slight, and looked into only when asked for.
        has_last_chance: False for one that can be mended at any time, which has no point of no return.
        recurs_in: Where a `Result` cannot tell: whether the branch of a trial that seems to avoid it still has it.
        is_fatal: Whether it cut the episode short. A branch that outlives the run may then cost more than the run.
        frame_limit: The frame at which a branch is cut off, for a scene whose episodes may never end.
    """

    frame: int
    span: range
    kind: str
    text: str
    noise: str
    case: CaseTerms
    placebo: str = "some brief noise on the actions"
    graze_share: float = 0.5
    is_listed: bool = True
    has_last_chance: bool = True
    recurs_in: Callable[[Trial, Run], bool] | None = None
    is_fatal: bool = False
    frame_limit: int | None = None

    @property
    def acting_frame(self) -> int:
        """The frame from which the step that failed starts, or one inside that step."""
        return max(self.frame - 1, 0)

    @abc.abstractmethod
    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Returns whether a trial, by its result, went without this failure."""

    @abc.abstractmethod
    def rescues(self, policy: str | None) -> Proposals:
        """Searches for the latest frame from which anything avoids the failure. Sizes are minus the frames."""

    @abc.abstractmethod
    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Searches for the smallest change that avoids the failure. `rescue` is the latest rescue found, if any."""

    @abc.abstractmethod
    def suspects(self, policy: str | None) -> Iterable[Suspect]:
        """Lists the possible causes to test."""

    @abc.abstractmethod
    def futures(self, policy: str | None) -> Iterable[Sequence[Trial]]:
        """Lists a batch of noisy trials for each of some frames. Any `watch` gives points in the world, to draw."""

    def rescue_by(self, future: Trial) -> str:
        """Describes as a rescue one of its futures that avoided it. Returns "" if a rescue must do more than that."""
        return ""

    def with_ending(self, claim: str, branch: Run) -> str:
        """Completes the claim of a rescue or a fix for a fatal failure by how its branch went on to end."""
        return claim

    def describe_no_fix(self, policy: str | None, tries: int, latest_stop: int | None) -> str:
        """Says that no fix was found. `latest_stop` is the latest frame at which one of the tries failed."""
        return f"No fix: none found in {tries} tries."

    def placebos(self, policy: str | None) -> tuple[Trial, ...]:
        """Lists trials with only a small disturbance that means nothing, to tell whether the failure is a graze."""
        return ()

    def describe_no_suspects(self, policy: str | None) -> str:
        """Says why no cause was tested, for a failure that has no suspects with this policy."""
        return "None found: no change was worth trying."

    def tell(self, evidence: Evidence) -> Telling:
        """Puts the failure, and what its experiments found, into the few words of a story."""
        caption = brief(self.text, f"Here it fails: {self.kind}.")
        failure = Beat(caption, self.frame, (Callout(self.kind.capitalize()),))
        if not evidence.remedies:
            return Telling(failure)
        better = evidence.remedies[0]
        ends = self.span[-1], min(self.span[-1], better.last_frame)
        results = (Callout("Failed"),), (Callout("Avoided", tone="good"),)
        start = min(better.branch_frame or 0, *ends)
        comparison = SideBySide("Now with a change beforehand.", "That avoids it.", better, start, ends, results)
        return Telling(failure, comparison=comparison)


@runtime_checkable
class Proposes(Protocol):
    """A scene that lists a run's failures with experiments to try on them, which `whatif` needs."""

    @abc.abstractmethod
    def incidents(self, run: Run) -> Sequence[Incident]:
        """Lists the run's failures in frame order. Their trials are to be played in this scene."""
        ...


class Variant(NamedTuple):
    """An episode for a hunt to try. `max_steps` cuts it short. `label` says how it departs from its address."""

    spec: SceneSpec
    seed: int
    max_steps: int | None = None
    label: str = ""


class StressLevel(NamedTuple):
    """One strength of a stress, as a trial with no policy yet.

    Attributes:
        size: Compares with those of all stresses of the same kind.
        text, amount: The stress as words that can follow "with", and its strength alone, such as "40 N".
    """

    trial: Trial
    size: float
    text: str
    amount: str


class Stress(NamedTuple):
    """One way to make a good run harder, such as a push in one direction, at rising strengths.

    Attributes:
        kind: What it is, in a few words, such as "push". A hunt reports the mildest stress of each kind.
        levels: The mildest first.
    """

    kind: str
    levels: Sequence[StressLevel]


MEMORY = "memory"  # Stands for a policy's memory among the names of its inputs.


class InputNeed(NamedTuple):
    """What a policy cannot do without one of its inputs, as in "to find the goal", and whether that is about cost."""

    purpose: str
    is_for_cost: bool = False


class OtherSetup(NamedTuple):
    """The same task with one of its own options changed, which a policy that has learnt the task can still play.

    Attributes:
        subject, words: The change in general, and as words that can follow "with".
        advice: What to try if a policy fails there.
    """

    subject: str
    words: str
    spec: SceneSpec
    advice: str


class Variants:
    """How to hunt among the relatives of one scene. Unless a subclass does more, only the seed is varied.

    Attributes:
        sample_name: What `sample` draws, in the plural.
        is_steered: Whether `vary` leads to worse runs, so that most tries of a hunt should go to it.
    """

    sample_name = "seeds"
    is_steered = False

    def __init__(self, spec: SceneSpec) -> None:
        """Takes the scene whose relatives are searched."""
        self.spec = spec

    def sample(self, seed: int) -> Variant:
        """Draws a relative without regard to any result, so that rates of failure may be quoted from these."""
        return Variant(self.spec, seed)

    def badness(self, run: Run) -> float:
        """Scores a run by a smooth measure that grows as it comes nearer to failing, and as it fails worse."""
        return run.total_cost - run.total_reward

    def vary(self, run: Run, rng: np.random.Generator, progress: float) -> Variant:
        """Makes a valid relative of a bad run, which may be worse. `progress` is the share of the tries spent."""
        return self.sample(int(rng.integers(2**32)))

    def shrinks(self, run: Run, kind: str) -> Iterator[Variant]:
        """Lists simpler relatives of a run, which may still have this kind of failure."""
        return iter(())

    def size(self, run: Run) -> Mapping[str, int]:
        """Counts what a run is made of, by noun, such as "step". A shrunk run has fewer of the first that differs."""
        return {"step": len(run.steps)}

    def stresses(self, run: Run) -> Sequence[Stress]:
        """Lists the ways in which to try to break a good run. Every run of one scene has them in the same order."""
        return ()

    def input_needs(self) -> Mapping[str, InputNeed]:
        """Names the parts of the observation, or `MEMORY`, that it is a fault to ignore."""
        return {}

    def other_setups(self) -> Iterator[OtherSetup]:
        """Lists the relatives on which a diagnosis tries a policy."""
        return iter(())

    def without(self, trigger: str) -> SceneSpec | None:
        """Gives the relative that lacks what a `Span` names as its `trigger`, and is else the same, if there is one."""
        return None


@runtime_checkable
class Varies(Protocol):
    """A scene in which `hunt` can vary more than the seed."""

    @abc.abstractmethod
    def variants(self) -> Variants:
        """Returns the way to hunt among this scene's relatives."""
        ...


class Traits(NamedTuple):
    """What held at each moment of a run, such as a frame or a move, and at which of them it failed.

    Attributes:
        failures, moments: The words in which they are counted, as in "crossings" and "of the time".
        has_failed: A flag for each moment.
        conditions: A flag for each moment, by the words for it: "the hazard had faded".
    """

    failures: str
    moments: str
    has_failed: Array
    conditions: Mapping[str, Array]


@runtime_checkable
class HasTraits(Protocol):
    """A scene that names conditions which may go with its failures, for `explain` to count over many runs."""

    @abc.abstractmethod
    def traits(self, run: Run) -> Traits:
        """Returns which conditions held at each moment of a run, and at which moments it failed."""
        ...
