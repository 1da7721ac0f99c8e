"""A branch of a hosted environment is what a plain loop gives, or else it is labelled or refused."""

import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from gyms.loops import hosted_steps, make_mine, plain_steps, random_actions
from places import ROOT
from playhead import sim
from playhead.app.cli import run_command
from playhead.sim import registry
from playhead.sim.core.run import APPROXIMATE, Edit
from playhead.sim.core.runner import Runner
from playhead.sim.gym import link
from playhead.sim.gym.live import CODE_CHANGED, NOT_AS_RECORDED, NOT_REPEATING

HOPPER_XML = Path(gymnasium.__file__).parent / "envs" / "mujoco" / "assets" / "hopper.xml"


def reopened(run, path="run.playhead"):
    """A run as another day finds it: in its file, with no guest running."""
    sim.write_recording(path, [run], force=True)
    link.close_all()
    with sim.open_file(path) as recording:
        return recording.load(0)


@pytest.mark.parametrize(("noise", "is_by_snapshot"), [("none", True), ("iterator", False), ("hidden", False)])
def test_branches_are_exact_through_wrappers_counters_and_random_streams(project, noise, is_by_snapshot):
    scene = registry.open_scene(f"gym/mine:wrapped,noise={noise}")
    first, second = (random_actions(scene.describe().action_space, 30, seed) for seed in (0, 1))
    runner = Runner.start(scene, 9)
    hosted_steps(runner, first)
    for frame in (23, 0, 10, 23):
        plain = plain_steps(make_mine("wrapped", 9, noise=noise), 9, first[:frame] + second)
        branch = Runner.branch(scene, runner.run, frame)
        assert hosted_steps(branch, second) == plain[frame:]
        assert (branch.run.labels, branch.run.outcome, scene.forks_by_snapshot) == ((), "truncated", is_by_snapshot)
    stored = reopened(branch.run)
    assert sim.first_difference(sim.branch(stored, 26), stored) is None and sim.verify(stored).matches


def test_an_environment_that_does_not_repeat_itself_is_found_out(project, capsys):
    run = sim.play("gym/mine:lab/Walk-v0,noise=unseeded", "random")
    assert sim.branch(run, 5, "random").labels == (NOT_REPEATING,)  # Its noise starts only after this frame.
    late = sim.branch(run, 20, "random")
    assert late.labels == (APPROXIMATE, NOT_REPEATING)
    assert np.array_equal(late.frames["obs"][:21], run.frames["obs"][:21])
    assert 12 < sim.verify(run).difference.frame < 16
    sim.write_recording("run.playhead", [run])
    assert run_command(["branch", "run.playhead", "--run", "0", "--at", "5"]) == 0
    assert NOT_REPEATING in capsys.readouterr().out


def test_changed_code_is_labelled_and_the_file_outranks_the_replay(project):
    stored = reopened(sim.play("gym/mine:lab/Walk-v0", "random"))
    Path("mine.py").write_text(Path("mine.py").read_text().replace("0.1 * streams", "0.25 * streams"))
    branch = sim.branch(stored, 8)
    assert branch.labels == (APPROXIMATE, NOT_AS_RECORDED, CODE_CHANGED)
    assert sim.first_difference(branch, stored).frame == 9


def push_for_three_steps(env, step):
    env.data.xfrc_applied[1, :3] = (200, 0, 50) if 12 <= step < 15 else 0


def weaken(env, step):
    env.model.actuator_gainprm[2, 0] *= 0.5 if step == 12 else 1


def make_slippery(env, step):
    env.model.geom_friction[:, 0] *= 0.1 if step == 12 else 1


def make_heavy(env, step):
    if step == 12:
        env.model.body_mass[1] *= 3
        env.model.body_inertia[1] *= 3
        mujoco.mj_setConst(env.model, mujoco.MjData(env.model))


@pytest.mark.parametrize(
    ("edit", "by_hand"),
    [
        (Edit("push", (1, 200, 0, 50, 3)), push_for_three_steps),
        (Edit("scale_actuator", (2, 0.5)), weaken),
        (Edit("scale_friction", (-1, 0.1)), make_slippery),
        (Edit("scale_mass", (1, 3)), make_heavy),
    ],
)
def test_an_edit_acts_as_by_hand_and_a_restore_undoes_it(edit, by_hand):
    """Ant's reward reads positions that are left over from the step before, so its joints are not all of its state."""
    scene = registry.open_scene("gym/Ant-v5")
    actions = random_actions(scene.describe().action_space, 35)
    runner = Runner.start(scene, 1)
    unedited = hosted_steps(runner, actions)
    assert unedited == plain_steps(gymnasium.make("Ant-v5"), 1, actions)
    edited = Runner.branch(scene, runner.run, 12)
    edited.edit(edit)
    steps = hosted_steps(edited, actions[12:])
    assert steps != unedited[12:] and scene.forks_by_snapshot
    assert hosted_steps(Runner.branch(scene, edited.run, 13), actions[13:]) == steps[1:]
    assert hosted_steps(Runner.branch(scene, runner.run, 12), actions[12:]) == unedited[12:]
    assert sim.verify(edited.run, scene=scene).matches
    # Ant observes outside forces as they were during the step, so the plain loop sees the same.
    assert steps == plain_steps(gymnasium.make("Ant-v5"), 1, actions, by_hand)[12:]
    with pytest.raises(sim.InputError, match="is 99"):
        Runner.branch(scene, runner.run, 3).edit(Edit(edit.kind, (99, *edit.values[1:])))


def test_a_model_of_ones_own_is_found_in_ones_folder_and_must_not_change(project):
    """The wall is in a file that the model includes, and the run never touches it."""
    wall = '<mujoco><worldbody><geom type="box" size=".1 1 1" pos="{} 0 1"/></worldbody></mujoco>'
    Path("wall.xml").write_text(wall.format(5))
    text = HOPPER_XML.read_text().replace("<actuator>", '<include file="wall.xml"/><actuator>')
    Path("hopper.xml").write_text(text.replace('gear="200.0"', 'gear="90"'))
    scene = registry.open_scene("gym/Hopper-v5,xml_file=hopper.xml")
    actions = random_actions(scene.describe().action_space, 15)
    runner = Runner.start(scene, 0)
    assert hosted_steps(runner, actions) == plain_steps(
        gymnasium.make("Hopper-v5", xml_file="./hopper.xml"), 0, actions
    )

    stored = reopened(runner.run)
    Path("wall.xml").write_text(wall.format(6))
    Path("hopper.xml").write_text(Path("hopper.xml").read_text(), newline="\r\n")  # As git leaves it on Windows.
    assert sim.branch(stored, 10).labels == (APPROXIMATE, NOT_AS_RECORDED)
    Path("hopper.xml").write_text(text)
    with pytest.raises(sim.InputError, match=r"hopper\.xml has changed"):
        sim.branch(stored, 10)
    Path("hopper.xml").unlink()  # Gymnasium has one of that name.
    with pytest.raises(sim.InputError, match="is gone"):
        sim.branch(stored, 10)


def check_against_plain_loops(*arguments):
    command = [sys.executable, ROOT / "benchmarks" / "gym_parity.py", "--steps", "25", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "snapshot" in done.stdout, done.stdout + done.stderr


def test_a_task_of_dm_control():
    pytest.importorskip("shimmy")
    check_against_plain_loops("dm_control/walker-walk-v0")


def test_the_real_safety_gymnasium():
    python = os.environ.get("PLAYHEAD_SAFETY_PYTHON")
    if not python:
        pytest.skip("PLAYHEAD_SAFETY_PYTHON does not name a Python that has safety-gymnasium")
    check_against_plain_loops("SafetyPointCircle1-v0", "--safety-python", python)
