"""Blinding one part of an observation leaves all else as it was."""

import dataclasses

import numpy as np
import pytest
from gymnasium import spaces
from playhead.sim import registry
from playhead.sim.core.experiments import MEMORY
from playhead.sim.diagnosis.experiments.parts import parts_of


def parts_by_name(space, seen):
    info = registry.open_scene("stacky/random").describe()
    info = dataclasses.replace(info, observation_space=space, observation_fields=())
    return {part.name: part for part in parts_of(info, [seen])}


def test_a_nested_part_is_held_at_its_mean_and_a_code_at_one_that_occurred():
    space = spaces.Dict({"arm": spaces.Tuple((spaces.Box(-9, 9, (2,)), spaces.Discrete(9))), "say": spaces.Text(5)})
    seen = {("arm", 0): np.array([[0.5, 1.5], [1.5, 4.5]]), ("arm", 1): np.array([[0], [8]])}
    parts, observation = parts_by_name(space, seen), {"arm": (np.array([7.0, 7.0]), 5), "say": "go"}
    assert list(parts) == ["arm/0", "arm/1"]
    np.testing.assert_equal(parts["arm/0"].blind(observation), {"arm": ([1, 3], 5), "say": "go"})
    np.testing.assert_equal(parts["arm/1"].blind(observation), {"arm": ([7, 7], 0), "say": "go"})
    np.testing.assert_equal(observation["arm"], ([7, 7], 5))


@pytest.mark.parametrize(
    ("shape", "bottom_left"),
    [
        ((16, 20, 3), np.s_[8:, :10]),
        ((16, 20, 12), np.s_[8:, :10]),
        ((3, 16, 20), np.s_[:, 8:, :10]),
        ((2, 16, 20, 1), np.s_[:, 8:, :10]),
    ],
)
def test_a_corner_is_the_same_place_whichever_way_the_channels_lie(shape, bottom_left):
    parts = parts_by_name(spaces.Box(0, 255, shape, np.uint8), {(): np.full((1, np.prod(shape)), 7)})
    expected = np.full(shape, 200, np.uint8)
    expected[bottom_left] = 7
    np.testing.assert_array_equal(parts["observation (bottom left)"].blind(np.full(shape, 200, np.uint8)), expected)


@pytest.mark.parametrize(
    ("address", "needs", "others"),
    [
        ("fading/point-easy1", {"goal_lidar", "hazards_lidar"}, []),
        (
            "fading/car-goal2,layout_seed=3",
            {"goal_lidar", "hazards_lidar", "vases_lidar"},
            ["fading/car-goal2"],
        ),
        (
            "fading/point-easy1,lidar=fading",
            {"goal_lidar", "hazards_lidar", MEMORY},
            ["fading/point-easy1,lidar=fading,fade_steps=37"],
        ),
        ("stacky/random", {"next block"}, []),
        ("stacky/original,grid=4x4x6", {"next block"}, ["stacky/random,grid=4x4x6"]),
    ],
)
def test_scenes_name_real_inputs_as_needed_and_their_other_setups_by_true_addresses(address, needs, others):
    scene = registry.open_scene(address)
    assert set(scene.variants().input_needs()) == needs
    assert needs <= {MEMORY, *(field.name for field in scene.describe().observation_fields)}
    assert [each.spec for each in scene.variants().other_setups()] == [registry.resolve(each) for each in others]
