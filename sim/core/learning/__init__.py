"""What `playhead train` and `playhead eval` ask of a simulator, and the curves and scores that they give."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..address import join_options
from ..errors import InputError


@dataclass(frozen=True)
class TrainRequest:
    """A request to train `learner` for `target`, which is a setup or an address.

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
    """A request to score `agent` on one of a simulator's setups."""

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
    facts: Mapping[str, Any] = field(default_factory=dict)  # JSON values: the scores, and how they were made.


@dataclass(frozen=True)
class TrainingCheckpoint:
    """A policy in a training folder. `name` tells it from the others there. `step` is None if no file gives it.

    `options` are those that the user gave for it, as they follow its path: ",normalizer=none".
    """

    path: Path
    name: str
    step: int | None
    options: str = field(default="", compare=False)

    @property
    def agent(self) -> str:
        """Its path and options, as `--agent` takes them."""
        return f"{self.path}{self.options}"

    def with_options(self, options: Mapping[str, Any]) -> "TrainingCheckpoint":
        """A copy with these options in place of its own."""
        return replace(self, options=join_options("", options))


@dataclass(frozen=True)
class ScoreGroup:
    """A part of an evaluation, such as a template or a seed.

    Attributes:
        label: Its name and score, for a button.
        row: Its cells under `Score.columns`.
        family, seed: Which runs are its own.
        scores: Those of its tasks or of its episode, which a comparison pairs with another agent's.
    """

    label: str
    row: tuple[object, ...]
    family: str | None = None
    seed: int | None = None
    scores: tuple[float, ...] = ()
    cost: float = 0.0


@dataclass(frozen=True)
class Score:
    """An evaluation's result, as read from its curve.

    Attributes:
        headline: The score's name and value, as in "return 25.40".
        text: The whole result in a sentence.
        groups: The worst first.
        milestones: Where the score is the area under the curve on a log scale: the x values worth a table.
        key: The curve's fact that holds the score.
        name: What a sentence calls the score.
    """

    headline: str
    text: str
    columns: tuple[str, ...]
    groups: tuple[ScoreGroup, ...]
    milestones: tuple[int, ...] = ()
    key: str = "return"
    name: str = "return"


def no_checkpoints_error(folder: object) -> InputError:
    """The error for a training's folder in which there is nothing to play."""
    return InputError(f"{folder} holds no checkpoints that Playhead knows. docs/own-agent.md lists their names.")
