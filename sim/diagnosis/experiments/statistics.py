"""Telling an effect from luck in paired episodes. Costs have heavy tails, so nothing here assumes a bell curve."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ...core.columns import Array

GLIMPSE_SEEDS = 8  # They give a first finding, which more seeds must then bear out.
LEAST_SEEDS = 12  # With fewer, even a change that harms on every seed could be luck among so many experiments.
_EARLY_LOOKS = (LEAST_SEEDS, 20, 32, 48, 64)
_FIRST_LOOK_SHARE = 0.5
_MOST_EXACT_PAIRS = 200
_RESAMPLES = 2000
_CAPPED_QUANTILE = 0.9


def midranks(values: Array) -> Array:
    """Ranks values from 1 up. Equal values share the mean of their ranks."""
    _, group, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[group]


def chance_of_rise(differences: ArrayLike) -> float:
    """Returns the chance that paired differences lean this far above 0 by luck, by Wilcoxon's signed-rank test."""
    values = np.asarray(differences, float)
    values = values[values != 0]
    ranks = np.round(2 * midranks(np.abs(values))).astype(int)  # Doubled, they are whole numbers even with ties.
    observed = int(ranks[values > 0].sum())
    if len(values) > _MOST_EXACT_PAIRS:
        return NormalDist(ranks.sum() / 2, math.sqrt((ranks.astype(float) ** 2).sum()) / 2).cdf(ranks.sum() - observed)
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1.0
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return float(chances[observed:].sum())


def mean_interval(values: ArrayLike) -> tuple[float, float]:
    """Returns a 95% interval for the mean, by a bootstrap whose percentiles are widened for a small sample."""
    values = np.asarray(values, float)
    count = len(values)
    if count < 2 or np.ptp(values) == 0:
        return float(values.mean()), float(values.mean())
    z = NormalDist().inv_cdf(0.975)
    student = z + (z**3 + z) / (4 * (count - 1))
    tail = NormalDist().cdf(-student * math.sqrt(count / (count - 1)))
    means = values[np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))].mean(axis=1)
    low, high = np.quantile(means, [tail, 1 - tail])
    return float(low), float(high)


def saving_bounds(usual: Array, changed: Array) -> tuple[float, float]:
    """Returns by how much paired costs rise, and the upper end of its interval, as shares of the usual cost.

    The dearest tenth of the episodes count as the dearest of the rest, since one that gets stuck can outweigh them all.
    """
    costs = np.concatenate([usual, changed])
    if not (usual > 0).any():
        return math.inf, math.inf
    cap = max(float(np.quantile(costs, _CAPPED_QUANTILE)), float(np.median(costs[costs > 0])))
    usual, changed = np.clip(usual, 0, cap), np.clip(changed, 0, cap)
    return float((changed - usual).mean() / usual.mean()), mean_interval(changed - usual)[1] / float(usual.mean())


def unseen_share(count: int) -> float:
    """Returns the largest share of cases in which something may happen that none of `count` showed, at 95%."""
    return 1 - 0.05 ** (1 / count)


def looks_up_to(most_seeds: int) -> tuple[int, ...]:
    """Lists the numbers of seeds after which an experiment is judged, and may stop."""
    looks: list[int] = list(_EARLY_LOOKS)
    while looks[-1] < most_seeds:
        looks.append(2 * looks[-1])
    return (*(count for count in looks if count < most_seeds), most_seeds)


def level_at(seeds: int, looks: Sequence[int], *, claims: int, false_alarm_rate: float) -> float:
    """Returns the chance below which one claim counts at one look, so that all claims at all looks keep to the rate.

    This is Bonferroni's correction. The first look gets the largest share, since ranks of few pairs need it most.
    """
    if len(looks) == 1:
        share = 1.0
    elif seeds == looks[0]:
        share = _FIRST_LOOK_SHARE
    else:
        share = (1 - _FIRST_LOOK_SHARE) / (len(looks) - 1)
    return false_alarm_rate * share / max(claims, 1)
