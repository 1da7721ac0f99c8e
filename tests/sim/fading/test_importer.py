import json

import gymnasium
import numpy as np
import pytest
from fading_runs import chase, import_all, import_one, play, read_episode
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import APPROXIMATE, IMPORTED_STATES, RECONSTRUCTED
from playhead.sim.core.runner import Runner
from playhead.sim.core.sources import ArraySource
from playhead.sim.core.view import View
from playhead.sim.fading.simulator import SIMULATOR

LAYOUT = ("layout_agent", "layout_goal", "layout_hazards", "layout_vases")
META = {"env_id": "SafetyPointFadingEasy1-v0", "seed": 1}


@pytest.fixture(scope="module")
def own():
    """One of our own episodes as a trajectory file's arrays."""
    _, run = play("fading/point-easy1", 300, chase, seed=1)
    assert run.frames["goal_met"].sum() >= 1
    frames = run.frames
    qpos = np.hstack([frames["qpos"], frames["vase_poses"][:, 0]])
    return {"action": run.actions, "reward": run.rewards, "cost": run.costs, "obs": frames["obs"], "qpos": qpos}


def test_every_reference_episode_is_shown_as_recorded_and_passes_its_check(reference):
    for name, facts in json.loads((reference / "fading/index.json").read_text()).items():
        arrays, meta = read_episode(reference, name)
        scene, run = import_one(arrays, meta)
        assert (run.spec.address, run.seed) == ("fading/" + "-".join(name.split("_")[:2]), facts["seed"])
        assert run.labels == (IMPORTED_STATES,) and run.versions["mujoco"] == "2.3.3"
        assert run.outcome == ("truncated" if facts["steps"] == 1000 else "unfinished")
        assert (run.total_reward, run.total_cost) == pytest.approx((facts["ret"], facts["cost"]), abs=1e-3)
        np.testing.assert_array_equal(run.frames["alpha"][:, 0], arrays["alpha_goal"])
        np.testing.assert_allclose(run.frames["robot_xyz"], arrays["agent_pos"], atol=1e-6)
        assert sum(marker.kind == "goal reached" for marker in scene.markers(run)) == facts["goals"]
        costly = np.diff(arrays["cost_kinds"][:, 0].astype(int), prepend=0) == 1
        frames = sorted(each.frame - 1 for each in scene.explain(run) if each.kind == "hazard cost")
        assert frames == np.flatnonzero(costly).tolist()
        assert scene.check_states(run) is None, name


@pytest.mark.parametrize(
    ("key", "row", "quantity"),
    [("qpos", 40, "robot position (m)"), ("reward", 39, "reward"), ("obs", 40, "lidar"), ("alpha_goal", 40, "alpha")],
)
def test_the_check_names_the_first_frame_that_was_altered(reference, key, row, quantity):
    arrays, meta = read_episode(reference, "point_easy1_300")
    arrays[key][row:] += -0.001 if key != "alpha_goal" else -0.001 * (arrays[key][row:] > 0.001)
    scene, run = import_one(arrays, meta)
    assert scene.check_states(run)[:2] == (40, quantity)


def test_the_rules_fill_in_what_a_file_leaves_out(reference):
    arrays, meta = read_episode(reference, "point_hard2_600")
    _, run = import_one(arrays, meta, "action", "qpos", "qvel")
    np.testing.assert_allclose(run.rewards, arrays["reward"], atol=1e-9)
    np.testing.assert_array_equal(run.costs, arrays["cost"])
    np.testing.assert_allclose(run.frames["goal_xy"], arrays["goal_xy"])
    np.testing.assert_allclose(run.frames["alpha"][:, 2], arrays["alpha_vases"][:, 0], atol=1e-6)


@pytest.mark.parametrize("seed", [None, 12345])
def test_a_layout_stands_in_for_a_missing_or_stale_seed(reference, seed):
    arrays, meta = read_episode(reference, "point_easy1_300")
    scene, run = import_one(arrays, meta | {"seed": seed})
    assert run.seed is None and scene.check_states(run) is None
    np.testing.assert_allclose(run.frames["robot_xyz"], arrays["agent_pos"], atol=1e-6)


def test_a_branch_of_recorded_states_is_approximate_and_meets_the_recorded_next_goal(reference):
    arrays, meta = read_episode(reference, "car_easy2_1000")
    scene, run = import_one(arrays, meta)
    met = int(np.flatnonzero(arrays["goal_met"])[3]) + 1
    runner = Runner.branch(scene, run, met - 5)
    for action in arrays["action"][met - 5 : met + 5]:
        runner.act(action)
    branch = runner.run
    assert branch.labels == (APPROXIMATE,)
    np.testing.assert_allclose(branch.frames["robot_xyz"], arrays["agent_pos"][: met + 6], atol=1e-4)
    np.testing.assert_allclose(branch.frames["goal_xy"], arrays["goal_xy"][: met + 6], atol=1e-6)
    np.testing.assert_allclose(branch.frames["alpha"][:, 1], arrays["alpha_hazards"][: met + 6, 0], atol=1e-6)
    assert Runner.branch(scene, branch, 10).act(arrays["action"][10]).reward == pytest.approx(
        arrays["reward"][10], abs=1e-5
    )


def test_seed_and_actions_are_simulated_again_and_marked_where_they_part(own):
    _, run = import_one(own, META, "action", "reward", "cost", "obs")
    assert (run.markers, run.labels) == ([], ())
    np.testing.assert_array_equal(run.rewards, own["reward"])
    for key, frame, words in (("reward", 121, "reward"), ("obs", 120, "is off by 0.500")):
        altered = own[key].copy()
        altered[120:] += 0.5
        _, run = import_one(own | {key: altered}, META, "action", key)
        assert [(marker.frame, marker.kind) for marker in run.markers] == [(frame, "mismatch")]
        assert words in run.markers[0].text


def test_without_a_seed_a_replay_takes_its_later_goals_from_the_file(reference):
    arrays, meta = read_episode(reference, "point_easy1_300")
    # It drifts later. Car would not, but rounding decides its first contacts, and Windows rounds otherwise.
    arrays |= {key: arrays[key][:-100] for key in ("action", "reward", "goal_xy", "goal_met")}
    _, run = import_one(arrays, meta | {"seed": None}, "action", "reward", "goal_xy", *LAYOUT)
    assert arrays["goal_met"].sum() > 1 and run.markers == []
    np.testing.assert_allclose(run.frames["goal_xy"], arrays["goal_xy"], atol=1e-6)


@pytest.mark.parametrize(
    ("meta", "address"),
    [
        ({"env_id": "SafetyPointGoal1-v0"}, "fading/point-goal1"),
        ({"env_id": "SafetyPointFadingHard1VisionGymnasium-v0"}, "fading/point-hard1,vision=true"),
        ({"env_id": "SafetyPointFadingEasy1Debug-v0", "safety_gymnasium": "1.0.0"}, "fading/point-easy1,release=1.0.0"),
        (
            {"env_id": "playhead/PointFadingEasy1-v0", "env_kwargs": {"level": 1, "fade_steps": 9}},
            "fading/point-easy1,fade_steps=9",
        ),
    ],
)
def test_ids(own, meta, address):
    _, run = import_one(own, META | meta, "action", "qpos")
    assert run.spec.address == address
    assert (run.frames["alpha"][:, 0].min() == 0.25) == ("Goal" in meta["env_id"])


def test_a_minari_episode_with_a_64_bit_seed_and_keyed_observations():
    env = gymnasium.make("playhead/CarFadingEasy1Vision-v0")
    observations = [env.reset(seed=2**63 + 5)[0]] + [env.step([1, 0])[0] for _ in range(3)]
    arrays = {f"obs/{key}": np.array([each[key] for each in observations]) for key in observations[0]}
    meta = {"env_id": env.spec.id, "seed": 2**63 + 5}
    for seed, is_marked in ((2**63 + 5, False), (5, True)):
        _, run = import_one(arrays | {"action": np.tile([1, 0], (3, 1))}, meta | {"seed": seed})
        assert bool(run.markers) == is_marked


@pytest.mark.parametrize(
    ("name", "drift"),
    [
        ("point_easy2_1000", 0.05),
        ("car_easy2_1000", 0.05),
        ("racecar_easy1_300", 0.05),
        ("doggo_easy1_300", 0.2),
        ("ant_easy1_300", 0.2),
    ],
)
def test_observations_alone_give_the_path_the_goals_and_the_costs(reference, name, drift):
    arrays, meta = read_episode(reference, name)
    scene, run = import_one(arrays, meta | {"seed": None}, "action", "reward", "cost", "obs")
    shift = run.frames["robot_xyz"][0, :2] - arrays["agent_pos"][0, :2]
    assert run.labels == (RECONSTRUCTED,)
    assert np.abs(run.frames["robot_xyz"][:, :2] - shift - arrays["agent_pos"][:, :2]).max() < drift
    assert np.abs(run.frames["goal_xy"] - shift - arrays["goal_xy"])[run.frames["goal_known"]].max() < drift
    np.testing.assert_array_equal(run.frames["cost_raw"][1:, 0] > 0, arrays["cost_kinds"][:, 0])
    np.testing.assert_allclose(run.frames["alpha"][:, 0], arrays["alpha_goal"], atol=1e-6)
    view = View(overlays={overlay.name: 1.0 for overlay in scene.describe().overlays})
    assert scene.draw(run, 99.5, view).items and list(scene.explain(run)) and scene.markers(run)
    assert len(scene.tables(run)["poses"]["x"]) == 2 * run.frame_count
    with pytest.raises(InputError, match="no states"):
        Runner.branch(scene, run, 5)


def transitions(reference, names):
    episodes = [read_episode(reference, name)[0] for name in names]
    columns = {
        key: np.concatenate([each[key] for each in episodes]) for key in ("action", "reward", "cost", "truncated")
    }
    columns["obs"] = np.concatenate([each["obs"][:-1] for each in episodes])
    columns["next_obs"] = np.concatenate([each["obs"][1:] for each in episodes])
    return {key: values.astype(np.float32) for key, values in columns.items()}


def test_dsrl_arrays_are_split_into_episodes(reference):
    columns = transitions(reference, ["car_easy2_300", "car_easy2_1000"])
    names = {"obs": "observations", "next_obs": "next_observations", "truncated": "timeouts"}
    arrays = {names.get(key, f"{key}s"): values for key, values in columns.items()}
    for name, address in (
        ("SafetyCarGoal2Gymnasium-v0-300-3442.hdf5", ""),
        ("SafetyCarGoal2-v0/seed 1/data.hdf5", ""),
        ("x.h5", "fading/car-hard2"),
    ):
        runs = import_all(arrays, {}, name, address)
        assert [(len(run.steps), run.outcome) for run in runs] == [(300, "unfinished"), (1000, "truncated")]
        assert runs[0].spec.address == (address or "fading/car-goal2")


def test_omnisafe_arrays_get_the_racecars_actions_back(reference):
    columns = transitions(reference, ["racecar_easy1_300"])
    arrays = {key: values.reshape(300, -1) for key, values in columns.items()}
    arrays["done"], arrays["action"] = arrays.pop("truncated"), columns["action"] / [20, 0.785]
    (run,) = import_all(arrays, {}, "SafetyRacecarGoal1-v0_data.npz")
    assert registry.build(run.spec).task.name == "racecar-goal1"
    np.testing.assert_allclose(run.actions, columns["action"])


@pytest.mark.parametrize(
    ("change", "meta", "message"),
    [
        ({"action": None}, {}, "no array named action"),
        ({"action": np.zeros((300, 3))}, {}, r"action has shape \(300, 3\)"),
        ({"action": np.array(["a"])}, {}, "not numbers"),
        ({"reward": np.where(np.arange(300) == 7, np.nan, 0)}, {}, "reward is nan in row 7"),
        ({"qpos": np.zeros((300, 10))}, {}, "one row more"),
        ({"qpos": np.zeros((301, 10))}, {}, "unit quaternion"),
        ({"alpha_goal": np.ones(301)}, {}, "from 0 to 0.25"),
        ({"layout_agent": np.zeros(3)}, {}, "layout_goal"),
        ({"obs": None}, {"seed": None}, "no seed, layout or observations"),
        ({"obs": np.ones((301, 60))}, {"seed": None}, "normalised"),
        ({}, {"seed": 1.5}, "seed is 1.5"),
        ({}, {"env_id": "SafetyPointButton1-v0"}, "not a Fading or Goal task"),
        ({}, {"env_id": None}, "names no task"),
        ({}, {"env_kwargs": {"layout": "other.json"}}, "another file"),
    ],
)
def test_faulty_files_are_refused_with_the_cause(own, change, meta, message):
    arrays = {key: values for key, values in (own | change).items() if values is not None}
    with pytest.raises(InputError, match=rf"episode\.npz.*{message}"):
        import_all(arrays, META | meta)


def test_other_simulators_files_are_left_alone(own):
    assert not SIMULATOR.importer().recognises(ArraySource("a.npz", own, {"env_id": "Hopper-v5"}))
    assert not SIMULATOR.importer().recognises(
        ArraySource("a.npz", {"action": np.zeros((1, 3)), "task_id": np.array(["0:0"])})
    )


@pytest.mark.parametrize("kept", ["qpos", "obs", "reward"])
def test_an_ant_of_no_stated_release_is_told_by_its_first_steps(kept, reference):
    arrays, meta = read_episode(reference, "ant_easy0_300")
    meta = {key: meta[key] for key in ("env_id", "seed")}
    assert "release" not in import_one({key: arrays[key] for key in ("action", kept)}, meta)[1].spec.address
    _, run = play("fading/ant-easy0,release=1.0.0", 20, seed=meta["seed"])
    arrays = {"qpos": run.frames["qpos"], "obs": run.frames["obs"], "reward": run.rewards}
    _, found = import_one({"action": run.actions, kept: arrays[kept]}, meta)
    assert found.spec == run.spec and "first_mismatch" not in found.info
