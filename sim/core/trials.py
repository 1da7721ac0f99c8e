"""Trials: "what if this had been different?", as plain data. `debug/rollout.py` plays them."""

import abc
from collections.abc import Callable, Container, Generator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, runtime_checkable

from .address import SceneSpec
from .columns import Array, Arrays
from .run import Edit, Outcome, Run, Transition

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class ActionOverride:
    """Actions, a row per step, that are taken from the trial's frame on. NaN leaves that number to the policy."""

    actions: Array


@dataclass(frozen=True)
class TakeOver:
    """A built-in agent takes these steps, counted from the start of the run."""

    policy: str
    steps: Container[int]


@dataclass(frozen=True)
class Noise:
    """Continuous actions stray by `level` of half their range. Discrete ones are random, with `level` as the chance."""

    level: float
    seed: int


@dataclass(frozen=True)
class Trial:
    """A future that parts from a run at `frame`.

    Attributes:
        policy: Who plays on, as `--agent` takes it. None repeats the run's actions.
        horizon: The frame at which to stop, or None for the end of the episode.
        stop: Ends the trial early, after a step. It may read the scene's live state, and so may `watch`.
        watch: What to keep of each step.
        spec: Another scene to play in, from frame 0.
    """

    frame: int
    changes: tuple[Edit | ActionOverride | TakeOver | Noise, ...] = ()
    policy: str | None = None
    horizon: int | None = None
    stop: Callable[[Transition], object] | None = None
    watch: Callable[[Transition], Any] | None = None
    spec: SceneSpec | None = None

    @property
    def first_action(self) -> Any:
        """The action, if the trial's only change is to override one step. Else None."""
        match self.changes:
            case (ActionOverride(actions),) if len(actions) == 1:
                return actions[0]
        return None


class Choice(NamedTuple):
    """What an agent answered at one step."""

    action: Any
    extras: Arrays | None


class Result(NamedTuple):
    """How a trial went. The reward and the cost are those from its frame on.

    Attributes:
        stopped_at: The frame at which its `stop` ended it, if it did.
        trace: What its `watch` kept.
        choices: Those of its agents, by step. A policy may sample, so only they can play this very future again.
    """

    outcome: Outcome
    reward: float
    cost: float = 0.0
    stopped_at: int | None = None
    trace: Sequence[Any] = ()
    choices: Mapping[int, Choice] = MappingProxyType({})


class Proposal(NamedTuple):
    """A trial worth making. `size` ranks the proposals of one search: the smaller, the less it changes."""

    trial: Trial
    size: float = 0.0
    text: str = ""


@dataclass(frozen=True)
class Tried:
    """What a proposer hears back. It is true if the proposal worked."""

    worked: bool
    result: Result

    def __bool__(self) -> bool:
        return self.worked


Proposing: TypeAlias = Generator[Proposal, Tried, T]
Proposals: TypeAlias = Proposing[int | None]  # It may return a count of tries that it made by itself.


def any_works(proposals: Sequence[Proposal] | Generator[Proposal, None, None]) -> Proposing[bool]:
    for proposal in proposals:
        if (yield proposal):
            return True
    return False


def scan_back(last: int, first: int, strides: Sequence[int], at: Callable[[int], Proposing[bool]]) -> Proposing[bool]:
    """Looks for the latest frame at which something works, more finely with each stride.

    It cannot bisect: a failure may be avoidable at one frame, not at the next, and again at a later one.
    """
    stride, *finer = strides
    for frame in [*range(last, first, -stride), first] if last >= first else ():
        if (yield from at(frame)):
            if finer:
                yield from scan_back(min(frame + stride - 1, last), frame + 1, finer, at)
            return True
    return False


@runtime_checkable
class Shortcuts(Protocol):
    @abc.abstractmethod
    def results(self, run: Run, trials: Sequence[Trial]) -> Sequence[Result] | None:
        """What the rollout would give, where the scene knows a quicker way that leaves its live state alone."""
        ...


@runtime_checkable
class Advances(Protocol):
    @abc.abstractmethod
    def advance(self, action: Array) -> Transition:
        """For scenes whose steps make one frame each: `act`, without the work of making that frame."""
        ...
