import copy
import functools

import gymnasium
import numpy as np
import pytest
from playhead.sim import Record
from playhead.sim.core.errors import InputError
from playhead.sim.debug import verify
from playhead.sim.exchange.opening import open_file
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


class SameStep(gymnasium.Wrapper):
    def step(self, action):
        observation, *rest = self.env.step(action)
        return (self.env.reset()[0] if rest[1] or rest[2] else observation), *rest


class Endless(SameStep):
    def step(self, action):
        observation, reward, _, _, info = super().step(action)
        return observation, reward, False, False, info


class Skip(gymnasium.Wrapper):
    def step(self, action):
        for _ in range(3):
            if any((result := self.env.step(action))[2:4]):
                break
        return result


class Witness(gymnasium.Wrapper):
    """Lies next to the simulator, and notes the actions and rewards of each episode."""

    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def reset(self, **keywords):
        self.episodes.append([])
        return self.env.reset(**keywords)

    def step(self, action):
        result = self.env.step(action)
        self.episodes[-1].append((np.asarray(action).tolist(), result[1]))
        return result


def steps_of(run):
    return list(zip(run.actions.tolist(), run.rewards.tolist(), strict=True))


def limited(env):
    return gymnasium.wrappers.TimeLimit(env, 4)


def mirrored(env):
    return gymnasium.wrappers.TransformAction(env, lambda action: action[::-1], None)


ENVS = {"Phyre-B": {"tasks": "nudge:000"}, "Stacky": {}, "PointFadingEasy1": {}}
STACKS = {
    "autoreset": [gymnasium.wrappers.Autoreset],
    "same step": [mirrored, SameStep],
    "hidden ends": [Endless],
    "skip over autoreset": [gymnasium.wrappers.Autoreset, Skip],
    "same step over skip": [Skip, SameStep],
}


@pytest.mark.parametrize("stack", STACKS)
@pytest.mark.parametrize("name", ENVS)
def test_each_of_three_records_keeps_its_own_choice_in_a_stack(name, stack, tmp_path):
    witness = Witness(gymnasium.make(f"playhead/{name}-v0", **ENVS[name]))
    env = Record(limited(witness), tmp_path / "inner.playhead", every=3, agent="inner")
    for wrap in STACKS[stack]:
        env = wrap(env)
    env = Record(env, tmp_path / "even.playhead", every=2)
    env = Record(env, tmp_path / "late.playhead", when=lambda run: run.info["episode"] > 1)
    env.reset(seed=0)
    env.action_space.seed(0)
    while len(witness.episodes) < 6:
        env.step(env.action_space.sample())
    assert len(recorded(tmp_path / "late.playhead")) >= 3  # With no help from close().
    env.close()
    played = [steps for steps in witness.episodes if steps]
    for file, wanted in {"inner": played[::3], "even": played[::2], "late": played[2:]}.items():
        runs = recorded(tmp_path / f"{file}.playhead")
        assert [steps_of(run) for run in runs] == wanted
        assert {run.agent for run in runs} == {"inner" if file == "inner" else "agent"}
        assert verify(runs[1]).matches
        assert name == "Phyre-B" or stack == "hidden ends" or runs[1].outcome == "truncated"


@pytest.mark.parametrize("mode", gymnasium.vector.AutoresetMode)
@pytest.mark.parametrize(("name", "kind"), [*((name, "sync") for name in ENVS), ("Stacky", "async")])
def test_inside_vector_environments(name, kind, mode, path):
    wrappers = [
        functools.partial(gymnasium.wrappers.TimeLimit, max_episode_steps=4),
        functools.partial(Record, path=path),
    ]
    keywords = {"autoreset_mode": mode} | ({"context": "spawn"} if kind == "async" else {})
    envs = gymnasium.make_vec(f"playhead/{name}-v0", 2, kind, keywords, wrappers=wrappers, **ENVS[name])
    envs.reset(seed=0)
    envs.action_space.seed(0)
    totals, returns = np.zeros(2), []
    for _ in range(10):
        _, rewards, terminated, truncated, _ = envs.step(envs.action_space.sample())
        totals += rewards
        returns += totals[ended := terminated | truncated].tolist()
        totals[ended] = 0
        if ended.any() and mode is mode.DISABLED:
            envs.reset(options={"reset_mask": ended})
    envs.close()
    assert sorted(run.total_reward for run in recorded(path) if run.is_finished) == pytest.approx(sorted(returns))
    assert len(returns) >= 4


def test_attempts_with_no_reset_between_them_are_episodes(path):
    env = Record(gymnasium.make("playhead/Phyre-B-v0", tasks="nudge:000"), path, every=2)
    env.reset()
    for x in (0.1, 0.2, 0.3):
        env.step(np.array([x, 0.9, 0.1]))
    assert [run.actions[0, 0] for run in recorded(path)] == [0.1, 0.3]


def test_an_episode_that_goes_on_past_its_time_limit_is_kept_whole(path):
    env = Record(limited(gymnasium.make(STACKY)), path)
    env.reset(seed=0)
    results = [env.step([2, 2])]
    while not results[-1][2]:
        results.append(env.step([2, 2]))
    (run,) = recorded(path)
    assert (run.rewards.tolist(), run.outcome) == ([result[1] for result in results], "terminated")
    assert len(results) > 4


class Curriculum(gymnasium.Wrapper):
    def reset(self, *, seed=None, options=None):
        self.env = gymnasium.make(f"playhead/PointFadingEasy{seed}-v0", max_episode_steps=3)
        return self.env.reset(seed=seed)


def test_a_wrapper_may_swap_the_environment(path):
    env = Record(Curriculum(gymnasium.make("playhead/PointFadingEasy0-v0")), path)
    for level in (1, 0):
        episode(env, level)
    runs = recorded(path)
    assert [run.spec.address for run in runs] == ["fading/point-easy1", "fading/point-easy0"]
    assert all(verify(run).matches for run in runs)


def test_resets_that_bypass_record_and_episodes_that_do(path):
    inner = gymnasium.make(STACKY)
    inner.reset(seed=1)
    env = Record(inner, path)
    env.step([0, 0])
    episode(inner, 2)
    inner.reset(seed=3)
    env.step([0, 0])
    env.close()
    assert [(run.seed, len(run.steps)) for run in recorded(path)] == [(1, 1), (3, 1)]


def test_a_look_ahead_on_a_copy_does_not_replace_the_episode(path):
    env = Record(gymnasium.make(STACKY), path)
    env.reset(seed=0)
    env.step([0, 0])
    bare, twin = copy.deepcopy(env.unwrapped), copy.deepcopy(env)
    for each, action in ((env, [1, 1]), (bare, [2, 2]), (twin, [3, 3])):
        each.step(action)
        each.reset()
    assert [run.actions[1, 0] for run in recorded(path)] == [1, 3]


def test_what_cannot_be_kept_is_warned_of(path):
    class Detour(gymnasium.Wrapper):
        def reset(self, **keywords):
            return gymnasium.make(STACKY).reset(**keywords)

    inner = gymnasium.make(STACKY)
    inner.reset()
    inner.step([0, 0])
    env = Record(inner, path)
    env.step([0, 0])
    with pytest.warns(UserWarning, match="began before Record"):
        env.close()
    with pytest.warns(UserWarning, match="Put Record inside"):
        Record(Detour(gymnasium.make(STACKY)), path).reset()


def test_steps_after_the_simulators_own_end_are_warned_of(path):
    env = Record(gymnasium.make("playhead/PointFadingEasy0-v0"), path)
    episode(env)
    with pytest.warns(UserWarning, match="after its episode had ended"):
        env.step(np.zeros(2))
    assert [len(run.steps) for run in recorded(path)] == [1000]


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
        (object(), {"path": path}, "gymnasium.Env"),
        (gymnasium.make_vec(STACKY, 2), {"path": path}, "Wrap each"),
        (gymnasium.make(STACKY), {"path": path, "every": 0}, "every"),
        (gymnasium.make(STACKY), {"path": path, "when": "always"}, "failures"),
        (gymnasium.make(STACKY), {"path": tmp_path / "notes.txt"}, "not a Playhead recording"),
    ]:
        with pytest.raises(InputError, match=words):
            Record(env, **keywords)
    assert (tmp_path / "notes.txt").read_text().startswith("mine") and not path.exists()
