"""Sizes with their intervals. Steps of one episode are alike, so it is whole episodes that are drawn again."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.columns import Array

_DRAWS = 1000
_Z_95 = NormalDist().inv_cdf(0.975)


class SignSize(NamedTuple):
    """A measured size, and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def interval(self) -> tuple[float, float]:
        """Both ends, as a finding holds them."""
        return self.low, self.high

    def is_surely_above(self, limit: float, false_alarm_rate: float) -> bool:
        """Whether it exceeds a limit even at the end of an interval that is widened to this chance of error."""
        return self.value - _widening(false_alarm_rate) * (self.value - self.low) > limit

    def is_surely_below(self, limit: float, false_alarm_rate: float) -> bool:
        """Whether it stays under a limit even at the end of an interval that is widened to this chance of error."""
        return self.value + _widening(false_alarm_rate) * (self.high - self.value) < limit

    def range_as_shares(self) -> str:
        """Its interval in percent, as in "(52% to 71%)"."""
        return f"({self.low:.0%} to {self.high:.0%})"

    def range_as_numbers(self) -> str:
        """Its interval, as in "(1.5 to 2.25)"."""
        return f"({rounded(self.low)} to {rounded(self.high)})"


def _widening(false_alarm_rate: float) -> float:
    """How many times as far as the end of a 95% interval a size is off by chance, on one side, at this rate."""
    return max(-NormalDist().inv_cdf(false_alarm_rate) / _Z_95, 1.0)


def rounded(number: float) -> str:
    """Writes a number to three digits, and a large one whole."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def bootstrap(sums: ArrayLike, statistic: Callable[..., Array]) -> SignSize:
    """Estimates a statistic of some totals. Where it is undefined, as with nothing to count, the size is NaN.

    Args:
        sums: A row of sums for each episode.
        statistic: Takes each column's total over the episodes. The totals may be arrays, with a value for each draw.
    """
    rows = np.asarray(sums, float)
    counts = np.random.default_rng(0).multinomial(len(rows), np.full(len(rows), 1 / len(rows)), _DRAWS)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, drawn = float(statistic(*rows.sum(axis=0))), statistic(*(counts @ rows).T)
    drawn = drawn[np.isfinite(drawn)]
    if not math.isfinite(value) or not len(drawn):
        return SignSize(math.nan, math.nan, math.nan)
    low, high = np.quantile(drawn, (0.025, 0.975)).tolist()
    return SignSize(value, min(low, value), max(high, value))


def ratio_of(parts: ArrayLike, wholes: ArrayLike) -> SignSize:
    """Estimates the ratio of two totals, such as a share of all steps, from each episode's part and whole."""
    return bootstrap(np.column_stack([parts, wholes]), np.divide)


def mean_of(values: ArrayLike) -> SignSize:
    """Estimates the mean of a value that each episode has once."""
    return ratio_of(values, np.ones(np.shape(values)))


def proportion(count: int, total: int) -> SignSize:
    """Estimates a share of whole cases by Wilson's interval. A bootstrap would be sure of 10 in 10."""
    share, spread = count / total, _Z_95**2 / total
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return SignSize(share, min(max(centre - half, 0.0), share), max(min(centre + half, 1.0), share))
