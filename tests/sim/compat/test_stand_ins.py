"""What the stand-ins refuse, record and cache."""

import copy
import os
import re
import sys

import gymnasium
import numpy as np
import pytest
from playhead.sim import compat, open_file, verify
from playhead.sim.compat.importing import PACKAGES
from playhead.sim.compat.phyre import cache
from playhead.sim.compat.safety import old_gymnasium
from playhead.sim.phyre import load_task, verdicts


@pytest.fixture
def install(monkeypatch):
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))
    monkeypatch.setenv("PLAYHEAD_RECORD", "")
    # Gymnasium is changed for the whole process, which other tests share. Scripts in their own processes test that.
    monkeypatch.setattr(old_gymnasium, "restore_old_ways", lambda: None)

    def installed(**options):
        compat.install(**options)
        return map(__import__, PACKAGES)

    yield installed
    for name in [name for name in sys.modules if name.partition(".")[0] in PACKAGES]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import phyre.creator", "`phyre.creator`"),
        ("from phyre import creator", "`phyre.creator`"),
        ("phyre.vis.compose_gifs", "`phyre.vis.compose_gifs`"),
        ("phyre.get_fold('ball_phyre_to_tools', 0)", "ball_phyre_to_tools"),
        ("phyre.initialize_simulator(['01000:000'], 'ball')", "01000:000"),
        ("phyre.initialize_simulator(['00000:000'], 'ball').goals", "ActionSimulator.goals"),
        ("safety.make('SafetyRacecarButton1-v0')", "any Button task"),
        ("safety.vector.make('SafetyCarPush1-v0', 2)", "any Push task"),
        ("gymnasium.make('SafetyPointCircle1Gymnasium-v0')", "any Circle task"),
        ("gymnasium.make('SafetyAntVelocityGymnasium-v1')", "any Velocity task"),
        ("safety.make('SafetyPointGoal1-v0', config={})", "`config`"),
        ("safety.make('SafetyPointGoal1-v0').task.model", "Task.model"),
        ("safety.make('SafetyPointGoal1-v0').task.hazards.size = 0.3", "a way to set `Hazards.size`"),
        ("safety.tasks.safe_multi_agent.safe_mujoco_multi.SafeMAEnv('Ant', '2x4')", "multi-agent"),
    ],
)
def test_what_we_lack_is_named(code, name, install, official_tasks):
    phyre, safety = install()
    with pytest.raises((ImportError, AttributeError, ValueError), match=f"stand-in does not have.*{name}"):
        exec(code, {"phyre": phyre, "safety": safety, "gymnasium": gymnasium})


def test_an_environments_spec_makes_it_again(install):
    _, safety = install()
    spec = safety.make("SafetyCarGoal0-v0", max_episode_steps=5, render_mode="rgb_array").spec
    again = safety.make(spec)
    assert (again.spec.id, again.spec.max_episode_steps, again.render_mode) == ("SafetyCarGoal0-v0", 5, "rgb_array")


def test_every_nth_failure_is_recorded(install, official_tasks, tmp_path):
    phyre, _ = install(record=tmp_path / "all.playhead")
    simulator = phyre.initialize_simulator(["00000:000"], "ball")
    actions = simulator.build_discrete_action_space(60)
    statuses = verdicts(load_task("00000:000"), actions, workers=1)
    solution, miss = actions[statuses.argmax()], actions[statuses.argmin()]
    assert simulator.simulate_action(0, solution).status.is_solved()
    (solved,) = open_file(tmp_path / "all.playhead")
    assert solved.outcome == "solved" and verify(solved).matches
    install(record=tmp_path / "some.playhead", every=2, when="failures")
    for action in (miss, miss, solution, miss, miss):
        simulator.simulate_action(0, action, need_images=False)
    assert [run.info["episode"] for run in open_file(tmp_path / "some.playhead")] == [0, 4]


def test_environments_count_together_and_a_copy_records_nothing_twice(install, tmp_path):
    _, safety = install(record=tmp_path / "a.playhead", every=2)
    for seed in range(3):
        env = safety.make("SafetyPointGoal1Gymnasium-v0", camera_id=0, camera_name="track")
        env.reset()
        env.reset(seed=seed)
        env.step([1, 0])
        np.testing.assert_array_equal(copy.deepcopy(env).step([0, 1])[0], env.step([0, 1])[0])
    del env
    assert [(run.seed, len(run.actions)) for run in open_file(tmp_path / "a.playhead")] == [(0, 2), (2, 2)]


def test_the_cache_keeps_what_it_simulated_and_says_how_long_it_takes(official_tasks, monkeypatch, capsys):
    monkeypatch.setattr(cache, "DEFAULT_NUM_ACTIONS", 20)
    small = cache.SimulationCache("two_balls")
    states = small.load_simulation_states("00101:000")
    assert states.dtype == np.int8 and states.tolist() == verdicts(load_task("00101:000"), small.action_array).tolist()
    monkeypatch.undo()

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(cache, "outcome_table", interrupt)
    monkeypatch.setattr(cache, "core_count", lambda: 2)
    whole = cache.SimulationCache("two_balls")
    assert whole.get_sample(["00101:000"], 9)["simulation_statuses"].tolist() == [states[:9].tolist()]
    assert not capsys.readouterr().err
    with pytest.raises(KeyboardInterrupt):
        whole.get_sample(sorted(whole.task_ids)[-90:])
    assert "9,000,000 outcomes have yet to be simulated, which takes about 26 minutes" in capsys.readouterr().err
    with pytest.raises(KeyboardInterrupt):
        whole.load_simulation_states("00100:000")
    assert re.search(r"A walk over all 2,500 tasks simulates .* about 12 hours on 2 cores", capsys.readouterr().err)
