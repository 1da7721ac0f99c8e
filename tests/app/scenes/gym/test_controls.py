"""Controls for action spaces, against the spaces' own checks."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from playhead.app.scenes.gym.controls import ActionInputs
from playhead.sim.gym.guest.spaces import describe_space
from playhead.sim.gym.spaces import Actions, space_of

SPACES = [
    spaces.Box(-0.4, 0.4, (2, 3)),
    spaces.Box(np.float32([-np.inf, 3, -np.inf]), np.float32([np.inf, np.inf, -2])),
    spaces.Box(0, 255, (2,), np.uint8),
    spaces.Discrete(200, start=-3),
    spaces.MultiDiscrete([2, 5], start=[1, -1]),
    spaces.MultiBinary(3),
    spaces.Dict(turn=spaces.Discrete(3), arm=spaces.Tuple((spaces.Box(0.1, 0.7, (2,)), spaces.MultiBinary(2)))),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_the_ends_of_every_slider_give_an_action_of_the_space_that_a_run_stores_in_their_order(space):
    actions = Actions(describe_space(space))
    controls = ActionInputs(space_of(describe_space(space)), names=(), env_id="")
    lows, highs = np.array([(control.low, control.high) for control in controls.all]).T
    assert (lows < highs).all()
    for values in (lows, highs, controls.neutral_values()):
        action = controls.action_of(values)
        assert space.contains(action)
        assert actions.pack(action).ravel() == pytest.approx(values)


@pytest.mark.parametrize(
    ("env_id", "options", "key", "change"),
    [
        ("FrozenLake-v1", {"is_slippery": False}, "d", 1),
        ("FrozenLake-v1", {"is_slippery": False}, "s", 4),
        ("CliffWalking-v1", {}, "w", -12),
    ],
)
def test_a_direction_key_goes_that_way(env_id, options, key, change):
    env = gymnasium.make(env_id, **options)
    before, _ = env.reset(seed=0)
    after, *_ = env.step(int(ActionInputs(env.action_space, names=(), env_id=env_id).keys[key].value))
    assert after - before == change
