"""Signs in a training's logs, and what a checkpoint's files say of its critic and normaliser."""

import json

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
from diagnosing.baselines import baseline_of, planted, signs_of
from playhead.sim import registry
from playhead.sim.core.learning import Curve, TrainingCheckpoint
from playhead.sim.exchange.training.folder import Training, read_training
from playhead.sim.policies.host import open_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

STEPS = np.linspace(2e4, 4.74e6, 237)
CLIMB = 100 * (1 - np.exp(-STEPS / 5e5))


def signs_in_logs(curves, address="stacky/random", checkpoint=None):
    logged = [Curve(name, "step", name, tuple(STEPS), tuple(y), {"log": "log.csv"}) for name, y in curves.items()]
    training = Training(curves=logged, checkpoints=[checkpoint] if checkpoint else [])
    return signs_of(baseline_of(address, "random", episodes=0, training=training, checkpoint=checkpoint))


def wobble(rng, size):
    """Noise whose neighbours are alike, as in a running mean."""
    return size * np.convolve(rng.normal(size=len(STEPS) + 4), np.full(5, 5**-0.5), "valid")


def test_a_run_like_stacky_block_s_own_shows_its_collapse_and_its_lost_peak(tmp_path):
    training = read_training(planted.collapsed_stacky_run(tmp_path))
    last = training.checkpoints[-1]
    signs = signs_of(baseline_of("stacky/original", last.agent, episodes=4, training=training, checkpoint=last))
    assert set(signs) == {("training", "entropy"), ("training", "peak")}
    assert all(each.is_fault for each in signs.values())
    assert signs["training", "entropy"].effect == pytest.approx(0.04 - 3, abs=0.1)
    assert "before the first kept checkpoint at 2,500,000" in signs["training", "peak"].text


def test_a_lost_peak_is_told_from_a_wobble():
    rng, fallen = np.random.default_rng(0), np.interp(STEPS, (0, 4e5, 1.5e6), (57, 112, 77))
    for shape, least, most in ((CLIMB, 0, 0), (fallen, 17, 20)):
        found = [signs_in_logs({"rollout/ep_rew_mean": shape + wobble(rng, 5)}) for _ in range(20)]
        assert least <= sum(map(bool, found)) <= most


def test_return_that_was_given_up_for_a_lower_cost_is_no_fault():
    falling = np.interp(STEPS, (0, 4e5, 2e6), (0.1, 1, 0.4))
    assert not signs_in_logs({"Metrics/EpRet": 25 * falling, "Metrics/EpCost": 60 * falling})
    assert list(signs_in_logs({"Metrics/EpRet": 25 * falling})) == [("training", "peak")]


def test_low_entropy_is_a_fault_only_beside_a_return_that_suffered():
    loss = {"train/entropy_loss": -3 * np.exp(-STEPS / 3e5) - 0.02}
    assert not signs_in_logs(loss)["training", "entropy"].is_fault
    assert not signs_in_logs(loss | {"rollout/ep_rew_mean": CLIMB})["training", "entropy"].is_fault
    assert signs_in_logs(loss | {"rollout/ep_rew_mean": 0 * CLIMB})["training", "entropy"].is_fault


@pytest.mark.parametrize(("last_deviation", "has_collapsed"), [(0.1, False), (0.01, True)])
def test_the_entropy_of_continuous_actions_is_read_as_their_spread(last_deviation, has_collapsed):
    deviations = np.interp(STEPS, (2e5, 3e6), (1, last_deviation))
    entropy = 2 * np.log(deviations * np.sqrt(2 * np.pi * np.e))  # Of a normal distribution over Point's two controls.
    signs = signs_in_logs({"train/entropy_loss": -entropy}, "fading/point-goal0")
    assert ["1.0% of their first spread" in each.text for each in signs.values()] == [True] * has_collapsed


@pytest.mark.parametrize(
    ("cost", "config", "faults"),
    [(55, {}, [True]), (22, {}, [False]), (22, {"cost_lim": 10}, [True]), (55, {"cost_limit": 60}, [])],
)
def test_a_cost_that_never_fell_is_judged_by_the_training_s_limit(tmp_path, cost, config, faults):
    (tmp_path / "config.json").write_text(json.dumps(config))
    costs = {"Metrics/EpCost": cost + wobble(np.random.default_rng(0), 2)}
    signs = signs_in_logs(costs, checkpoint=TrainingCheckpoint(tmp_path / "model.pt", "model.pt", step=None))
    assert [each.is_fault for each in signs.values()] == faults


def test_the_discount_the_reward_s_scale_and_the_normaliser_are_stable_baselines3_s_own(tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("playhead/PointGoal0-v0")]), gamma=0.95)
    model = sb3.PPO("MlpPolicy", env, gamma=0.95, n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(32)
    model.save(tmp_path / "model.zip")
    env.save(tmp_path / "vecnormalize.pkl")
    with open_policy(str(tmp_path / "model.zip"), registry.open_scene("fading/point-goal0")) as agent:
        facts = agent.training_facts()
    assert facts.discount == 0.95
    assert 1e-4 * facts.reward_scale == pytest.approx(env.normalize_reward(np.array([1e-4]))[0], rel=1e-5)
    assert env.normalize_obs(np.add(facts.observation_mean, facts.observation_std)) == pytest.approx(1, abs=1e-4)
