"""95% intervals for a study's scores."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from ..learning.evaluation import mean_and_interval


class Estimate(NamedTuple):
    mean: float | None
    low: float | None
    high: float | None


def estimate(values: Sequence[float], *, is_percent: bool, are_means: bool) -> Estimate:
    """The mean and its interval by Student's t. One value has none.

    Percentages of single puzzles pile up at 0 and 100, where t is far too sure, so they get Wilson's interval. So do
    people whose percentages all agree. It holds for any scores within those limits, since none vary more than a coin.
    """
    mean, interval = mean_and_interval(values)
    if interval is None:
        return Estimate(mean, None, None)
    if not is_percent:
        return Estimate(mean, *interval)
    if not are_means or math.isclose(min(values), max(values)):
        interval = [100 * end for end in _wilson(min(mean / 100, 1.0), len(values))]
    return Estimate(mean, max(interval[0], 0.0), min(interval[1], 100.0))


def _wilson(share: float, count: int) -> tuple[float, float]:
    pull = NormalDist().inv_cdf(0.975) ** 2 / count
    middle, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (middle - half) / (1 + pull), (middle + half) / (1 + pull)
