"""Every entry point that a Minari `env_spec` of 1.0.0 can hold."""

import playhead.sim
import pytest
from gymnasium.envs.registration import load_env_creator


@pytest.mark.parametrize(
    "entry_point",
    [
        "playhead.sim.phyre.env:PhyreEnv",
        "playhead.sim.stacky.env:StackyEnv",
        "playhead.sim.stacky.vector_env:StackyVectorEnv",
        "playhead.sim.fading.env:FadingEnv",
        "playhead.sim.fading.wrappers:SixValueStep",
        "playhead.sim.formats.record:Record",
    ],
)
def test_it_still_loads(entry_point):
    assert load_env_creator(entry_point).__name__ == entry_point.partition(":")[2]


def test_the_old_record_is_the_new_one():
    assert load_env_creator("playhead.sim.formats.record:Record") is playhead.sim.Record
