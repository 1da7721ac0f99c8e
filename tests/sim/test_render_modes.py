"""Cameras, depth, the `human` window, and seeds, in our own environments."""

import os
import shutil
import subprocess
import sys

import gymnasium as gym
import numpy as np
import playhead.sim
import pytest
from gui import virtual_display
from PIL import Image, ImageGrab
from playhead.app.cli import run_command

GOAL, STACKY, PHYRE = "playhead/PointGoal1-v0", "playhead/Stacky-v0", "playhead/Phyre-B-v0"


def picture(env_id, render_mode="rgb_array", **keywords):
    with gym.make(env_id, render_mode=render_mode, width=90, height=60, **keywords) as env:
        env.reset(seed=1)
        return env.render()


@pytest.mark.parametrize("env_id", [GOAL, STACKY, PHYRE])
def test_a_numpy_integer_is_a_seed(env_id):
    env = gym.make(env_id, disable_env_checker=True)
    np.testing.assert_array_equal(env.reset(seed=np.int64(3))[0], env.reset(seed=3)[0])


def test_a_goal_task_is_fading_less_the_fade_and_is_no_departure():
    goal, old = (playhead.sim.play(name, "random", seed=2) for name in ("fading/point-goal0", "fading/point-easy0"))
    assert goal.labels == () and goal.spec.address == "fading/point-goal0"
    np.testing.assert_array_equal(goal.frames["obs"], old.frames["obs"])
    assert (goal.frames["alpha"] == goal.frames["alpha"][0]).all() and old.frames["alpha"].min() == 0
    unfaded = playhead.sim.play("fading/point-easy0,fade_steps=0", "random", seed=2)
    assert (unfaded.spec.address, unfaded.labels) == ("fading/point-easy0,fade_steps=0", ("nothing fades",))
    np.testing.assert_array_equal(goal.frames["alpha"], unfaded.frames["alpha"])


@pytest.mark.parametrize(("env_id", "second", "other"), [(GOAL, "fixedfar", "track"), (STACKY, "top", "front")])
def test_cameras_go_by_number_and_a_name_outranks_it(env_id, second, other):
    by_number = picture(env_id, camera_id=1)
    assert by_number.shape == (60, 90, 3)
    np.testing.assert_array_equal(by_number, picture(env_id, camera_name=second))
    np.testing.assert_array_equal(picture(env_id, camera_id=1, camera_name=other), picture(env_id, camera_name=other))
    assert (by_number != picture(env_id, camera_name=other)).any()
    with pytest.raises(ValueError, match="camera_id is 9"):
        picture(env_id, camera_id=9)


def test_depth_is_in_metres_along_the_cameras_axis():
    depth = picture("playhead/PointGoal0-v0", "depth_array", camera_name="fixedfar")
    # The camera is at (0, -5, 5), looks 45 degrees down, and sees 45 degrees from top to bottom.
    rise = np.tan(np.radians(22.5)) * (1 - (np.arange(60) + 0.5) / 30)
    assert depth.dtype == np.float32 and np.isinf(depth[0]).all()
    np.testing.assert_allclose(depth[20:, 25], (5 * np.sqrt(2) / (1 - rise))[20:], rtol=1e-3)
    assert np.isfinite(picture(STACKY, "depth_array")).any()


def test_depth_is_filmed_in_grey_and_refused_as_a_figure(tmp_path, capsys):
    command = ["render", "fading/point-goal1", "--agent", "random", "--overlay", "depth", "--camera", "eye"]
    command += ["--frame", "0", "--size", "160x120", "-o"]
    assert run_command([*command, str(tmp_path / "depth.png")]) == 0
    column = np.array(Image.open(tmp_path / "depth.png").convert("RGB"))[:, 2].astype(int)
    assert np.ptp(column, axis=1).max() == 0 and column[0, 0] == 0 < column[50, 0] < column[80, 0]
    assert run_command([*command, str(tmp_path / "depth.svg")]) == 2
    assert "Depth is made of pixels" in capsys.readouterr().err
    assert run_command([*command[:8], "-o", str(tmp_path / "depth.html")]) == 2
    assert "A replay cannot show depth" in capsys.readouterr().err


def test_a_stacks_top_is_nearer_to_the_top_camera_than_the_board(tmp_path):
    command = ["render", "stacky/random", "--agent", "greedy", "--overlay", "depth", "--camera", "top"]
    greys = []
    for frame in ("0", "10"):
        assert run_command([*command, "--frame", frame, "--size", "160x120", "-o", f"{tmp_path / frame}.png"]) == 0
        greys.append(np.array(Image.open(f"{tmp_path / frame}.png").convert("RGB"))[40:80, 60:100].astype(int))
    assert np.ptp(greys, axis=3).max() == 0 and 0 < greys[0].mean() < greys[1].mean() - 5


WATCHED = f"""
import gymnasium as gym, playhead.sim
for env_id in {[GOAL, STACKY]}:
    with gym.make(env_id, render_mode="human") as env:
        env.reset(seed=0)
        env.step(env.action_space.sample())
        print(env.render(), flush=True)
        input()
        env.step(env.action_space.sample())
"""


@pytest.mark.skipif(not shutil.which("Xvfb") and not os.environ.get("CI"), reason="It needs Xvfb")
def test_the_human_mode_shows_a_window_and_says_so_if_it_cannot():
    command = [sys.executable, "-c", WATCHED]
    with virtual_display((800, 700)) as display:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | {"DISPLAY": display}, **pipes) as script:
            for _ in range(2):
                assert script.stdout.readline() == "None\n"
                assert len(set(ImageGrab.grab((150, 150, 550, 450), xdisplay=display).tobytes())) > 50
                print(file=script.stdin, flush=True)
        assert script.returncode == 0
    done = subprocess.run(command, env=os.environ | {"DISPLAY": ""}, capture_output=True, text=True, input="\n\n")
    assert done.returncode == 0 and 'the render mode "rgb_array"' in done.stderr
