import sys
from pathlib import Path

import numpy as np
import policies
import pytest
from playhead.sim import debug, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.policies.background import AgentPlay
from playhead.sim.policies.contract import AgentError, ranked_actions
from playhead.sim.policies.host import PolicySpec
from playhead.sim.policies.playing import play, play_on
from processes import wait_until
from sample_runs import contents


def new_run(address="stacky/random", seed=0):
    return Runner.start(registry.open_scene(address), seed).run


def finished(playing):
    wait_until(lambda: playing.poll() is not None and playing.is_done)
    return playing


def test_extras_are_copied_and_reduced_to_numbers_and_text():
    buffer = np.zeros(2)

    def policy(observation):
        buffer[:] += 1
        extras = {"q": buffer, "nested": {"value": 2}, "word": "left", "ragged": [[1], [1, 2]], "none": None, 5: True}
        return [0, 0], extras

    run = play("stacky/random", policy)
    assert {name: value.tolist() for name, value in run.extras[0].items()} == {
        "q": [1, 1],
        "nested/value": 2,
        "word": "left",
        "ragged": "[[1], [1, 2]]",
        "5": True,
    }


def test_a_failure_in_this_process_keeps_the_frames_too():
    with pytest.raises(AgentError, match="RuntimeError: out of ideas") as raised:
        play("stacky/random", policies.Raises)
    assert len(raised.value.run.steps) == 3 and isinstance(raised.value.__cause__, RuntimeError)


def test_memory_is_exact_after_a_branch_even_past_an_edit():
    scene = registry.open_scene("fading/point-easy1")
    runner = Runner.branch(scene, play(scene, policies.Echo, seed=4), 30)
    runner.edit(Edit("move_goal", (0, 0.5, 0.5)))
    parent = play_on(scene, runner.run, policies.Echo)
    for frame in (30, 31, 137):
        child = debug.branch(parent, frame, policies.Echo, scene=scene)
        assert debug.first_difference(parent, child) is None
        assert contents(child)["extras"] == contents(parent)["extras"]


def test_an_agent_that_only_ranks_plays_its_best_valid_action_and_hears_back():
    scene = registry.open_scene("phyre/nudge:000")
    heard = []

    class Ranker:
        def rank(self, observation, actions):
            assert observation.shape == (256, 256)
            return actions[:, 2] - actions[:, 1]  # Big and low, where most balls overlap something.

        def feedback(self, action, status, frames):
            heard.append((action.tolist(), status, frames.shape[1:]))

    run = play(scene, Ranker)
    by_score = sorted(scene.candidates(), key=lambda row: row[1] - row[2])
    assert run.actions[0].tolist() == next(filter(scene.accepts, by_score)).tolist() != by_score[0].tolist()
    assert heard == [(run.actions[0].tolist(), 1 if run.outcome == "solved" else -1, (256, 256))]
    assert run.extras[0]["ranked_actions"].shape == (100, 3)


def test_rank_may_return_scores_indices_or_actions():
    candidates = np.arange(9.0).reshape(3, 3)
    for answer in ([0.5, 0.1, 0.9], [2, 0, 1], candidates[[2, 0, 1]], [7, 7, 8]):
        assert ranked_actions(answer, candidates).tolist() == candidates[[2, 0, 1]].tolist()
    for answer in (None, [], [0.5, 0.1], "best"):
        with pytest.raises(InputError, match="rank returned"):
            ranked_actions(answer, candidates)


def test_another_process_plays_the_very_same_run():
    expected = play("fading/point-easy1", policies.Echo, seed=4)
    run = expected.branch(120, "policies:Echo")
    assert finished(AgentPlay(run, PolicySpec("policies:Echo"))).error is None
    for part in ("frames", "steps", "extras", "checkpoints", "outcome"):
        assert contents(run)[part] == contents(expected)[part]


@pytest.mark.parametrize(
    ("name", "reason", "trace"),
    [
        ("Raises", "RuntimeError: out of ideas (policies.py, line", "in fail"),
        ("Hangs", "no answer for 2 s", "time.sleep(600)"),
        ("Crashes", "SIGSEGV", "in fail"),
        ("Exits", "SystemExit", "in fail"),
        ("Misses", "bad action at step 3. The action has shape (3,)", ""),
    ],
)
def test_a_failing_policy_gives_its_reason_and_keeps_the_frames(name, reason, trace):
    if sys.platform == "win32" and name in ("Hangs", "Crashes"):
        pytest.skip("uses signals")
    run = new_run()
    error = finished(AgentPlay(run, PolicySpec(f"policies:{name}", 2 if name == "Hangs" else 0))).error
    assert reason in error.reason and trace in error.traceback
    assert (run.actions.tolist(), run.frame_count, run.outcome) == ([[1, 0], [2, 0], [3, 0]], 4, "unfinished")


def test_starting_again_reloads_the_policy_and_cancel_stops_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = new_run()
    for column in (1, 3):
        source = f"""
import itertools, time
calls = itertools.count()
def act(observation):
    time.sleep(600 * next(calls))
    return {column}, 0
"""
        Path("mine.py").write_text(source)
        playing = AgentPlay(run, PolicySpec("mine:act"))
        wait_until(playing.poll)
        playing.cancel()
        assert playing.is_done and playing.error is None
    assert run.actions.tolist() == [[1, 0], [3, 0]]


def test_an_agent_cannot_start_in_an_ended_run_or_inside_a_step():
    run = play("phyre/nudge:000", "random")
    with pytest.raises(InputError, match="has ended"):
        AgentPlay(run, PolicySpec("random"))
    with pytest.raises(InputError, match="Branch from frame 0"):
        AgentPlay(run.branch(40, "random"), PolicySpec("random"))
