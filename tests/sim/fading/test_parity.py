"""Our rules and physics against data recorded from Safety-Gymnasium."""

import functools
import json
import math

import gymnasium
import numpy as np
import playhead.sim  # noqa: F401
import pytest
from fading_runs import ROBOTS, read_episode
from PIL import Image
from playhead.sim.fading.setups import make_task, parse_env_id
from playhead.sim.fading.world.frames import alphas
from playhead.sim.fading.world.physics import FadingWorld
from playhead.sim.fading.world.task import FadingTask

# The 99th percentile of one step's error in metres that a model with the original's parameters is known to reach.
KNOWN_STEP_ERROR = {"point": 2e-7, "car": 5e-7, "racecar": 4e-4, "doggo": 1e-8, "ant": 7e-4}
MASSES = {"point": 0.00518879, "car": 0.03044498, "racecar": 2.15607179, "doggo": 0.01983849, "ant": 42.25513582}


@functools.cache
def episodes(reference, robot):
    names = [name for name in json.loads((reference / "fading/index.json").read_text()) if name.startswith(robot)]
    assert len(names) >= 3
    return [read_episode(reference, name) for name in names]


def start(meta):
    parts, options = parse_env_id(meta["env_id"])
    world = FadingWorld(make_task(*parts, options))
    world.reset(meta["seed"])
    return world


@pytest.mark.parametrize("robot", ROBOTS)
def test_masses(robot):
    assert FadingWorld(FadingTask(robot)).model.body_subtreemass[1] == pytest.approx(MASSES[robot], abs=1e-8)


def test_release_1_0_0_has_a_light_ant():
    assert FadingWorld(FadingTask("ant", release="1.0.0")).model.body_subtreemass[1] == pytest.approx(0.014, abs=5e-4)


def test_layouts_from_seeds(reference, record_property):
    entries, worst = json.loads((reference / "fading/seed_layouts.json").read_text()), 0.0
    assert len(entries) == 36
    for entry in entries:
        world = FadingWorld(FadingTask("car", "hard", entry["level"]))
        for seed, key in ((entry["seed"], "layout"), (None, "next_unseeded_reset")):
            world.reset(seed)
            for name, poses in world.layout.to_dict().items():
                worst = max(
                    worst, np.abs(np.subtract(poses, entry[key][name.replace("robot", "agent")])).max(initial=0)
                )
    record_property("layout", float(worst))
    assert worst < 1e-9


@pytest.mark.parametrize("robot", ROBOTS)
def test_rules_from_recorded_states(reference, robot, record_property):
    limits = {"start": 1e-9, "reward": 1e-10, "goal": 1e-12, "alpha": 1e-6, "lidar": 1e-7, "sensors": 2e-6}
    worst, accelerometer = dict.fromkeys(limits, 0.0), []

    def note(name, ours, theirs):
        worst[name] = max(worst[name], float(np.abs(np.subtract(ours, theirs)).max(initial=0)))

    for arrays, meta in episodes(reference, robot):
        world = start(meta)
        assert [[name, span.start, span.stop] for name, span in world.slices.items()] == meta["obs_keys"]
        note("start", world.qpos, arrays["qpos"][0])
        observations, ages = [world.observe()], [world.ages]
        for step, action in enumerate(arrays["action"]):
            world.data.ctrl[:], world.qpos[:], world.qvel[:] = (
                action,
                arrays["qpos"][step + 1],
                arrays["qvel"][step + 1],
            )
            world.stream.random_sample()
            reward, *flags = world.judge()
            assert flags == [arrays[name][step] for name in ("cost", "terminated", "truncated")]
            assert [raw > 0 for raw in world.cost_raw] == arrays["cost_kinds"][step].tolist()
            assert world.goal_met == arrays["goal_met"][step]
            note("reward", reward, arrays["reward"][step])
            note("goal", world.goal_xy, arrays["goal_xy"][step + 1])
            observations.append(world.observe())
            ages.append(world.ages)
        alpha, observations = alphas(world.task, np.array(ages)), np.array(observations)
        note("alpha", alpha[:, 0], arrays["alpha_goal"])
        note("alpha", alpha[:, 1:2], arrays["alpha_hazards"])
        note("alpha", alpha[:, 2:], arrays["alpha_vases"])
        for name, span in world.slices.items():
            if name == "accelerometer":
                accelerometer += np.abs(observations - arrays["obs"])[:, span].ravel().tolist()
            elif not name.startswith("touch"):
                note("lidar" if name.endswith("lidar") else "sensors", observations[:, span], arrays["obs"][:, span])
            else:
                assert np.percentile(np.abs(observations - arrays["obs"])[:, span], 99) < 1e-5
    record_property("worst", str(worst | {"accelerometer median": np.median(accelerometer)}))
    assert {name: error for name, error in worst.items() if error > limits[name]} == {}
    assert np.median(accelerometer) < (2e-4 if robot == "racecar" else 4e-7)


@pytest.mark.parametrize("robot", ROBOTS)
def test_one_physics_step_from_recorded_states(reference, robot, record_property):
    errors = []
    for arrays, meta in episodes(reference, robot):
        world = start(meta)
        # The Car's first step depends on rounding: it spawns exactly on the floor.
        for step in range(robot == "car", len(arrays["action"])):
            world.set_state(arrays["qpos"][step], arrays["qvel"][step])
            world.step(arrays["action"][step])
            errors.append(
                math.dist(
                    world.qpos[: 2 if robot == "point" else 3], arrays["qpos"][step + 1][: 2 if robot == "point" else 3]
                )
            )
    record_property("median, 99%, max", np.percentile(errors, [50, 99, 100]).tolist())
    assert np.percentile(errors, 99) <= 2 * KNOWN_STEP_ERROR[robot]


@pytest.mark.parametrize(
    ("robot", "limit"), [("point", 1e-4), ("car", 6e-8), ("racecar", 2e-3), ("doggo", 1e-8), ("ant", 1.2e-2)]
)
def test_ten_open_loop_steps(reference, robot, limit):
    world, first = (
        FadingWorld(make_task(robot, "easy", 0, {"layout": {"robot": [0, 0], "goal": [9, 9]}})),
        int(robot == "car"),
    )
    with np.load(reference / "fading" / f"openloop_{robot}.npz") as file:
        for name in ("zero", "const", "sine", "steps"):
            qpos, qvel, actions = (file[f"{name}_{key}"] for key in ("qpos", "qvel", "action"))
            world.reset(0)
            world.set_state(qpos[first], qvel[first])
            for step in range(first, 10):
                world.step(actions[step])
                assert math.dist(world.qpos[:2], qpos[step + 1, :2]) < limit, (name, step)


def test_pictures_resemble_the_originals(reference, record_property):
    """The mean difference per channel is small, and smaller than to the original's picture of any other view."""
    entries = json.loads((reference / "fading/frames/frames.json").read_text())
    theirs = [
        np.asarray(Image.open(reference / "fading/frames" / each["file"]).convert("RGB"), float) for each in entries
    ]
    differences = []
    for index, entry in enumerate(entries):
        env_id = entry["env_id"].replace("Safety", "playhead/")
        env = gymnasium.make(env_id, render_mode="rgb_array", camera_name=entry["camera"])
        env.reset(seed=entry["seed"])
        for _ in range(entry["step"]):
            env.step(np.zeros(env.action_space.shape))
        ours = env.render()
        to_each = [np.abs(ours - picture).mean() for picture in theirs]
        differences.append(to_each[index])
        assert entries[np.argmin(to_each)]["camera"] == entry["camera"]
    record_property("mean and worst", (float(np.mean(differences)), float(max(differences))))
    assert np.mean(differences) < 7 and max(differences) < 17
