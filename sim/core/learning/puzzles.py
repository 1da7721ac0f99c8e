"""The scores of puzzles: scenes whose `SceneInfo.is_puzzle`, and which a player tries until an attempt solves them."""

import math
from collections.abc import Sequence

import numpy as np

from ..errors import InputError

MAX_ATTEMPTS = 100  # As far as AUCCESS counts.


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
