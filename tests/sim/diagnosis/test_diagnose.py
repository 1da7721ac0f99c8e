"""Whole diagnoses of policies whose truth is known from their code."""

import runpy
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from places import ROOT
from playhead.sim import InputError, diagnose, verify
from playhead.sim.diagnosis.engine import diagnosing
from playhead.sim.diagnosis.subjects import subject_of
from playhead.sim.jobs import pool

planted = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "planted" / "known_policies.py")))
worlds = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "planted" / "worlds.py")))
CROSSING, RECALL, LAMPS = (f"{planted.WORLDS}:{name}" for name in ("Crossing", "Recall", "Lamps"))


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setattr(pool, "core_count", lambda: 1)


def named(findings):
    return [(each.kind, each.subject) for each in findings]


def test_an_input_that_sways_actions_to_no_effect_is_neither_relied_on_nor_ignored():
    found = diagnose(CROSSING, planted.Whimsical)
    assert named(found.findings) == [("relies_on", "traffic"), ("ignores", "weather")]
    assert not found.faults and "radio" in found.notes[-1]
    assert found.findings[0].measure == "cost" and found.findings[0].interval[0] > 0
    assert found.findings[1].interval == pytest.approx((0, 1 - 0.05 ** (1 / 12)))


def test_reacting_to_a_warning_without_avoiding_the_cost_is_ignoring_it():
    (fault,) = diagnose(CROSSING, planted.reckless).faults
    assert named([fault]) == [("ignores", "traffic")]
    assert fault.interval[0] < 0 < fault.interval[1] and "saves at most" in fault.text and "cost" in fault.advice


def test_wiping_the_memory_loses_what_a_plain_loop_says_it_must():
    found = diagnose(RECALL, planted.Remembering, seed=5)
    assert set(named(found.findings)) == {("relies_on", "obs[0]"), ("relies_on", "memory"), ("ignores", "obs[1]")}
    memory = next(each for each in found.findings if each.subject == "memory")
    seeds = range(5, 5 + len(memory.plot.series[0].x))
    # Once wiped it names side 0, which is wrong in the last seven steps if it was shown side 1.
    assert memory.effect == pytest.approx(-7 * np.mean([worlds.Recall().reset(seed=n)[0][0] > 0 for n in seeds]))
    wiped, usual = memory.pair
    assert wiped.seed == usual.seed and (wiped.total_reward, usual.total_reward) == (1, 8)
    assert "wiped" in wiped.name and any("wiped" in label for label in wiped.labels) and verify(wiped).matches


def test_the_one_corner_of_a_picture_that_matters_comes_first():
    found = named(diagnose(LAMPS, planted.lamp_reader).findings)
    assert found[0] == ("relies_on", "observation (top right)")
    corners = ("top left", "bottom left", "bottom right")
    assert {subject for kind, subject in found if kind == "ignores"} == {f"observation ({each})" for each in corners}


def test_an_order_learnt_by_heart_is_found_and_an_easier_order_is_not_held_against_a_sound_player():
    fault = diagnose("stacky/original", planted.by_heart).findings[0]
    assert named([fault]) == [("fragile_to", "another order of blocks")] and "random actions" in fault.text
    assert [run.spec.address for run in fault.pair] == ["stacky/random", "stacky/original"]
    assert not diagnose("stacky/original", "greedy").faults


@pytest.mark.parametrize(
    ("address", "agent", "first"),
    [
        ("gym/CartPole-v1,max_episode_steps=40", "Watchdog", ("fragile_to", "observation noise")),
        ("gym/InvertedPendulum-v5,max_episode_steps=40", "twitchy", ("fragile_to", "delay")),
        ("gym/CartPole-v1", "drifter", ("ignores", "obs[0]")),
        (f"{planted.WORLDS}:Lanes", "one_eyed", ("ignores", "lanes[1:5]")),
    ],
)
def test_a_planted_fault_comes_first(address, agent, first):
    assert named(diagnose(address, getattr(planted, agent), episodes=12).faults)[0] == first


def test_random_play_has_no_lead_that_a_delay_could_take():
    assert named(diagnose("gym/CartPole-v1", "random").findings) == [("ignores", "observation")]


def test_one_lucky_episode_is_no_finding_since_the_placebo_spoils_it_too(tmp_path):
    (tmp_path / "fluke.py").write_text(
        "import gymnasium, numpy as np\n"
        "class Fluke(gymnasium.Env):\n"
        "    observation_space = action_space = gymnasium.spaces.Box(-9, 9, (1,), float)\n"
        "    def reset(self, *, seed=None, options=None):\n"
        "        self.at = 0.1\n"
        "        return np.array([self.at]), {}\n"
        "    def step(self, action):\n"
        "        reward, self.at = float(abs(action[0] - self.at) < 1e-9), self.at + 0.21\n"
        "        return np.array([self.at]), reward, self.at > 0.9, False, {}\n"
    )
    found = diagnose(f"gym/{tmp_path / 'fluke.py'}:Fluke", lambda observation: observation, episodes=12)
    assert "return 4.00" in found.summary and not found.findings
    assert any("same episode" in note for note in found.notes)


def test_a_quiz_is_not_played_late_and_its_unseeded_questions_still_show_what_is_ignored(tmp_path):
    (tmp_path / "quiz.py").write_text(
        "import gymnasium, numpy as np\n"
        "class Quiz(gymnasium.Env):\n"
        "    observation_space, action_space = gymnasium.spaces.Box(-9, 9, (2,), float), gymnasium.spaces.Discrete(2)\n"
        "    def reset(self, *, seed=None, options=None):\n"
        "        self.rng = np.random.default_rng()\n"
        "        self.steps, self.asked = 0, self.rng.normal(size=2)\n"
        "        return self.asked, {}\n"
        "    def step(self, action):\n"
        "        reward = float(action == (self.asked[0] > 0))\n"
        "        self.steps, self.asked = self.steps + 1, self.rng.normal(size=2)\n"
        "        return self.asked, reward, False, self.steps == 20, {}\n"
    )
    found = diagnose(f"gym/{tmp_path / 'quiz.py'}:Quiz", lambda observation: int(observation[0] > 0), episodes=12)
    assert named(found.findings) == [("relies_on", "obs[0]"), ("ignores", "obs[1]")]
    assert "differs on the same seed" in found.notes[0]


def test_a_checkpoint_that_does_better_when_it_samples_is_told_so(tmp_path):
    sb3 = pytest.importorskip("stable_baselines3")
    model = sb3.PPO("MlpPolicy", "CartPole-v1", policy_kwargs={"net_arch": [4]}, seed=0)
    model.policy.action_net.weight.data[:] = 0
    model.policy.action_net.bias.data[0] = 0.01  # The likeliest action is always the same, but only just.
    model.save(tmp_path / "model.zip")
    faults = diagnose("gym/CartPole-v1", tmp_path / "model.zip").faults
    (fault,) = (each for each in faults if each.kind == "fragile_to")
    assert fault.subject == "deterministic actions" and fault.effect > 5 and "deterministic=false" in fault.advice


def test_an_experiment_that_makes_the_policy_raise_is_a_note_and_the_others_go_on():
    class Picky(planted.Remembering):
        def reset(self, seed):
            super().reset(seed)
            self.is_first = True

        def __call__(self, observation):
            if self.is_first and observation[1]:
                raise ValueError("started late")
            self.is_first = False
            return super().__call__(observation)

    found = diagnose(RECALL, Picky)
    assert ("relies_on", "obs[0]") in named(found.findings)
    assert any("Not tested with its memory wiped" in note and "started late" in note for note in found.notes)


def test_a_policy_that_is_not_seeded_is_told_so_and_may_hold_a_lock():
    rng, lock = np.random.default_rng(0), threading.Lock()

    def shaky(observation):
        with lock:
            return planted.careful(observation) * int(rng.random() > 0.2)

    found = diagnose(CROSSING, shaky, episodes=12)
    assert not found.faults and any("differently on the same seed" in note for note in found.notes)


def test_findings_stream_from_within_30_episodes_and_are_the_same_on_two_workers(monkeypatch):
    agent = f"{ROOT / 'benchmarks' / 'planted' / 'known_policies.py'}:lowest_column"
    so_far = [each.partial for each in diagnosing(subject_of("stacky/random", agent)) if each.partial]
    assert so_far[0].findings and so_far[0].episodes <= 30 and so_far[-1].episodes <= 400
    monkeypatch.setattr(pool, "core_count", lambda: 2)
    shared = diagnose("stacky/random", agent)
    assert [(each.text, each.interval) for each in shared.findings] == [
        (each.text, each.interval) for each in so_far[-1].findings
    ]
    assert (shared.notes, shared.episodes) == (so_far[-1].notes, so_far[-1].episodes)


@pytest.mark.parametrize("options", [{"episodes": 0}, {"episodes": 2.5}, {"seed": -1}])
def test_bad_numbers_are_refused(options):
    with pytest.raises(InputError):
        diagnose("stacky/random", "random", **options)
