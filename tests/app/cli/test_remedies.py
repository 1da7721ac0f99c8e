"""What a refusal tells the user to do can be done, and an environment's id is an address."""

import json
import re
import shlex
from pathlib import Path

import pytest
from checkpoints import omnisafe_config, omnisafe_folder
from playhead import assets
from playhead.app.cli import run_command
from playhead.sim import registry
from playhead.sim.core.errors import InputError

ROBOT = Path(assets.__file__).parent / "robots" / "car.xml"


def commands_in(message):
    return [shlex.split(command) for command in re.findall(r"`playhead (.*?)`", message)]


@pytest.mark.parametrize(
    ("env_id", "address"),
    [
        ("SafetyPointGoal1-v0", "fading/point-goal1"),
        ("SafetyCarFadingHard2Gymnasium-v0,lidar=fading", "fading/car-hard2,lidar=fading"),
        ("SafetyAntGoal1-v0", "fading/ant-goal1,release=1.0.0"),
        ("SafetyAntGoal1-v0,release=1.2.0", "fading/ant-goal1"),
        ("playhead.sim:playhead/AntGoal1-v0", "fading/ant-goal1"),
        ("playhead/Stacky-v0", "stacky/random"),
    ],
)
def test_an_id_is_the_address_of_its_scene(env_id, address):
    assert registry.resolve(env_id) == registry.resolve(address)


@pytest.mark.parametrize("env_id", ["SafetyPointButton1-v0", "MySafetyPointGoal1-v0", "SafetyPointGoal1Noisy-v0"])
def test_an_id_that_only_resembles_one_is_refused(env_id):
    with pytest.raises(InputError, match=f"no scene with the id {env_id}"):
        registry.resolve(env_id)


def test_list_finds_the_scene_of_an_id(capsys):
    assert run_command(["list", "SafetyDoggoGoal2-v0"]) == 0
    assert re.findall(r"fading/\S+", capsys.readouterr().out) == ["fading/doggo-goal2"]


def test_the_commands_offered_for_a_training_folder_work(tmp_path, monkeypatch, refusal, inspect):
    monkeypatch.chdir(tmp_path)
    omnisafe_folder(Path("my training"), [1])
    story, record = commands_in(refusal("render", "my training", "-o", "video.mp4"))
    assert run_command([*story[:-1], "story.toml"]) == 0  # Encoding it would take long.
    assert run_command(record) == 0
    assert [line["scene"] for line in inspect(record[-1])] == ["fading/point-goal0"]


def test_a_task_whose_package_is_missing_is_named_and_no_scene_is_asked_for(tmp_path, refusal, inspect):
    folder = omnisafe_folder(tmp_path / "training", [1])
    omnisafe_config(folder, "SafetySwimmerVelocity-v1")
    assert inspect(folder)[-1]["task"] == "SafetySwimmerVelocity-v1"
    message = refusal("render", folder, "--story", "-o", tmp_path / "story.mp4")
    assert commands_in(message) == [["run", "gym/SafetySwimmerVelocity-v1,python=PATH"]]
    assert "run gym/SafetySwimmerVelocity-v1 --agent" in refusal("whatif", folder)


@pytest.mark.parametrize("words", [("run", ROBOT, "--agent", "random"), ("inspect", ROBOT)])
def test_a_mujoco_model_is_called_one(refusal, words):
    message = refusal(*words)
    assert "MuJoCo model" in message and "JSON" not in message and commands_in(message) == [["list"]]


def test_the_command_offered_for_a_scene_file_plays_it(tmp_path, refusal):
    path = tmp_path / "my layout.json"
    head = {"format": "playhead-fading-layout", "version": 1, "scene": "SafetyPointGoal0-v0"}
    path.write_text(json.dumps(head | {"robot": [0, 0], "goal": [1, 1]}))
    (command,) = commands_in(refusal("inspect", path))
    assert run_command(command) == 0
