"""Trials: "what if this had been different?", as plain data that can be pickled. `debug/rollout.py` plays them."""

import abc
from collections.abc import Callable, Container, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, runtime_checkable

from .address import SceneSpec
from .columns import Array, Arrays
from .run import Edit, Outcome, Run, Transition

T = TypeVar("T")

# A function of the scene in which a trial is played, and of the step just taken there. It may read the live state.
# To go to a worker it must pickle: make it a module's function, or a frozen dataclass with `__call__`.
StepReader: TypeAlias = Callable[[Any, Transition], Any]


@dataclass(frozen=True, eq=False)
class ActionOverride:
    """A change that forces actions, a row per step, from the trial's frame on. NaN leaves that number to the policy."""

    actions: Array


@dataclass(frozen=True)
class TakeOver:
    """A change that has a built-in agent take some steps, which are counted from the start of the run."""

    policy: str
    steps: Container[int]


@dataclass(frozen=True)
class Noise:
    """A change that disturbs the actions at random, for the trial's first `steps` or, with None, for all of it.

    Continuous actions stray by `level` of half their range. Discrete ones are random, with `level` as the chance.
    """

    level: float
    seed: int
    steps: int | None = None


@dataclass(frozen=True)
class HiddenInputs:
    """A change that shows the policy fixed `values` in place of its flattened observation's numbers from `start` on."""

    start: int
    values: tuple[float, ...]


@dataclass(frozen=True)
class MemoryWipe:
    """A change that resets the trial's agents before their first step, so that they know nothing of the past."""


Change: TypeAlias = MemoryWipe | Edit | ActionOverride | TakeOver | Noise | HiddenInputs


@dataclass(frozen=True)
class Trial:
    """A future that parts from a run at `frame`, by its `changes`.

    Attributes:
        policy: Who plays on, as `--agent` takes it. None repeats the run's actions.
        horizon: The frame at which to stop, or None for the end of the episode.
        stop: Asked after each step. A true answer ends the trial early.
        watch: Asked after each step, for something to keep in the result's `trace`.
        spec: Another scene to play in, from frame 0.
        needs_frames: Whether `stop` or `watch` reads a step's frames, which a scene may otherwise leave out.
    """

    frame: int
    changes: tuple[Change, ...] = ()
    policy: str | None = None
    horizon: int | None = None
    stop: StepReader | None = None
    watch: StepReader | None = None
    spec: SceneSpec | None = None
    needs_frames: bool = False

    @property
    def first_action(self) -> Any:
        """The forced action, if the trial's only change is to override one step. Otherwise None."""
        match self.changes:
            case (ActionOverride(actions),) if len(actions) == 1:
                return actions[0]
        return None


@dataclass(frozen=True)
class Rebuild:
    """A change that takes another scene, played from frame 0. `changed` gives its spec from the present one."""

    changed: Callable[[SceneSpec], SceneSpec]


class EditForm(NamedTuple):
    """One way to write an edit in words: a verb, a name, and any numbers, as in "move goal to 1,0.5".

    Attributes:
        names: What the verb may be followed by.
        tail: The rest, with a word in capitals for each number, as in "to X,Y". It may use to, by, at and for.
        meaning: What the edit does, with its units.
        make: Gives the changes, from the name's place among `names` and the numbers.
    """

    verb: str
    names: Sequence[str]
    tail: str
    meaning: str
    make: Callable[[int, tuple[float, ...]], Sequence[Change | Rebuild]]

    @property
    def usage(self) -> str:
        """The form as help shows it."""
        return f"{self.verb} {self.names[0] if len(self.names) == 1 else 'NAME'} {self.tail}".strip()


@runtime_checkable
class EditsByName(Protocol):
    """A scene whose edits can be written in words, for `branch --edit`."""

    @abc.abstractmethod
    def edit_forms(self, run: Run, frame: int) -> Sequence[EditForm]:
        """Lists the forms of edit for a frame of a run. It leaves the live state alone."""
        ...


class Choice(NamedTuple):
    """The action and the extras that an agent answered with at one step."""

    action: Any
    extras: Arrays | None


@dataclass(frozen=True)
class Result:
    """How a trial went. The reward, the cost and the number of steps are those from its frame on.

    Attributes:
        stopped_at: The frame at which its `stop` ended it, if it did.
        trace: What its `watch` kept.
        choices: Those of its agents, by step. A policy may sample, so only they can play this very future again.
        steps, last_frame: How far it was played. A scene's `Shortcuts` may leave them at 0.
    """

    outcome: Outcome
    reward: float
    cost: float = 0.0
    stopped_at: int | None = None
    trace: Sequence[Any] = ()
    choices: Mapping[int, Choice] = field(default_factory=dict)
    steps: int = 0
    last_frame: int = 0


class Proposal(NamedTuple):
    """A trial that a search wants played, with the sentence to show if it works.

    `size` ranks the proposals of one search: the smaller, the less it changes.
    """

    trial: Trial
    size: float = 0.0
    text: str = ""


@dataclass(frozen=True)
class Tried:
    """What a search hears back about one of its proposals. As a condition, it is true if the proposal worked."""

    worked: bool
    result: Result

    def __bool__(self) -> bool:
        """Returns whether the proposal worked."""
        return self.worked


# A search is a generator that yields proposals, and is sent how each one went.
Proposing: TypeAlias = Generator[Proposal, Tried, T]
Proposals: TypeAlias = Proposing[int | None]  # It may return a count of tries that it made by itself.


def any_works(proposals: Iterable[Proposal]) -> Proposing[bool]:
    """Proposes each in turn until one works, and returns whether one did."""
    for proposal in proposals:
        if (yield proposal):
            return True
    return False


def scan_back(last: int, first: int, strides: Sequence[int], at: Callable[[int], Proposing[bool]]) -> Proposing[bool]:
    """Looks for the latest frame from `last` back to `first` at which the search `at` works. Returns whether any does.

    It goes back by the first stride, and then looks just after the frame that worked with each finer one. It cannot
    bisect: a failure may be avoidable at one frame, not at the next, and again at a later one.
    """
    if last < first:
        return False
    stride, *finer = strides
    for frame in [*range(last, first, -stride), first]:
        if (yield from at(frame)):
            if finer:
                yield from scan_back(min(frame + stride - 1, last), frame + 1, finer, at)
            return True
    return False


@runtime_checkable
class Shortcuts(Protocol):
    """A scene that can tell how some trials go more quickly than by playing them step by step."""

    @abc.abstractmethod
    def results(self, run: Run, trials: Sequence[Trial]) -> Sequence[Result] | None:
        """Returns the results that the rollout would give, or None if it has no quicker way to these.

        It leaves the live state alone.
        """
        ...


@runtime_checkable
class Advances(Protocol):
    """A scene whose steps make one frame each, and that can step faster when nobody keeps the frame."""

    @abc.abstractmethod
    def advance(self, action: Array) -> Transition:
        """Takes one step as `act` does, without the work of making its frame."""
        ...
