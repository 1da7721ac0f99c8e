"""Which parts of an observation show that trouble is near, going by episodes alone."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from .parts import ObservationPart, Seen
from .statistics import midranks

_LEAST_SEPARATION = 0.75
_FALSE_OMEN_CHANCE = 0.001
_MOST_SINGLE_INPUTS = 16


def foretelling(part: ObservationPart, episodes: Sequence[tuple[Seen, Array]]) -> float:
    """Returns how well a part tells some steps from the others in episode after episode: up to 1, or 0 if it does not.

    It tries the part's numbers, their sizes, and their greatest and least, such as a lidar's nearest reading.

    Args:
        episodes: What was seen in each, and a flag for each of its steps.
    """
    if part.is_image:
        return 0.0
    separations = [
        [_separation(feature, is_flagged) for feature in _features(part.values_in(seen).astype(float))]
        for seen, is_flagged in episodes
        if is_flagged.any() and not is_flagged.all()
    ]
    count = len(separations)
    if count < 2:
        return 0.0
    means = np.mean(separations, axis=0)
    best = float(np.maximum(means, 1 - means).max())
    # By luck, an episode's separation is about uniform at worst. This bounds the chance of their sum, for any feature.
    chance = 2 * len(means) * (count * (1 - best)) ** count / math.factorial(count)
    return best if best >= _LEAST_SEPARATION and chance < _FALSE_OMEN_CHANCE else 0.0


def _features(values: Array) -> list[Array]:
    """Lists what to read from a part's values, which have a row a step."""
    features = [values.max(axis=1), values.min(axis=1), np.linalg.norm(values, axis=1)]
    if 1 < values.shape[1] <= _MOST_SINGLE_INPUTS:
        features += [*values.T, *np.abs(values.T)]
    return features


def _separation(feature: Array, is_flagged: Array) -> float:
    """Returns the chance that a feature is higher at a flagged step than at another."""
    flagged_count = int(is_flagged.sum())
    wins = midranks(feature)[is_flagged].sum() - flagged_count * (flagged_count + 1) / 2
    return float(wins / (flagged_count * (len(feature) - flagged_count)))
