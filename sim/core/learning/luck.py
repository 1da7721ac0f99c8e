"""Telling a lead from luck."""

import math


def chance_of_wins(wins: int, contests: int) -> float:
    """Returns the chance of at least so many wins if each contest were a fair coin: a one-sided sign test."""
    return sum(math.comb(contests, count) for count in range(wins, contests + 1)) / 2**contests
