"""A time limit outside whatever records an episode stays with the run."""

import subprocess
import sys

import gymnasium
import pytest
from playhead.sim import Record, open_file
from playhead.sim.core.runner import time_limit

SCRIPT = """
import gymnasium, safety_gymnasium
for env in (
    gymnasium.make("SafetyPointGoal0Gymnasium-v0", max_episode_steps=4),
    safety_gymnasium.make("SafetyPointGoal0-v0", max_episode_steps=4),
):
    for steps in (4, 2):
        env.reset(seed=0)
        for _ in range(steps):
            env.step([0.3, 0.2])
    env.close()
"""


class Held(gymnasium.Wrapper):
    def step(self, action):
        return [self.env.step(action) for _ in range(3)][-1]


def ends_in(path):
    with open_file(path) as recording:
        return [(len(run.steps), run.outcome, time_limit(run)) for run in recording]


@pytest.mark.parametrize(
    ("between", "steps", "end"),
    [
        (gymnasium.Wrapper, 4, (4, "truncated", 4)),
        (gymnasium.Wrapper, 2, (2, "unfinished", 4)),
        (Held, 4, (12, "truncated", 12)),
    ],
)
def test_around_record(between, steps, end, tmp_path):
    path = tmp_path / "runs.playhead"
    with gymnasium.wrappers.TimeLimit(between(Record(gymnasium.make("playhead/PointGoal0-v0"), path)), 4) as env:
        for seed in range(2):
            env.reset(seed=seed)
            for _ in range(steps):
                env.step([0.3, 0.2])
    assert ends_in(path) == [end, end]


def test_under_exec(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "playhead.app", "exec", "--record", "runs.playhead", "script.py"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert ends_in(tmp_path / "runs.playhead") == [(4, "truncated", 4), (2, "unfinished", 4)] * 2
