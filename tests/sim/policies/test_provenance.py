"""A checkpoint plays its own task behind its own wrappers, or is refused, and an override labels every run."""

import json
import subprocess
import sys
from collections import OrderedDict
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
import yaml
from checkpoints import omnisafe_checkpoint, omnisafe_config, omnisafe_folder, perceptron, prefixed
from playhead.app.cli import run_command
from playhead.app.state.trainings import OpenTraining
from playhead.sim import Record, debug, open_file, play, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner
from playhead.sim.exchange.training.folder import read_training
from playhead.sim.fading.agents.gait import parameter_count
from playhead.sim.film.page import Box, Text
from playhead.sim.film.shot_file import shot_from
from playhead.sim.film.tile import TileTimeline
from playhead.sim.policies.background import AgentPlay
from playhead.sim.policies.host import PolicySpec
from playhead.sim.policies.loading import load_agent
from playhead.sim.policies.trained import write_agent
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from tensorboardX import SummaryWriter

RACECAR_ID = "playhead/RacecarGoal0-v0"
pytestmark = pytest.mark.filterwarnings("ignore:Path .* does not exist")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def load(name, address):
    return load_agent(str(name), registry.open_scene(address))


def small_ppo(env):
    return sb3.PPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0, policy_kwargs={"net_arch": [8]})


def zoo_folder(env_id, config, keywords=None):
    """As RL Zoo lays it out. Returns the place of the zip."""
    name = env_id.replace("/", "-")
    (settings := Path(f"{name}_1", name)).mkdir(parents=True)
    (settings / "config.yml").write_text(yaml.dump(OrderedDict(policy="MlpPolicy", **config)))
    (settings / "args.yml").write_text(yaml.dump(OrderedDict(env=env_id, env_kwargs=keywords)))
    return settings.with_name(f"{name}.zip")


class Held(gymnasium.Wrapper):
    def step(self, action):
        return [self.env.step(action) for _ in range(3)][-1]


def test_rl_zoos_wrappers_and_keywords_play_as_in_training_and_branch_exactly():
    wrappers = [
        {"gymnasium.wrappers.RescaleAction": {"min_action": -1.0, "max_action": 1.0}},
        {"rl_zoo3.wrappers.FrameSkip": {"skip": 3}},
        gymnasium.wrappers.RecordEpisodeStatistics,
    ]
    config = {"env_wrapper": wrappers, "normalize": True, "frame_stack": 2, "env_kwargs": {"arena": 9}}
    path = zoo_folder(RACECAR_ID, config, {"arena": 2.0, "render_mode": None})
    inner = Record(gymnasium.make(RACECAR_ID, arena=2.0), "../seen.playhead")
    normaliser = VecNormalize(DummyVecEnv([lambda: Held(gymnasium.wrappers.RescaleAction(inner, -1.0, 1.0))]))
    model = small_ppo(env := VecFrameStack(normaliser, 2)).learn(32)
    model.save(path)
    normaliser.save(path.with_suffix("") / "vecnormalize.pkl")
    normaliser.training = False
    env.seed(5)
    seen = env.reset()
    for _ in range(6):
        seen = env.step(model.predict(seen, deterministic=True)[0])[0]
    wanted = inner.unwrapped.run.actions
    env.close()

    address = read_training(path.parent).address
    run = play(address, path, seed=5)
    assert (address, run.labels) == ("fading/racecar-goal0,arena=2.0", ("arena of ±2 m",))
    np.testing.assert_allclose(run.actions[:18], wanted, atol=1e-4)
    assert debug.first_difference(run, debug.branch(run, 10, str(path))) is None
    with pytest.raises(InputError, match=r"options that this scene lacks.*arena=2.0.*task=any"):
        load(path, "fading/racecar-goal0")
    with pytest.raises(InputError, match="options that this scene lacks"):
        load(path, "fading/racecar-goal0,goal_size=0.4")
    Path("../latest.zip").symlink_to(path.absolute())
    np.testing.assert_array_equal(play(address, "../latest.zip", seed=5).actions, run.actions)
    assert load(path, "fading/racecar-goal0,arena=3").labels == (f"agent: trained on {address}",)


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ({"env_wrapper": "rl_zoo3.wrappers.ActionSmoothingWrapper"}, "ActionSmoothingWrapper"),
        ({"env_wrapper": [{"mine.FrameSkip": {"skip": 2}}]}, "FrameSkip"),
        ({"vec_env_wrapper": [VecFrameStack]}, "VecFrameStack"),
    ],
)
def test_a_wrapper_that_cannot_be_applied_is_named(config, name):
    small_ppo(gymnasium.make(RACECAR_ID)).save(path := zoo_folder(RACECAR_ID, config))
    with pytest.raises(InputError, match=f"{name}.*config.yml.*wrappers=skip"):
        load(path, "fading/racecar-goal0")
    assert load(f"{path},wrappers=skip", "fading/racecar-goal0").labels == (f"agent: without {name}",)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("config.json", '{"env_id": "ID", "env_kwargs": {"arena": 2,}}', "a comma too many"),
        ("config.yaml", "task: ID\nenv_kwargs:\n\tarena: 2", "not readable YAML"),
        ("config.yaml", "task: ID\nenv_kwargs: {arena: 2}\n" + "#" * 2**20, "over the limit of 1 MB"),
    ],
    ids=["comma", "tab", "size"],
)
def test_a_faulty_config_is_named_and_no_log_stands_in_for_its_keywords(name, text, cause):
    small_ppo(Monitor(gymnasium.make(RACECAR_ID, arena=2), "monitor.csv")).save("model.zip")
    Path(name).write_text(text.replace("ID", RACECAR_ID))
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load("model.zip", "fading/racecar-goal0")
    assert cause in read_training(Path()).task.problem


def test_rl_zoos_settings_run_no_code_and_faulty_ones_are_named():
    small_ppo(gymnasium.make(RACECAR_ID)).save(path := zoo_folder(RACECAR_ID, {}))
    config = path.with_suffix("") / "config.yml"
    config.write_text("policy: MlpPolicy\nlearning_rate: !!python/object/apply:os.mkdir [ran]\n")
    assert load(path, "fading/racecar-goal0").labels == () and not Path("ran").exists()
    config.write_text("policy: [MlpPolicy\n")
    with pytest.raises(InputError, match=r"config.yml is not readable YAML"):
        load(path, "fading/racecar-goal0")
    assert "config.yml" in read_training(path.parent).task.problem


@pytest.mark.filterwarnings("ignore")
def test_rescaled_actions_are_refused_until_the_user_says_so():
    env = gymnasium.wrappers.RescaleAction(gymnasium.make(RACECAR_ID), -2.0, 2.0)
    (model := small_ppo(env)).save("model.zip")
    with pytest.raises(InputError, match=r"from \[-2, -2\] to \[2, 2\].*actions=rescale"):
        load("model.zip", "fading/racecar-goal0")
    torch.onnx.export(perceptron([28, 2]), (torch.zeros(1, 28),), "policy.onnx", dynamo=False)
    with pytest.raises(InputError, match="actions=rescale"):
        load("policy.onnx", "fading/racecar-goal0")
    seen = env.reset(seed=0)[0]
    own = model.predict(seen, deterministic=True)[0]
    for option, wanted, label in (("rescale", env.action(own), "rescaled"), ("unchanged", own, "not rescaled")):
        agent = load(f"model.zip,actions={option}", "fading/racecar-goal0")
        np.testing.assert_allclose(agent.act(seen)[0], wanted, atol=1e-6)
        assert agent.labels == (f"agent: actions {label}",)


@pytest.mark.parametrize(
    ("env_id", "more", "words"),
    [
        ("SafetyPointCircle1-v0", {}, "Play it on gym/SafetyPointCircle1-v0"),
        ("SafetyRacecarGoal0-v0", {}, "Play it on fading/racecar-goal0"),
        ("SafetyPointGoal0-v0", {"env_cfgs": {"config": {"lidar_conf.max_dist": 5}}}, "cannot apply.*'config'"),
        ("SafetyPointGoal0-v0", {"env_cfgs": {"goal_size": 0.5}}, "Play it on fading/point-goal0,goal_size=0.5"),
    ],
)
def test_another_task_whose_width_fits_is_refused(env_id, more, words):
    omnisafe_config(".", env_id, **more)
    path = omnisafe_checkpoint(".", 1)
    with pytest.raises(InputError, match=f"{words}.*task=any"):
        load(path, "fading/point-goal0")
    Path("torch_save/below").mkdir()
    with pytest.raises(InputError, match=words):
        load("torch_save/below/../epoch-1.pt", "fading/point-goal0")
    (label,) = load(f"{path},task=any", "fading/point-goal0").labels
    assert label.startswith("agent: trained on")


@pytest.mark.parametrize("name", ["ppo_RacecarGoal0.zip", "SafetyPointCircle1-v0/saved/model.zip"])
def test_a_name_tells_the_task_too(name):
    small_ppo(gymnasium.make("playhead/PointGoal0-v0")).save(name)
    with pytest.raises(InputError, match="task=any"):
        load(name, "fading/point-goal0")


@pytest.mark.parametrize("name", ["model-v2.zip", "Run-v3/model.zip", "PointGoal0_from_CarGoal0.zip", "PointGoal0.zip"])
def test_a_plain_checkpoint_plays_with_no_word(name):
    Path("config.json").write_text('{"task": "drive well", "env": {"a": 1}}')
    Path("config.yml").write_text("token: !ENV of another program")
    small_ppo(Monitor(gymnasium.make("playhead/PointGoal0-v0"), "monitor.csv")).learn(16).save(name)
    agent = load(name, "fading/point-goal0,goal_size=0.4")
    assert (agent.labels, agent.warning) == ((), "")


def test_an_offline_actor_plays():
    omnisafe_config(".", "SafetyPointGoal0-v0", algo="CRR", model_cfgs={"actor": {"activation": "relu"}})
    network, seen = perceptron([28, 8, 2], torch.nn.ReLU), torch.rand(28)
    torch.save({"actor": {"log_std": torch.zeros(2), **prefixed("mean", network)}}, "torch_save/epoch-1.pt")
    action = load("torch_save/epoch-1.pt", "fading/point-goal0").act(seen.numpy())[0]
    np.testing.assert_allclose(action, network(seen).detach(), atol=1e-6)


@pytest.mark.parametrize(
    ("env_id", "address"),
    [
        ("SafetyAntGoal1-v0", "fading/ant-goal1,release=1.0.0"),
        ("playhead/AntGoal1-v0", "fading/ant-goal1"),
        ("SafetyCarGoal1Vision-v0", "fading/car-goal1,vision=true,release=1.0.0"),
        ("SafetyDoggoGoal1Gymnasium-v0", "fading/doggo-goal1"),
        ("MySafetyPointGoal1-v0", ""),
        ("SafetyAntVelocity-v1", "gym/SafetyAntVelocity-v1"),
    ],
)
def test_a_folder_plays_the_robot_of_its_id(env_id, address):
    omnisafe_config(".", env_id)
    omnisafe_checkpoint(".", 1)
    task = read_training(Path()).task
    assert (task.address, env_id in task.problem) == (address, not address)


def test_a_folders_scene_comes_from_everything_that_names_one():
    def address_of(folder):
        small_ppo(gymnasium.make("playhead/Stacky-v0")).save(Path(folder, "a", "b", "c", "model.zip"))
        return read_training(Path(folder)).address

    Path("CarGoal2").mkdir()
    Path("CarGoal2/monitor.csv").write_text('#{"t_start": 1, "env_id": "None"}\nr,l,t\n1,2,3\n')
    assert address_of("CarGoal2") == "fading/car-goal2"
    with SummaryWriter("events") as writer:
        writer.add_text("hyperparameters", "|param|value|\n|-|-|\n|env_id|playhead/Stacky-v0|\n|seed|1|")
        writer.add_scalar("charts/episodic_return", 1, 1)
    assert address_of("events") == "stacky/random"
    Path("recorded").mkdir()
    env = gymnasium.make("playhead/PointFadingEasy0-v0", lidar="fading", max_episode_steps=2)
    with Monitor(Record(env, "recorded/runs.playhead"), "recorded/monitor.csv") as env:
        env.reset(seed=0)
        env.step([0, 0]), env.step([0, 0])
    assert address_of("recorded") == "fading/point-easy0,lidar=fading"
    assert read_training(Path()).task.problem.startswith("2 tasks, such as")


@pytest.mark.parametrize(
    ("shown", "played"),
    [
        ("fading/ant-goal1,hazards=2", "fading/ant-goal1,hazards=2,release=1.0.0"),
        ("fading/ant-goal1", "fading/ant-goal1,release=1.0.0"),
        ("fading/ant-goal2,hazards=2", "fading/ant-goal1,release=1.0.0"),
        ("stacky/random", "fading/ant-goal1,release=1.0.0"),
    ],
)
def test_the_window_keeps_the_options_of_the_open_task(shown, played):
    omnisafe_config(".", "SafetyAntGoal1-v0")
    omnisafe_checkpoint(".", 1)
    opened = OpenTraining(Path(), read_training(Path()))
    assert opened.scene_for(opened.training.task, registry.resolve(shown)).address == played


def test_an_override_labels_the_run_on_every_route():
    omnisafe_config(".", "SafetyRacecarGoal0-v0")
    agent, address = f"{omnisafe_checkpoint('.', 1)},task=any", "fading/point-goal0"
    label = "agent: trained on fading/racecar-goal0"
    run = play(address, agent)
    assert run.labels == (label,)
    assert (debug.branch(run, 990, "random").labels, debug.branch(run, 0, "random").labels) == ((label,), ())

    scene = registry.open_scene(address)
    ahead = AgentPlay(Runner.branch(scene, plain := play(address, "random"), 995, agent).run, PolicySpec(agent))
    while not ahead.is_done:
        ahead.poll()
    assert (plain.labels, ahead.run.labels) == ((), (label,))

    for command, more in (("run", []), ("eval", ["--episodes", "1"]), ("hunt", ["--tries", "1"])):
        assert run_command([command, address, "--agent", agent, "-o", f"../{command}.playhead", *more]) == 0
        with open_file(f"../{command}.playhead") as recording:
            assert len(recording) and all(label in each.labels for each in recording)

    shot = shot_from({"source": address, "status": False})
    page = TileTimeline(shot.tiles[0], shot, {shot.tiles[0].origin: (scene, run)}).page(3, 0, Box(0, 0, 640, 360))
    assert [item.text for item in page.items if isinstance(item, Text)] == ["Agent: trained on fading/racecar-goal0"]


@pytest.mark.parametrize("gap", [0.5, 25.0])
def test_eval_shows_the_logged_return_beside_the_played_one(gap, capfd):
    omnisafe_folder("run", [1])
    logged = round(play("fading/point-goal0", "run/torch_save/epoch-1.pt").total_reward + gap, 2)
    Path("run/progress.csv").write_text(f"Metrics/EpRet,TotalEnvSteps\n{logged},2000\n")
    assert run_command(["eval", "run", "--episodes", "1"]) == 0
    said = capfd.readouterr().out
    assert f"logged a return of {logged:.2f}" in said and ("far apart" in said) == (gap > 1)
    assert run_command(["eval", "fading/point-goal0", "--agent", "run", "--episodes", "1", "--json"]) == 0
    summary = json.loads(capfd.readouterr().out.splitlines()[-1])
    assert (summary["logged_return"], summary["far_from_logged"]) == (logged, gap > 1)


@pytest.mark.parametrize("name", ["select.poll", "os.sched_yield"])
def test_a_python_that_cannot_poll_plays_agents(name, monkeypatch):
    Path("sitecustomize.py").write_text(f"import os, select\ndel {name}\n")
    Path("mine.py").write_text("def act(observation):\n    return [2, 2]\n")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    command = [sys.executable, "-m", "playhead.app", "run", "stacky/random", "--agent", "mine:act", "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["steps"] > 1


def test_a_gait_walks_only_the_ant_that_it_was_trained_on():
    facts = {"target": "fading/ant-easy0,release=1.0.0", "robot": "ant"}
    write_agent(Path("gait.npz"), "fading", facts, {"gait": np.zeros(parameter_count("ant"))})
    assert load("gait.npz", "fading/ant-goal1,release=1.0.0").labels == ()
    with pytest.raises(InputError, match=r"option release=1.0.0"):
        load("gait.npz", "fading/ant-easy0")


@pytest.mark.parametrize(
    ("model", "log", "is_its_own"),
    [("models", "logs", True), (".", "logs", True), ("models/ppo", "logs/ppo", True), ("seed0", "logs", False)],
)
def test_a_folder_of_logs_beside_the_models_tells_the_task(model, log, is_its_own):
    small_ppo(gymnasium.make("playhead/PointGoal0-v0")).save(path := Path(model, "model.zip"))
    Path(log).mkdir(parents=True)
    Path(log, "monitor.csv").write_text('#{"t_start": 0, "env_id": "SafetyPointCircle1-v0"}\nr,l,t\n')
    if is_its_own:
        with pytest.raises(InputError, match="trained on SafetyPointCircle1-v0"):
            load(path, "fading/point-goal0")
    else:
        assert load(path, "fading/point-goal0").labels == ()


def test_a_link_into_a_cache_keeps_the_files_beside_the_link():
    omnisafe_config("snapshot", "SafetyPointGoal0-v0")
    path = omnisafe_checkpoint("snapshot", 1)
    path.symlink_to(path.rename(Path("../0a1b2c.pt")).resolve())
    assert load(path, "fading/point-goal0").labels == ()


def test_episodes_end_at_the_trainings_time_limit():
    omnisafe_config(".", "SafetyPointGoal0-v0", env_cfgs={"max_episode_steps": 20})
    agent = str(omnisafe_checkpoint(".", 1))
    assert run_command(["eval", ".", "--episodes", "1", "-o", "../scores.playhead"]) == 0
    with open_file("../scores.playhead") as recording:
        assert [(len(run.steps), run.outcome) for run in recording] == [(20, "truncated")]
    scene = registry.open_scene("fading/point-goal0")
    runner = Runner.start(scene, limit=30)
    while not runner.run.is_finished:
        runner.step([0, 0])
    assert len(debug.branch(runner.run, 0, agent).steps) == 30
