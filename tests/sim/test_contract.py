"""What every scene promises, by the public checks, and what our own scenes promise besides."""

import functools
import re

import pytest
from fading_runs import EVERY_PAIRING
from playhead.sim import debug, registry
from playhead.sim.plugin import contract
from playhead.sim.policies.loading import agent_entries
from playhead.sim.policies.playing import play


def built_in_addresses():
    """Every built-in scene; of a PHYRE template, the first variant."""
    addresses = [entry.address for entry in registry.catalogue() if entry.collection == "Built in"]
    return [address for address in addresses if ":" not in address or address.endswith(":000")]


OFFICIAL = ["phyre/00000:000", "phyre/00112:007"]
WITH_OPTIONS = [
    "phyre/nudge:001,engine=box2d",
    "stacky/random,grid=[4,6,7]",
    "fading/point-hard1,lidar=fading,fade_steps=40",
    "fading/ant-easy1,release=1.0.0",
]


PAIRINGS = {f"fading/{robot}-{kind}{level}" for robot, kind, level in EVERY_PAIRING}
ADDRESSES = built_in_addresses() + WITH_OPTIONS + OFFICIAL
# Fading's tasks are one scene with other numbers, and checking all 45 in full takes most of a minute.
CHECKED_IN_FULL = [each for each in ADDRESSES if each in PAIRINGS or not re.fullmatch(r"fading/[\w-]+", each)]


@pytest.fixture(params=ADDRESSES)
def address(request):
    if request.param in OFFICIAL:
        request.getfixturevalue("official_tasks")
    return request.param


sample_of = functools.cache(contract.SceneSample)


@pytest.mark.parametrize("check", contract.CHECKS.values(), ids=lambda check: check.__name__.removeprefix("_check_"))
@pytest.mark.parametrize("address", CHECKED_IN_FULL, indirect=True)
def test_a_scene_keeps_each_promise(address, check):
    check(sample_of(address))


def test_our_scenes_name_their_actions_and_observations_and_have_a_best_agent(address):
    contract.CHECKS["Observations and actions fit their description"](sample_of(address))
    info = sample_of(address).scene.describe()
    assert info.action_names and info.observation_fields and info.spec == registry.resolve(info.spec.address)
    assert {"random", "best"} <= {entry.name for entry in agent_entries(info.spec)}


@pytest.mark.parametrize("address", ["phyre/nudge:000", "stacky/random", "fading/point-easy1,lidar=fading"])
@pytest.mark.parametrize("agent", ["random", "best"])
def test_handing_a_branch_back_to_its_agent_gives_the_same_run(address, agent):
    run = play(address, agent, seed=7)
    assert debug.first_difference(debug.branch(run, run.last_frame // 3, agent), run) is None
