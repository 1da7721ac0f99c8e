"""Whether a policy knows how it stands: its value against the return that followed, and before its failures.

Where its discount or the scale of its rewards is not known, it gets the benefit of the doubt: a fault must show under
every usual choice.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.extras.questioning import value_in
from ...policies.contract import TrainingFacts
from ..findings import FindingPlot, PlotSeries, PolicyFinding
from ..lapses import JudgedEpisode
from .episodes import clearest_runs, line_of
from .estimates import SignSize, bootstrap, mean_of, ratio_of, rounded

_USUAL_DISCOUNTS = (0.99, 0.8, 0.9, 0.95, 0.98, 0.995, 0.999, 1.0)
_MOST_TAIL = 0.25  # The weight in a step's return of what lay beyond a time limit.
_LEAST_GAP = 0.4  # As a share of the larger of value and return.
_LAST_STEPS = 3
_LEAST_FAILURES = 5
_PLOTTED_PER_EPISODE = 20


class _Valued(NamedTuple):
    """An episode with the policy's value at each step, in its critic's own units."""

    episode: JudgedEpisode
    values: Array


class _Reading(NamedTuple):
    """Values and the returns that followed, in the scene's units, under one discount and scale of rewards.

    Each list has an array for each episode, over its steps that lie far enough from a time limit.
    """

    discount: float
    values: list[Array]
    returns: list[Array]

    @property
    def counts(self) -> list[int]:
        """How many steps each episode has here."""
        return list(map(len, self.values))

    @property
    def gap(self) -> SignSize:
        """By how much the value exceeds the return, on average."""
        pairs = zip(self.values, self.returns, strict=True)
        return ratio_of([(values - returns).sum() for values, returns in pairs], self.counts)

    @property
    def magnitude(self) -> float:
        """The root mean square of the values or of the returns, whichever is larger."""
        return max(math.sqrt(np.mean(np.concatenate(each) ** 2)) for each in (self.values, self.returns))

    @property
    def correlation(self) -> SignSize:
        """That of value and return over all steps. It is NaN if either never varies."""
        mean_value, mean_return = (np.concatenate(each).mean() for each in (self.values, self.returns))
        sums = []
        for values, returns in zip(self.values, self.returns, strict=True):
            x, y = values - mean_value, returns - mean_return
            sums.append((len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y))
        return bootstrap(sums, _correlation)

    @property
    def returns_vary(self) -> bool:
        """Whether the returns differ enough for a critic to have something to tell apart."""
        returns = np.concatenate(self.returns)
        return bool(returns.std() > 0.25 * math.sqrt(np.mean(returns**2)))


def _correlation(count: Array, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    """Pearson's correlation, from the sums of two quantities and of their products."""
    return (count * xy - x * y) / np.sqrt((count * xx - x**2) * (count * yy - y**2))


def value_signs(episodes: Sequence[JudgedEpisode], facts: TrainingFacts, rate: float) -> list[PolicyFinding]:
    """Finds the ways in which the policy's `value` extra is wrong. A policy that reports none has no such finding."""
    valued = [_Valued(episode, values) for episode in episodes if (values := _values_of(episode)) is not None]
    if len(valued) < len(episodes):
        return []
    discounts = _USUAL_DISCOUNTS if facts.discount is None else (facts.discount,)
    readings = [_reading(valued, facts, discount) for discount in discounts]
    readings = [reading for reading in readings if np.count_nonzero(reading.counts) >= len(valued) / 2]
    found = [_unforeseen_failures(valued, facts, rate / 3)]
    if readings:
        found.append(_blind_value(valued, readings, rate / 3) or _wrong_level(valued, readings, facts, rate / 3))
    return [finding for finding in found if finding is not None]


def _values_of(episode: JudgedEpisode) -> Array | None:
    """The `value` extra of each step, or None unless every step has one finite number."""
    values = np.array([value_in(episode.run.extras.get(step, {})) for step in range(len(episode.run.steps))])
    return values if np.isfinite(values).all() else None


def discounted_returns(rewards: Array, discount: float, tail: float = 0.0) -> Array:
    """The discounted return from each step on. `tail` is what the state after the last step is worth."""
    returns = []
    for reward in reversed(rewards.tolist()):
        tail = reward + discount * tail
        returns.append(tail)
    return np.array(returns[::-1])


def _reading(valued: Sequence[_Valued], facts: TrainingFacts, discount: float) -> _Reading:
    """Sets values beside returns. A time limit is no end, so the last value stands in for what would have followed."""
    scale = facts.reward_scale or 1.0
    clip = (facts.reward_clip or math.inf) / scale
    all_values, all_returns = [], []
    for episode, own_values in valued:
        rewards, values = episode.run.rewards.clip(-clip, clip), own_values / scale
        is_cut_off = episode.run.outcome != "terminated" and discount < 1
        returns = discounted_returns(rewards, discount, tail=values[-1] if is_cut_off else 0.0)
        is_known = np.full(len(rewards), True)
        if is_cut_off:
            is_known = discount ** np.arange(len(rewards), 0, -1) <= _MOST_TAIL
        all_values.append(values[is_known])
        all_returns.append(returns[is_known])
    return _Reading(discount, all_values, all_returns)


def _normalised_scale(valued: Sequence[_Valued], discount: float) -> float:
    """The factor by which the usual normalising of rewards would have multiplied those of these episodes."""
    running = np.concatenate([discounted_returns(episode.run.rewards[::-1], discount) for episode, _ in valued])
    return 1 / max(float(running.std()), 1e-4)


def _wrong_level(
    valued: Sequence[_Valued], readings: Sequence[_Reading], facts: TrainingFacts, rate: float
) -> PolicyFinding | None:
    """The finding on a value that is far above or below the return, under the discount that suits it best."""
    if facts.has_entropy_bonus:
        return None
    reading = min(readings, key=lambda each: abs(each.gap.value) / (each.magnitude or 1.0))
    gap, least = reading.gap, _LEAST_GAP * reading.magnitude
    if not (gap.is_surely_above(least, rate) or gap.is_surely_below(-least, rate)):
        return None
    if len({each.gap.value > 0 for each in readings}) > 1:  # Some discount in between would fit.
        return None
    value, earned = (float(np.concatenate(each).mean()) for each in (reading.values, reading.returns))
    if facts.reward_scale is None and _may_be_rescaled(valued, readings, value):
        return None
    is_hopeful = gap.value > 0
    if is_hopeful:
        advice = "If this is the scene that it was trained on, give its critic more updates, or more of such episodes."
    else:
        advice = "That is usual if training sampled its actions, or was still improving."
    if facts.reward_scale is None or facts.discount is None:
        advice += " If it learnt from scaled rewards, state reward_scale and discount in its playhead_training."
    basis = f"discount {reading.discount:.4g}" + (", which suits it best" if facts.discount is None else "")
    errors = [(values - returns).sum() for values, returns in zip(reading.values, reading.returns, strict=True)]
    return PolicyFinding(
        kind="misjudges",
        subject="value",
        text=(
            f"Its value is too {'hopeful' if is_hopeful else 'gloomy'}: it expects {rounded(value)} and then earns "
            f"{rounded(earned)} ({basis}), a gap of {rounded(gap.value)} {gap.range_as_numbers()}."
        ),
        effect=gap.value,
        interval=gap.interval,
        measure="discounted return",
        advice=advice,
        is_fault=is_hopeful or value * earned < 0,
        weight=0.55 if is_hopeful else 0.3,
        runs=clearest_runs([each.episode for each in valued], np.sign(gap.value) * np.array(errors)),
        plot=_scatter(reading),
    )


def _may_be_rescaled(valued: Sequence[_Valued], readings: Sequence[_Reading], mean_value: float) -> bool:
    """Whether scaled rewards could explain a value: it is smaller than the return, or no larger than if normalised."""
    for reading in readings:
        earned = float(np.concatenate(reading.returns).mean())
        most = 2 * max(1.0, _normalised_scale(valued, reading.discount)) * abs(earned)
        if mean_value * earned >= 0 and abs(mean_value) <= most:
            return True
    return False


def _blind_value(valued: Sequence[_Valued], readings: Sequence[_Reading], rate: float) -> PolicyFinding | None:
    """The finding on a value that never changes, or that goes against the return under every discount."""
    readings = [reading for reading in readings if reading.returns_vary]
    if not readings:
        return None
    values = np.concatenate([each.values for each in valued])
    if np.ptp(values) <= 1e-6 * np.abs(values).max():
        reading = readings[0]
        size = ratio_of(
            [np.abs(each - np.concatenate(reading.returns).mean()).sum() for each in reading.returns], reading.counts
        )
        measure = "discounted return"
        text = (
            f"Its value is {rounded(values[0])} in every step, though the return that follows strays from its mean by "
            f"{rounded(size.value)} {size.range_as_numbers()}."
        )
    else:
        sizes = [reading.correlation for reading in readings]
        if not all(size.value < -0.3 and size.is_surely_below(0, rate) for size in sizes):
            return None
        size, reading = max(zip(sizes, readings, strict=True), key=lambda pair: pair[0].value)
        measure = "correlation"
        text = (
            f"Its value is highest when the least return follows: they correlate at {size.value:.2f} "
            f"{size.range_as_numbers()}."
        )
    return PolicyFinding(
        kind="misjudges",
        subject="value",
        text=text,
        effect=size.value,
        interval=size.interval,
        measure=measure,
        advice="Check its critic's loss and inputs, and that the reward here is the one that it was trained on.",
        weight=0.6,
        runs=clearest_runs(
            [each.episode for each in valued], [np.ptp(each) if len(each) else 0 for each in reading.returns]
        ),
        plot=_scatter(reading),
    )


def _unforeseen_failures(valued: Sequence[_Valued], facts: TrainingFacts, rate: float) -> PolicyFinding | None:
    """The finding on a value that stays up in the last steps before failures, where the return has all but gone."""
    scale, failed = facts.reward_scale or 1.0, []
    for episode, values in valued:
        if episode.fatal_failure and len(values) >= 3 * _LAST_STEPS:
            # A failure that spares it a penalty for each step is rightly not feared.
            returns = discounted_returns(episode.run.rewards, facts.discount or _USUAL_DISCOUNTS[0])
            if _closing_rank(returns) < 0.15:
                failed.append(_Valued(episode, values / scale))
    if len(failed) < _LEAST_FAILURES:
        return None
    ranks = [_closing_rank(values) for _, values in failed]
    rank = mean_of(ranks)
    if rank.value < 0.45 or not rank.is_surely_above(0.25, rate):
        return None
    kind = Counter(episode.fatal_failure for episode, _ in failed).most_common(1)[0][0]
    closing = float(np.mean([values[-_LAST_STEPS:].mean() for _, values in failed]))
    earlier = float(np.mean([values[:-_LAST_STEPS].mean() for _, values in failed]))
    episode, values = failed[int(np.argmax(ranks))]
    steps, lines = np.arange(len(values)), []
    lines.append(line_of("its value", steps, values))
    if facts.discount is not None and facts.reward_scale is not None:
        lines.append(
            line_of("the return that followed", steps, discounted_returns(episode.run.rewards, facts.discount))
        )
    return PolicyFinding(
        kind="misjudges",
        subject="failure",
        text=(
            f'Its value does not fall before it fails ("{kind}", {len(failed)} episodes): {rounded(closing)} in the '
            f"last {_LAST_STEPS} steps against {rounded(earlier)} before, and above {rank.value:.0%} of the earlier "
            f"steps {rank.range_as_shares()}."
        ),
        effect=rank.value,
        interval=rank.interval,
        measure="share of earlier steps with a lower value",
        advice="Check that it can observe what ends an episode, and that training treats that end as terminal.",
        weight=0.62,
        runs=clearest_runs([each.episode for each in failed], ranks),
        frame=episode.run.start_frame(max(len(values) - 30, 0)),
        plot=FindingPlot("step", "value", tuple(lines)),
    )


def _closing_rank(series: Array) -> float:
    """The share of an episode's earlier steps at which a series was lower than in its last ones. A tie counts half."""
    earlier, closing = series[:-_LAST_STEPS, None], series[-_LAST_STEPS:]
    return float(np.mean((earlier < closing) + 0.5 * (earlier == closing)))


def _scatter(reading: _Reading) -> FindingPlot:
    """Plots the value against the return that followed, at some steps of every episode."""
    returns, values = (
        tuple(np.concatenate([each[:: len(each) // _PLOTTED_PER_EPISODE + 1] for each in series]).tolist())
        for series in (reading.returns, reading.values)
    )
    return FindingPlot(
        "the return that followed", "its value", (PlotSeries("a step", returns, values),), has_diagonal=True
    )
