"""What every Gymnasium id promises."""

import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import playhead.sim  # noqa: F401
import pytest
from fading_runs import EVERY_PAIRING
from gymnasium.utils.env_checker import check_env, data_equivalence

ALL_IDS = sorted(name for name in gym.registry if name.startswith("playhead/"))
IDS = [name for name in ALL_IDS if "Goal" not in name or "PointGoal1" in name]  # Goal is Fading less the fade.
FADING = [
    f"playhead/{robot}{kind}{level}{vision}-v0"
    for robot in ("Point", "Car", "Racecar", "Doggo", "Ant")
    for kind in ("FadingEasy", "FadingHard", "Goal")
    for level in range(3)
    for vision in ("", "Vision")
]
PHYRE = ["playhead/Phyre-B-v0", "playhead/Phyre-2B-v0"]
KINDS_IN_IDS = {"easy": "FadingEasy", "hard": "FadingHard", "goal": "Goal"}
PAIRINGS = tuple(f"playhead/{robot.title()}{KINDS_IN_IDS[kind]}{level}" for robot, kind, level in EVERY_PAIRING)
every_id = pytest.mark.parametrize("env_id", IDS)


def actions_for(space, count):
    space = copy.deepcopy(space)
    space.seed(0)
    return [space.sample() for _ in range(count)]


def go_on(env, actions):
    """Steps, with unseeded resets between episodes, so that the random stream counts too."""
    results = []
    for action in actions:
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            results.append(env.reset())
    return results


def test_the_ids():
    assert sorted([*PHYRE, "playhead/Stacky-v0", *FADING]) == ALL_IDS


def test_registering_and_listing_load_nothing_heavy():
    code = """
import sys, gymnasium, playhead.sim
from playhead.app.cli import run_command
assert run_command(["list"]) == 0
sys.exit(" ".join({"pyglet", "av", "onnx", "onnxruntime", "torch", "mujoco", "imgui_bundle"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@every_id
def test_gymnasiums_checker_passes_and_it_renders(env_id):
    with gym.make(f"playhead.sim:{env_id}", render_mode="rgb_array") as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*(infinity|symmetric and normalized|unconventional shape|bounds).*")
        check_env(env.unwrapped, skip_render_check=True)
        env.reset(seed=0)
        picture = env.render()
    assert picture.dtype == np.uint8 and picture.ndim == 3 and picture.shape[2] == 3
    assert len(np.unique(picture[::4, ::4, 1])) > 4
    assert env.metadata["render_fps"] > 0


@every_id
def test_a_copy_goes_on_exactly_as_the_original_does(env_id):
    with gym.make(env_id) as env:
        actions = actions_for(env.action_space, 6)
        _, first_info = env.reset(seed=3)
        go_on(env, actions[:3])
        copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
        expected = [*go_on(env, actions[3:]), env.reset()]
    for twin in copies:
        assert data_equivalence(tuple(expected), (*go_on(twin, actions[3:]), twin.reset()), exact=True)
    assert all(result[-1].keys() == first_info.keys() for result in expected)


@every_id
def test_a_bad_action_is_refused_and_changes_nothing(env_id):
    with gym.make(env_id, disable_env_checker=True) as env:
        actions = actions_for(env.action_space, 2)
        env.reset(seed=3)
        expected = go_on(env, actions)
        env.reset(seed=3)
        not_numbers = np.full(actions[0].shape, np.nan)
        for action in (actions[0][:-1], np.tile(actions[0], (2, 1)), *[not_numbers] * (env_id not in PHYRE)):
            with pytest.raises(ValueError, match="action"):
                env.step(action)
        assert data_equivalence(tuple(expected), tuple(go_on(env, actions)), exact=True)


@pytest.mark.parametrize("env_id", PHYRE)
def test_in_phyre_nan_is_an_invalid_action(env_id):
    with gym.make(env_id) as env:
        env.reset(seed=0)
        _, reward, terminated, _, info = env.step(np.full(env.action_space.shape, np.nan))
    assert (reward, terminated, info["status"]) == (0.0, True, 0)


def vector_results(env_id, mode, **options):
    envs = gym.make_vec(env_id, 2, vectorization_mode=mode, vector_kwargs=options)
    try:
        return envs.reset(seed=5), *map(envs.step, actions_for(envs.action_space, 3))
    finally:
        envs.close()


@every_id
def test_a_sync_vector_steps_as_single_environments_do(env_id):
    with gym.make(env_id) as env:
        env.reset(seed=6)
        action = actions_for(gym.vector.utils.batch_space(env.action_space, 2), 1)[0][1]
        observation, reward, *_ = env.step(action)
    batch, rewards, *_ = vector_results(env_id, "sync")[1]
    second = {key: value[1] for key, value in batch.items()} if isinstance(batch, dict) else batch[1]
    assert data_equivalence(observation, second, exact=True) and rewards[1] == reward


@pytest.mark.parametrize(
    ("env_id", "context"),
    [
        *((name, "fork") for name in IDS if name not in FADING or name.startswith(PAIRINGS)),
        ("playhead/CarFadingEasy0Vision-v0", "spawn"),
    ],
)
def test_an_async_vector_equals_a_sync_one(env_id, context):
    if context == "fork" and sys.platform != "linux":
        context = "spawn"
    expected = vector_results(env_id, "sync")
    assert data_equivalence(expected, vector_results(env_id, "async", context=context), exact=True)
