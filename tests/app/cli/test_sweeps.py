"""`eval --sweep`, checked against plain evaluations and against arithmetic."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playhead.app.cli import run_command
from playhead.sim.core.learning.sweeps import parse_sweeps
from playhead.sim.exchange.opening import open_file
from playhead.sim.jobs import pool

MINE = '''
import os, signal
import gymnasium as gym, numpy as np

class Pay(gym.Env):
    """One step, which pays the action times the rate, plus the seed."""
    observation_space = action_space = gym.spaces.Box(-99, 99, (1,))

    def __init__(self, rate=1):
        self.rate = rate

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bonus = seed or 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), float(action[0]) * self.rate + self.bonus, True, False, {}

def lenient(**keywords):
    return Pay()

def bid(observation, size=1):
    return [size]

class Corner:
    def __init__(self, column=0, log=None):
        self.column, self.log = column, log

    def reset(self, seed):
        if os.environ.get("KILL_AT") == f"{self.column} {seed}":
            os.killpg(int(os.environ["KILL_GROUP"]), signal.SIGKILL)
            os._exit(0)
        assert os.environ.get("FAIL_AT") != f"{self.column} {seed}", "tired"
        with open(self.log, "a") as file:
            print(self.column, seed, file=file)

    def __call__(self, observation):
        return [self.column, 0]
'''
CORNER = "eval stacky/random --agent mine.py:Corner,log=log.txt --sweep column=0,1 --episodes 3 --json -o s.playhead"


@pytest.fixture
def playhead(capsys, tmp_path, monkeypatch):
    """Runs a command on one core. It gives the summaries and the notes, or for a `status`, the error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "core_count", lambda: 1)
    Path("mine.py").write_text(MINE)

    def run(line, status=0):
        found = run_command(line.split())
        out, err = capsys.readouterr()
        assert found == status, err
        lines = [json.loads(line) for line in out.splitlines()] if "--json" in line else []
        return err if status else ([line for line in lines if line.get("summary")], out + err)

    return run


def played():
    """The episodes that `Corner` has started since this was last asked. Its log stays, as an agent's would."""
    lines = Path("log.txt").read_text().splitlines()
    Path("log.txt").write_text("")
    return lines


def test_values_are_read_as_an_addresses_options_are():
    sweep = parse_sweeps(['a=1, 2.5,true,none,"x,y",[1,[2,3]],{"k":1,"m":2}', "agent.b=-1e-3"])
    assert sweep == {"a": [1, 2.5, True, "none", "x,y", [1, [2, 3]], {"k": 1, "m": 2}], "agent.b": [-0.001]}


def test_a_grid_of_a_scenes_option_and_an_agents_keyword(playhead):
    line = "eval gym/mine.py:Pay --agent mine.py:bid --sweep rate=2,10 --sweep size=1,3 --episodes 3 --seed 4 --json"
    summaries, _ = playhead(line)
    assert [each["sweep"] for each in summaries] == [{"rate": r, "size": s} for r in (2, 10) for s in (1, 3)]
    assert [each["return"] for each in summaries] == [2 + 5, 6 + 5, 10 + 5, 30 + 5]
    with open_file(summaries[0]["recording"]) as recording:
        for each in summaries:
            numbers = recording.query(scene=each["setup"], agent=each["agent"])
            assert [recording.summary(number).seed for number in numbers] == [4, 5, 6]
    assert "scene.size=... or agent.size=..." in playhead(
        "eval gym/mine.py:lenient --agent mine.py:bid --sweep size=1,2", 2
    )
    assert (
        "No score depends on size"
        in playhead("eval gym/mine.py:lenient --agent random --sweep size=1,2 --episodes 1")[1]
    )


def test_each_point_is_what_a_plain_evaluation_gives_on_all_cores(playhead, monkeypatch):
    common = "--agent random --agent greedy --episodes 2 --seed 7 --json"
    plain = [each for size in (3, 4) for each in playhead(f"eval stacky/random,z={size} {common}")[0]]
    monkeypatch.setattr(pool, "core_count", lambda: 2)
    swept, _ = playhead(f"eval stacky/random --sweep z=3,4 {common}")
    assert [each["sweep"]["z"] for each in swept] == [3, 3, 4, 4]
    for key in ("agent", "setup", "return", "return_interval", "difference_interval", "groups"):
        assert [each.get(key) for each in swept] == [each.get(key) for each in plain]


@pytest.mark.skipif(sys.platform == "win32", reason="It kills a process group.")
def test_a_killed_sweep_plays_only_what_is_missing(playhead):
    script = f"import os, sys; os.environ['KILL_GROUP'] = str(os.getpid()); from playhead.app.cli import main; from playhead.sim.jobs import pool; pool.core_count = lambda: 1; main({CORNER.split()})"  # noqa: E501
    killed = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"KILL_AT": "1 1"}, process_group=0, capture_output=True
    )
    assert killed.returncode == -signal.SIGKILL and played() == ["0 0", "0 1", "0 2", "1 0"]
    assert "run the same `playhead eval` again" in playhead("render s.playhead -o s.pdf", 2)
    resumed, notes = playhead(CORNER)
    assert played() == ["1 1", "1 2"] and "holds 4 episodes" in notes
    assert not Path("s.playhead.unfinished").exists()
    with open_file("s.playhead") as recording:
        assert [run.seed for run in recording] == [0, 1, 2, 0, 1, 2]
        assert not any("unfinished_sweep" in run.info for run in recording)
    assert "--force" in playhead(CORNER, 2)
    assert playhead(f"{CORNER} --force")[0] == resumed and len(played()) == 6


def test_what_changed_code_played_is_played_again(playhead, monkeypatch):
    Path("helper.py").write_text("")
    Path("mine.py").write_text(f"import helper\n{MINE}")
    monkeypatch.setenv("FAIL_AT", "0 2")
    assert "repeat the sweep with --force" in playhead(CORNER, 1)
    assert played() == ["0 0", "0 1"]
    with open_file("s.playhead") as recording:
        assert [run.is_finished for run in recording] == [True, True, False]
    playhead(f"{CORNER} --force", 1)
    assert played() == []
    Path("helper.py").write_text("changed = True")
    playhead(f"{CORNER} --force", 1)
    assert played() == ["0 0", "0 1"]


def test_an_agent_without_the_keyword_plays_once(playhead):
    summaries, notes = playhead(CORNER.replace("--agent", "--agent random --agent").replace("episodes 3", "episodes 1"))
    assert "random takes no column" in notes
    assert [each["agent"].rpartition(",")[2] for each in summaries] == ["random", "column=0", "random", "column=1"]
    with open_file("s.playhead") as recording:
        assert len(recording) == 3


def test_an_option_of_the_scoring_is_swept_at_puzzles(playhead):
    line = "eval phyre/lever:000 --agent rand --set details=false --json"
    swept, _ = playhead(f"{line} --attempts 9 --sweep actions=3,20")
    for each, count in zip(swept, (3, 20), strict=True):
        (plain,) = playhead(f"{line} --attempts 9 --set actions={count}")[0]
        assert (each["actions_ranked"], each["success_curve"]) == (count, plain["success_curve"])
        assert "comparison" not in each


@pytest.mark.parametrize(
    ("sweep", "said"),
    [
        ("z", "has no values"),
        ("z=3,,4", "empty value"),
        ("z=3,3.0", "twice"),
        ("z=3,NaN", "finite"),
        ("z=3 --sweep z=4", "swept twice"),
        ("z=3,grid=4", "its own sweep"),
        ("z=3,high", "high"),
        ("sise=3,4", "Unknown option 'sise'"),
        ("sise=3,4 --agent mine.py:bid", "For the agent: mine.py:bid got an unexpected"),
        ("a-b=1", "cannot be swept"),
    ],
)
def test_a_faulty_sweep_is_refused_before_anything_is_played(playhead, sweep, said):
    assert said in playhead(f"eval stacky/random --agent random -o s.playhead --sweep {sweep}", 2)
    assert not list(Path().glob("s.*"))
