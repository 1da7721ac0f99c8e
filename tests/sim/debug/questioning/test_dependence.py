"""How much an action depends on each input, against policies whose dependence is known."""

import numpy as np
import pytest
from playhead.sim import play, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.core.runner import Runner
from playhead.sim.debug.questioning import weighing_inputs
from playhead.sim.debug.workers import SharedPolicy

FRAME = 20
GYRO_Z, SPEED = 8, 3  # Places in Point's observation.
WEIGHTS = {GYRO_Z: (0.05, -0.1), SPEED: (0.3, 0.0)}


def linear(observation):
    return sum(observation[index] * np.array(weights) for index, weights in WEIGHTS.items())


class Sampling:
    """It has memory and random numbers, and no snapshot."""

    def reset(self, seed):
        self.rng, self.past = np.random.default_rng(seed), np.zeros(2)

    def __call__(self, observation):
        self.past = 0.3 * self.past + linear(observation)
        return self.past + self.rng.normal(0, 0.1, 2)


class Unseeded:
    def __init__(self):
        self.rng = np.random.default_rng(1)

    def __call__(self, observation):
        return linear(observation) + self.rng.normal(0, 0.005, 2)


class Restless:
    """It has no `reset`, and ignores what it sees."""

    calls = 0

    def __call__(self, observation):
        self.calls += 1
        return np.array([0.5 * (self.calls % 2), 1e-5 * self.calls])


def short_run(address, steps=60):
    scene = registry.open_scene(address)
    runner, space = Runner.start(scene, 3, "somebody"), scene.describe().action_space
    space.seed(0)
    while len(runner.run.steps) < steps and not runner.run.is_finished:
        runner.act(space.sample())
    return runner.run


@pytest.fixture(scope="module")
def drive():
    return short_run("fading/point-easy1")


def weigh(run, policy, frame=FRAME):
    return finish(weighing_inputs(run, frame, SharedPolicy(policy)))


def flat_effects(found):
    return np.concatenate([part.effects for part in found.parts])


@pytest.mark.parametrize(("policy", "tolerance"), [(linear, 1e-6), (Sampling, 1e-6), (Unseeded, 0.003)])
def test_an_effect_is_the_weight_times_the_spread_and_noise_is_none(policy, tolerance, drive):
    found, spreads = weigh(drive, policy), drive.frames["obs"].astype(float).std(axis=0)
    effects = flat_effects(found)
    assert set(np.flatnonzero(effects > 0)) == set(WEIGHTS)
    for index, weights in WEIGHTS.items():
        assert effects[index] == pytest.approx(np.abs(weights).max() * spreads[index] / 2, abs=tolerance)
    assert np.isnan(effects[spreads == 0]).all() and not np.isnan(effects[spreads > 1e-3]).any()
    assert {part.name for part in found.parts if np.nanmax(part.effects, initial=0)} == {"gyro", "velocimeter"}
    assert ("differently" in found.note) == (policy is Unseeded)


def test_memory_that_cannot_be_reset_is_not_taken_for_dependence(drive):
    assert weigh(drive, Restless).largest == 0


def test_a_policy_that_no_longer_takes_the_runs_action_is_doubted(drive):
    def somebody(observation):
        return -drive.actions[FRAME]

    assert "may have changed" in weigh(drive, somebody).note
    game = play("stacky/random", "greedy")
    assert weigh(game, "greedy", 3).note == ""
    game.add_label("agent: with layer 0 blinded")
    assert "is asked without that" in weigh(game, "greedy", 3).note


def test_a_choice_depends_on_the_cell_that_it_reads():
    run = short_run("stacky/random", 6)
    cell = int(np.flatnonzero(run.frames["cells"][-1])[0])
    effects = flat_effects(weigh(run, lambda observation: [int(observation[1 + cell]), 0], frame=2))
    assert np.flatnonzero(effects > 0).tolist() == [1 + cell] and effects[1 + cell] == 1


def test_only_the_regions_of_an_image_that_it_reads_count():
    run = play("phyre/bank-shot:000", "random")
    grid = registry.build(run.spec).recall(run, 0)
    row, column = np.argwhere(grid)[-1]
    (part,) = weigh(run, lambda seen: [0.25 + 0.5 * (seen[row, column] > 0), 0.5, 0.5], run.last_frame).parts
    assert np.argwhere(part.effects > 0).tolist() == [[row // 32, column // 32]]
    assert np.nanmax(part.effects) == 0.5
    with pytest.raises(InputError, match="do not read a puzzle"):
        weigh(run, "random")


def test_a_hosted_environments_tuple_of_choices_is_weighed_by_part():
    registry.trust_typed("gym/Blackjack-v1")
    run = short_run("gym/Blackjack-v1")
    run.frames["obs/0"][:] = 18  # The cards decide whether a hand varies at all, so this one is made to.
    run.frames["obs/0"][0] = 16
    found = weigh(run, lambda observation: int(observation[0] < 17), frame=0)
    assert [(part.name, np.nan_to_num(part.effects).tolist()) for part in found.parts] == [
        ("0", [1.0]),
        ("1", [0.0]),
        ("2", [0.0]),
    ]
