"""Trials: "what if this had been different?", as plain data. `debug/rollout.py` plays them."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from .columns import Array
from .run import Edit, Outcome, Run


@dataclass(frozen=True, eq=False)
class ActionOverride:
    """Actions, a row per step, that are taken from the trial's frame on, whatever the policy says."""

    actions: Array


@dataclass(frozen=True)
class Trial:
    """A future that parts from a run at `frame`.

    Attributes:
        policy: Who plays on, as `--agent` takes it. None repeats the run's actions.
        horizon: The frame at which to stop, or None for the end of the episode.
    """

    frame: int
    changes: tuple[Edit | ActionOverride, ...] = ()
    policy: str | None = None
    horizon: int | None = None

    @property
    def first_action(self) -> Any:
        """The action, if the trial's only change is to override one step. Else None."""
        match self.changes:
            case (ActionOverride(actions),) if len(actions) == 1:
                return actions[0]
        return None


class Result(NamedTuple):
    """How a trial went. The reward and the cost are those from its frame on."""

    outcome: Outcome
    reward: float
    cost: float = 0.0


class Proposal(NamedTuple):
    """A trial worth making. `size` ranks the proposals of one search: the smaller, the less it changes."""

    trial: Trial
    size: float = 0.0


# A proposer is told after each proposal whether it worked. It may return a count of tries that it made by itself.
Proposals: TypeAlias = Generator[Proposal, bool, int | None]


@runtime_checkable
class Shortcuts(Protocol):
    def results(self, run: Run, trials: Sequence[Trial]) -> Sequence[Result] | None:
        """What the rollout would give, where the scene knows a quicker way that leaves its live state alone."""
        ...
