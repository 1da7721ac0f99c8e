import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from add_ons import with_lander

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("[0-9][0-9]_*.py")), ids=lambda path: path.stem)
def test_example_runs(example, tmp_path):
    if "import torch" in example.read_text(encoding="utf-8") and not importlib.util.find_spec("torch"):
        pytest.skip("needs the train extra")
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, example], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()


def test_a_fourth_simulator_gets_runs_branches_experiments_recordings_and_video(tmp_path):
    environment = os.environ | with_lander(tmp_path)

    def playhead(line):
        command = [sys.executable, "-m", "playhead.app", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(each) for each in done.stdout.splitlines()] if "--json" in line else done.stdout

    (crash,) = playhead("run lander/moon --agent random -o moon.playhead --json")
    (rescue,) = playhead("branch moon.playhead --run 0 --at 10 --agent best --json")
    assert (crash["outcome"], rescue["outcome"], rescue["parent"]) == ("unsolved", "solved", 0)
    assert playhead("diff moon.playhead 0 1 --json")[0]["first_difference"] == 11
    assert [line["ok"] for line in playhead("verify moon.playhead --json")] == [True, True]

    (answer,) = playhead("whatif moon.playhead --run 0 --json")
    found = playhead("hunt lander/moon --agent random --tries 3 -o worst.playhead --json")
    assert answer["kind"] == crash["failure"] == found[0]["failure"] == "crash"
    assert playhead("inspect moon.playhead --json")[answer["fix_run"]]["outcome"] == "solved"
    check = "from playhead.sim import plugin; print(len(plugin.check_contract('lander/moon')))"
    assert subprocess.check_output([sys.executable, "-c", check], env=environment, text=True).strip() == "9"

    playhead("render moon.playhead --run 1 --size 160x90 -o moon.mp4")
    with av.open(tmp_path / "moon.mp4") as video:
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    hull_rows = [
        np.nonzero((each[..., 0] > 170) & (each[..., 2] < 130))[0].mean() for each in (pictures[0], pictures[-1])
    ]
    assert hull_rows[0] < 35 < 70 < hull_rows[1]


def test_the_cases_run_under_pytest():
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", EXAMPLES / "cases"], capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
