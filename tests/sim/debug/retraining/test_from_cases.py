"""Episodes that start from cases and finds, against the runs that those were kept from."""

import dataclasses
import pickle
import re
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from playhead.sim import FromCases, InputError, Record, branch, keep, open_file, play, registry, verify, write_recording
from playhead.sim.core.runner import Runner
from playhead.sim.debug.hunting import GOOD_RUN
from playhead.sim.jobs import pool

SCENES = {
    "playhead/PointFadingEasy1-v0": ("fading/point-easy1", 70),
    "playhead/Stacky-v0": ("stacky/original", 6),
    "Hopper-v5": ("gym/Hopper-v5", 6),
    "CartPole-v1": ("gym/CartPole-v1", 4),
}
SHRUNK = 'fading/point-easy1,layout={"robot": [0, 0], "goal": [1, 1], "hazards": [[0.5, 0.5]]}'


def random_run(address, steps, seed=3):
    scene = registry.open_scene(address)
    runner, space = Runner.start(scene, seed, "mine"), scene.describe().action_space
    space.seed(seed)
    while len(runner.run.steps) < steps and not runner.run.is_finished:
        runner.act(space.sample())
    return runner.run


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """For each id: a run, the frame at which it was kept, and the case's file."""
    kept = {}
    for env_id, (address, frame) in SCENES.items():
        run, path = random_run(address, frame + 5), tmp_path_factory.mktemp("cases") / "case.playhead"
        write_recording(path, [keep(run, frame, "steps>1")])
        kept[env_id] = run, frame, path
    return kept


def assert_goes_on_as(env, observation, run, frame):
    scene = registry.build(run.spec)
    for step in range(frame, len(run.steps)):
        assert observation == pytest.approx(scene.recall(run, step), rel=1e-6, abs=1e-6)
        observation, reward, *_ = env.step(run.action_at(step))
        assert reward == run.rewards[step]


@pytest.mark.parametrize("env_id", SCENES)
def test_a_case_goes_on_as_its_run_did_and_later_episodes_do_not_repeat(kept, env_id):
    run, frame, path = kept[env_id]
    env = gym.make(env_id) if env_id.startswith("playhead/") else FromCases(gym.make(env_id))
    env.reset(seed=0)
    later = set()
    for _ in range(3):
        observation, info = env.reset(options={"case": path})
        assert info["case"] == "case.playhead"
        assert_goes_on_as(env, observation, run, frame)
        observation, info = env.reset()
        assert "case" not in info
        later.add(b"".join(env.step(run.action_at(0))[0].tobytes() for _ in range(3)))
    assert len(later) == 3
    assert np.array_equal(env.reset(seed=5)[0], gym.make(env_id).reset(seed=5)[0])


def test_a_puzzle_s_case_is_its_task(tmp_path):
    write_recording(tmp_path / "case.playhead", [keep(play("phyre/lever:002", "random"), 0, "solved")])
    env = gym.make("playhead/Phyre-B-v0", tasks="prop:000")
    observation, _ = env.reset(options={"case": str(tmp_path)})
    assert np.array_equal(observation, env.reset(options={"task": "lever:002"})[0])
    with pytest.raises(InputError, match="two_balls"):
        gym.make("playhead/Phyre-2B-v0").reset(options={"case": tmp_path})


def test_a_hunt_s_finds_start_at_their_beginning_even_with_fewer_objects(kept, tmp_path):
    find, shrunk = kept["playhead/PointFadingEasy1-v0"][0], random_run(SHRUNK, 5)
    good = dataclasses.replace(random_run("fading/point-easy1", 2, seed=9), name=GOOD_RUN)
    write_recording(tmp_path / "worst.playhead", [find, shrunk, good, branch(find, 72)])
    env = FromCases(gym.make("playhead/PointFadingEasy1-v0"), tmp_path, share=1)
    runs, drawn = {"worst.playhead, run 0": find, "worst.playhead, run 1": shrunk}, set()
    for seed in range(8):
        observation, info = env.reset(seed=seed)
        drawn.add(info["case"])
        assert_goes_on_as(pickle.loads(pickle.dumps(env)), observation, runs[info["case"]], frame=0)
    assert drawn == set(runs)


@pytest.mark.parametrize(("env_id", "mode"), [("playhead/Stacky-v0", "sync"), ("CartPole-v1", "async")])
def test_a_vector_environment_starts_its_share_from_cases_and_a_seed_repeats_that(kept, env_id, mode):
    run, frame, path = kept[env_id]
    envs = gym.make_vec(env_id, 2, mode, wrappers=[lambda env: FromCases(env, path.parent, share=0.3)])
    situation, trials = registry.build(run.spec).recall(run, frame), []
    for _ in range(2):
        envs.action_space.seed(0)
        envs.reset(seed=0)
        is_over, from_case = np.zeros(2, bool), []
        while len(from_case) < 60:
            observations, _, terminated, _, info = envs.step(envs.action_space.sample())
            for index in np.flatnonzero(is_over):
                from_case.append(np.allclose(observations[index], situation))
                assert from_case[-1] == info.get("_case", [False, False])[index]
            is_over = terminated
        trials.append(from_case)
    envs.close()
    assert trials[0] == trials[1]
    assert 0.15 < np.mean(trials[0]) < 0.45


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize(("env_id", "share"), [("playhead/Stacky-v0", 0.5), ("CartPole-v1", 1)])
def test_gymnasium_s_checker_passes(kept, env_id, share):
    with pytest.warns(UserWarning, match="different from the unwrapped"):
        check_env(FromCases(gym.make(env_id), kept[env_id][2], share=share), skip_render_check=True)


@pytest.mark.parametrize("env_id", ["playhead/PointFadingEasy1-v0", "playhead/Stacky-v0"])
def test_a_recorded_episode_holds_its_case_s_past_and_replays(kept, env_id, tmp_path):
    run, frame, path = kept[env_id]
    env = Record(FromCases(gym.make(env_id, max_episode_steps=3), path, share=1), tmp_path / "a.playhead", agent="ppo")
    env.reset(seed=0)
    for step in range(3):
        env.step(run.action_at(frame + step))
    env.close()
    (recorded,) = open_file(tmp_path / "a.playhead")
    assert (recorded.outcome, recorded.actors) == ("truncated", ["mine"] * frame + ["ppo"] * 3)
    assert np.array_equal(recorded.rewards, run.rewards[: frame + 3])
    assert verify(recorded).matches


def test_the_trainer_s_global_stream_is_left_alone_and_its_rewards_may_differ(kept):
    env = FromCases(gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: -reward))
    before = np.random.get_state()[1].copy()
    env.reset(options={"case": kept["CartPole-v1"][2]})
    assert np.array_equal(np.random.get_state()[1], before)


def test_what_does_not_fit_is_refused(kept, tmp_path):
    fading, stacky, hopper, pole = (path for _, _, path in kept.values())
    scaled = gym.wrappers.TransformObservation(gym.make("CartPole-v1"), lambda seen: 2 * seen, None)
    for call, words in (
        (
            lambda: FromCases(gym.make("playhead/PointFadingEasy1-v0", lidar="fading"), fading),
            "kept in fading/point-easy1,",
        ),
        (lambda: FromCases(gym.make("playhead/Stacky-v0", r=2), stacky), "kept in stacky/original"),
        (lambda: gym.make("playhead/Stacky-v0").reset(options={"case": fading}), "kept in fading"),
        (lambda: FromCases(gym.make("CartPole-v1"), stacky), "another environment"),
        (lambda: FromCases(gym.make("CartPole-v1"), hopper), "another action_space"),
        (lambda: FromCases(scaled, pole, share=1).reset(), "differs at frame 0"),
        (lambda: FromCases(gym.make("CartPole-v1", max_episode_steps=2), pole, share=1).reset(), "ends its episode"),
        (lambda: FromCases(gym.make("CartPole-v1"), tmp_path), "holds no case"),
        (lambda: FromCases(gym.make("CartPole-v1"), tmp_path / "typo"), "There is no case"),
        (lambda: FromCases(gym.make("CartPole-v1"), pole, share=25), "share"),
        (lambda: FromCases(gym.make_vec("CartPole-v1", 2), pole), "Wrap each"),
        (lambda: gym.make("playhead/Stacky-v0").reset(options={"case": 3}), "Give the path"),
        (lambda: gym.make("playhead/Phyre-B-v0").reset(options={"case": pole, "task": "a"}), "Give one of them"),
    ):
        with pytest.raises(InputError, match=words):
            call()


def test_the_example_goes_round_the_loop(capsys, monkeypatch):
    pytest.importorskip("stable_baselines3")
    monkeypatch.setattr(pool, "core_count", lambda: 1)  # Workers would take longer to start than to play.
    main = runpy.run_path(str(Path(__file__).parents[4] / "examples" / "back_into_training.py"))["main"]
    main(["--steps", "1", "--more", "1", "--seeds", "1", "--tries", "2", "--episodes", "4"])
    printed = capsys.readouterr().out
    assert re.search(r"before: passes 0 of [1-9]", printed)  # Each case asks for more than that very policy earned.
    assert "over plain training" in printed
