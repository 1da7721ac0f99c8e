"""The one-file recorder for the original packages.

PLAYHEAD_PHYRE_PYTHON and PLAYHEAD_SAFETY_PYTHON name interpreters that have the real ones. Without them, it is tried
on stand-ins with the same surface.
"""

import ast
import os
import runpy
import subprocess
import sys
import types
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim.debug import verify
from playhead.sim.exchange.opening import open_file

EXAMPLE = Path(__file__).parents[3] / "examples" / "05_record_in_the_originals.py"


@pytest.fixture
def recorder(tmp_path):
    assert run_command(["export-recorder", "-o", str(tmp_path / "recorder.py")]) == 0
    return tmp_path / "recorder.py"


def test_it_is_python_37_and_needs_only_numpy(recorder):
    tree = ast.parse(recorder.read_text(), feature_version=(3, 7))
    imported = {name.name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names}
    imported |= {"." * node.level + node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names == {"numpy"}


def test_it_does_not_replace_a_users_file(recorder, refusal):
    assert run_command(["export-recorder", "-o", str(recorder)]) == 0
    recorder.write_text("mine")
    assert "--force" in refusal("export-recorder", "-o", recorder) and recorder.read_text() == "mine"


class PhyreStandIn:
    task_ids = ("nudge:001", "nudge:000")

    def simulate_action(self, task_index, action, *, need_images=True):
        return types.SimpleNamespace(status=0)

    def simulate_single(self, task_index, action):
        return self.simulate_action(task_index, action).status, None


def test_attempts(recorder, tmp_path, inspect):
    simulator = runpy.run_path(recorder)["record"](PhyreStandIn(), tmp_path / "out")
    simulator.simulate_action(1, np.float32([0, 0, 1]), need_images=False)
    simulator.simulate_single(0, [1, 1, 1])
    found = [(line["scene"], line["outcome"], line["recorded_outcome"]) for line in inspect(tmp_path / "out")]
    assert found == [("phyre/nudge:000", "invalid", "invalid"), ("phyre/nudge:001", "invalid", "invalid")]


class SafetyStandIn:
    """Our own physics behind the original's surface: six values a step, and a new model with named bodies a reset."""

    task_id = "SafetyPointGoal1-v0"
    task = None

    def __init__(self):
        self.inner = gymnasium.make("playhead/PointFadingEasy1-v0", fade_steps=0).unwrapped
        self.inner.keeps_runs = True

    def reset(self, *, seed=None):
        result = self.inner.reset(seed=seed)
        layout = self.inner._world.layout
        poses = {"agent": layout.robot, "goal": layout.goal, "vase0": layout.vases[0]}
        poses |= {f"hazard{at}": pose for at, pose in enumerate(layout.hazards)}
        bodies = "".join(
            f'<body name="{name}" pos="{x} {y} 0" euler="0 0 {np.degrees(yaw)}">'
            f'<geom name="{name}" size="1" rgba="0 0 0 {1 if name == "vase0" else 0.25}"/></body>'
            for name, (x, y, yaw) in poses.items()
        )
        model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{bodies}</worldbody></mujoco>")
        places = mujoco.MjData(model)
        mujoco.mj_forward(model, places)
        data = types.SimpleNamespace(body=places.body, qpos=self.inner.data.qpos, qvel=self.inner.data.qvel)
        self.task = types.SimpleNamespace(model=model, data=data)
        return result

    def step(self, action):
        observation, reward, terminated, truncated, info = self.inner.step(action)
        return observation, reward, info["cost"], terminated, truncated, info

    def close(self):
        pass


def test_an_unseeded_episode_replays(recorder, tmp_path):
    env = runpy.run_path(recorder)["record"](SafetyStandIn(), tmp_path / "out", every=2)
    played = []
    for seed in (1, None, None):
        env.reset(seed=seed)
        for _ in range(10):
            env.step([1.0, 0.5])
        played.append(env.inner.run)
    env.close()
    with open_file(tmp_path / "out") as recording:
        for ours, theirs in zip(recording, played[::2], strict=True):
            assert ours.seed == theirs.seed and np.array_equal(ours.rewards, theirs.rewards) and verify(ours).matches
            assert np.allclose(ours.frames["robot_xyz"], theirs.frames["robot_xyz"], atol=1e-6)


@pytest.mark.parametrize(("variable", "count"), [("PLAYHEAD_PHYRE_PYTHON", 20), ("PLAYHEAD_SAFETY_PYTHON", 1)])
def test_with_the_real_package(variable, count, tmp_path, request):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name an interpreter that has the original package")
    request.getfixturevalue("official_tasks")
    subprocess.run([sys.executable, EXAMPLE, os.environ[variable]], cwd=tmp_path, check=True)
    found = request.getfixturevalue("inspect")(tmp_path / "originals")
    assert len(found) == count and all(line.get("recorded_outcome") in (None, line["outcome"]) for line in found)
    assert all(line["steps"] == 200 for line in found if line["scene"].startswith("fading/"))
