"""`Record` and the one-file recorder on environments that are not Playhead's own."""

import ast
import collections
import copy
import os
import runpy
import subprocess

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from places import STORED_FORMATS
from playhead.sim import Record, branch, first_difference, open_file, registry, verify
from playhead.sim.core.assets import picture_of
from playhead.sim.core.errors import InputError
from playhead.sim.core.system.trust import UntrustedError
from playhead.sim.core.view import View
from playhead.sim.exchange.one_file import recorder_source


def train(env, episodes=3, most_steps=30):
    """Plays as a training loop does, with a seed for the first reset only. Returns all that each episode gave."""
    env.action_space.seed(1)
    played = []
    for episode in range(episodes):
        results = [env.reset(seed=None if episode else 7)]
        while len(results) <= most_steps and not any(results[-1][2:4]):
            results.append(env.step(env.action_space.sample()))
        played.append(copy.deepcopy(results))
    env.close()
    return played


def runs_in(path):
    with open_file(path) as recording:
        return list(recording)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.playhead"


@pytest.fixture
def recorder(tmp_path):
    (tmp_path / "recorder.py").write_text(recorder_source(), encoding="utf-8")
    return tmp_path / "recorder.py"


def wrapped_pendulum():
    env = gymnasium.wrappers.RescaleAction(gymnasium.make("Pendulum-v1", g=4.0), np.float32(0), np.float32(1))
    return gymnasium.wrappers.FrameStackObservation(gymnasium.wrappers.RecordEpisodeStatistics(env), 2)


@pytest.mark.parametrize(
    "make", [lambda: gymnasium.make("Hopper-v5"), lambda: gymnasium.make("Blackjack-v1"), wrapped_pendulum]
)
def test_episodes_are_unchanged_and_later_ones_branch_exactly(make, path):
    plain, watched = train(make()), train(Record(make(), path))
    np.testing.assert_equal(watched, plain)
    runs = runs_in(path)
    assert [run.seed for run in runs] == [7, None, None]
    for run, results in zip(runs, plain, strict=True):
        assert run.rewards.tolist() == [result[1] for result in results[1:]]
    last = runs[-1]
    assert verify(last).text == "Replays exactly."
    again = branch(last, len(last.steps) // 2)
    assert first_difference(last, again) is None and not again.labels


def test_numbers_in_info_and_the_model_are_kept(path):
    results = train(Record(gymnasium.make("Hopper-v5"), path), episodes=1)[0]
    (run,) = runs_in(path)
    assert run.extras[4]["info/x_position"] == results[5][-1]["x_position"]
    assert run.assets.at("model") is not None


def test_pictures_are_those_that_the_environment_gives(path):
    env = Record(gymnasium.make("FrozenLake-v1", render_mode="rgb_array"), path)
    env.reset(seed=0)
    env.step(1)
    shown = env.render()
    env.close()
    np.testing.assert_array_equal(picture_of(runs_in(path)[0].assets.at("picture", 1)), shown)


def with_strong_gravity():
    env = gymnasium.make("CartPole-v1")
    env.unwrapped.gravity = 30.0
    return env


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (CartPoleEnv, "without `gymnasium.make`"),
        (lambda: gymnasium.wrappers.NormalizeObservation(gymnasium.make("CartPole-v1")), "NormalizeObservation"),
        (with_strong_gravity, "parts from this run at frame 1"),
    ],
)
def test_a_run_that_cannot_be_repeated_is_shown_but_never_branched(make, words, path):
    train(Record(make(), path), episodes=2)
    run = runs_in(path)[1]
    assert registry.build(run.spec).draw(run, 2, View()) is not None
    with pytest.raises(InputError, match=words):
        branch(run, 0)
    assert words in verify(run).text


def test_time_limits_outside_and_autoresets_inside(path):
    inside = gymnasium.wrappers.Autoreset(gymnasium.make("Pendulum-v1", max_episode_steps=4))
    env = Record(inside, path)
    env.reset(seed=0)
    for _ in range(9):
        env.step(np.zeros(1))
    env.close()
    train(gymnasium.wrappers.TimeLimit(Record(gymnasium.make("Pendulum-v1"), path), 6), episodes=1)
    runs = runs_in(path)
    assert [(len(run.steps), run.outcome) for run in runs] == [(4, "truncated"), (4, "truncated"), (6, "truncated")]
    assert verify(runs[1]).text == "Replays exactly."


def test_the_one_file_recorder_keeps_meshes_once_and_asks_for_trust(recorder, tmp_path):
    model = tmp_path / "mine.xml"
    with open(gymnasium.make("Hopper-v5").unwrapped.fullpath) as stock:  # noqa: PTH123
        model.write_text(stock.read().replace('gear="200.0"', 'gear="90.0"'))
    env = gymnasium.make("Hopper-v5", xml_file=str(model))
    train(runpy.run_path(recorder)["record"](env, tmp_path / "out", every=2))
    assert sorted(each.suffix for each in (tmp_path / "out").iterdir()) == [".meshes", ".npz", ".npz"]
    with open_file(tmp_path / "out") as recording:
        assert not recording.warnings
        run = recording.load(1)
    with pytest.raises(UntrustedError):
        verify(run)
    assert run.info["episode"] == 2 and verify(run, trust=True).text == "Replays exactly."


def test_no_two_parts_of_the_one_file_recorder_define_one_name():
    names = collections.Counter()
    for statement in ast.parse(recorder_source()).body:
        if isinstance(statement, ast.Assign):
            names.update(node.id for node in ast.walk(statement.targets[0]) if isinstance(node, ast.Name))
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names[statement.name] += 1
    assert "Tape" in names and max(names.values()) == 1, names.most_common(3)


def test_the_stored_episode_opens():
    (run,) = runs_in(STORED_FORMATS / "episode-v1")
    assert (run.spec.address.split(",")[0], run.seed, len(run.steps)) == ("gym/InvertedPendulum-v5", 7, 4)
    assert run.assets.at("model") is not None


@pytest.mark.skipif("PLAYHEAD_SAFETY_PYTHON" not in os.environ, reason="needs a Python that has safety-gymnasium")
def test_the_real_safety_gymnasium(recorder, tmp_path):
    script = (
        "import recorder, safety_gymnasium\n"
        "env = recorder.record(safety_gymnasium.make('SafetyPointCircle1-v0'), 'out')\n"
        "for seed in (3, None):\n"
        "    env.reset(seed=seed)\n"
        "    cost = sum(env.step([1.0, 0.0])[2] for _ in range(120))\n"
        "print(cost)\n"
    )
    command = [os.environ["PLAYHEAD_SAFETY_PYTHON"], "-c", script]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    run = runs_in(tmp_path / "out")[1]
    assert run.total_cost == float(said.split()[-1])
    assert verify(run, trust=True).text == "Replays exactly."
