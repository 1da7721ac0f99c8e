"""Which normaliser a model plays behind, against Stable-Baselines3's own actions."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.policies.loading import load_agent
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

ENV_ID, ADDRESS = "playhead/PointGoal1-v0", "fading/point-goal1"
LATER = ("agent: normaliser from a later step",)
both_kinds = pytest.mark.parametrize("algorithm", [sb3.PPO, sb3.SAC])


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    (tmp_path / "run").mkdir()
    monkeypatch.chdir(tmp_path / "run")


def model_of(algorithm, *, seed=0, wrap=lambda env: env, env_id=ENV_ID, environments=1, **normalising):
    """It is under `VecNormalize` if that is given any keyword."""
    env = DummyVecEnv([lambda: wrap(gymnasium.make(env_id))] * environments)
    env = VecNormalize(env, **normalising) if normalising else env
    sizes = {"buffer_size": 64, "learning_starts": 999} if algorithm is sb3.SAC else {"n_steps": 32, "batch_size": 32}
    sizes |= {"n_epochs": 1} if algorithm is sb3.PPO else {}
    return algorithm("MlpPolicy", env, seed=seed, policy_kwargs={"net_arch": [8]}, **sizes)


def resave(model, path):
    """Loading with an environment drops the last observation."""
    model.save("loaded.zip")
    type(model).load("loaded.zip", env=model.get_env()).save(path)
    Path("loaded.zip").unlink()


def load(name, address=ADDRESS):
    return load_agent(str(name), registry.open_scene(address))


def assert_plays_as(name, model, normalise=None, labels=(), env_id=ENV_ID, address=ADDRESS):
    agent = load(name, address)
    for seed in range(3):
        seen = gymnasium.make(env_id).reset(seed=seed)[0]
        wanted = model.predict(normalise(seen) if normalise else seen, deterministic=True)[0]
        np.testing.assert_allclose(agent.act(seen)[0], wanted, atol=1e-6)
    assert agent.labels == labels and bool(agent.warning) == bool(labels)


@both_kinds
@pytest.mark.parametrize("place", ["vecnormalize.pkl", "model/vecnormalize.pkl"])
def test_a_zip_that_was_saved_again_keeps_its_normaliser(algorithm, place):
    model = model_of(algorithm, norm_obs=True).learn(64)
    Path("model").mkdir()
    model.env.save(place)
    resave(model, "model.zip")
    assert_plays_as("model.zip", model, model.env.normalize_obs)


def test_a_zip_that_was_saved_again_is_refused_without_it():
    resave(model := model_of(sb3.PPO, norm_obs=True).learn(32), "model.zip")
    with pytest.raises(InputError, match=r"trained under VecNormalize.*normalizer=none"):
        load("model.zip")
    assert_plays_as("model.zip,normalizer=none", model, labels=("agent: raw observations",))


@both_kinds
@pytest.mark.parametrize("is_resaved", [False, True])
@pytest.mark.parametrize("normalising", [{}, {"norm_obs": False}])
def test_a_plain_model_leaves_another_trainings_normaliser_alone(algorithm, is_resaved, normalising):
    other = model_of(algorithm, seed=1, norm_obs=True).learn(64)
    other.save("other.zip")
    other.env.save("vecnormalize.pkl")
    model = model_of(algorithm, **normalising).learn(64)
    resave(model, "model.zip") if is_resaved else model.save("model.zip")
    if normalising:
        model.env.save("model_vecnormalize.pkl")
    assert_plays_as("model.zip", model)


def test_a_file_left_by_an_earlier_training_under_the_same_name_is_not_used():
    model_of(sb3.PPO, seed=1, norm_obs=True).learn(32).env.save("ppo_vecnormalize_32_steps.pkl")
    (plain := model_of(sb3.PPO).learn(32)).save("ppo_32_steps.zip")
    assert_plays_as("ppo_32_steps.zip", plain)
    model_of(sb3.PPO, norm_obs=True).learn(32).save("ppo_32_steps.zip")
    with pytest.raises(InputError, match="is another training's"):
        load("ppo_32_steps.zip")


@both_kinds
@pytest.mark.parametrize(("steps", "place"), [(32, "."), (64, "."), (128, "."), (128, "..")])
def test_another_seeds_normaliser_is_refused(algorithm, steps, place):
    model_of(algorithm, norm_obs=True).learn(64).save("model.zip")
    other = model_of(algorithm, seed=1, norm_obs=True).learn(steps)
    other.env.save(f"{place}/vecnormalize.pkl")
    if steps > 64 and place == ".":
        other.save("other.zip")
    with pytest.raises(InputError, match=r"normaliser is missing.*vecnormalize.pkl.*normalizer=FILE"):
        load("model.zip")
    assert load(f"model.zip,normalizer={place}/vecnormalize.pkl").labels == ("agent: normaliser chosen by hand",)


def test_a_later_normaliser_with_no_zip_is_used_only_under_a_plain_name():
    (model := model_of(sb3.PPO, norm_obs=True).learn(32)).save("best_model.zip")
    model.learn(32).env.save("vec_normalize_final.pkl")
    assert_plays_as("best_model.zip", sb3.PPO.load("best_model.zip"), model.env.normalize_obs, LATER)
    Path("vec_normalize_final.pkl").rename("seed7_vecnormalize.pkl")
    with pytest.raises(InputError, match=r"nothing shows that .*seed7_vecnormalize.pkl is its own"):
        load("best_model.zip")


def test_a_resaved_sac_beside_a_normaliser_that_nothing_ties_to_it_is_refused():
    resave(model_of(sb3.SAC).learn(64), "model.zip")
    model_of(sb3.SAC, seed=1, norm_obs=True).learn(64).env.save("vecnormalize.pkl")
    with pytest.raises(InputError, match="may have been trained under VecNormalize"):
        load("model.zip")


@both_kinds
def test_of_several_normalisers_each_model_gets_its_own(algorithm):
    models = [model_of(algorithm, seed=seed, norm_obs=True).learn(64) for seed in range(2)]
    for index, model in enumerate(models):
        model.save(f"{'ab'[index]}.zip")
        model.env.save(f"norm{index}.pkl")
    for name, model in zip("ab", models, strict=True):
        assert_plays_as(f"{name}.zip", model, model.env.normalize_obs)


@both_kinds
@pytest.mark.parametrize(("env_id", "address"), [(ENV_ID, ADDRESS), ("playhead/CarGoal0-v0", "fading/car-goal0")])
def test_a_callbacks_checkpoints_are_exact_with_their_own_and_labelled_with_the_last(algorithm, env_id, address):
    model = model_of(algorithm, env_id=env_id, environments=2, norm_obs=True)
    model.learn(128, CheckpointCallback(20, "saved", save_vecnormalize=True)).save("final.zip")
    model.env.save("vecnormalize.pkl")
    early, where = algorithm.load("saved/rl_model_40_steps.zip"), {"env_id": env_id, "address": address}
    own = pickle.loads(Path("saved/rl_model_vecnormalize_40_steps.pkl").read_bytes())
    assert_plays_as("saved/rl_model_40_steps.zip", early, own.normalize_obs, **where)
    Path("saved/rl_model_vecnormalize_40_steps.pkl").unlink()
    assert_plays_as("saved/rl_model_40_steps.zip", early, model.env.normalize_obs, LATER, **where)


def test_a_training_that_goes_on_in_several_calls_is_one():
    model = model_of(sb3.PPO, norm_obs=True)
    for index in range(2):
        model.learn(32, reset_num_timesteps=False).save(f"{index}.zip")
    model.env.save("vecnormalize.pkl")
    assert_plays_as("0.zip", sb3.PPO.load("0.zip"), model.env.normalize_obs, LATER)


@both_kinds
@pytest.mark.parametrize("is_resaved", [False, True])
def test_gymnasiums_normaliser_is_refused_until_its_statistics_are_named(algorithm, is_resaved):
    model = model_of(algorithm, wrap=gymnasium.wrappers.NormalizeObservation).learn(64)
    resave(model, "model.zip") if is_resaved else model.save("model.zip")
    with pytest.raises(InputError, match=r"NormalizeObservation.*obs_rms"):
        load("model.zip")
    (wrapper := model.env.envs[0]).update_running_mean = False
    Path("kept.pkl").write_bytes(pickle.dumps(wrapper.obs_rms))
    assert_plays_as("model.zip,normalizer=kept.pkl", model, wrapper.observation, ("agent: normaliser chosen by hand",))


@both_kinds
def test_a_wrapper_is_seen_by_what_it_does_and_not_by_what_it_declares(algorithm):
    def transformed(change, space):
        return lambda env: gymnasium.wrappers.TransformObservation(env, change, space)

    model_of(algorithm, wrap=transformed(lambda seen: seen - 0.5, None)).learn(32).save("shifted.zip")
    with pytest.raises(InputError, match="behind a wrapper"):
        load("shifted.zip")
    model = model_of(algorithm, wrap=transformed(np.float32, gymnasium.spaces.Box(-np.inf, np.inf, (60,)))).learn(32)
    model.save("cast.zip")
    assert_plays_as("cast.zip", model)


class Exported(torch.nn.Module):
    def __init__(self, model, statistics=None):
        super().__init__()
        self.policy, self.statistics = model.policy, statistics

    def forward(self, seen):
        if self.statistics:
            mean, variance = (torch.tensor(each).float() for each in (self.statistics.mean, self.statistics.var))
            seen = ((seen - mean) / (variance + 1e-8).sqrt()).clamp(-10, 10)
        return self.policy(seen, deterministic=True)


@pytest.mark.filterwarnings("ignore")
def test_an_onnx_export_that_left_its_normaliser_out_is_refused():
    model = model_of(sb3.PPO, norm_obs=True).learn(32)
    for name, statistics in (("bare.onnx", None), ("whole.onnx", model.env.obs_rms)):
        torch.onnx.export(Exported(model, statistics), (torch.zeros(1, 60),), name, input_names=["input"], dynamo=False)
    assert "raw observations" in load("bare.onnx").warning
    model.save("model.zip")
    with pytest.raises(InputError, match=r"model.zip, beside it, was trained behind one"):
        load("bare.onnx")
    model.env.save("vecnormalize.pkl")
    with pytest.raises(InputError, match=r"no observation normaliser built in.*vecnormalize.pkl.*normalizer=FILE"):
        load("bare.onnx")
    by_hand = ("agent: normaliser chosen by hand",)
    assert_plays_as("bare.onnx,normalizer=vecnormalize.pkl", model, model.env.normalize_obs, by_hand)
    assert_plays_as("bare.onnx,normalizer=none", model, labels=("agent: raw observations",))
    assert (load("whole.onnx").labels, load("whole.onnx").warning) == ((), "")


@both_kinds
@pytest.mark.parametrize("place", ["stats.pkl", "vecnormalize", "../env.pickle", "../stats/env_stats.pkl"])
def test_a_normaliser_is_found_by_its_content(algorithm, place):
    Path("stats").mkdir()
    Path("models").mkdir()
    model = model_of(algorithm, norm_obs=True).learn(64)
    model.env.save(f"models/{place}")
    resave(model, "models/model.zip") if algorithm is sb3.SAC else model.save("models/model.zip")
    assert_plays_as("models/model.zip", model, model.env.normalize_obs)


def test_a_resaved_sac_below_a_later_normaliser_is_refused():
    resave(model := model_of(sb3.SAC, norm_obs=True).learn(32), "model.zip")
    model.learn(32).env.save("../stats.pkl")
    with pytest.raises(InputError, match=r"may have been trained under VecNormalize.*stats.pkl"):
        load("model.zip")


def test_statistics_without_their_clipping_are_used_only_when_named():
    (model := model_of(sb3.PPO, norm_obs=True).learn(32)).save("model.zip")
    Path("obs_rms.pkl").write_bytes(pickle.dumps(model.env.obs_rms))
    with pytest.raises(InputError, match=r"obs_rms.pkl holds only statistics"):
        load("model.zip")
    np.savez("saved.npz", mean=model.env.obs_rms.mean, var=model.env.obs_rms.var, clip_obs=10.0)
    assert_plays_as(
        "model.zip,normalizer=saved.npz", model, model.env.normalize_obs, ("agent: normaliser chosen by hand",)
    )


def test_one_normaliser_for_two_resaved_trainings_is_refused_unless_the_steps_tell():
    first, second = (model_of(sb3.PPO, seed=seed, norm_obs=True).learn(32) for seed in range(2))
    resave(first, "a.zip")
    resave(second, "b.zip")
    second.env.save("vecnormalize.pkl")
    for name, other in ("ab", "ba"):
        with pytest.raises(InputError, match=f"could as well belong to {other}.zip"):
            load(f"{name}.zip")
    resave(second.learn(32, reset_num_timesteps=False), "b.zip")
    second.env.save("vecnormalize.pkl")
    assert_plays_as("b.zip", second, second.env.normalize_obs)
    with pytest.raises(InputError, match=r"could as well belong to b.zip"):
        load("a.zip")


@pytest.mark.filterwarnings("ignore")
def test_every_trace_of_a_normaliser_refuses_a_bare_export():
    model = model_of(sb3.PPO, norm_obs=True).learn(32)
    torch.onnx.export(Exported(model, None), (torch.zeros(1, 60),), "bare.onnx", dynamo=False)
    running = model.env.obs_rms
    writers = {
        "vec_env.pkl": model.env.save,
        "obs_rms.pkl": lambda path: path.write_bytes(pickle.dumps({"mean": running.mean, "var": running.var})),
        "obs.npz": lambda path: np.savez(path, mean=running.mean, std=running.var**0.5),
        "../state0.pkl": lambda path: path.write_bytes(pickle.dumps({"Normalizer": running})),
        "../config.json": lambda path: path.write_text('{"algo_cfgs": {"obs_normalize": true}}'),
        "ppo.cleanrl_model": Path.touch,
        "resaved.zip": lambda path: resave(model, path),
    }
    for name, write in writers.items():
        write(Path(name))
        with pytest.raises(InputError, match=f"no observation normaliser built in.*{Path(name).name}"):
            load("bare.onnx")
        Path(name).unlink()
    Path("stats.pkl").write_bytes(pickle.dumps({"returns": [1.0, 2.0]}))
    Path("config.json").write_text('{"algo_cfgs": {"obs_normalize": false}}')
    np.savez("evaluations.npz", results=np.zeros(3))
    resave(model_of(sb3.PPO).learn(32), "plain.zip")
    assert load("bare.onnx").labels == ()
