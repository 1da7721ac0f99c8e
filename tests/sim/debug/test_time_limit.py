"""Nothing that goes on from a recorded episode outlasts the time limit that it was played under."""

import gymnasium
import numpy as np
import pytest
from playhead.sim import Record, open_file, play, registry, whatif, write_recording
from playhead.sim.core.progress import finish
from playhead.sim.core.runner import Runner, time_limit
from playhead.sim.core.trials import Trial
from playhead.sim.debug import branch, verify
from playhead.sim.debug.hunting import hunting
from playhead.sim.debug.rollout import Rollouts
from playhead.sim.stacky.world.playouts import placements


def seek(observation):
    bearing = np.angle(observation[12:28] @ np.exp(2j * np.pi * (np.arange(16) + 0.5) / 16))
    return np.array([float(abs(bearing) < 0.6), np.clip(3 * bearing, -1, 1)])


def recorded(path, env_id, policy, seed, limit):
    with Record(gymnasium.make(env_id, max_episode_steps=limit), path) as env:
        observation, _ = env.reset(seed=seed)
        for _ in range(limit):
            observation, *_ = env.step(policy(observation))
    with open_file(path) as recording:
        return recording.load(0)


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """It enters a hazard at frame 61."""
    return recorded(tmp_path_factory.mktemp("limit") / "r.playhead", "playhead/PointFadingEasy1-v0", seek, 6, 120)


def test_a_branch_and_its_own_branches_end_where_the_episode_did(drive, tmp_path):
    assert (drive.outcome, time_limit(drive)) == ("truncated", 120)
    first = branch(drive, 30, "random")
    stopped = Runner.branch(registry.build(drive.spec), first, 50).run
    write_recording(tmp_path / "b.playhead", [stopped])
    with open_file(tmp_path / "b.playhead") as recording:
        second = branch(recording.load(0), 40, seek)
    for each in (first, second):
        assert (len(each.steps), each.outcome) == (120, "truncated")
        assert verify(each).matches


def test_trials_and_evidence_end_there_too(drive):
    with Rollouts(registry.build(drive.spec), drive) as rollouts:
        (result,) = rollouts.roll_out([Trial(100, policy=rollouts.open(seek).name)])
    assert (result.outcome, result.reward) == ("truncated", pytest.approx(drive.rewards[100:].sum()))
    answer = whatif(drive, 61, seek)[0]
    assert (len(answer.fix_run.steps), answer.fix_run.outcome) == (120, "truncated")
    assert max(len(each.steps) for each in answer.evidence) == 120


def test_a_placement_is_worth_only_what_the_time_allows():
    scene = registry.open_scene("stacky/random")
    runner = Runner.start(scene, 0, limit=6)
    for action in play(scene.describe().spec.address, "random").actions[:6]:
        runner.act(action)
    assert runner.outcome == "truncated"
    trials, rollouts = placements(scene.rules, 3), Rollouts(scene, runner.run)
    played = [rollouts.realise(trial) for trial in trials[:5]]
    assert [len(each.steps) for each in played] == [6] * 5
    quick = [(result.outcome, result.reward) for result in rollouts.roll_out(trials[:5])]
    assert quick == [("truncated", pytest.approx(each.rewards[3:].sum())) for each in played]


def test_a_hunt_keeps_to_the_limit(drive):
    found = finish(hunting(drive.spec, "random", 4, 0, limit=time_limit(drive)))
    assert max(len(run.steps) for run in found.runs) == 120
