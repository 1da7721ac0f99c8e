"""What a policy would do from elsewhere, against really putting it there."""

import numpy as np
import pytest
from playhead.sim import play, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.debug.questioning import mapping_policy
from playhead.sim.debug.workers import SharedPolicy
from playhead.sim.phyre.world.actions import to_pixels


class Counting:
    """Its value is the sum of all that it has seen, so any slip of its memory shows."""

    def reset(self, seed):
        self.total = 0.0

    def __call__(self, observation):
        self.total += observation.sum()
        return [1.0, observation[12:20].sum() - observation[20:28].sum()], {"value": self.total}


def map_of(run, frame, policy):
    return finish(mapping_policy(run, frame, SharedPolicy(policy)))


@pytest.mark.parametrize("address", ["fading/point-easy1", "fading/car-goal1"])
def test_the_floor_shows_what_the_policy_does_once_the_robot_is_moved_there(address):
    scene, frame = registry.open_scene(address), 6
    runner = Runner.start(scene, 2)
    for _ in range(10):
        runner.act([1.0, 0.3])
    found = map_of(runner.run, frame, Counting)
    assert len(found.values) > 150
    for index in (0, 77, -1):
        policy, moved = Counting(), Runner.branch(scene, runner.run, frame)
        policy.total = runner.run.frames["obs"][:frame].astype(float).sum()
        moved.edit(Edit("move_robot", (0, *found.places_world[index, :2])))
        action, extras = policy(scene.observe())
        assert found.actions[index] == pytest.approx(action) and found.values[index] == pytest.approx(extras["value"])
        for _ in range(50):
            moved.act(action)
            action = policy(scene.observe())[0]
        way_xy = moved.run.frames["robot_xyz"][frame:, :2]
        assert np.linalg.norm(found.paths_world[index, :, None, :2] - way_xy, axis=-1).min(axis=1).max() < 1e-4


def test_what_came_before_a_wipe_of_memory_is_not_remembered():
    class Age:
        def reset(self, seed):
            self.steps = 0

        def __call__(self, observation):
            self.steps += 1
            return [self.steps, 0]

    run = play("stacky/random", "greedy", 1)
    run.note_memory_wipe(5)
    assert map_of(run, 6, Age).actions[0].tolist() == [3, 0]  # It has seen frames 5 and 6, and the next board.


def test_the_board_shows_the_value_and_the_move_that_follow_each_drop():
    run = play("stacky/random", "ppo", 1)
    scene, found = registry.build(run.spec), map_of(run, 4, "ppo")
    for index in (0, 8, 24):
        branch = Runner.branch(scene, run, 4)
        reward = branch.act(np.floor(found.places_world[index, :2])).reward
        with SharedPolicy("ppo").playing(scene) as agent:
            action, extras = agent.act(scene.observe())
        assert found.actions[index].tolist() == action.tolist()
        assert found.values[index] == pytest.approx(reward + extras["value"])
    assert 'no extra named "value"' in map_of(run, 4, "greedy").note
    with pytest.raises(InputError, match="game is over"):
        map_of(run, run.last_frame, "ppo")


def test_a_value_that_was_learnt_from_scaled_rewards_is_added_in_the_scenes_units():
    class Normalised:
        def __init__(self):
            self.playhead_training = {"discount": 0.5, "reward_scale": 0.1}

        def __call__(self, observation):
            return [0, 0], {"value": 3.0}

    run = play("stacky/random", "greedy", 1)
    reward = Runner.branch(registry.build(run.spec), run, 2).act([0, 0]).reward
    assert map_of(run, 2, Normalised).values[0] == pytest.approx(reward + 15)


def test_the_puzzle_shows_where_a_ranker_looks_first():
    class Near:
        def rank(self, observation, candidates):
            return -np.hypot(candidates[:, 0] - 0.3, candidates[:, 1] - 0.8)

    run = play("phyre/bank-shot:000", Near)
    found = map_of(run, run.last_frame, Near)
    assert found.actions[found.values.argmin()].tolist() == run.actions[0].tolist()
    distances_px = np.linalg.norm(found.places_world - (0.3 * 255, 0.8 * 255), axis=1)
    assert np.corrcoef(distances_px.argsort().argsort(), found.values)[0, 1] > 0.99
    assert np.abs(to_pixels(found.actions)[:, 0, :2] - found.places_world).max() <= 4
    with pytest.raises(InputError, match="no ranking"):
        map_of(run, 0, lambda observation: [0.5, 0.5, 0.5])


def test_a_built_in_rankers_places_are_the_order_of_its_attempts():
    runs = [play("phyre/bank-shot:000", "rand", seed) for seed in (0, 2)]
    found = map_of(runs[1], 0, "rand")
    assert [found.actions[found.values == place][0].tolist() for place in (1, 3)] == [
        run.actions[0].tolist() for run in runs
    ]
