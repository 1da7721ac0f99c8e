"""`model.zip,python=PATH`, against the library's own `predict` behind its own wrappers. One guest serves all."""

import json
import os
import re
import runpy
import shlex
import sys
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from places import ROOT
from playhead.app import cli
from playhead.sim import open_file, play, registry
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner
from playhead.sim.core.scene import SceneInfo
from playhead.sim.core.trials import Trial
from playhead.sim.debug import branch
from playhead.sim.debug.players import choose_player
from playhead.sim.debug.rollout import Rollouts
from playhead.sim.exchange.training.folder import read_training
from playhead.sim.policies.files import load_file
from playhead.sim.policies.library import guests
from playhead.sim.policies.playing import play_on
from sb3_contrib import ARS, QRDQN, TQC, TRPO, CrossQ, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize, VecTransposeImage

PYTHON = f",python={sys.executable}"
FADING = "fading/point-easy0,lidar=fading,fade_steps=5"
VECTOR = spaces.Box(np.float32([0, 0, -np.inf]), np.float32([1, 4, np.inf]))
IMAGE = spaces.Box(0, 255, (36, 40, 3), np.uint8)
PARTS = spaces.Dict({"image": IMAGE, "speed": VECTOR, "angle": spaces.Box(0, 7, (2,))})
PUSH, CHOICE = spaces.Box(-2, 2, (2,)), spaces.Discrete(3)
ON_POLICY = {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
OFF_POLICY = {"buffer_size": 50, "learning_starts": 100}
SMALL = {"net_arch": [8]}
LSTM = SMALL | {"lstm_hidden_size": 6, "n_lstm_layers": 2}
CNN = SMALL | {"features_extractor_kwargs": {"features_dim": 8}}
JOINED = SMALL | {"features_extractor_kwargs": {"cnn_output_dim": 8}}
EXTRACTOR = """
import torch
from stable_baselines3.common.torch_layers import FlattenExtractor

class Bent(FlattenExtractor):
    def forward(self, observations):
        return torch.sin(3 * observations)
"""


class Noise(gym.Env):
    """Shows seeded samples of any space."""

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 1.0, False, False, {}


def info_of(observations, actions):
    spec = SceneSpec("fading", "fading/point-easy0", registry.resolve("fading/point-easy0").setup_json)
    return SceneInfo(spec=spec, title="", goal="", frame_s=1, action_space=actions, observation_space=observations)


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    """Guests are shared by those who start them from one folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("library"))
        patch.setattr(guests, "WAIT_S", 600)
        yield Path.cwd()
    guests.dismiss_guests()


@pytest.fixture
def load():
    with guests.borrow_guest("the model", 0, sys.executable) as guest:
        yield lambda path, info, **options: load_file(Path(path), options, info, guest)


@pytest.fixture(scope="module")
def recurrent(folder):
    """The name of a RecurrentPPO behind a normaliser and a stack, with a checkpoint in its folder."""
    raw = DummyVecEnv([lambda: gym.make("playhead/PointFadingEasy0-v0", lidar="fading", fade_steps=5)])
    model = RecurrentPPO("MlpLstmPolicy", VecFrameStack(VecNormalize(raw), 2), policy_kwargs=LSTM, seed=0, **ON_POLICY)
    torch.nn.init.normal_(model.policy.action_net.weight)
    model.learn(16, CheckpointCallback(8, "training", save_vecnormalize=True))
    (folder / "training" / "monitor.csv").write_text('#{"t_start": 0}\nr,l,t\n1,8,1\n')
    return f"training/rl_model_16_steps.zip{PYTHON}"


def short_run(agent, steps=40):
    scene = registry.open_scene(FADING)
    return play_on(scene, Runner.start(scene, 3, agent, limit=steps).run, agent)


def stacked(count):
    return lambda env: VecFrameStack(env, count)


def speed_only(env):
    return VecNormalize(env, norm_obs_keys=["speed"])


def vectors_only(env):
    return VecNormalize(env, norm_obs_keys=["speed", "angle"], clip_obs=1)


CASES = {
    "recurrent": (RecurrentPPO, "MlpLstmPolicy", LSTM, VECTOR, PUSH, [VecNormalize]),
    "recurrent images": (RecurrentPPO, "CnnLstmPolicy", LSTM | CNN, IMAGE, CHOICE, []),
    "stack of normalised": (PPO, "MlpPolicy", SMALL, VECTOR, PUSH, [VecNormalize, stacked(3)]),
    "normalised stack": (PPO, "MlpPolicy", SMALL, VECTOR, PUSH, [stacked(3), VecNormalize]),
    "off-policy normalised stack": (SAC, "MlpPolicy", SMALL, VECTOR, PUSH, [stacked(2), VecNormalize]),
    "stacked images": (PPO, "CnnPolicy", CNN, IMAGE, PUSH, [stacked(2)]),
    "stacked after transposing": (PPO, "CnnPolicy", CNN, IMAGE, PUSH, [VecTransposeImage, stacked(3)]),
    "dict": (PPO, "MultiInputPolicy", JOINED, PARTS, PUSH, [speed_only]),
    "stacked dict": (PPO, "MultiInputPolicy", JOINED, PARTS, PUSH, [vectors_only, stacked(2)]),
    "counts": (A2C, "MlpPolicy", SMALL, spaces.Discrete(9), spaces.MultiDiscrete([4, 5]), []),
    "masks": (MaskablePPO, "MlpPolicy", SMALL, VECTOR, CHOICE, []),
    **{each.__name__: (each, "MlpPolicy", SMALL, VECTOR, PUSH, []) for each in (TRPO, TQC, CrossQ, TD3, ARS)},
    **{each.__name__: (each, "MlpPolicy", SMALL, VECTOR, CHOICE, []) for each in (DQN, QRDQN)},
}


@pytest.mark.parametrize("case", CASES)
def test_actions_are_the_library_s_own(case, load, tmp_path):
    algorithm, kind, network, observations, actions, wrappers = CASES[case]
    raw = env = DummyVecEnv(
        [lambda: Noise(spaces.Dict(dict(PARTS)) if observations is PARTS else observations, actions)]
    )
    for wrap in wrappers:
        env = wrap(env)
    settings = {PPO: ON_POLICY, RecurrentPPO: ON_POLICY, MaskablePPO: ON_POLICY, A2C: {}, TRPO: {}, ARS: {}}
    model = algorithm(kind, env, policy_kwargs=dict(network), seed=0, **settings.get(algorithm, OFF_POLICY))
    if algorithm not in (MaskablePPO, TRPO, ARS):
        model.learn(8)
    for weights in model.policy.parameters():  # A new network's actions hardly depend on what it sees.
        torch.nn.init.normal_(weights, std=1.5 / weights[0].numel() ** 0.5 if weights.ndim > 1 else 0.1)
    model.save(tmp_path / "model.zip")
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False
        normaliser.save(tmp_path / "statistics.pkl")

    policy, twin = load(tmp_path / "model.zip", info_of(observations, actions)), Noise(observations, actions)
    assert policy.playhead_labels == (["agent: without action masks"] if algorithm is MaskablePPO else [])
    assert hasattr(policy, "reset") == (algorithm is RecurrentPPO or "stack" in case)
    for seed in (1, 2):
        twin.observation_space.seed(seed)
        shown = [twin.observation_space.sample() for _ in range(8)]
        raw.seed(seed)
        seen, state, expected = model.env.reset(), None, []
        for _ in shown:
            action, state = model.predict(seen, state, deterministic=True)
            expected.append(action[0])
            seen = model.env.step(action)[0]
        getattr(policy, "reset", int)(seed)
        np.testing.assert_allclose([policy(each)[0] for each in shown], expected, atol=1e-6)
    assert actions is not PUSH or len(np.unique(expected, axis=0)) > 2


def test_an_extractor_of_one_s_own_needs_the_user_s_word_and_the_refusal_gives_it(folder, monkeypatch):
    (folder / "bent.py").write_text(EXTRACTOR)
    monkeypatch.syspath_prepend(folder)
    env, extractor = gym.make("playhead/PointFadingEasy0-v0"), __import__("bent").Bent
    model = PPO("MlpPolicy", env, policy_kwargs=SMALL | {"features_extractor_class": extractor}, seed=0, **ON_POLICY)
    (folder / "own").mkdir()
    model.learn(8).save("own/bent.zip")
    with pytest.raises(InputError, match="runs code from the file") as refusal:
        play(FADING, "own/bent.zip")
    words = re.search(r"add (,python=\S+) to the agent", str(refusal.value))[1]
    assert words in (PYTHON, ",python=python")

    run = short_run(f"own/bent.zip{PYTHON}")
    seen = run.frames["obs"][:-1]
    np.testing.assert_allclose(run.actions, model.predict(seen, deterministic=True)[0], atol=1e-6)
    values = model.policy.predict_values(torch.tensor(seen)).detach().ravel()
    np.testing.assert_allclose([run.extras[step]["value"] for step in range(40)], values, atol=1e-5)


def test_a_stack_without_the_library_is_refused_with_the_words_to_add(tmp_path):
    env = VecFrameStack(DummyVecEnv([lambda: gym.make("playhead/PointFadingEasy0-v0")]), 4)
    PPO("MlpPolicy", env, policy_kwargs=SMALL).save(tmp_path / "stack.zip")
    with pytest.raises(InputError, match=r"VecFrameStack of 4.*add ,python="):
        play(FADING, str(tmp_path / "stack.zip"))


def test_what_does_not_fit_is_refused(load, tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: Noise(VECTOR, PUSH)]))
    RecurrentPPO("MlpLstmPolicy", VecFrameStack(env, 2), policy_kwargs=LSTM, **ON_POLICY).learn(8).save(tmp_path / "a")
    PPO("MlpPolicy", Noise(VECTOR, PUSH), policy_kwargs=SMALL).save(tmp_path / "plain")
    with zipfile.ZipFile(tmp_path / "plain.zip") as whole, zipfile.ZipFile(tmp_path / "cut.zip", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: 50 if name == "policy.pth" else None])
    for name, observations, actions, options, reason in [
        ("a", VECTOR, PUSH, {}, "normaliser is missing"),
        ("a", spaces.Box(-1, 1, (3,)), PUSH, {}, "takes 6 numbers, but .* offers 3 numbers"),
        ("a", PARTS, PUSH, {}, "offers a dict of angle"),
        ("a", VECTOR, CHOICE, {}, r"gives 2 numbers, but .* wants Discrete\(3\)"),
        ("plain", VECTOR, spaces.Box(-1, 1, (2,)), {}, "actions=rescale"),
        ("plain", VECTOR, PUSH, {"memory": "keep"}, "no recurrent state"),
        ("cut", VECTOR, PUSH, {}, "Loading .*cut.zip with Stable-Baselines3 raised"),
    ]:
        with pytest.raises(InputError, match=reason):
            load(tmp_path / f"{name}.zip", info_of(observations, actions), **options)


def test_the_kept_memory_and_the_value_are_the_library_s(recurrent):
    run, model = short_run(f"{recurrent},memory=keep", 12), RecurrentPPO.load("training/rl_model_16_steps.zip")
    raw = DummyVecEnv([lambda: gym.make("playhead/PointFadingEasy0-v0", lidar="fading", fade_steps=5)])
    env = VecFrameStack(VecNormalize.load("training/rl_model_vecnormalize_16_steps.pkl", raw), 2)
    env.venv.training = False
    raw.seed(3)
    blank = torch.zeros(2, 1, 6)
    seen, states = env.reset(), type(model._last_lstm_states)((blank, blank), (blank, blank))
    for step in range(12):
        with torch.no_grad():
            _, value, _, states = model.policy(torch.tensor(seen).float(), states, torch.zeros(1))
        np.testing.assert_allclose(run.extras[step]["memory"], torch.cat(states.pi).ravel(), atol=1e-5)
        np.testing.assert_allclose(run.extras[step]["value"], value.item(), atol=1e-5)
        seen = env.step(run.actions[step : step + 1])[0]
    assert "memory" not in short_run(recurrent, 1).extras[0]


@pytest.mark.parametrize("options", ["", ",deterministic=false"])
def test_branches_and_trials_are_exact(recurrent, options):
    name = recurrent + options
    run = short_run(name)
    assert np.array_equal(branch(run, 25, name).actions, run.actions)
    with Rollouts(registry.open_scene(FADING), run) as rollouts:
        for frame in (30, 12, 30):  # The later ones start from snapshots.
            assert np.array_equal(rollouts.realise(Trial(frame, policy=name)).actions, run.actions)
    assert not options or not np.allclose(run.actions, short_run(recurrent).actions)


def test_a_name_in_a_file_starts_no_guest(recurrent, tmp_path, monkeypatch):
    run = short_run(recurrent, 5)
    monkeypatch.setattr(guests, "borrow_guest", None)
    with Rollouts(registry.open_scene(FADING), run) as rollouts:
        player = choose_player(rollouts, None, run.agent)
    assert player.policy is None and player.awaits_consent
    for name in ("fine.zip", "a.zip,python=b.zip"):
        os.link("training/rl_model_16_steps.zip", tmp_path / name)
    assert [each.name for each in read_training(tmp_path).checkpoints] == ["fine.zip"]


def test_a_folder_is_scored(recurrent, capsys, monkeypatch):
    monkeypatch.setattr("playhead.sim.fading.world.rules.EPISODE_STEPS", 10)
    assert cli.run_command(["eval", FADING, "--agent", "training", "--episodes", "1"]) == 2
    assert "add ,python=" in capsys.readouterr().err
    words = ["eval", FADING, "--agent", f"training{PYTHON}", "--episodes", "1", "--json", "-o", "folder.playhead"]
    assert cli.run_command(words) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [line["step"] for line in lines if line.get("summary")] == [8, 16]
    with open_file("folder.playhead") as recording:
        assert np.array_equal(recording.load(1).actions[:10], play(FADING, recurrent).actions[:10])


def test_the_manual_s_page_runs(monkeypatch, capsys):
    """Its figures need the whole training, so it runs with one round, and with short and few episodes."""
    monkeypatch.setattr(sys, "argv", ["train.py", "1"])
    runpy.run_path(str(ROOT / "examples" / "memory" / "train.py"))
    monkeypatch.setattr("playhead.sim.fading.world.rules.EPISODE_STEPS", 80)
    page = (ROOT / "docs" / "agents" / "memory.md").read_text(encoding="utf-8")
    page = page.replace("--episodes 20", "--episodes 5").replace("5,10,20,40,80", "5 --episodes 1")
    for line in re.findall(r"^playhead ([a-z]+ .*)$", page, re.M):
        assert cli.run_command([word.replace(",python=python", PYTHON) for word in shlex.split(line)]) == 0, line
    assert "Median error in the place of the goal" in capsys.readouterr().out
    assert "recurrent" in Path("memory.svg").read_text(encoding="utf-8")
