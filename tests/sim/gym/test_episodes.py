"""A hosted environment plays the very episode of a plain loop, and its failures are reported as a policy's are."""

import ast
import os
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gyms.loops import bits, hosted_steps, make_mine, plain_steps, random_actions
from playhead import sim
from playhead.app.cli import run_command
from playhead.sim import registry
from playhead.sim.core.assets import picture_of
from playhead.sim.core.runner import Runner, skip_pictures
from playhead.sim.debug.series import run_series
from playhead.sim.gym import guest, link, live
from processes import is_running

GUEST_FILES = sorted(Path(guest.__file__).parent.glob("*.py"))


@pytest.mark.parametrize("path", GUEST_FILES, ids=lambda path: path.name)
def test_the_guest_needs_only_python_3_8_and_numpy(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"), feature_version=(3, 8))):
        if isinstance(node, ast.ImportFrom) and node.level > 1:
            assert node.module.startswith(("policies.guest.", "robots.probe", "core.picture_packing"))
        elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            assert {name.partition(".")[0] for name in names} <= {"numpy", *sys.stdlib_module_names} - {"pickle"}


def test_actions_reach_the_environment_in_their_own_precision_and_unclipped():
    """Hopper's reward depends on the precision, even of an action that float32 holds exactly."""
    actions = [np.ones(3, np.float32), np.ones(3), np.array([3.0, -0.1, 0.2]), np.float32([0.3, -7, 0.1])]
    scene = registry.open_scene("gym/Hopper-v5")
    runner = Runner.start(scene, 5)
    assert hosted_steps(runner, actions) == plain_steps(gymnasium.make("Hopper-v5"), 5, actions)
    assert sim.verify(runner.run, scene=scene).matches
    assert sim.first_difference(sim.branch(runner.run, 0, scene=scene), runner.run) is None
    info = scene.describe()
    assert info.action_names == ("thigh_joint", "leg_joint", "foot_joint")
    assert [field.name for field in info.observation_fields][::5] == [
        "rootz position",
        "rootx velocity",
        "foot_joint velocity",
    ]


def test_keywords_are_typed():
    scene = registry.open_scene("gym/FrozenLake-v1,is_slippery=False,desc=['SFF','FHG'],map_name=None")
    run = sim.play(scene, lambda observation: 2 if observation < 2 else 1)
    assert (run.rewards.tolist(), run.outcome) == ([0, 0, 1], "terminated")
    assert [scene.recall(run, frame) for frame in range(4)] == [0, 1, 2, 5]


def test_every_kind_of_space_and_six_values(project):
    scene, seen = registry.open_scene("gym/mine.py:Parts"), []
    env = make_mine("Parts", 1)
    actions = random_actions(env.action_space, 20, seed=1)
    plain = plain_steps(env, 1, actions)
    assert hosted_steps(Runner.start(scene, 1), actions) == plain and len(plain) == 12

    def policy(observation):
        seen.append(bits(observation))
        return actions[observation["steps"]]

    run = sim.play(scene, policy, seed=1)
    assert seen[1:] == [step[0] for step in plain[:-1]]
    assert run.costs.tolist() == [step[2] for step in plain] and scene.describe().has_cost
    assert sim.first_difference(sim.play(scene, "random", seed=1), run) is None
    assert sim.first_difference(sim.branch(run, 5, scene=scene), run) is None
    assert bits(scene.recall(run, 3)["last"]) == plain[2][0]["last"]
    assert scene.describe().action_names[:3] == ("move[0]", "move[1]", "rest/0")
    assert scene.draw(run, 3, scene.describe().default_view()).items
    with pytest.raises(sim.AgentError, match="lacks a part"):
        sim.play(scene, lambda observation: {"move": [0, 0]})


def test_pictures_leave_the_episode_alone_and_are_taken_only_for_those_who_look(project):
    scene = registry.open_scene("gym/mine:Walk,max_episode_steps=30")
    actions = random_actions(scene.describe().action_space, 30)
    runner = Runner.start(scene, 2)
    plain = plain_steps(gymnasium.wrappers.TimeLimit(make_mine("Walk", 2), 30), 2, actions)
    assert hosted_steps(runner, actions) == plain
    run = runner.run
    assert [picture_of(run.assets.at("picture", frame))[0, 0, 0] for frame in range(31)] == list(range(31))

    lanes = run_series(run, scene.describe())
    assert lanes["Info: speed/x"].values.tolist() == [action[0] for action in actions]
    assert lanes["Info: is_success"].frames.tolist() == [3] and "Info: name" not in lanes
    assert 0 < run.total_cost < 30

    Path("renders").unlink()
    skip_pictures(scene)
    unwatched = Runner.start(scene, 2)
    assert hosted_steps(unwatched, actions) == plain and not Path("renders").exists()
    view = scene.describe().default_view()
    late, kept = (scene.draw(each, 7, view).items[0] for each in (unwatched.run, run))
    assert type(late) is type(kept) and Path("renders").read_text() == "."
    scene.add_pictures(unwatched.run)
    assert list(unwatched.run.assets) == list(run.assets)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("raise", "raised ValueError: the wheel came off (mine.py, line"),
        ("exit", "raised SystemExit: 3"),
        ("crash", "Its process ended unexpectedly"),
        ("hang", "gave no answer for 0.5 s"),
    ],
)
def test_a_failure_is_reported_and_keeps_the_steps_before_it(project, capfd, fault, words):
    timeout = "0.5" if fault == "hang" else "20"
    assert run_command(["run", f"gym/mine:Walk,fault={fault}", "--timeout", timeout, "-o", "run.playhead"]) == 1
    printed = capfd.readouterr()
    assert "The environment Walk " in printed.err and words in printed.err and "mine.py" in printed.err
    assert "about to fail" in printed.err and "about to fail" not in printed.out
    with sim.open_file("run.playhead") as recording:
        assert len(recording.load(0).steps) == 3
    assert sys.platform == "win32" or not is_running(int(Path("pids").read_text()))


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("gym/Hoper-v5", "Nearest: Hopper-v5"),
        ("gym/mine:Wlak", "Choose from: Walk"),
        ("gym/mine:Walk,colour=3", "unexpected keyword argument 'colour'"),
        ("gym/mine:os.getcwd", "gave a str, which has no reset"),
        ("gym/CartPole-v1,python=nowhere/python", "Cannot start"),
        ("gym/CartPole-v1,render_mode=human", "Leave out render_mode"),
        ("gym/", "Give gym/ID"),
    ],
)
def test_a_bad_address_is_refused_with_a_remedy(project, refusal, address, words):
    assert words in refusal("run", address)


def test_only_an_episode_with_no_time_limit_is_cut_off(project, monkeypatch):
    monkeypatch.setattr(live, "MOST_STEPS_WITHOUT_LIMIT", 8)
    endless = sim.play("gym/mine:Walk", "random")
    for run in (endless, sim.branch(endless, 5, "random")):
        assert (len(run.steps), run.outcome, run.labels) == (8, "truncated", (live.CUT_OFF,))
    limited = sim.play("gym/mine:wrapped", "random")
    assert (len(limited.steps), limited.labels) == (30, ())


def test_an_edited_module_is_imported_again(project):
    assert len(sim.play("gym/mine:lab/Walk-v0", "random").steps) == 30
    Path("mine.py").write_text(Path("mine.py").read_text().replace("max_episode_steps=30", "max_episode_steps=5"))
    assert len(sim.play("gym/mine:lab/Walk-v0", "random").steps) == 5


def test_a_safety_id_is_made_by_its_own_package(project, monkeypatch):
    """A stand-in for the package, whose `make` is the only one that gives six values."""
    Path("safety_gymnasium.py").write_text("import mine\ndef make(env_id):\n    return mine.Parts()\n")
    monkeypatch.setenv("PYTHONPATH", str(project), prepend=os.pathsep)
    run = sim.play(f"gym/SafetyParts1-v0,python={sys.executable}", "random")
    assert len(run.steps) == 12 and run.total_cost > 0
    link.close_all()


@pytest.mark.parametrize(("algorithm", "env_id"), [("DQN", "CartPole-v1"), ("PPO", "FrozenLake-v1")])
def test_a_checkpoint_acts_as_in_its_library(tmp_path, algorithm, env_id):
    baselines = pytest.importorskip("stable_baselines3")
    model = getattr(baselines, algorithm)("MlpPolicy", env_id, seed=1, device="cpu")
    model.save(tmp_path / "model.zip")
    scene = registry.open_scene(f"gym/{env_id}")
    run = sim.play(scene, str(tmp_path / "model.zip"), seed=4)
    theirs = [model.predict(scene.recall(run, frame), deterministic=True)[0] for frame in range(run.last_frame)]
    assert run.actions.tolist() == np.array(theirs).tolist()


def test_minari_reads_an_export_of_tuples_from_an_environment_that_only_its_module_registers(project):
    minari = pytest.importorskip("minari")
    Path("cards.py").write_text(
        "import gymnasium\ngymnasium.register('Cards-v0', 'gymnasium.envs.toy_text.blackjack:BlackjackEnv')\n"
    )
    assert run_command(["run", "gym/cards:Cards-v0", "--seed", "6", "-o", "run.playhead"]) == 0
    assert run_command(["export", "run.playhead", "--to", "minari", "-o", "cards-v0"]) == 0
    (episode,) = minari.MinariDataset(project / "cards-v0" / "data").iterate_episodes()
    assert tuple(part[0] for part in episode.observations) == gymnasium.make("Blackjack-v1").reset(seed=6)[0]
