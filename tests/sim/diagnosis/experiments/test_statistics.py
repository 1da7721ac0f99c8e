"""The tests of luck, against brute force and against data whose truth is known."""

import itertools

import numpy as np
import pytest
from playhead.sim.diagnosis.experiments.statistics import (
    chance_of_rise,
    level_at,
    looks_up_to,
    mean_interval,
    saving_bounds,
)


def costs(rng, count):
    """Like a robot's: mostly some tens, and now and then several hundred."""
    return rng.gamma(2, 25, count) + 500 * (rng.random(count) < 0.04)


@pytest.mark.parametrize("differences", [[3, -1, 4, 1, -5, 9, 2, 6], [1, 1, 1, -1, 0, 2, -2, 0], [0, 0], [-4, -2]])
def test_the_chance_of_a_rise_is_the_share_of_all_flips_of_sign(differences):
    sizes = [abs(each) for each in differences if each]
    ranks = [sum(other < size for other in sizes) + (sizes.count(size) + 1) / 2 for size in sizes]
    observed = sum(rank for rank, each in zip(ranks, filter(None, differences), strict=True) if each > 0)
    sums = [np.dot(ranks, flips) for flips in itertools.product((0, 1), repeat=len(ranks))]
    assert chance_of_rise(differences) == pytest.approx(np.mean(np.array(sums) >= observed))


def test_many_pairs_give_about_the_chance_that_one_fewer_gives_exactly():
    differences = np.random.default_rng(0).normal(0.1, 1, 200)
    assert chance_of_rise([*differences, 1e-9]) == pytest.approx(chance_of_rise(differences), rel=0.1)


def test_all_claims_at_all_looks_keep_to_the_rate_of_false_alarms():
    rng, looks, claims, reports = np.random.default_rng(0), looks_up_to(32), 4, 150
    corrected = uncorrected = 0
    for _ in range(reports):
        usual = costs(rng, looks[-1])
        changes = [costs(rng, looks[-1]) - usual for _ in range(claims)]
        chances = [(chance_of_rise(each[:seeds]), seeds) for each in changes for seeds in looks]
        corrected += any(chance <= level_at(n, looks, claims=claims, false_alarm_rate=0.05) for chance, n in chances)
        uncorrected += any(chance <= 0.05 for chance, _ in chances)
    assert corrected <= 0.07 * reports and uncorrected >= 0.15 * reports


def test_the_interval_of_twelve_values_holds_their_true_mean_19_times_in_20():
    rng = np.random.default_rng(0)
    intervals = [mean_interval(rng.normal(3, 2, 12)) for _ in range(400)]
    assert 0.92 <= np.mean([low <= 3 <= high for low, high in intervals]) <= 0.98


def test_one_stuck_episode_does_not_pass_for_a_saving_but_a_doubled_cost_does():
    usual = np.random.default_rng(0).gamma(2, 25, 48)
    stuck = np.roll(usual, 1)
    stuck[0] = 2000
    assert saving_bounds(usual, stuck)[0] < 0.1
    assert saving_bounds(usual, 2 * usual)[0] > 0.6
