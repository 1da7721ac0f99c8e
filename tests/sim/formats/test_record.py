import functools

import gymnasium
import numpy as np
import pytest
from playhead.sim import Record
from playhead.sim.core.errors import InputError
from playhead.sim.debug import verify
from playhead.sim.formats import open_file
from playhead.sim.phyre.specs import load_task

STACKY = "playhead.sim:playhead/Stacky-v0"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "logs é" / "training.playhead"


def recorded(path):
    with open_file(path) as recording:
        return list(recording)


def episode(env, seed=None):
    env.reset(seed=seed)
    env.action_space.seed(seed or 0)
    rewards = []
    while True:
        _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        rewards.append(reward)
        if terminated or truncated:
            return rewards


@pytest.mark.parametrize(
    ("env_id", "keywords", "outcomes"),
    [
        ("Phyre-B", {"tasks": "nudge:000"}, {"solved", "unsolved", "invalid"}),
        ("Stacky", {}, {"terminated"}),
        ("CarFadingEasy1", {"max_episode_steps": 70}, {"truncated"}),
    ],
)
def test_each_episode_is_on_disk_as_it_ends_and_replays(env_id, keywords, outcomes, path):
    env = Record(gymnasium.make(f"playhead/{env_id}-v0", **keywords), path, agent="learner")
    for count, seed in enumerate((7, None), 1):
        rewards = episode(env, seed)
        runs = recorded(path)
        assert (len(runs), runs[-1].rewards.tolist(), runs[-1].seed, runs[-1].agent) == (
            count,
            rewards,
            seed,
            "learner",
        )
        assert runs[-1].outcome in outcomes and verify(runs[-1]).matches
    env.close()
    assert len(recorded(path)) == 2


def test_every_nth_episode_and_a_condition(path, tmp_path):
    nth = Record(gymnasium.make(STACKY), path, every=3)
    poor = Record(gymnasium.make(STACKY), tmp_path / "poor.playhead", when=lambda run: run.total_reward < 45)
    returns = [sum(episode(poor, seed)) for seed in range(7)]
    assert [sum(episode(nth, seed)) for seed in range(7)] == returns
    assert [(run.seed, run.info["episode"]) for run in recorded(path)] == [(0, 0), (3, 3), (6, 6)]
    kept = [run.seed for run in recorded(tmp_path / "poor.playhead")]
    assert kept == [seed for seed in range(7) if returns[seed] < 45] and 0 < len(kept) < 7


def test_failures_only(path):
    env = Record(gymnasium.make("playhead/Phyre-B-v0", tasks="nudge:000"), path, when="failures")
    for action in (load_task("nudge:000").solution, (0.0, 0.0, 1.0)):
        env.reset()
        env.step(np.array(action))
    assert [run.outcome for run in recorded(path)] == ["invalid"]


def test_episodes_that_are_cut_off_are_kept(path):
    env = Record(gymnasium.make(STACKY), path)
    for steps in (2, 0, 1):
        env.reset()
        for _ in range(steps):
            env.step(np.array([1, 1]))
    env.close()
    assert [(len(run.steps), run.outcome) for run in recorded(path)] == [(2, "unfinished"), (1, "unfinished")]


@pytest.mark.parametrize(
    ("mode", "keywords"),
    [
        ("sync", {}),
        ("sync", {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}),
        ("async", {"context": "spawn"}),
    ],
)
def test_inside_vector_environments(mode, keywords, path):
    envs = gymnasium.make_vec(STACKY, 2, mode, keywords, wrappers=[functools.partial(Record, path=path)])
    envs.reset(seed=0)
    envs.action_space.seed(0)
    totals, returns = np.zeros(2), []
    for _ in range(150):
        _, rewards, terminated, _, _ = envs.step(envs.action_space.sample())
        totals += rewards
        returns += totals[terminated].tolist()
        totals[terminated] = 0
    envs.close()
    assert sorted(run.total_reward for run in recorded(path) if run.is_finished) == pytest.approx(sorted(returns))


def test_training_survives_a_file_that_cannot_be_written(path):
    env = Record(gymnasium.make(STACKY), path)
    whole = path.read_bytes()
    path.write_bytes(b"something else" * 99)
    with pytest.warns(UserWarning, match="not being recorded"):
        episode(env, 1)
    path.write_bytes(whole)
    episode(env, 2)
    assert [run.seed for run in recorded(path)] == [1, 2]


def test_what_record_refuses(path, tmp_path):
    (tmp_path / "notes.txt").write_text("mine, and long enough to be looked at" * 9)
    for env, keywords, words in [
        (gymnasium.make("CartPole-v1"), {"path": path}, "export-recorder"),
        (gymnasium.make_vec(STACKY, 2), {"path": path}, "Wrap each"),
        (gymnasium.make(STACKY), {"path": path, "every": 0}, "every"),
        (gymnasium.make(STACKY), {"path": path, "when": "always"}, "failures"),
        (gymnasium.make(STACKY), {"path": tmp_path / "notes.txt"}, "not a Playhead recording"),
    ]:
        with pytest.raises(InputError, match=words):
            Record(env, **keywords)
    assert (tmp_path / "notes.txt").read_text().startswith("mine") and not path.exists()
