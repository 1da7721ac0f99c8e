import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from phyre_tasks import KNOCK, MISS, attempt, shelf
from playhead.sim import phyre
from playhead.sim.core.errors import InputError, MissingError

ONE, TWO = "playhead/Phyre-B-v0", "playhead/Phyre-2B-v0"
SOLVING, MISSING, INVALID = phyre.to_action([KNOCK]), phyre.to_action([MISS]), np.array([np.nan, 0.5, 0.5])


@pytest.mark.parametrize("env_id", [ONE, TWO])
def test_gymnasiums_checker_passes_without_the_official_tasks(env_id, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    env = gymnasium.make(env_id, render_mode="rgb_array", stride=200)
    check_env(env.unwrapped)
    assert len({env.reset(seed=seed)[1]["task"] for seed in range(8)}) > 1
    with pytest.raises(MissingError, match="playhead tasks install"):
        env.reset(options={"task": "00000:000"})


def test_an_official_task_by_id(official_tasks, reference):
    env = gymnasium.make(ONE, engine="pymunk")
    grid, info = env.reset(options={"task": "00000:020"})
    np.testing.assert_array_equal(grid, np.load(reference / "phyre/observations.npz")["00000_020"])
    assert (info["task"], env.unwrapped.task.engine) == ("00000:020", "pymunk")
    assert env.reset(seed=1)[1]["task"] in phyre.task_ids("ball")
    with pytest.raises(InputError, match="Phyre-2B-v0"):
        env.reset(options={"task": "00111:000"})


@pytest.mark.parametrize("stride", [None, 60])
def test_a_step_is_an_attempt(stride):
    env = gymnasium.make(ONE, tasks=[shelf()], stride=stride)
    for action, status in ((SOLVING, 1), (MISSING, -1), (INVALID, 0)):
        _, first_info = env.reset()
        grid, reward, terminated, truncated, info = env.step(action)
        rollout = phyre.simulate(shelf(), action)
        assert (reward, terminated, truncated, info["status"]) == (status == 1, True, False, status)
        assert (info.keys(), info["steps"]) == (first_info.keys(), rollout.steps)
        np.testing.assert_array_equal(grid, phyre.observe(shelf(), rollout.balls, rollout.poses[-1]))
        if stride:
            np.testing.assert_array_equal(info["frames"], phyre.frames(rollout))


def test_bad_input_leaves_the_episode_untouched_and_copies_agree():
    env = gymnasium.make(ONE, tasks=[shelf()], stability=True).unwrapped
    env.keeps_runs = True
    env.reset(seed=3)
    with pytest.raises(InputError, match="shape"):
        env.step(np.zeros(6))
    with pytest.raises(InputError, match="task"):
        env.reset(options={"tsak": "x"})
    twin = copy.deepcopy(env)
    np.testing.assert_equal(twin.step(SOLVING), result := env.step(SOLVING))
    assert (result[4]["status"], env.run.seed, env.run.outcome) == (3, 3, "solved")
    np.testing.assert_array_equal(env.run.frames["poses"], attempt(shelf(), KNOCK)[1].frames["poses"])


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments(mode, tmp_path):
    phyre.save_puzzle(shelf(), path := tmp_path / "shelf.json")
    options = {"context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec(f"playhead.sim:{ONE}", 2, mode, options, tasks=str(path), stride=100, pad_frames=True)
    envs.reset(seed=0)
    _, rewards, _, _, info = envs.step(np.array([SOLVING, MISSING]))
    envs.close()
    assert (rewards.tolist(), info["status"].tolist(), info["frames"].shape) == ([1, 0], [1, -1], (2, 10, 256, 256))


def test_render_is_upright_and_in_phyres_colours():
    env = gymnasium.make(ONE, tasks=[shelf()], render_mode="rgb_array")
    env.reset()
    picture = env.render()
    assert picture[-3, 100].tolist() == [75, 74, 164]
    assert picture[2 * (256 - 110), 2 * 117].tolist() == [107, 206, 187]
