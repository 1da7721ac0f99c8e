"""What `playhead train` and `playhead eval` ask of a simulator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from .scene import Scene


@dataclass(frozen=True)
class TrainRequest:
    """Train `learner` for `target`, which is a setup or an address.

    Attributes:
        folder: Takes the trained agent, its checkpoint and its curve. A checkpoint found there is resumed.
        minutes: The time budget, or None for the learner's own.
    """

    target: str
    learner: str
    folder: Path
    minutes: float | None = None
    seed: int = 0
    fold: int = 0
    scheduler: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class EvalRequest:
    """Score `agent` on one of a simulator's setups."""

    setup: str
    agent: str
    fold: int = 0
    seed: int = 0
    scheduler: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Curve:
    """A success curve or a training curve. Curves with the same axes can share a plot."""

    title: str
    x_name: str
    y_name: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    facts: Mapping[str, Any] = field(default_factory=dict)  # JSON values, such as `auccess` and `actions_ranked`.


@runtime_checkable
class LoadsAgents(Protocol):
    """A simulator whose learners write agents as plain arrays."""

    def load_agent(self, path: Path, scene: Scene) -> Any:
        """The agent in a file that its `train` wrote, under the agent contract."""
        ...
