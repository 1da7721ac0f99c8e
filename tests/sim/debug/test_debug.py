import copy
import dataclasses
import json

import gymnasium as gym
import numpy as np
import pytest
from playhead.sim import Record, debug, registry
from playhead.sim.core.columns import Columns
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import APPROXIMATE, Edit
from playhead.sim.core.runner import Runner
from playhead.sim.exchange.opening import open_file
from playhead.sim.jobs import Job
from playhead.sim.phyre.world.attempt import ADD_BALL, NO_BALL
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import write_recording
from sample_runs import contents


def assert_branches_exactly(run, frames, tmp_path):
    write_recording(tmp_path / "run.playhead", [run], force=True)
    with open_file(tmp_path / "run.playhead") as recording:
        loaded = recording.load(0)
    scene = registry.build(loaded.spec)
    for frame in frames:
        child = debug.branch(loaded, frame, scene=scene)
        assert (child.parent_uid, child.branch_frame) == (run.uid, frame)
        for part in ("frames", "steps", "edits", "extras", "outcome", "labels"):
            assert contents(child)[part] == contents(run)[part], (frame, part)
        assert debug.verify(child, scene=scene).difference is None, frame


@pytest.fixture(scope="module")
def drive():
    """120 steps in which the goal is twice dragged under the robot, so that it moves on by itself."""
    scene = registry.open_scene("fading/car-easy1")
    runner, random = Runner.start(scene, 2), np.random.default_rng(0)
    for step in range(120):
        if step in (0, 50, 70):
            runner.edit(Edit("move_hazard", (1, 1.0, -1.0)))
        if step in (20, 70):
            runner.edit(Edit("move_goal", (0, *runner.run.frames["robot_xyz"][-1, :2].tolist())))
        runner.act(random.uniform(0, 1, 2), {"step": step})
    assert runner.run.frames["goal_met"].sum() == 2
    return runner.run


def test_branches_are_exact_across_goal_moves_and_edits(drive, tmp_path):
    assert_branches_exactly(drive, (0, 19, 20, 21, 22, 49, 50, 70, 71, 119, 120), tmp_path)


def test_a_run_with_no_seed_branches_and_verifies_from_its_checkpoint(drive, tmp_path):
    assert_branches_exactly(dataclasses.replace(drive, seed=None), (0, 21), tmp_path)


@pytest.mark.parametrize("has_ball", [True, False])
def test_branches_are_exact_around_balls_added_mid_attempt(has_ball, tmp_path):
    scene = registry.open_scene("phyre/nudge:000")
    runner = Runner.start(scene)
    runner.act([0.9, 0.9, 0.1]) if has_ball else runner.edit(Edit(NO_BALL))
    for frame, x in ((40, 30), (90, 220)):
        runner = Runner.branch(scene, runner.run, frame)
        runner.edit(Edit(ADD_BALL, (x, 240, 6)))
    run = runner.run
    assert_branches_exactly(run, (0, 39, 40, 41, 90, 91, run.last_frame), tmp_path)
    assert debug.verify(run.branch(60, "human")).matches


def test_an_invalid_attempt_branches(tmp_path):
    run = play("phyre/nudge:000", lambda observation: [2, 0, 0])
    assert run.outcome == "invalid"
    assert_branches_exactly(run, [0], tmp_path)
    assert debug.first_difference(run, debug.branch(run, 0, "random"))[:2] == (1, "action")


def test_an_agent_takes_over_where_the_step_began_and_the_parent_is_kept():
    run = play("phyre/nudge:000", lambda observation: [0.9, 0.9, 0.1])
    before = contents(run)
    child = debug.branch(run, 200, "best")
    assert (run.outcome, child.outcome, child.branch_frame, child.agent) == ("unsolved", "solved", 0, "best")
    assert contents(run) == before
    for frame in (-1, run.frame_count):
        with pytest.raises(InputError, match=f"from 0 to {run.last_frame}"):
            debug.branch(run, frame)


def test_the_first_difference_is_the_earliest_of_any_quantity(drive):
    other = copy.deepcopy(drive)
    assert debug.first_difference(drive, other) is None
    assert debug.first_difference(drive, drive.branch(100, "human")) == (101, "length", 20)
    other.frames["goal_xy"][60:, 1] = drive.frames["goal_xy"][60:, 1] + 0.5
    assert debug.first_difference(drive, other) == (60, "goal_xy", pytest.approx(0.5))
    other.costs[30] += 1
    assert debug.first_difference(drive, other) == (31, "cost", 1)
    assert debug.first_difference(drive, play("stacky/random", "random"))[:2] == (0, "scene")


@pytest.mark.parametrize(
    ("array_of", "frame", "quantities"),
    [
        (lambda run: run.frames["qpos"][33:34], 33, {"qpos"}),
        (lambda run: run.frames["obs"][120:], 120, {"obs"}),
        (lambda run: run.rewards[80:81], 81, {"reward"}),
        (lambda run: run.costs[5:6], 6, {"cost"}),
        (lambda run: run.actions[10:11], 11, {"qpos", "qvel", "obs", "robot_xyz", "robot_heading"}),
        (lambda run: max(run.checkpoints[100].values(), key=lambda a: a.size * (a.dtype == float)), 100, None),
    ],
)
def test_verify_names_what_was_tampered_with(drive, array_of, frame, quantities):
    run = copy.deepcopy(drive)
    run.versions["mujoco"] = "2.3.3"
    array_of(run)[...] -= 1.5
    result = debug.verify(run)
    assert result.difference.frame == result.marker.frame == frame
    assert result.difference.quantity in quantities if quantities else "checkpoint" in result.difference.quantity
    assert "mujoco 2.3.3" in result.text and f"mujoco {drive.versions['mujoco']}" in result.text


def test_verify_catches_an_impossible_action_a_wrong_seed_and_a_wrong_outcome():
    run = play("stacky/random", "random")
    assert debug.verify(dataclasses.replace(run, seed=1)).difference.frame == 0
    assert debug.verify(dataclasses.replace(run, outcome="solved")).difference.frame == run.last_frame
    run.actions[4] = (9, 9)
    assert debug.verify(run).difference[:2] == (5, "action")


def test_verify_judges_attempts_that_have_no_frames():
    run = dataclasses.replace(play("phyre/nudge:000", "random"), frames=Columns())
    wrong = "solved" if run.outcome == "unsolved" else "unsolved"
    assert debug.verify(run).matches and not len(run.frames)
    assert "outcome" in debug.verify(dataclasses.replace(run, outcome=wrong)).text
    assert "in its file" in debug.verify(dataclasses.replace(run, info={"recorded_outcome": wrong})).text


@pytest.mark.parametrize("name", ["point_easy1_1000", "car_easy2_1000"])
def test_imported_states_are_checked_a_step_at_a_time_and_branch_approximately(reference, name):
    with open_file(reference / "fading" / f"{name}.npz") as recording:
        run = recording.load(0)
    result = debug.verify(run)
    assert (result.method, result.difference) == ("states", None)
    child = debug.branch(run, 900, "policies:Echo")
    assert APPROXIMATE in child.labels and debug.first_difference(run, child).frame == 901
    assert debug.verify(child).matches
    assert debug.first_difference(child, debug.branch(child, 950)) is None
    for each, frame in ((run, 400), (child, 300), (child, 200)):
        each.frames["qpos"][frame, 0] += 0.01
        assert debug.verify(each).difference.frame == frame


def test_explain_and_verify_run_as_jobs():
    run = play("stacky/random", "random")
    explaining, verifying = Job("", debug.explaining, run), Job("", debug.verify, run)
    explaining.wait()
    assert sorted(explaining.take_partials(), key=lambda each: -each.severity) == debug.explain(run) != []
    assert verifying.wait().matches


@pytest.mark.parametrize("env_id", ["Phyre-B", "Stacky", "PointFadingEasy1"])
def test_what_record_saves_verifies_with_any_seed_or_none(env_id, tmp_path):
    with Record(gym.make(f"playhead/{env_id}-v0", max_episode_steps=60), tmp_path / "a.playhead") as env:
        env.action_space.seed(0)
        for seed in (2**63 + 5, None, 3):
            env.reset(seed=seed)
            while not any(env.step(env.action_space.sample())[2:4]):
                pass
    with open_file(tmp_path / "a.playhead") as recording:
        assert [debug.verify(run).text for run in recording] == ["Replays exactly."] * 3
        for run in recording:
            assert debug.first_difference(run, debug.branch(run, run.last_frame // 2)) is None


def test_verify_names_where_imported_actions_part_from_their_files_rewards(reference, tmp_path):
    episode = json.loads((reference / "stacky" / "episodes.jsonl").read_text().splitlines()[0])
    episode["rewards"][6] += 1
    (tmp_path / "episode.json").write_text(json.dumps(episode))
    with open_file(tmp_path / "episode.json") as recording:
        result = debug.verify(recording.load(0))
    assert result.difference.frame == 7 and "reward" in result.text
