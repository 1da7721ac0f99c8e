"""What a run is made of: steps, turns, edits and markers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from ..assets import Asset
from ..columns import Array, Arrays
from .names import ACTORS

Outcome = Literal["solved", "unsolved", "invalid", "terminated", "truncated", "unfinished"]


class Transition(NamedTuple):
    """What one action or edit did. Each array in `frames` has one row per frame; there may be none.

    A `caveat`, such as "outside the benchmark's rules", joins the run's labels. A step's `info` holds further
    numbers about it, which join the run's extras under `INFO_PREFIX`.
    """

    frames: Arrays
    reward: float = 0.0
    cost: float = 0.0
    outcome: Outcome = "unfinished"
    caveat: str = ""
    info: Arrays | None = None


class Step(NamedTuple):
    """One action and all that a run keeps of it. `checkpoint` is the state after it, where one is due.

    `actor` is who chose the action, if that was not the run's own agent. `assets` are those that the step changed.
    """

    action: Array
    transition: Transition
    extras: Arrays | None = None
    checkpoint: Arrays | None = None
    actor: str | None = None
    assets: Mapping[str, Asset] | None = None


class Verdict(NamedTuple):
    """How an attempt of one step ends, without its frames."""

    outcome: Outcome
    reward: float
    end_frame: int


class Turn(NamedTuple):
    """A stretch of a run that one agent played: the steps that start from `frame` on, up to the next turn."""

    frame: int
    agent: str


def turns_in(info: Mapping[str, Any]) -> list[Turn]:
    """The turns that a run's info lists. A file can hold any info, so a list of another shape counts as none."""
    try:
        return [Turn(int(each["frame"]), str(each["agent"])) for each in info.get(ACTORS, ())]
    except (KeyError, TypeError, ValueError, OverflowError):
        return []


def stored_turns(turns: Iterable[Turn]) -> list[dict[str, Any]]:
    """Turns as the JSON values that a run's info holds."""
    return [turn._asdict() for turn in turns]


class Correction(NamedTuple):
    """Steps in a row that another took in a policy's place, with the action that it would have taken at each."""

    run_number: int
    steps: range
    policy_actions: Array


class StepBatch(NamedTuple):
    """Many steps, a row each. Each makes one frame, unless `end_frames` says otherwise.

    `frames` is left out where the run has them already, or is a bulk attempt that keeps none.
    """

    actions: Array
    rewards: ArrayLike
    costs: ArrayLike
    outcome: Outcome | None
    frames: Arrays | None = None
    end_frames: ArrayLike | None = None


@dataclass(frozen=True)
class Edit:
    """A change to the world that is not an action, such as dragging the goal.

    It rewrites its frame. If the world then moves on by itself, the edit yields those frames too, up to `end_frame`.
    `frame` and `end_frame` are filled in when the edit joins a run.
    """

    kind: str
    values: tuple[float, ...] = ()
    frame: int = 0
    end_frame: int = 0


@dataclass(frozen=True)
class Marker:
    """A point on the timeline. Runs store kinds such as `bookmark` and `mismatch`; scenes compute the others."""

    frame: int
    kind: str
    text: str
    tone: Literal["good", "bad", "neutral"] = "neutral"


@dataclass(frozen=True, kw_only=True)
class Span(Marker):
    """An event that lasts from `frame` to `last_frame`. Scenes compute these; runs store only points.

    A lapse that began when the scene changed under the player names that change as its `trigger`: "the goal fading".
    """

    last_frame: int
    trigger: str = ""
