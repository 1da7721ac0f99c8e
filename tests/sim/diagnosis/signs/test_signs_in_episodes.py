"""Signs in ordinary episodes, on policies with a planted fault. Sizes are worked out again, slowly, from the runs."""

import itertools

import gymnasium
import numpy as np
import pytest
from diagnosing.baselines import baseline_of, planted, signs_of
from playhead.sim import play
from playhead.sim.diagnosis.signs.estimates import proportion, ratio_of
from scipy.stats import binomtest


def test_chatter_is_found_where_the_robot_is_stuck_and_counted_as_one_fault():
    baseline = baseline_of("fading/point-goal1", planted.dithering, episodes=4)
    signs = signs_of(baseline)
    assert list(signs) == [("chatters", "thrust")]
    finding = signs["chatters", "thrust"]
    run = finding.runs[0]
    stuck = next(each for each in baseline.scene.markers(run) if (each.kind, each.frame) == ("stuck", finding.frame))
    thrusts = [thrust for thrust in run.actions[stuck.frame - 1 : stuck.last_frame, 0] if thrust]
    changes = sum(before * after < 0 for before, after in itertools.pairwise(thrusts))
    assert finding.is_fault
    assert f"{changes} times in {stuck.last_frame - stuck.frame} steps" in finding.text


def test_a_fade_is_blamed_only_if_the_same_seeds_go_better_without_it():
    address = "fading/point-easy0,lidar=fading,fade_steps=40"
    finding = signs_of(baseline_of(address, planted.ShortMemory(), episodes=4))["fragile_to", "the goal fading"]
    lost, control = finding.pair
    assert control.total_reward == play("fading/point-goal0", planted.ShortMemory(), lost.seed).total_reward
    assert control.total_reward > 3 * lost.total_reward

    class Tiring(planted.ShortMemory):
        """Stops for good as the goal fades, whatever it sees."""

        def reset(self, seed):
            super().reset(seed)
            self.steps = itertools.count()

        def __call__(self, observation):
            return super().__call__(observation) if next(self.steps) < 40 else [0.0, 0.0]

    assert not signs_of(baseline_of(address, Tiring(), episodes=4))


def test_a_constant_action_is_named_with_its_values():
    (finding,) = signs_of(baseline_of("stacky/random", lambda observation: [1, 3], episodes=4)).values()
    assert (finding.kind, finding.subject, finding.is_fault) == ("constant", "action", True)
    assert "x at 1 and z at 3" in finding.text


def test_saturation_is_a_fault_only_for_the_policy_that_fails():
    signs = signs_of(baseline_of("gym/InvertedPendulum-v5", planted.overdriven))
    assert signs["saturates", "slide"].is_fault
    assert signs["saturates", "slide"].effect == 1

    def balancing(observation):
        return [3.0 if observation @ (0.3, 10, 0.6, 1.2) > 0 else -3.0]

    baseline = baseline_of("gym/InvertedPendulum-v5,max_episode_steps=60", balancing, episodes=4)
    assert {run.outcome for run in baseline.runs} == {"truncated"}
    assert not signs_of(baseline)["saturates", "slide"].is_fault


def test_a_hopeful_value_is_off_by_what_gymnasium_s_own_episodes_show():
    policy, env, gaps = planted.Boastful(), gymnasium.make("CartPole-v1"), []
    for seed in range(8):
        observation, values, is_over = env.reset(seed=seed)[0], [], False
        while not is_over:
            action, extras = policy(observation)
            values.append(extras["value"])
            observation, _, is_over, _, _ = env.step(action)
        gaps += [value - sum(0.99**k for k in range(len(values) - step)) for step, value in enumerate(values)]
    signs = signs_of(baseline_of("gym/CartPole-v1", policy))
    assert list(signs) == [("misjudges", "value")]
    assert signs["misjudges", "value"].effect == pytest.approx(np.mean(gaps), rel=1e-4)


@pytest.mark.parametrize(("discount", "scale"), [(0.99, 1.0), (0.9, 1.0), (0.99, 0.05)])
def test_a_true_value_is_no_fault_though_its_discount_and_scale_are_not_stated(discount, scale):
    baseline = baseline_of("gym/CartPole-v1", planted.topple)
    for run in baseline.runs:
        for step in range(len(run.steps)):
            value = scale * sum(discount**k for k in range(len(run.steps) - step))
            run.extras[step] = {"value": np.array(value)}
    assert not [each.text for each in signs_of(baseline).values() if each.is_fault]


def test_a_value_that_stays_up_before_a_fall_is_found():
    finding = signs_of(baseline_of("gym/CartPole-v1", planted.carefree))["misjudges", "failure"]
    assert finding.is_fault
    assert '"lost balance", 8 episodes' in finding.text


def test_only_the_input_that_the_normaliser_never_saw_is_unfamiliar():
    address = "gym/CartPole-v1,max_episode_steps=60"
    signs = signs_of(baseline_of(address, planted.StaleNormaliser(), episodes=4))
    assert list(signs) == [("unfamiliar", "obs[0]")]
    assert signs["unfamiliar", "obs[0]"].text.startswith("Its input obs[0] is over 5 standard deviations")
    assert not signs_of(baseline_of(address, planted.Steady(), episodes=4))


@pytest.mark.parametrize(("address", "agent"), [("stacky/random", "ppo"), ("stacky/original", "greedy")])
def test_a_sound_agent_shows_no_sign(address, agent):
    assert not signs_of(baseline_of(address, agent, episodes=4))


def test_intervals_are_wilson_s_and_cover_the_truth_about_as_often_as_they_say():
    for count in (0, 7, 20):
        assert proportion(count, 20).interval == pytest.approx(
            tuple(binomtest(count, 20).proportion_ci(method="wilson"))
        )
    rng = np.random.default_rng(0)
    sizes = [ratio_of(rng.binomial(100, rng.beta(3, 7, 16)), np.full(16, 100)) for _ in range(100)]
    assert 85 <= sum(size.low <= 0.3 <= size.high for size in sizes) < 100
