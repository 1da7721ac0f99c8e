"""What a simulator proposes, so that `whatif`, `hunt` and `explain` can answer by experiment."""

import abc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from .address import SceneSpec
from .columns import Array
from .run import Run
from .trials import Proposals, Result, Trial


@dataclass(frozen=True)
class Suspect:
    """A possible cause. It is blamed if at least `needs` of its trials avoid the failure.

    Attributes:
        kind: The experiment, in a word, such as "remove".
        subject: What is changed, in words, with its `pick_id` if it can be lit up in the scene.
        text: The finding, should it hold.
        weight: The cause's strength if every trial holds.
        holds: Judges a trial that shows something else than the failure being avoided.
        only_if, unless: The kind of an earlier suspect with the same subject that must, or must not, be a cause.
    """

    kind: str
    subject: str
    text: str
    trials: Sequence[Trial]
    pick_id: int | None = None
    needs: int = 1
    weight: float = 1.0
    holds: Callable[[Result], bool] | None = None
    only_if: str = ""
    unless: str = ""


class CaseTerms(NamedTuple):
    """What `keep` takes."""

    frame: int
    expect: str
    steps: int | None = None


class Incident(abc.ABC):
    """One failure in a run, with the experiments to try on it. A `policy` is who plays on, or None for the actions.

    Attributes:
        frame: Its first. `span` holds the frames at which the user may ask about it.
        is_listed: False for one that is slight, and looked into only when asked for.
        noise: How its futures differ, in words.
        case: A case that it would fail, to offer to the user.
        has_last_chance: False for one that can be mended at any time, which has no point of no return.
        recurs_in: Where a `Result` cannot tell: whether the branch of a trial that seems to avoid it still has it.
    """

    frame: int
    span: range
    kind: str
    text: str
    noise: str
    case: CaseTerms
    is_listed: bool = True
    has_last_chance: bool = True
    recurs_in: Callable[[Trial, Run], bool] | None = None

    @property
    def acting_frame(self) -> int:
        """The frame from which the step that failed starts, or one inside that step."""
        return max(self.frame - 1, 0)

    @abc.abstractmethod
    def is_avoided(self, trial: Trial, result: Result) -> bool: ...

    @abc.abstractmethod
    def rescues(self) -> Proposals:
        """Ways to avoid it, the latest first. Their size is minus their frame."""

    @abc.abstractmethod
    def fixes(self, policy: str | None, rescued_from: int | None) -> Proposals: ...

    @abc.abstractmethod
    def suspects(self, policy: str | None, fix: Trial | None) -> Iterable[Suspect]: ...

    @abc.abstractmethod
    def futures(self, policy: str | None) -> Iterable[Sequence[Trial]]:
        """Noisy trials from each of some frames. Their `watch` gives rows of points in the world, to draw."""

    def rescue_by(self, future: Trial) -> str:
        """One of its futures that avoided it, in words, or "" if that is less than a rescue must do."""
        return ""


@runtime_checkable
class Proposes(Protocol):
    @abc.abstractmethod
    def incidents(self, run: Run) -> Sequence[Incident]:
        """The run's failures in frame order. Their trials are to be played in this scene."""
        ...


class Variant(NamedTuple):
    """An episode to try. `max_steps` cuts it short. `label` says how it departs from its address, if it does."""

    spec: SceneSpec
    seed: int
    max_steps: int | None = None
    label: str = ""


class Variants:
    """How to hunt among the relatives of one scene. As it stands, it varies only the seed."""

    sample_name = "seeds"

    def __init__(self, spec: SceneSpec) -> None:
        self.spec = spec

    def sample(self, seed: int) -> Variant:
        """Drawn without regard to any result, so that rates may be quoted from these."""
        return Variant(self.spec, seed)

    def badness(self, run: Run) -> float:
        """A smooth measure that grows as a run comes nearer to failing, and as it fails worse."""
        return run.total_cost - run.total_reward

    def vary(self, run: Run, rng: np.random.Generator, progress: float) -> Variant:
        """A valid relative of a bad run, which may be worse. `progress` is the share of the tries spent so far."""
        return self.sample(int(rng.integers(2**32)))

    def shrinks(self, run: Run, kind: str) -> Iterator[Variant]:
        """Simpler relatives, which may still have this kind of failure."""
        return iter(())

    def size(self, run: Run) -> Mapping[str, int]:
        """Counts by noun, such as "step". A shrunk run has fewer of the first in which it differs."""
        return {"step": len(run.steps)}


@runtime_checkable
class Varies(Protocol):
    @abc.abstractmethod
    def variants(self) -> Variants: ...


class Traits(NamedTuple):
    """What held at each moment of a run, such as a frame or a move, and at which of them it failed.

    Attributes:
        failures, moments: How they are counted, as in "crossings" and "of the time".
        conditions: A flag for each moment, by the words for it: "the hazard had faded".
    """

    failures: str
    moments: str
    has_failed: Array
    conditions: Mapping[str, Array]


@runtime_checkable
class HasTraits(Protocol):
    @abc.abstractmethod
    def traits(self, run: Run) -> Traits: ...
