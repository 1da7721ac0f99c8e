"""What a file recorded is what is shown, and nothing that it leaves open is guessed."""

import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from data_sets import collect, save_arrays, transitions
from fading_runs import chase, play, read_episode
from gymnasium import wrappers
from playhead import sim
from playhead.app.cli import run_command
from playhead.sim import InputError, branch, explain, open_file, registry, verify
from playhead.sim.phyre import load_task

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LAYOUT = ("layout_agent", "layout_goal", "layout_hazards", "layout_vases")


def opened(tmp_path, arrays, meta):
    np.savez(tmp_path / "episode.npz", meta=json.dumps(meta), **arrays)
    (run,) = open_file(tmp_path / "episode.npz")
    return run


@pytest.mark.parametrize(
    ("keys", "meta"), [(("obs",), {}), ((), {}), (("obs", *LAYOUT), {"seed": None})], ids=["seed", "no obs", "layout"]
)
def test_an_episode_of_the_original_keeps_its_scores_and_offers_the_replay(keys, meta, reference, tmp_path):
    arrays, stored = read_episode(reference, "car_easy2_1000")
    run = opened(tmp_path, {key: arrays[key] for key in ("action", "reward", "cost", *keys)}, stored | meta)
    assert np.array_equal(run.rewards, arrays["reward"]) and np.array_equal(run.costs, arrays["cost"])
    assert run.outcome == "truncated" and run.versions["mujoco"] == "2.3.3" and explain(run)
    replay, parted = branch(run, 0), run.info["first_mismatch"]
    assert replay.total_reward == run.info["replay_return"] != pytest.approx(run.total_reward, abs=0.5)
    assert replay.parent_uid == run.uid and verify(replay).matches and verify(branch(run, parted - 1)).matches
    assert verify(run).difference.frame == parted
    if keys:
        assert np.abs(run.frames["robot_xyz"] - arrays["agent_pos"])[:, :2].max() < 0.06
        assert np.allclose(run.frames["hazards_xy"][-1], arrays["layout_hazards"][:, :2], atol=1e-6)
        with pytest.raises(InputError, match=f"From frame {parted} on"):
            branch(run, parted)


def test_a_stacky_log_keeps_its_rewards_even_past_the_end_of_the_replay(tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps({"blocks": [3] * 5, "actions": [[0, 0]] * 5, "rewards": [1, 2, 3, 4, 5]})
    )
    (run,) = open_file(tmp_path / "a.json")
    assert (run.total_reward, len(run.steps)) == (15, 5) and explain(run)
    assert len(branch(run, 0).steps) == 3 and not verify(run).matches
    assert run_command(["render", str(tmp_path / "a.json"), "-o", str(tmp_path / "a.png"), "--size", "64x64"]) == 0


def rescaled(env, low=-1.0):
    return wrappers.RescaleAction(env, np.float64(low), np.float64(1))


SOLUTION = 2 * np.array(load_task("nudge:000").solution) - 1


@pytest.mark.parametrize(
    ("name", "keywords", "wrap", "actions", "outcome", "is_replayed"),
    [
        ("RacecarFadingEasy1", {}, rescaled, [[1.0, 0.2]] * 40, "unfinished", True),
        ("RacecarFadingEasy1", {}, lambda env: rescaled(rescaled(env), 0), [[1, 0.7]] * 9, "unfinished", True),
        ("Phyre-B", {"tasks": ["nudge:000"]}, rescaled, [SOLUTION], "solved", True),
        ("PointFadingEasy1", {"max_episode_steps": 20}, None, [[1.0, 0.0]] * 20, "truncated", True),
        ("Stacky", {"max_episode_steps": 2}, None, [[0, 0], [3, 3]], "truncated", True),
        ("PointFadingEasy1", {}, wrappers.NormalizeObservation, [[1.0, 0.0]] * 20, "unfinished", True),
        (
            "PointFadingEasy1",
            {},
            lambda env: wrappers.FrameStackObservation(env, 2),
            [[1.0, 0]] * 9,
            "unfinished",
            True,
        ),
        ("PointFadingEasy1", {}, wrappers.NormalizeReward, [[1.0, 0.0]] * 20, "unfinished", False),
        ("Stacky", {}, lambda env: wrappers.ClipReward(env, -1, 1), [[0, 0], [3, 3]], "unfinished", False),
    ],
)
def test_minari_data_collected_through_wrappers(
    name, keywords, wrap, actions, outcome, is_replayed, tmp_path, monkeypatch
):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gymnasium.make(f"playhead/{name}-v0", **keywords)
    env = wrap(env) if wrap else env
    (recorded,) = collect(env, "mine-v0", [(3, None, actions)])
    (run,) = open_file(tmp_path / "mine-v0")
    assert (run.total_reward, run.outcome) == (pytest.approx(recorded, abs=1e-9), outcome)
    assert verify(run).matches == is_replayed
    assert is_replayed or type(env).__name__ in run.markers[0].text


@pytest.fixture(scope="module")
def walks():
    """Long enough for one to lie across two of the blocks in which a table is read."""
    return [play("fading/point-goal1", steps, chase, seed)[1] for seed, steps in enumerate((1000, 900, 400))]


@pytest.mark.parametrize("suffix", [".hdf5", ".npz"])
@pytest.mark.parametrize("has_next", [True, False])
def test_tables_with_and_without_next_observations(walks, has_next, suffix, tmp_path):
    arrays = transitions(walks, lambda run: run.frames["obs"])
    del arrays["timeouts" if has_next else "next_observations"]
    arrays["observations"] = np.asfortranarray(arrays["observations"])
    runs = list(open_file(save_arrays(tmp_path / f"SafetyPointGoal1-v0{suffix}", arrays)))
    for run, walk in zip(runs, walks, strict=True):
        assert np.array_equal(run.rewards, walk.rewards) and np.array_equal(run.costs, walk.costs)
        assert np.array_equal(run.frames["obs"][:-1], walk.frames["obs"][:-1])
        assert set(run.labels) == {"reconstructed", *["last observation missing"] * (not has_next)}


def test_a_table_of_stacky_games(tmp_path):
    games = [sim.play("stacky/random", "random", seed) for seed in range(3)]
    scene = registry.open_scene("stacky/random")
    arrays = transitions(games, lambda run: np.array([scene.recall(run, at) for at in range(run.frame_count)]))
    del arrays["next_observations"]
    runs = list(open_file(save_arrays(tmp_path / "games.npz", arrays), address="stacky/random"))
    assert [(run.total_reward, run.markers) for run in runs] == [(game.total_reward, []) for game in games]


@pytest.mark.parametrize(
    ("name", "dropped", "words"),
    [
        (
            "SafetyPointCircle1Gymnasium-v0-250-2022.hdf5",
            (),
            "'SafetyPointCircle1Gymnasium-v0' is not a Fading or Goal",
        ),
        ("OfflinePointButton1.npz", (), "'PointButton1' is not"),
        ("SafetyPointPush1-v0/data.npz", (), "'SafetyPointPush1-v0' is not"),
        ("data.npz", (), "names no task"),
        ("SafetyPointGoal1-v0.npz", ("next_observations", "timeouts"), "terminals or timeouts"),
    ],
)
def test_a_table_whose_task_or_episodes_are_unclear_is_refused(walks, name, dropped, words, tmp_path, refusal, inspect):
    arrays = transitions(walks, lambda run: run.frames["obs"])
    path = save_arrays(tmp_path / name, {key: values for key, values in arrays.items() if key not in dropped})
    assert words in refusal("inspect", path)
    assert dropped or len(inspect(path, "--scene", "fading/point-easy1")) == 3


@pytest.fixture(scope="module")
def among_large_hazards():
    _, run = play("fading/point-easy1,hazard_size=0.35", 600, chase)
    frames = run.frames
    distances = np.linalg.norm(frames["robot_xyz"][1:, None, :2] - frames["hazards_xy"][0], axis=2).min(1)
    assert np.array_equal(run.costs > 0, distances < 0.35) and (distances[run.costs > 0] > 0.3).any()
    return {
        "qpos": np.hstack([frames["qpos"], frames["vase_poses"][:, 0]]),
        "qvel": np.hstack([frames["qvel"], frames["vase_velocities"][:, 0]]),
        **{"action": run.actions, "reward": run.rewards, "cost": run.costs, "obs": frames["obs"]},
    }


def test_changed_settings_of_the_original_are_shown(among_large_hazards, tmp_path):
    meta = {"env_id": "SafetyPointFadingEasy1-v0", "seed": 0, "settings": {"hazards.size": 0.35, "vases.size": 0.1}}
    run = opened(tmp_path, among_large_hazards, meta)
    assert run.labels == ("hazard size 0.35 m", "imported states") and verify(run).matches
    assert any("cm deep" in finding.text for finding in explain(run))
    run = opened(tmp_path, among_large_hazards, meta | {"settings": {"hazards.size": 0.35, "vases.size": 0.3}})
    assert "other rules: vases.size=0.3" in run.labels and "other rules" not in str(branch(run, 590).labels)


@pytest.mark.parametrize("seed", [0, None], ids=["states", "observations"])
def test_larger_hazards_that_a_file_does_not_mention_are_noticed(seed, among_large_hazards, tmp_path):
    run = opened(tmp_path, among_large_hazards, {"env_id": "SafetyPointFadingEasy1-v0", "seed": seed})
    assert "other rules" in run.labels and "a cost up to 0.3" in run.markers[0].text
    assert not any("cm deep" in finding.text for finding in explain(run))


@pytest.mark.parametrize(
    ("record", "versions"),
    [
        ({"task_id": "nudge:000", "action": [0, 0, 0]}, {}),
        ({"task_id": "nudge:000", "action": [0, 0, 0], "versions": {"phyre": "0.2.2"}}, {"phyre": "0.2.2"}),
        ({"seed": 1, "actions": [[0, 0]]}, {}),
    ],
)
def test_an_import_has_only_the_versions_that_its_file_names(record, versions, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(record))
    assert verify(open_file(tmp_path / "a.json").load(0)).recorded_versions == versions
    run = opened(
        tmp_path, {"action": np.ones((5, 2)), "reward": np.ones(5)}, {"env_id": "SafetyPointGoal1-v0", "seed": 0}
    )
    assert "Recorded with unknown versions" in verify(run).text


@pytest.mark.parametrize("keys", [("obs",), ("obs", "cost")])
def test_a_log_with_no_rewards_has_no_return_once_its_replay_differs(keys, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    actions = np.tile([1.0, 0.0], (40, 1))
    actions[20:, 1] = 1
    steps = iter(actions)
    played = sim.play("fading/point-goal1", lambda observation: next(steps, actions[-1]), 3)
    arrays = {"obs": played.frames["obs"][:41], "cost": played.costs[:40]}
    actions[20:, 1] = -1
    meta = {"env_id": "SafetyPointGoal1-v0", "seed": 3}
    run = opened(tmp_path, {"action": actions} | {key: arrays[key] for key in keys}, meta)
    agreed = run.info["first_mismatch"] - 1
    assert 20 <= agreed < 25 and np.array_equal(run.rewards[:20], played.rewards[:20])
    assert np.isnan(run.rewards[agreed:]).all() and "no rewards recorded" in run.labels
    assert ("costs of our replay" in run.labels) == ("cost" not in keys)
    assert branch(run, 0).total_reward == run.info["replay_return"] and verify(run).difference.frame == agreed + 1
    assert "unknown" in explain(run)[-1].text and "nan" not in str(explain(run))
    assert run_command(["inspect", "episode.npz", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["return"] is None
    for line in ("render episode.npz -o a.html", "export episode.npz --to playhead -o a.playhead"):
        assert run_command(line.split()) == 0
    assert "return unknown" in repr(run) and not re.search(r'return nan|"nan"', Path("a.html").read_text())
    with open_file("a.playhead") as recording:
        assert np.isnan(recording.summary(0).total_reward)


def test_a_stacky_log_with_no_rewards_has_no_return_once_its_grids_differ(tmp_path):
    game = sim.play("stacky/original", "random")
    scene, actions = registry.build(game.spec), game.actions.copy()
    actions[4] = (actions[4] + 2) % 5
    grids = np.array([scene.recall(game, frame) for frame in range(game.frame_count)])
    run = opened(
        tmp_path, {"action": actions, "obs": grids}, {"scene": "stacky/original", "env_id": "playhead/Stacky-v0"}
    )
    assert np.array_equal(run.rewards[:4], game.rewards[:4]) and np.isnan(run.rewards[4:]).all()
    assert "the return is unknown" in explain(run)[-1].text
