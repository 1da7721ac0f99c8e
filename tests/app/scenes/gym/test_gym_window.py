"""Pushing bodies and taking over hosted environments, with real input, against plain Gymnasium."""

import gymnasium
import numpy as np
import probes
import pytest


def plain_observation(env_id, seed, actions, push=None):
    """The last observation of a plain loop. `push` is the step at which a push starts, and the edit's values."""
    env = gymnasium.make(env_id)
    observation, _ = env.reset(seed=seed)
    for step, action in enumerate(actions):
        if push is not None:
            start, (body, *force_n, steps) = push
            env.unwrapped.data.xfrc_applied[int(body), :3] = force_n if start <= step < start + steps else 0
        observation, *_ = env.step(np.array(action, env.action_space.dtype)[()])
    return observation


def test_a_drag_pushes_a_body_and_a_slider_takes_over_each_in_a_branch(open_window):
    gui = open_window("gym/Hopper-v5")
    gui.key("g")
    gui.wait(probes.is_finished)
    gui.key("Home", "Right", "Right", "Right")
    torso = np.array(gui.ask(probes.column, "body_poses", 3)[1][:3])
    gui.press(gui.world(*torso))
    gui.move(gui.world(*torso + np.array((0.4, 0, 0))))
    gui.release()
    gui.wait(probes.is_finished)
    ((body, along_x, along_y, along_z, steps),) = pushes = gui.ask(probes.edit_values)
    assert (body, along_y, steps) == (1, 0, 12) and along_x > 100 > 5 * abs(along_z)
    assert [gui.ask(probes.run_count), gui.ask(probes.branch_frame)] == [2, 3]
    expected = plain_observation("Hopper-v5", gui.ask(probes.seed), gui.ask(probes.actions), (3, pushes[0]))
    assert gui.ask(probes.column, "obs", -1) == pytest.approx(expected, abs=1e-5)

    gui.key("Home", *["Right"] * 5)
    recorded = gui.ask(probes.actions)[5]
    gui.click(gui.point("leg_joint", 0.99))
    gui.wait(probes.branch_frame, equals=5)
    gui.wait(probes.is_finished)
    assert gui.ask(probes.run_count) == 3
    assert gui.ask(probes.actions)[-1] == pytest.approx([recorded[0], 1.0, recorded[2]])


def test_keys_and_buttons_take_one_step_each_and_acting_in_the_past_branches(open_window):
    gui = open_window("gym/FrozenLake-v1,is_slippery=false")
    gui.key("d", "3")
    gui.click("Down")
    gui.wait(probes.actions, equals=[2, 2, 1])
    gui.wait(probes.paused_frame, equals=3)
    assert [gui.ask(probes.column, "obs", -1), gui.ask(probes.run_count)] == [6, 1]
    gui.key("Left", "Left", "s")
    gui.wait(probes.actions, equals=[2, 1])
    assert [gui.ask(probes.branch_frame), gui.ask(probes.outcome), gui.ask(probes.run_count)] == [1, "terminated", 2]
