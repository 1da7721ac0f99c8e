"""A training folder of any environment plays that environment as it was trained, or asks, and runs no code unasked."""

import io
import shutil
import sys
from collections import OrderedDict
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
import yaml
from checkpoints import omnisafe_checkpoint, omnisafe_config
from gyms.trainings import baselines_folder, python_with_safety, write_heavy_hopper
from playhead.app.cli import run_command
from playhead.sim import play, registry
from playhead.sim.core.errors import InputError
from playhead.sim.exchange.training.folder import read_training
from playhead.sim.gym import link
from playhead.sim.policies.loading import load_agent

needs_shell = pytest.mark.skipif(sys.platform == "win32", reason="The other Python is a shell script")
STORY = ("--story", "-o", "story.toml", "--force")  # It plays a folder in this process.


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, own_home):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PLAYHEAD_TRUSTED", "")
    yield
    link.close_all()


def labels_on(address, agent="run/model.zip"):
    return load_agent(agent, registry.open_scene(address)).labels


def answer_on_terminal(monkeypatch, *lines):
    monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
    monkeypatch.setattr("playhead.app.cli.questions._has_terminal", lambda: True)


def test_a_model_beside_the_folder_is_asked_about_once_and_then_plays(refusal, monkeypatch):
    model, mine = baselines_folder("run"), write_heavy_hopper("mine.xml")
    assert f"--scene gym/Hopper-v5,xml_file={mine}`, or --scene gym/Hopper-v5." in refusal("eval", "run")
    assert labels_on("gym/Hopper-v5") == ("agent: perhaps trained on another model",)
    assert "which gym/Walker2d-v5 is not" in refusal("eval", "run", "--scene", "gym/Walker2d-v5")
    assert run_command(["render", "run", "--scene", "gym/Hopper-v5,xml_file=mine.xml", *STORY]) == 0
    assert labels_on("gym/Hopper-v5,xml_file=mine.xml") == ()
    with pytest.raises(InputError, match="options that this scene lacks, as you have said"):
        labels_on("gym/Hopper-v5")

    monkeypatch.chdir("..")
    monkeypatch.setenv("PLAYHEAD_TRUSTED", "")
    assert run_command(["render", "work/run", *STORY]) == 0
    env, rewards, is_over = gymnasium.make("Hopper-v5", xml_file=str(mine)), [], False
    observation = env.reset(seed=0)[0]
    while not is_over:
        observation, reward, is_over, *_ = env.step(model.predict(observation, deterministic=True)[0])
        rewards.append(reward)
    played = play(read_training(Path("work/run")).address, "work/run/model.zip")
    assert played.total_reward == pytest.approx(sum(rewards), rel=1e-5)
    assert play("gym/Hopper-v5", "work/run/model.zip,task=any").total_reward != pytest.approx(sum(rewards), rel=1e-3)

    write_heavy_hopper(mine, radius_m=0.09)
    assert "has changed since" in refusal("eval", "work/run")
    write_heavy_hopper(mine)
    assert read_training(Path("work/run")).address == f"gym/Hopper-v5,xml_file={mine}"
    baselines_folder("work/run", started_s=2.0)
    assert "has changed since" in refusal("eval", "work/run")


def test_the_stock_model_is_assumed_aloud_unless_a_script_names_another(capfd, monkeypatch):
    baselines_folder("runs/ppo")
    assert run_command(["render", "runs/ppo", *STORY]) == 0
    assert "Gymnasium's own model is assumed" in capfd.readouterr().err
    far = write_heavy_hopper("../elsewhere/far.xml")
    Path("train.py").write_text('open("ran", "w")\nmake("Hopper-v5", xml_file="../elsewhere/far.xml")')
    assert read_training(Path("runs/ppo")).task.choices == (f"gym/Hopper-v5,xml_file={far}", "gym/Hopper-v5")
    answer_on_terminal(monkeypatch, 2)
    assert run_command(["render", "runs/ppo", *STORY]) == 0
    assert read_training(Path("runs/ppo")).address == "gym/Hopper-v5" and not Path("ran").exists()


def test_rl_zoos_keywords_are_applied_and_its_model_needs_trust(refusal):
    baselines_folder("logs/Hopper-v5_1")
    (settings := Path("logs/Hopper-v5_1/Hopper-v5")).mkdir()
    (settings / "config.yml").write_text(yaml.dump(OrderedDict(policy="MlpPolicy")))
    keywords = {"xml_file": "./mine.xml", "healthy_z_range": (0.9, 2.0)}
    (settings / "args.yml").write_text(yaml.dump(OrderedDict(env="Hopper-v5", env_kwargs=keywords)))
    assert "There is no file ./mine.xml" in refusal("eval", settings.parent)
    mine = write_heavy_hopper("mine.xml")
    assert read_training(settings.parent).address == f"gym/Hopper-v5,healthy_z_range=[0.9,2.0],xml_file={mine}"
    assert "--trust" in refusal("eval", settings.parent)
    assert run_command(["render", str(settings.parent), "--trust", *STORY]) == 0


def test_another_robot_of_the_same_sizes_is_refused():
    baselines_folder("run", "Walker2d-v5")
    with pytest.raises(InputError, match=r"trained on Walker2d-v5.*task=any"):
        labels_on("gym/HalfCheetah-v5")


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("sent:CartPole-v1", {}),
        ("CartPole-v1,python=./sent.py", {}),
        ("CartPole-v1", {"python": "./sent.py"}),
        ("CartPole-v1", {"a": "b,python=./sent.py"}),
    ],
)
def test_a_folder_runs_no_code_that_it_names(env_id, keywords, refusal):
    Path("sent.py").write_text(f'#!{sys.executable}\nopen("ran", "w")\n')
    Path("sent.py").chmod(0o755)
    omnisafe_config("run", env_id, env_cfgs=keywords)
    omnisafe_checkpoint("run", 1)
    assert run_command(["inspect", "run"]) == 0
    refusal("eval", "run")
    assert not Path("ran").exists()


def test_an_id_of_the_users_own_plays_once_its_module_is_named(refusal, monkeypatch):
    baselines_folder("run", "CartPole-v1", logged_id="Pole-v0")
    entry_point = "gymnasium.envs.classic_control:CartPoleEnv"
    Path("lab.py").write_text(f"import gymnasium\ngymnasium.register('Pole-v0', '{entry_point}', max_episode_steps=5)")
    assert "--scene gym/MODULE:Pole-v0" in refusal("render", "run", *STORY)
    assert run_command(["render", "run", "--scene", "gym/lab:Pole-v0", *STORY]) == 0
    monkeypatch.chdir("..")
    assert run_command(["render", "work/run", *STORY]) == 0
    shutil.copytree("work/run", "sent")
    assert "--scene" in refusal("render", "sent", *STORY)


@needs_shell
def test_an_interpreter_is_asked_for_once_and_then_serves_its_package(refusal, monkeypatch):
    omnisafe_config("run", "SafetyHopperVelocity-v1", env_cfgs={"steps": 4})
    path, python = omnisafe_checkpoint("run", 1), python_with_safety("../env")
    assert "`playhead run gym/SafetyHopperVelocity-v1,python=PATH`" in refusal("eval", "run")
    assert run_command(["run", f"gym/SafetyHopperVelocity-v1,python={python}", "-o", "old.playhead"]) == 0
    assert run_command(["render", "run", *STORY]) == 0
    assert "--trust" in refusal("verify", "old.playhead")
    assert play("gym/SafetyAntVelocity-v1", "random").total_cost == 3
    assert registry.resolve("gym/CartPole-v1").setup["source"] == {"target": "CartPole-v1"}

    run, weights = play(read_training(Path("run")).address, path), torch.load(path)["pi"]
    hidden = np.tanh(weights["mean.0.weight"].numpy() @ run.frames["obs"][0] + weights["mean.0.bias"].numpy())
    wanted = 2 * (weights["mean.2.weight"].numpy() @ hidden + weights["mean.2.bias"].numpy())
    np.testing.assert_allclose(run.actions[0], wanted, atol=1e-5)
    assert (len(run.steps), run.labels) == (4, ())

    moved = python_with_safety("../moved")
    python.unlink()
    answer_on_terminal(monkeypatch, "nowhere", sys.executable, moved)
    assert run_command(["verify", "old.playhead", "--trust"]) == 0


@needs_shell
def test_a_checkpoint_of_a_rebuilt_task_also_plays_the_original():
    omnisafe_config("run", "SafetyPointGoal0-v0")
    agent, python = str(omnisafe_checkpoint("run", 1)), python_with_safety("../env")
    assert labels_on(f"gym/SafetyPointGoal0-v0,python={python}", agent) == ()
    assert read_training(Path("run")).address == "fading/point-goal0"
    with pytest.raises(InputError, match="task=any"):
        labels_on("gym/SafetyPointCircle1-v0", agent)
