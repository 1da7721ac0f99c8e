"""What `check` reports, and the inputs that no output replaces."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import pytest
from checkpoints import omnisafe_folder
from playhead.app.cli import run_command
from playhead.sim import Record, keep, open_file, write_recording


@pytest.fixture(autouse=True)
def case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Record(gymnasium.make("playhead/PointGoal0-v0", max_episode_steps=3), "run.playhead") as env:
        env.reset(seed=0)
        env.step([0, 0])
    with open_file("run.playhead") as recording:
        write_recording("cases/a.playhead", [keep(recording.load(0), 0, "cost<=0")])


@pytest.mark.parametrize(
    "line",
    [
        "eval trained --episodes 1 -o trained/progress.csv",
        "check cases --agent random --junit elsewhere/c.playhead",
        "check cases --agent random --junit cases/b.xml",
        "check cases --agent pack.mine:act --junit helper.py",
        "run stacky/random --agent pack.mine:act -o pack/__init__.py",
        "run stacky/random --agent pack.mine:act -o helper.py",
    ],
)
def test_no_output_replaces_an_input(line, capfd):
    omnisafe_folder("trained", [1])
    for name in ("elsewhere", "pack"):
        Path(name).mkdir()
    for name in ("elsewhere/c.playhead", "cases/b.xml"):
        shutil.copy("cases/a.playhead", name)
    Path("cases/link").symlink_to("../elsewhere")
    for name in ("helper.py", "pack/__init__.py", "pack/mine.py"):
        Path(name).write_text("import helper\ndef act(observation): return [0, 0]\n")
    before = (output := Path(line.split()[-1])).read_bytes()
    assert run_command([*line.split(), "--force"]) == 2
    assert output.read_bytes() == before and "would be lost" in capfd.readouterr().err


def test_check_shows_the_agents_labels(capfd):
    omnisafe_folder("trained", [1])
    line = ["check", "cases", "--agent", "trained/torch_save/epoch-1.pt,normalizer=none"]
    assert run_command([*line, "--junit", "report.xml"]) == 0
    assert "(agent: raw observations)" in capfd.readouterr().out
    assert ElementTree.parse("report.xml").findtext(".//system-out") == "agent: raw observations"
    assert run_command([*line, "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["labels"] == ["agent: raw observations"]


@pytest.mark.parametrize(
    "words",
    [
        "--agent random --junit report.xml --timeout -1",
        "--junit=report.xml --agent",
        "--agent --junit report.xml",
        "--agent random --junit report.xml -o report.xml",
    ],
)
def test_a_mistyped_check_leaves_no_green_report(words):
    assert run_command(["check", "cases", "--agent", "random", "--junit", "report.xml"]) == 0
    assert run_command(["check", "cases", *words.split()]) == 2
    assert ElementTree.parse("report.xml").find(".//error") is not None


def test_run_needs_no_agent(capfd):
    assert run_command(["run", "SafetyPointGoal1-v0", "--json"]) == 0
    summary = json.loads(capfd.readouterr().out)
    assert (summary["agent"], summary["scene"], summary["steps"]) == ("best", "fading/point-goal1", 1000)


def test_eval_replaces_its_earlier_scores_in_a_folder_but_not_the_trainings_recording():
    omnisafe_folder("trained", [1])
    shutil.copy("run.playhead", "trained/own.playhead")
    line = ["eval", "trained", "--episodes", "1", "--force", "-o"]
    assert [run_command([*line, f"trained/{name}.playhead"]) for name in ("scores", "scores", "own")] == [0, 0, 2]
