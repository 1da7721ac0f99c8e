"""Confirming runs on the real Safety-Gymnasium, whose interpreter PLAYHEAD_SAFETY_PYTHON names."""

import json
import os

import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim import open_file, play, registry, write_recording
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.debug import branch
from playhead.sim.debug.confirming import compare_failures, confirming, original_for
from playhead.sim.policies.playing import play_on

PYTHON = os.environ.get("PLAYHEAD_SAFETY_PYTHON", "")
needs_original = pytest.mark.skipif(not PYTHON, reason="needs a Python that has safety-gymnasium")
HAZARD_AHEAD = json.dumps({"robot": [0.2, -1, 1.5], "goal": [0.3, 0.6], "hazards": [[0.25, -0.4]]})


def short_run(address, agent, steps, seed=0):
    scene = registry.open_scene(address)
    return play_on(scene, Runner.start(scene, seed, agent, limit=steps).run, agent)


@needs_original
def test_a_given_layout_is_placed_there_and_its_failure_confirmed(tmp_path, capsys):
    (tmp_path / "ahead.py").write_text("def act(observation):\n    return [1.0, 0.0]\n")
    agent, path = f"{tmp_path / 'ahead.py'}:act", tmp_path / "find.playhead"
    ours = short_run(f"fading/point-goal1,layout={HAZARD_AHEAD}", agent, 130, seed=4)
    write_recording(path, [ours])
    assert run_command(["confirm", str(path), "--python", PYTHON]) == 2
    assert "--agent" in capsys.readouterr().err
    assert run_command(["confirm", str(path), "--agent", agent, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["confirmed"], result["runs"], result["parts_at"]) == (True, [0, 1], None)
    assert result["costs"] == [ours.total_cost] * 2 and ours.total_cost > 0
    with open_file(path) as recording:
        theirs = recording.load(1)
    assert theirs.versions["mujoco"] != ours.versions["mujoco"] and theirs.spec == ours.spec
    assert ours.frames["goal_met"].any()
    np.testing.assert_allclose(theirs.frames["goal_xy"][-1], ours.frames["goal_xy"][-1], atol=1e-5)


@needs_original
def test_a_fading_lidar_fades_there_too():
    ours = short_run("fading/car-easy1,lidar=fading,fade_steps=10", "memory", 15, seed=1)
    theirs = finish(confirming(ours, PYTHON)).run
    goal = registry.build(ours.spec).world.slices["goal_lidar"]
    np.testing.assert_allclose(theirs.frames["obs"][:, goal], ours.frames["obs"][:, goal], atol=0.02)
    assert theirs.frames["obs"][0, goal].any() and not theirs.frames["obs"][-1, goal].any()


class Counter:
    def reset(self, seed):
        self.steps = 0

    def __call__(self, observation):
        self.steps += 1
        return [self.steps / 8, 0.0]


@needs_original
def test_a_memory_is_wiped_there_too():
    ours = branch(short_run("fading/point-goal0", "random", 4), 0, Counter)
    wiped = branch(ours, 2, Counter, wipe_memory=True)
    theirs = finish(confirming(wiped, PYTHON, Counter)).run
    assert (8 * theirs.actions[:, 0]).tolist() == [1, 2, 1, 2] and theirs.memory_wipes == [2]


def test_a_failure_of_the_same_kind_at_another_moment_confirms_nothing():
    scene = registry.open_scene(f"fading/point-goal1,layout={HAZARD_AHEAD}")

    def driven_after(wait_steps):
        runner = Runner.start(scene, 0)
        for throttle in [0] * wait_steps + [1] * 60:
            runner.act([throttle, 0])
        return runner.run

    ours = driven_after(0)
    entry = int(np.flatnonzero(ours.costs)[0]) + 1
    assert compare_failures(scene, ours, driven_after(3))[0] is True
    is_confirmed, verdict = compare_failures(scene, ours, driven_after(80))
    assert is_confirmed is False and f"at another moment, from frame {entry + 80}" in verdict


def test_what_the_original_cannot_be_given_is_refused():
    runner = Runner.start(registry.open_scene("fading/point-goal1"), 0)
    runner.act([1, 0])
    runner.edit(Edit("move_hazard", (0, 0.0, 0.0)))
    with pytest.raises(InputError, match=r"edited at frame 1 \(move_hazard\)"):
        original_for(runner.run)
    blinded = branch(short_run("fading/point-goal1", "reactive", 3), 1, edit="set goal_lidar to 0")
    with pytest.raises(InputError, match="changed what this run's agent saw"):
        original_for(blinded)
    with pytest.raises(InputError, match="Goal or Fading"):
        original_for(play("stacky/random", "random"))


def test_it_asks_for_the_interpreter(tmp_path, refusal, own_home):
    write_recording(tmp_path / "run.playhead", [short_run("fading/point-goal0", "random", 2)])
    assert "--python PATH" in refusal("confirm", tmp_path / "run.playhead")
