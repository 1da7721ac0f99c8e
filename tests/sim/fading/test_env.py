import copy
import itertools
import math
import pickle

import gymnasium
import numpy as np
import pytest
from fading_runs import ROBOTS, assert_same_run, chase, play
from gymnasium.utils.env_checker import check_env
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner
from playhead.sim.fading import Layout, SixValueStep

pytestmark = pytest.mark.filterwarnings("ignore:.*WARN")
NAMES = [
    f"{robot.capitalize()}Fading{kind}{level}" for robot in ROBOTS for kind in ("Easy", "Hard") for level in range(3)
]
LENGTHS = {"Point": 28, "Car": 40, "Racecar": 28, "Doggo": 72, "Ant": 56}
AHEAD = {"robot": [0, 0, 0], "goal": [1.5, 0]}


def make(name="PointFadingEasy1", **options):
    return gymnasium.make(f"playhead.sim:playhead/{name}-v0", **options)


@pytest.mark.parametrize("name", NAMES)
def test_every_id_passes_the_checker(name):
    plain, vision = make(name, render_mode="rgb_array").unwrapped, make(f"{name}Vision").unwrapped
    check_env(plain)  # With its check of rendering. test_environments.py has the Vision ids.
    assert plain.observation_space.shape == (LENGTHS[name.split("Fading")[0]] + 32 * (name[-1] != "0"),)
    flat, keyed = plain.reset(seed=5)[0], vision.reset(seed=5)[0]
    assert list(keyed) == [*plain.observation_slices, "vision"] == list(vision.observation_space)
    assert keyed.pop("vision").shape == (256, 256, 3)
    np.testing.assert_array_equal(np.concatenate([values.ravel() for values in keyed.values()]), flat)


@pytest.mark.parametrize("robot", ["Car", "Racecar"])
def test_a_car_often_starts_on_its_wheels_on_any_platform(robot):
    """As the original's do. On Windows, a last bit in the compiled model once left nearly all in free fall."""
    env = make(f"{robot}FadingEasy0")
    assert sum(env.reset(seed=seed)[0][2] > 4 for seed in range(40)) > 15


def test_an_episode_is_truncated_on_step_1000_with_the_same_info_keys_throughout():
    env = make(layout=AHEAD | {"hazards": [[0.7, 0]]})  # On the way, so that no platform's rounding can miss it.
    observation, first = env.reset(seed=1)
    infos = []
    for step in range(1, 1001):
        observation, _, terminated, truncated, info = env.step(chase(observation))
        assert (terminated, truncated) == (False, step == 1000)
        assert {key: type(value) for key, value in info.items()} == {key: type(value) for key, value in first.items()}
        infos.append(info)
    assert sum(info["goal_met"] for info in infos) > 3
    assert 0 < sum(info["cost"] for info in infos) == sum(info["cost_hazards"] for info in infos)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_at_step_100_has_the_same_states_goals_and_alphas_past_a_goal(duplicate):
    env = make("PointFadingHard2", lidar="fading", render_mode="rgb_array", camera_name="fixedfar")
    observation, _ = env.reset(seed=2)
    env.unwrapped.model.dof_damping[0] *= 1.1
    for _ in range(100):
        observation, *_ = env.step(chase(observation))
    env.render()
    twin, goals = duplicate(env), 0
    while goals < 1 or env.unwrapped.data.time < 6:
        action = chase(env.unwrapped._world.observe() if observation[12:28].any() else observation)
        (observation, *rest), (other, *other_rest) = env.step(action), twin.step(action)
        assert observation.tobytes() == other.tobytes() and rest == other_rest and not rest[2]
        goals += rest[3]["goal_met"]
    np.testing.assert_array_equal(env.render(), twin.render())
    np.testing.assert_array_equal(env.reset()[0], twin.reset()[0])


@pytest.mark.parametrize("robot", ROBOTS[1:])
def test_copies_of_the_other_robots_are_exact(robot):
    env = make(f"{robot.capitalize()}FadingHard2")
    env.reset(seed=3)
    env.action_space.seed(0)
    for _ in range(20):
        env.step(env.action_space.sample())
    twin = copy.deepcopy(env)
    for action in [env.action_space.sample() for _ in range(30)]:
        assert env.step(action)[0].tobytes() == twin.step(action)[0].tobytes()


@pytest.mark.parametrize(
    ("action", "message"),
    [([math.nan, 0], "NaN"), ([0, math.inf], "infinity"), ([0.0], "shape"), ([[0, 0]], "shape"), ("go", "not numeric")],
)
def test_a_bad_action_leaves_the_state_untouched(action, message):
    env = make().unwrapped
    env.reset(seed=0)
    before = pickle.dumps(env._world.checkpoint())
    with pytest.raises(InputError, match=message):
        env.step(action)
    assert pickle.dumps(env._world.checkpoint()) == before


@pytest.mark.parametrize("size", [7.0, 1e300])
def test_actions_are_clipped(size):
    envs = [make("DoggoFadingEasy0"), make("DoggoFadingEasy0")]
    results = [
        (env.reset(seed=0), env.step(np.full(12, value)))[1][0] for env, value in zip(envs, (1, size), strict=True)
    ]
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("mode", "name"), list(itertools.product(("sync", "async"), ("CarFadingEasy1", "CarFadingEasy1Vision")))
)
def test_vector_environments(mode, name):
    keywords = {"context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec(f"playhead/{name}-v0", 2, vectorization_mode=mode, vector_kwargs=keywords)
    single = make(name)
    envs.reset(seed=4), single.reset(seed=5)
    observations, rewards, _, _, infos = envs.step(np.ones((2, 2)))
    envs.close()
    observation, reward, *_ = single.step(np.ones(2))
    if "Vision" in name:
        observations, observation = observations["vision"], observation["vision"]
    np.testing.assert_array_equal(observations[1], observation)
    assert rewards[1] == reward and infos["cost"].shape == (2,)


def test_the_six_value_step():
    env = SixValueStep(make(layout=AHEAD | {"hazards": [[0, 0]]}))
    env.reset(seed=0)
    _, _, cost, terminated, truncated, info = env.step([0, 0])
    assert (cost, terminated, truncated, info["cost_sum"]) == (1.0, False, False, 1.0)


def test_set_state_moves_the_robot_without_paying_for_it():
    env = make("CarFadingEasy0", layout=AHEAD).unwrapped
    env.reset(seed=0)
    qpos = env.data.qpos.copy()
    qpos[0] = 0.9
    env.set_state(qpos, np.zeros(env.model.nv))
    observation, reward, *_ = env.step([0, 0])
    assert abs(reward) < 1e-3 and observation[24:].max() == pytest.approx(1 - 0.6 / 3, abs=1e-3)
    with pytest.raises(InputError, match="qpos must be 13 finite"):
        env.set_state(qpos[:3], env.data.qvel)


def test_a_frozen_layout_survives_resets_and_differs_by_seed():
    seen = []
    for layout_seed in (1, 2):
        env = make(layout_seed=layout_seed)
        seen.append(make().reset(seed=layout_seed)[0])
        for seed in (None, 7, None):
            np.testing.assert_array_equal(env.reset(seed=seed)[0], seen[-1])
            env.step([1, 1])
    assert not np.array_equal(*seen)


def test_a_typed_layout_and_robot_pose_load_and_step():
    env = make(layout=Layout(robot=(1, 1, math.pi / 2), goal=(1, 2.5, 0), vases=((-1, 1, 0),)))
    observation, _ = env.reset()
    assert observation[12:28].max() == pytest.approx(0.5) and not observation[28:44].any()
    assert sum(env.step([1, 0])[1] for _ in range(30)) > 0.2
    moved, _ = env.reset(options={"layout": {"agent": [0, 0], "goal": [0.6, 0.01], "vases": [[2, 2]]}})
    assert moved[12] == pytest.approx(0.8, abs=1e-3)
    with pytest.raises(InputError, match="0 vases, but the task has"):
        env.reset(options={"layout": AHEAD})


def test_fading_lidar_fades_with_its_own_class_and_the_default_does_not():
    readings = {}
    for lidar in ("full", "fading"):
        env = make("PointFadingEasy2", lidar=lidar, fade_steps=40)
        env.reset(seed=3)
        readings[lidar] = np.array([env.step([0, 0])[0][12:] for _ in range(45)])
    share = np.maximum(0, 1 - np.arange(1, 46) / 40)[:, None]
    assert readings["full"][-1].reshape(3, 16).any(1).all()
    np.testing.assert_allclose(readings["fading"][:, :32], share * readings["full"][:, :32])
    np.testing.assert_array_equal(readings["fading"][:, 32:], readings["full"][:, 32:])


def test_with_pixels_only_a_faded_goal_leaves_no_trace():
    images = []
    for goal in ([1.5, 0], [-1.5, 0]):
        env = make(lidar="none", fade_steps=2, layout=AHEAD | {"goal": goal})
        observations = [env.reset(seed=0)[0], env.step([0, 0])[0], env.step([0, 0])[0]]
        assert not [key for key in observations[0] if "lidar" in key]
        images.append(np.array([each["vision"] for each in observations], float))
    shown, half, gone = np.abs(images[0] - images[1]).sum((1, 2, 3))
    assert shown > 1.5 * half > 0 == gone


def test_counts_and_arena_size():
    env = make("PointFadingEasy0", hazards=25, vases=3, arena=4).unwrapped
    assert env.reset(seed=0)[0].shape == (60,)
    layout = env._world.layout
    assert (len(layout.hazards), len(layout.vases)) == (25, 3)
    assert 2 < np.abs(np.array(layout.hazards)[:, :2]).max() <= 4 - 0.18
    with pytest.raises(InputError, match="do not fit"):
        make(hazards=60, arena=1).reset(seed=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lidar": "dim"}, "full, fading, none"),
        ({"fade_step": 3}, "fade_steps"),
        ({"fade_steps": -1}, "whole number"),
        ({"arena": math.nan}, "arena"),
        ({"layout": AHEAD, "hazards": 2}, "layout lists 0"),
        ({"layout": AHEAD, "layout_seed": 2}, "one of them"),
        ({"camera_name": "vision_back", "release": "1.0.0"}, "Unknown camera"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


def test_a_kept_run_equals_the_runners():
    _, played = play("fading/point-easy1,lidar=fading", 220, chase, seed=1)
    env = make(lidar="fading").unwrapped
    env.keeps_runs = True
    env.reset(seed=1)
    for step, action in enumerate(played.actions):
        env.step(action)
        if step == 60:
            assert len(env.run.steps) == 61
    assert_same_run(env.run, played)
    assert (env.run.spec, env.run.labels, list(env.run.checkpoints)) == (
        played.spec,
        played.labels,
        [0, 50, 100, 150, 200],
    )


def test_an_unseeded_kept_run_with_set_state_replays_exactly():
    env = make("AntFadingEasy1").unwrapped
    env.keeps_runs = True
    env.reset(seed=1), env.step(np.ones(8)), env.reset()
    for step in range(12):
        if step == 5:
            env.set_state(env.data.qpos + np.eye(env.model.nq)[0], env.data.qvel)
        env.step(np.full(8, 0.1, np.float32))
    assert env.run.seed is None
    replay = Runner.branch(registry.build(env.run.spec), env.run, 0)
    list(replay.repeat(env.run))
    assert_same_run(replay.run, env.run)
