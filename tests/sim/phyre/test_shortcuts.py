"""The quick ways to a placement, to strided poses and to many grids give exactly what the plain ways give."""

import numpy as np
import pytest
from playhead.sim.phyre import load_task, observe, place, simulate
from playhead.sim.phyre.world import actions, judge, raster

TASKS = ("catapult:000", "tipping-jar:001", "dominoes:002", "champagne:000", "tower-bridge:001")


@pytest.mark.parametrize("name", TASKS)
def test_one_action_is_placed_as_many_are(name):
    task = load_task(name)
    drawn = np.random.default_rng(0).uniform(-0.02, 1.02, (400, 3 * task.balls))
    drawn[:150], drawn[-1, 0] = drawn[:150].round(1), np.nan
    found = [actions.playable_balls(task, action) for action in drawn]
    assert [balls is not None for balls in found] == actions.valid(task, drawn).tolist()
    assert all(balls == place(task, action).balls for balls, action in zip(found, drawn, strict=True) if balls)


@pytest.mark.parametrize("name", TASKS)
def test_glimpses_and_their_grids_are_those_of_the_whole_attempt(name):
    task = load_task(name)
    for action in (task.solution, actions.random_actions(task, 1, np.random.default_rng(0))[0]):
        rollout = simulate(task, action)
        # The two longest put a frame on the attempt's last step, and just after it.
        for stride in (rollout.steps, rollout.steps - 1, 7, 60):
            is_solved, poses = judge.glimpses(task, rollout.balls, stride)
            assert is_solved == rollout.solved
            np.testing.assert_array_equal(poses, rollout.poses[1::stride])
        poses = rollout.poses[1::25]
        expected = [observe(task, rollout.balls, each) for each in poses]
        assert np.array_equal(raster.paint_frames(task, rollout.balls, poses), expected)
