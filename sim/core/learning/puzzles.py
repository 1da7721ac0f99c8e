"""The scores of puzzles: scenes whose `SceneInfo.is_puzzle`, and which a player tries until an attempt solves them."""

import abc
import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..errors import InputError

MAX_ATTEMPTS = 100  # As far as AUCCESS counts.


class AttemptAxis(NamedTuple):
    """One quantity in which attempts at a puzzle differ, with its value for each of some actions.

    Attributes:
        name, unit: Such as "height" and "px".
        too_little, too_much: What attempts are that fall short or go beyond, such as "too low" and "too high".
        origin: What the values are counted from, such as "the green ball", or "" if that is nothing in the scene.
        below, above: The words for lying on either side of the origin.
        slack: A smaller difference is none.
    """

    name: str
    unit: str
    values: np.ndarray
    too_little: str
    too_much: str
    slack: float
    origin: str = ""
    below: str = "below"
    above: str = "above"


@runtime_checkable
class ComparesAttempts(Protocol):
    """A puzzle that can say how failed attempts differ from its solutions. Actions are valid ones, a row each."""

    @abc.abstractmethod
    def attempt_axes(self, actions: np.ndarray) -> Sequence[AttemptAxis]:
        """Measures actions. All puzzles of a template give the same axes, the most telling first."""
        ...

    @abc.abstractmethod
    def find_solutions(self, failed: np.ndarray) -> np.ndarray:
        """Searches for solutions of all kinds, and above all for any that resemble these failed attempts."""
        ...

    @abc.abstractmethod
    def attempt_gaps(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Gives the distance of each of some actions from each of some others. Up to 1 is a near miss."""
        ...


def success_curve(solved_at: Sequence[int | None]) -> np.ndarray:
    """The share of puzzles that were solved within k attempts, for each k from 0 to 100.

    `solved_at` gives, per task, the valid attempt (from 1) that first solved it; None or 0 if none did.
    """
    if not len(solved_at):
        raise InputError("there are no tasks to score; give one entry per task")
    attempts = np.array([attempt or 0 for attempt in solved_at], int)
    if (attempts < 0).any():
        raise InputError("an attempt number is negative; count from 1, and give None for an unsolved task")
    counts = np.bincount(attempts[(attempts >= 1) & (attempts <= MAX_ATTEMPTS)], minlength=MAX_ATTEMPTS + 1)
    return np.cumsum(counts) / len(attempts)


def auccess(solved_at: Sequence[int | None]) -> float:
    """The area under `success_curve`, weighted towards early attempts, in percent."""
    weights = np.diff(np.log(np.arange(1, MAX_ATTEMPTS + 2)))
    return 100 * float(weights @ success_curve(solved_at)[1:]) / math.log(MAX_ATTEMPTS + 1)
