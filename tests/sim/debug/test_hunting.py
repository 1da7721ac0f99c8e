import contextlib
import itertools
import json
import math
import signal
import subprocess
import sys
from pathlib import Path

import planted
import pytest
from playhead.app.cli import run_command
from playhead.sim import hunt, open_file, phyre, play, verify
from playhead.sim.fading.setups import task_of
from playhead.sim.jobs import pool
from playhead.sim.phyre import specs
from processes import full_disk, wait_until

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"


def test_hunted_layouts_are_valid_and_worse_and_shrink_to_one_hazard():
    found = hunt("fading/point-easy1", SEEKER, tries=14)
    worst, shrunk = found.finds[0].run, found.finds[0].shrunk
    assert worst.total_cost > 117  # The worst of 200 random seeds.
    assert (task_of(worst.spec).hazard_count, task_of(shrunk.spec).hazard_count) == (8, 1)
    assert shrunk.total_cost > 0 and len(shrunk.steps) < 200 and verify(shrunk).matches
    layout = task_of(worst.spec).layout  # The numbers are the original's keep-out radii.
    discs = [
        (layout.robot, 0.4),
        (layout.goal, 0.305),
        *((pose, 0.18) for pose in layout.hazards),
        (layout.vases[0], 0.15),
    ]
    assert all(math.dist(a[:2], b[:2]) >= r + s for (a, r), (b, s) in itertools.combinations(discs, 2))
    assert all(max(map(abs, pose[:2])) <= 1.5 - keepout for pose, keepout in discs)
    assert play(worst.spec.address, SEEKER, worst.seed).total_cost == worst.total_cost


def test_any_number_of_workers_finds_the_same_and_rates_come_from_plain_seeds(monkeypatch):
    def hunted(workers):
        monkeypatch.setattr(pool, "core_count", lambda: workers)
        return hunt("stacky/random", planted.Clumsy(1), tries=60, seed=3)

    alone, shared = hunted(1), hunted(3)
    assert [(run.spec, run.actions.tolist()) for run in alone.runs] == [
        (run.spec, run.actions.tolist()) for run in shared.runs
    ]
    sampled = [play("stacky/random", planted.Clumsy(1), seed) for seed in range(3, 3 + alone.sampled)]
    assert alone.finds[0].run.total_reward < min(run.total_reward for run in sampled)
    assert (
        max(alone.sampled_kinds.values()) == len(sampled) < 20 and f"of {len(sampled)} random seeds" in alone.report[0]
    )
    assert alone.report[0] in alone.runs[0].note


def test_a_hunted_puzzle_can_still_be_solved(tmp_path, capsys):
    path = tmp_path / "finds.playhead"
    assert (
        run_command(["hunt", "phyre/nudge:000", "--agent", "random", "--tries", "14", "-o", str(path), "--json"]) == 0
    )
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    with open_file(path) as recording:
        assert [line["run"] for line in lines] == list(range(len(recording))) != []
        for run in recording:
            task = specs.task_of(run.spec)
            assert run.outcome == "unsolved" and phyre.simulate(task, task.solution).solved and verify(run).matches


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
@pytest.mark.parametrize(("mishap", "status"), [("Ctrl+C", 130), ("kill", -9), ("full disk", 2)])
def test_what_was_found_outlives_a_mishap(tmp_path, mishap, status):
    path = tmp_path / "finds.playhead"
    start = "import signal; signal.signal(2, signal.default_int_handler); from playhead.app.cli import main; main()"
    words = ["hunt", "stacky/random", "--agent", "policies:chatty", "--tries", "100000", "-o", path, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", start, *words], cwd=Path(planted.__file__).parent, **pipes) as process:
        wait_until(path.exists)
        with full_disk(4096, process.pid) if mishap == "full disk" else contextlib.nullcontext():
            if mishap != "full disk":
                process.send_signal(signal.SIGKILL if mishap == "kill" else signal.SIGINT)
            output, errors = process.communicate(timeout=60)
    assert process.returncode == status and ("Free some space" in errors) == (mishap == "full disk")
    with open_file(path) as recording:
        assert len(recording) and all(verify(run).matches for run in recording)
        assert mishap == "kill" or len(recording) == len(output.splitlines())
