"""`export --corrections`, read back with NumPy and with Minari."""

import json

import minari
import numpy as np
import pytest
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.sim import branch, play, registry, write_recording
from playhead.sim.core.runner import Runner
from playhead.sim.debug.whatif.answers import EVIDENCE_FOR

POLICY = """
class Counting:
    def reset(self, seed):
        self.count = 0

    def __call__(self, observation):
        self.count += 1
        return [self.count % 5, int(observation[0]) % 5]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def taken_over(parent, frame, actions):
    runner = Runner.branch(registry.build(parent.spec), parent, frame)
    for action in actions:
        runner.act(action)
    return runner.run


def export(line):
    assert run_command(f"export runs.playhead --corrections {line}".split()) == 0


@pytest.fixture
def family():
    """A game, a person's moves in it, a later move of theirs, a forced move, and noise that backs an answer."""
    game = play("stacky/random", "greedy", 1)
    person = taken_over(game, 4, [[0, 0], [4, 4]])
    resumed = branch(person, 6, "greedy")
    noise = branch(game, 9, action=[1, 1])
    noise.name, noise.info[EVIDENCE_FOR] = "Hide: next block (frame 20)", 20
    runs = [game, person, resumed, taken_over(resumed, 10, [[2, 2]]), branch(game, 0, action=[3, 0]), noise]
    write_recording("runs.playhead", runs)
    return runs


def test_only_the_steps_of_others_are_written_once_each_with_the_policy_s_action(family, refusal):
    export("--to npz -o out.npz")
    export("--to npz -o out.npz")  # It replaces its own.
    with np.load("out.npz") as arrays, np.load(STORED_FORMATS / "corrections" / "corrections-v1.npz") as stored:
        assert {key: arrays[key].dtype.kind for key in arrays} == {key: stored[key].dtype.kind for key in stored}
        assert json.loads(arrays["meta"].item()) == {"format": "playhead-corrections", "version": 1}
        assert list(zip(arrays["runs"], arrays["steps"], strict=True)) == [(1, 4), (1, 5), (3, 10), (4, 0)]
        assert arrays["actions"].tolist() == [[0, 0], [4, 4], [2, 2], [3, 0]]
        assert arrays["agents"].tolist() == ["human", "human", "human", "experiment"]
        scene = registry.build(family[0].spec)
        for row, (number, step) in enumerate(zip(arrays["runs"], arrays["steps"], strict=True)):
            run = family[number]
            assert np.array_equal(arrays["policy_actions"][row], branch(run, step, "greedy").actions[step])
            assert np.array_equal(arrays["observations"][row], scene.recall(run, step))
            assert np.array_equal(arrays["next_observations"][row], scene.recall(run, step + 1))
            assert arrays["rewards"][row] == run.rewards[step]
    assert "no whole run" in refusal("inspect", "out.npz")


def test_minari_loads_an_episode_for_each_take_over(family, refusal):
    export("--to minari -o fixes-v0")
    export("--to npz -o out.npz")
    episodes = list(minari.MinariDataset("fixes-v0/data"))
    assert [episode.truncations.tolist() for episode in episodes] == [[False, True], [True], [True]]
    with np.load("out.npz") as arrays:
        assert np.array_equal(np.concatenate([each.observations[:-1] for each in episodes]), arrays["observations"])
        assert np.array_equal(np.concatenate([each.actions for each in episodes]), arrays["actions"])
        assert np.array_equal(
            np.concatenate([each.infos["policy_action"][1:] for each in episodes]), arrays["policy_actions"]
        )
    assert "no whole run" in refusal("inspect", "fixes-v0")


def test_the_user_s_code_runs_only_when_named_and_remembers_the_past(tmp_path, refusal):
    (tmp_path / "counting.py").write_text(POLICY)
    game = play("stacky/random", "counting.py:Counting")
    write_recording("runs.playhead", [game, taken_over(game, 7, [[0, 0]])])
    assert "--agent" in refusal("export", "runs.playhead", "--corrections", "--to", "npz", "-o", "out.npz")
    assert not (tmp_path / "out.npz").exists()
    export("--to npz -o out.npz --agent counting.py:Counting")
    with np.load("out.npz") as arrays:
        assert arrays["policy_actions"].tolist() == [game.actions[7].tolist()]


def test_what_cannot_be_exported_is_refused(family, refusal):
    assert run_command(["export", "runs.playhead", "--to", "npz", "-o", "whole.npz"]) == 0
    for words, cause in (
        ("--corrections --to npz -o a.npz --run 0 --run 2", "No person and no fix"),
        ("--corrections --to csv -o a.csv", "npz or minari"),
        ("--corrections --to npz -o whole.npz", "--force"),
        ("--agent greedy --to npz -o a.npz", "Add --corrections"),
    ):
        assert cause in refusal("export", "runs.playhead", *words.split())
