import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from places import STORED_FORMATS
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner

ID = "playhead.sim:playhead/Stacky-v0"
CUSTOM = {"grid": (3, 6, 7), "block_set": [(1, 1, 1), (3, 2, 2)], "r": 2, "z": 0.5, "m": 0}
BAD_ACTIONS = [[np.nan, 0], [5, 0], [-1, 0], [0.5, 1], [1], [[1, 2]], [1, 2, 3], 3, None, "12", np.zeros((2, 1))]


@pytest.mark.parametrize("options", [{}, {"order": "original"}, CUSTOM])
def test_gymnasium_accepts_it(options):
    check_env(gymnasium.make(ID, **options).unwrapped, skip_render_check=bool(options))


def test_it_plays_and_keeps_the_same_run_as_the_scene():
    env, scene = gymnasium.make(ID).unwrapped, registry.open_scene("stacky/random")
    env.keeps_runs = True
    (observation, _), runner = env.reset(seed=7), Runner.start(scene, 7)
    env.action_space.seed(0)
    while not runner.run.is_finished:
        assert np.array_equal(observation, scene.observe())
        action = env.action_space.sample()
        observation, reward, terminated, truncated, info = env.step(action)
        assert (reward, terminated, truncated, info) == (runner.act(action).reward, runner.run.is_finished, False, {})
    for table in ("frames", "steps"):
        assert data_equivalence(getattr(env.run, table).arrays(), getattr(runner.run, table).arrays(), exact=True)
    assert (env.run.spec, env.run.seed, env.run.outcome) == (runner.run.spec, 7, "terminated")
    with pytest.raises(InputError, match="over"):
        env.step([0, 0])


def test_an_unseeded_run_branches_on_its_own_order():
    env = gymnasium.make(ID).unwrapped
    env.keeps_runs = True
    env.reset()
    while not env.step([len(env.run.steps) % 5, 2])[2]:
        pass
    branch = Runner.branch(registry.build(env.run.spec), env.run, 0)
    list(branch.repeat(env.run))
    assert env.run.seed is None
    assert np.array_equal(branch.run.frames["next_block"], env.run.frames["next_block"])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_exactly(clone):
    env = gymnasium.make(ID)
    env.reset(seed=1)
    env.step([0, 0])
    twin = clone(env)
    for action in np.random.default_rng(0).integers(5, size=(80, 2)):
        step = env.step(action)
        assert data_equivalence(step, twin.step(action), exact=True)
        if step[2]:
            assert data_equivalence(env.reset(), twin.reset(), exact=True)


@pytest.mark.parametrize("action", BAD_ACTIONS)
def test_a_bad_action_changes_nothing(action):
    env = gymnasium.make(ID).unwrapped
    env.reset(seed=1)
    twin = copy.deepcopy(env)
    with pytest.raises(InputError, match="x from 0 to 4"):
        env.step(action)
    assert data_equivalence(env.step([1, 1]), twin.step(np.array([1.0, 1.0])), exact=True)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", ["original", "custom", "brief"])
def test_the_native_vector_env_equals_a_sync_one(mode, kind):
    brief = {"brief": STORED_FORMATS / "stacky-brief-v1.json"}
    options = {"original": {}, "custom": CUSTOM, "brief": brief}[kind]
    native = gymnasium.make_vec(ID, 4, autoreset_mode=mode, **options)
    sync = gymnasium.make_vec(ID, 4, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert type(native).__name__ == "StackyVectorEnv"
    assert data_equivalence(native.reset(seed=3), sync.reset(seed=3), exact=True)
    native.action_space.seed(0)
    ends = 0
    for _ in range(70):
        actions = native.action_space.sample()
        step = native.step(actions)
        assert data_equivalence(step, sync.step(actions), exact=True)
        ends += step[2].sum()
        if mode is AutoresetMode.DISABLED and step[2].any():
            assert data_equivalence(*(envs.reset(options={"reset_mask": step[2]}) for envs in (native, sync)))
    assert ends >= 4


@pytest.mark.parametrize(
    "actions", [[[0, 0], [np.nan, 0]], [[0, 0], [0, 5]], [[0, 0], [0.5, 0]], [0, 0], [[0], [0, 0]]]
)
def test_bad_vector_actions_change_nothing(actions):
    envs = gymnasium.make_vec(ID, 2)
    envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    with pytest.raises(InputError, match=r"Game 1|\(2, 2\)"):
        envs.step(actions)
    assert data_equivalence(envs.step([[1, 1], [2, 2]]), twin.step([[1, 1], [2, 2]]), exact=True)


def test_it_runs_in_an_async_vector_env():
    native, spawned = gymnasium.make_vec(ID, 2), gymnasium.make_vec(ID, 2, "async", vector_kwargs={"context": "spawn"})
    try:
        assert data_equivalence(native.reset(seed=0), spawned.reset(seed=0))
        assert data_equivalence(native.step([[1, 2], [3, 4]]), spawned.step(np.array([[1, 2], [3, 4]])))
    finally:
        spawned.close()


def test_both_kinds_render_the_same_picture():
    env, envs = gymnasium.make(ID, render_mode="rgb_array"), gymnasium.make_vec(ID, 1, render_mode="rgb_array")
    env.reset(seed=0), envs.reset(seed=0)
    empty = env.render()
    env.step([2, 2]), envs.step([[2, 2]])
    assert empty.shape == (480, 640, 3)
    assert (env.render() != empty).any()
    assert np.array_equal(env.render(), envs.render()[0])


@pytest.mark.parametrize("address", ["stacky/random", "stacky/original,grid=3x4x6,block_set=[[1,2,1]],m=0,blocks=[0]"])
def test_a_set_up_names_the_environment_that_plays_it(address):
    spec = registry.resolve(address)
    env_id, keywords, _ = registry.simulator("stacky").environment(spec)
    env = gymnasium.make(env_id, **keywords).unwrapped
    env.keeps_runs = True
    env.reset(seed=0)
    assert env.run.spec.setup == spec.setup
