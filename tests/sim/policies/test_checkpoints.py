"""Checkpoints against torch and Stable-Baselines3 themselves."""

import base64
import contextlib
import io
import json
import pickle
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from checkpoints import omnisafe_checkpoint, omnisafe_config, perceptron, prefixed
from gymnasium.wrappers.utils import RunningMeanStd
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as arrays
from playhead.sim import debug, registry
from playhead.sim.core import limits
from playhead.sim.core.errors import InputError
from playhead.sim.policies.checkpoints.pickles import array_of, read_pickle
from playhead.sim.policies.checkpoints.tensors import read_tensors
from playhead.sim.policies.loading import load_agent
from playhead.sim.policies.playing import play
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

RACECAR, RACECAR_ID = "fading/racecar-easy0", "playhead/RacecarFadingEasy0-v0"  # Its actions are not within -1..1.
HIGH = np.array([20, 0.785])
SIZE = 28
OBSERVATIONS = np.random.default_rng(0).normal(size=(5, SIZE))


class Touches:
    def __reduce__(self):
        return Path("ran").touch, ()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


def load(name, address=RACECAR):
    return load_agent(str(name), registry.open_scene(address))


def answers(name, observations=OBSERVATIONS, address=RACECAR):
    agent = load(name, address)
    actions, extras = zip(*map(agent.act, observations), strict=True)
    return {"action": np.array(actions)} | {key: np.array([each[key] for each in extras]) for key in extras[0]}


def assert_agrees(found, **wanted):
    assert found.keys() == wanted.keys()
    for key, value in wanted.items():
        value = np.broadcast_to(value.detach() if torch.is_tensor(value) else value, found[key].shape)
        np.testing.assert_allclose(found[key], value, atol=1e-5, rtol=0, err_msg=key)


def trained(algorithm, env_id=RACECAR_ID, *, normalises=True, **options):
    env = DummyVecEnv([lambda: gymnasium.make(env_id)])
    env = VecNormalize(env, clip_obs=3.0) if normalises else env
    sizes = {"buffer_size": 64} if algorithm in (sb3.SAC, sb3.TD3) else {"n_steps": 32}
    sizes |= {"batch_size": 32, "n_epochs": 1} if algorithm is sb3.PPO else {}
    options["policy_kwargs"] = {"net_arch": [8, 6], **options.get("policy_kwargs", {})}
    model = algorithm("MlpPolicy", env, learning_rate=lambda _: 0.01, seed=0, **sizes, **options).learn(32)
    model.save("ppo_32_steps.zip")
    if normalises:
        env.save("ppo_vecnormalize_32_steps.pkl")
    return model


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (sb3.PPO, {}),
        (sb3.PPO, {"use_sde": True, "policy_kwargs": {"squash_output": True, "activation_fn": torch.nn.ELU}}),
        (sb3.A2C, {"policy_kwargs": {"net_arch": {"pi": [], "vf": [5]}, "activation_fn": torch.nn.GELU}}),
        (sb3.SAC, {}),
        (sb3.SAC, {"use_sde": True, "policy_kwargs": {"activation_fn": torch.nn.SiLU, "clip_mean": 0.05}}),
        (sb3.TD3, {"policy_kwargs": {"activation_fn": torch.nn.LeakyReLU}}),
    ],
)
def test_stable_baselines3_agrees_under_vecnormalize(algorithm, options):
    model = trained(algorithm, **options)
    policy, seen = model.policy, model.get_vec_normalize_env().normalize_obs(OBSERVATIONS)
    x, wanted = torch.as_tensor(seen), {"action": model.predict(seen, deterministic=True)[0]}
    if algorithm in (sb3.PPO, sb3.A2C):
        wanted["value"] = policy.predict_values(x)[:, 0]
        spread = policy.get_distribution(x).distribution.stddev
    else:
        wanted["value"] = torch.cat(policy.critic(x, policy._predict(x, deterministic=True)), 1).min(1).values
        spread = policy.actor.get_action_dist_params(x)[1].exp() if algorithm is sb3.SAC else None
    wanted |= {} if spread is None or model.use_sde else {"spread": spread}
    assert_agrees(answers("ppo_32_steps.zip"), **wanted)
    assert load("ppo_32_steps.zip").warning == ""

    Path("far").mkdir()
    Path("ppo_vecnormalize_32_steps.pkl").rename("far/elsewhere.pkl")
    with pytest.raises(InputError, match=r"normaliser is missing.*VecNormalize.*python="):
        load("ppo_32_steps.zip")
    assert_agrees(answers("ppo_32_steps.zip,normalizer=far/elsewhere.pkl"), **wanted)


def test_discrete_actions_agree_and_another_models_normaliser_is_left_alone():
    model = trained(sb3.PPO, "playhead/Stacky-v0", normalises=False)
    Path("vecnormalize.pkl").write_bytes(b"of another model")
    seen = np.random.default_rng(0).integers(0, 2, (5, 251)).astype(np.float32)
    x, z = (each.probs for each in model.policy.get_distribution(torch.as_tensor(seen)).distribution)
    assert_agrees(
        answers("ppo_32_steps.zip", seen, "stacky/random"),
        action=model.predict(seen, deterministic=True)[0],
        probabilities=x[:, :, None] * z[:, None],
        value=model.policy.predict_values(torch.as_tensor(seen))[:, 0],
    )
    with pytest.raises(InputError, match="takes 251 numbers and gives a choice among 5 x 5, but fading/racecar-easy0"):
        load("ppo_32_steps.zip")


def test_a_normaliser_from_another_step_is_named_and_two_are_not_chosen_between():
    model = trained(sb3.PPO)
    model.save("best_model.zip")
    model.learn(32).get_vec_normalize_env().save("vecnormalize.pkl")
    assert "from step 32, but its normaliser, vecnormalize.pkl, is from about step 65" in load("best_model.zip").warning
    Path("vec_normalize.pkl").touch()
    with pytest.raises(InputError, match="several normalisers"):
        load("best_model.zip")


@pytest.mark.parametrize("kind", ["gaussian_learning", "gaussian_sac", "mlp"])
def test_omnisafe_agrees_with_torch(kind):
    omnisafe_config(".", "SafetyRacecarGoal0-v0", kind, "relu")
    network, log_std = perceptron([SIZE, 8, 8, 4 if kind == "gaussian_sac" else 2], torch.nn.ReLU), torch.randn(2)
    mean, std = torch.randn(SIZE), torch.rand(SIZE) + 0.1
    normaliser = {"_mean": mean, "_std": std, "_count": torch.tensor(99), "_clip": torch.full((SIZE,), 5.0)}
    output = network(((torch.as_tensor(OBSERVATIONS).float() - mean) / std).clamp(-5, 5)).detach()
    pi, wanted = prefixed("net", network), {"action": output[:, :2].tanh() * torch.tensor(HIGH)}
    if kind == "gaussian_learning":
        pi = {"log_std": log_std, **prefixed("mean", network)}
        wanted = {"action": output * torch.tensor(HIGH), "spread": log_std.exp()}
    elif kind == "gaussian_sac":
        wanted["spread"] = output[:, 2:].exp()
    torch.save({"pi": pi, "obs_normalizer": normaliser}, "torch_save/epoch-3.pt")
    assert_agrees(answers("torch_save/epoch-3.pt"), **wanted)


def joblib_file(statistics):
    """As joblib writes it: after each array's wrapper come a count of padding, the padding and the array's bytes."""

    def text(word):
        return b"X" + struct.pack("<I", len(word)) + word.encode()

    def wrapped(array):
        state = {"shape": array.shape, "order": "C", "dtype": array.dtype, "numpy_array_alignment_bytes": 16}
        head = b"cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81" + pickle.dumps(state, 2)[2:-1]
        return head + b"b\x03\xff\xff\xff" + array.tobytes()

    start = b"\x80\x02}" + text("Normalizer") + b"cgymnasium.wrappers.normalize\nRunningMeanStd\n)\x81}("
    return start + text("mean") + wrapped(statistics.mean) + text("var") + wrapped(statistics.var) + b"ubs."


def test_safepo_agrees_with_torch_and_needs_its_own_state_file():
    Path("torch_save").mkdir()
    network, statistics = perceptron([SIZE, 8, 8, 2]), RunningMeanStd(shape=(SIZE,))
    network[-1].weight.data *= 5  # So that some actions are clipped.
    statistics.update(OBSERVATIONS * 2 + 1)
    torch.save({"log_std": torch.zeros(2), **prefixed("mean", network)}, "torch_save/model99.pt")
    Path("state0.pkl").write_bytes(joblib_file(statistics))
    with pytest.raises(InputError, match=r"normaliser is missing.*state99.pkl"):
        load("torch_save/model99.pt")
    Path("state0.pkl").rename("state99.pkl")
    output = network(torch.as_tensor((OBSERVATIONS - statistics.mean) / np.sqrt(statistics.var + 1e-8)).float())
    assert output.abs().max() > 1
    assert_agrees(answers("torch_save/model99.pt"), action=output.clamp(-1, 1) * torch.tensor(HIGH), spread=1.0)


def test_cleanrl_agrees_with_torch_and_is_refused_for_its_lost_normaliser():
    actor, critic, x = perceptron([SIZE, 8, 8, 2]), perceptron([SIZE, 8, 8, 1]), torch.as_tensor(OBSERVATIONS).float()
    saved = {"actor_logstd": torch.zeros(1, 2), **prefixed("actor_mean", actor), **prefixed("critic", critic)}
    torch.save(saved, "ppo.cleanrl_model")
    with pytest.raises(InputError, match=r"does not save its statistics.*normalizer=none"):
        load("ppo.cleanrl_model")
    assert_agrees(answers("ppo.cleanrl_model,normalizer=none"), action=actor(x), value=critic(x)[:, 0], spread=1.0)
    statistics = RunningMeanStd(shape=(SIZE,))
    statistics.update(OBSERVATIONS / 20)  # So that some are clipped.
    Path("kept.pkl").write_bytes(pickle.dumps(statistics))
    x = torch.as_tensor((OBSERVATIONS - statistics.mean) / np.sqrt(statistics.var + 1e-8)).float().clamp(-10, 10)
    wanted = {"action": actor(x).clamp(-torch.tensor(HIGH), torch.tensor(HIGH)), "value": critic(x)[:, 0]}
    assert_agrees(answers("ppo.cleanrl_model,normalizer=kept.pkl"), **wanted, spread=1.0)


@pytest.mark.parametrize(
    ("config", "more", "message"),
    [
        ({"algo": "PPOSaute"}, {}, "safety budget.*python="),
        ({"actor_type": "vae"}, {}, "its actor is 'vae'.*python="),
        ({"activation": "mish"}, {}, "its activation is 'mish'"),
        ({"model_cfgs": None}, {}, "needs OmniSafe's config.json"),
        ({"algo_cfgs": {"obs_normalize": True}}, {}, "normaliser is missing"),
        ({}, {"mean.1.weight": torch.ones(8)}, "it has 'pi/mean.1.weight'"),
        ({}, {"mean.0.bias": torch.full((8,), torch.nan)}, "diverged"),
    ],
)
def test_what_is_not_known_is_named(config, more, message):
    omnisafe_config(".", "SafetyRacecarGoal0-v0", **config)
    path = omnisafe_checkpoint(".", 1)
    torch.save({"pi": torch.load(path)["pi"] | more}, path)
    with pytest.raises(InputError, match=message):
        load(path)


@pytest.mark.parametrize("options", ["", ",deterministic=false"])
def test_a_branch_goes_on_bit_for_bit(options):
    trained(sb3.PPO, "playhead/Stacky-v0")
    agent, scene = f"ppo_32_steps.zip{options}", registry.open_scene("stacky/random")
    run = play(scene, agent, seed=3)
    assert debug.first_difference(run, debug.branch(run, 2, agent)) is None
    assert (debug.first_difference(run, play(scene, "ppo_32_steps.zip", seed=3)) is None) == (not options)


def test_torch_is_never_imported():
    omnisafe_config(".", "SafetyPointGoal0-v0")
    code = f"import sys, playhead.sim as s; s.play('fading/point-easy0', r'{omnisafe_checkpoint('.', 1)}')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize("place", ["epoch-1.pt", "policy.pth", "policy_kwargs", "ppo_vecnormalize_32_steps.pkl"])
def test_a_file_that_would_run_code_is_refused(place):
    trained(sb3.A2C)
    with zipfile.ZipFile("ppo_32_steps.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    torch.save({"pi": Touches()}, "epoch-1.pt")
    if place == "policy.pth":
        members[place] = Path("epoch-1.pt").read_bytes()
    elif place == "policy_kwargs":
        field = {":serialized:": base64.b64encode(pickle.dumps(Touches())).decode()}
        members["data"] = json.dumps(json.loads(members["data"]) | {place: field})
    elif place.endswith(".pkl"):
        Path(place).write_bytes(pickle.dumps(Touches()))
    with zipfile.ZipFile("ppo_32_steps.zip", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    with pytest.raises(InputError, match="could run code"):
        load(place if place == "epoch-1.pt" else "ppo_32_steps.zip")
    assert not Path("ran").exists()


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@settings(max_examples=25)
@given(PLAIN, arrays.arrays(st.sampled_from(["<f4", ">f8", "<i8", "?"]), arrays.array_shapes()), st.integers(2, 5))
def test_plain_data_and_arrays_are_read_as_python_wrote_them(value, array, protocol):
    found, *made = read_pickle("file", pickle.dumps((value, array, array.T), protocol))
    assert found == value
    np.testing.assert_array_equal(array_of(made[0]), array)
    np.testing.assert_array_equal(array_of(made[1]), array.T)


def repacked(tensors, change):
    saved, changed = io.BytesIO(), io.BytesIO()
    torch.save(tensors, saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name.endswith(".pkl") else source.read(name))
    return changed.getvalue()


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 10**4), st.binary(max_size=3)), min_size=1, max_size=3))
def test_a_damaged_pickle_gives_tensors_or_a_plain_error(changes):
    def damage(data):
        for place, replacement in changes:
            data = data[: place % len(data)] + replacement + data[place % len(data) + 1 :]
        return data

    with contextlib.suppress(InputError):
        tensors = read_tensors("file", repacked({"pi": {"a": torch.ones(3, 2), "b": torch.ones(4)[1:]}}, damage))
        assert all(np.isfinite(each.astype(float)).all() for each in tensors.values())  # None lies outside its storage.


def test_views_are_read_and_limits_hold(monkeypatch):
    view = torch.arange(24.0).reshape(4, 6)[1:, ::2].T
    np.testing.assert_array_equal(read_tensors("file", repacked({"a": view}, bytes))["a"], view)
    with pytest.raises(InputError, match="over the limit of 512 MB"):
        read_tensors("file", repacked({"a": torch.ones(1).expand(10**6, 10**6)}, bytes))
    monkeypatch.setattr(limits, "MAX_PICKLE_STEPS", 100)
    with pytest.raises(InputError, match="over 100 parts"):
        read_pickle("file", pickle.dumps(list(range(200))))
