"""The probe, against MuJoCo's own figures and against plain stepping."""

import copy
from types import SimpleNamespace

import gymnasium
import mujoco
import numpy as np
import pytest
from playhead.sim.robots.probe import MAX_TEXTURE_SIDE, Probe, find_physics

BOXES = """
<mujoco>
  <asset>
    <texture name="big" type="2d" builtin="flat" rgb1="1 0 0" rgb2="1 0 0" width="1500" height="600"/>
    <texture name="unused" type="2d" builtin="flat" width="64" height="64"/>
    <material name="big" texture="big"/>
  </asset>
  <worldbody><geom type="plane" size="9 9 1" material="big"/>{}</worldbody>
</mujoco>
"""


def boxes(masses_kg):
    bodies = "".join(
        f'<body pos="{index} 0 .1"><freejoint/><geom type="box" size=".1 .1 .1" mass="{mass}"/></body>'
        for index, mass in enumerate(masses_kg)
    )
    model = mujoco.MjModel.from_xml_string(BOXES.format(bodies))
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 300)
    return SimpleNamespace(task=SimpleNamespace(model=model, data=data))


@pytest.mark.parametrize("name", ["Ant-v5", "Humanoid-v5"])
def test_an_episode_is_unchanged_and_poses_are_those_of_its_state(name):
    plain, probed = gymnasium.make(name), gymnasium.make(name)
    plain.reset(seed=3)
    probed.reset(seed=3)
    probe = Probe(probed)
    probe.model()
    plain.action_space.seed(0)
    for _ in range(30):
        action = plain.action_space.sample()
        expected, got = plain.step(action), probed.step(action)
        poses = probe.frame()["body_poses"]
        assert np.array_equal(expected[0], got[0]) and expected[1] == got[1]
    model, live = find_physics(probed)
    fresh = copy.copy(live)
    mujoco.mj_forward(model, fresh)
    assert np.abs(live.xpos - fresh.xpos).max() > 1e-6
    assert np.array_equal(poses, np.hstack([fresh.xpos, fresh.xquat]).astype(np.float32))


def test_contact_forces_carry_the_weight_and_the_strongest_are_kept():
    probe = Probe(boxes([1, 1, 5, 5, 5, 5]))
    probe.model()
    contacts = probe.frame()["contacts"]
    assert sorted(set(contacts[:, 1])) == [3, 4, 5, 6]
    assert contacts[:, 5:].sum(axis=0) == pytest.approx([0, 0, 20 * 9.81], abs=0.1)


def test_only_textures_in_use_are_kept_and_large_ones_shrink():
    arrays = Probe(boxes([1])).model()
    assert [name for name in arrays if name.startswith("texture/")] == ["texture/0"]
    assert max(arrays["texture/0"].shape) <= MAX_TEXTURE_SIDE
    assert (arrays["texture/0"] == (255, 0, 0)).all()


def test_a_model_that_is_replaced_by_another_kind_leaves_no_stale_poses():
    env = boxes([1])
    probe = Probe(env)
    probe.model()
    probe.frame()
    vars(env.task).update(vars(boxes([1, 1]).task))
    assert np.isnan(probe.frame()["body_poses"]).all()
    probe.model()
    assert probe.frame()["body_poses"][2, 0] == pytest.approx(1)


def test_an_environment_without_mujoco_has_no_model():
    probe = Probe(gymnasium.make("CartPole-v1"))
    assert probe.model() is None and probe.frame() == {}
