"""The solver's properties under bounds checking, its cache, and runs that the Box2D bindings stored."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from phyre_tasks import KNOCK, attempt, shelf
from places import STORED_FORMATS
from playhead.sim import debug, open_file, registry
from playhead.sim.core.columns import Columns
from playhead.sim.core.run import APPROXIMATE, REPLAY_DIFFERS
from playhead.sim.core.runner import Runner, fill_frames
from playhead.sim.phyre.learning import store
from playhead.sim.phyre.specs import task_of
from playhead.sim.phyre.world.attempt import contacts_of
from playhead.sim.phyre.world.engines.solver import loading

BINDING = {"box2d": "2.3.10"}


@pytest.mark.timeout(900)  # It compiles the solver a second time.
def test_properties_hold_with_bounds_checked():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        Path(__file__).with_name("properties.py"),
    ]
    done = subprocess.run(command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_our_own_puzzles_and_a_first_frame_never_import_numba():
    code = """
import sys
from playhead.sim import phyre, registry
task = phyre.load_task("nudge:000")
assert phyre.frames(phyre.simulate(task, task.solution)).any()
scene = registry.open_scene("phyre/nudge:000,engine=box2d")
scene.reset(0), scene.observe()
print("numba" in sys.modules)
"""
    assert python(code).communicate() == ("False\n", "")


def test_other_processes_load_it_from_the_cache_in_silence():
    loading.program()
    code = """
from playhead.sim.phyre.world.engines.solver.loading import program
print(sum(len(function.stats.cache_misses) for function in program()))
"""
    assert [process.communicate() for process in (python(code), python(code))] == [("0\n", "")] * 2


def test_a_read_only_install_caches_in_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).is_relative_to(tmp_path))
    assert loading._cache_folder().parent == tmp_path / "cache"


def test_verdicts_that_the_binding_cached_are_not_reused(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    task = shelf("box2d")
    with monkeypatch.context() as patch:
        patch.setattr(store, "library_versions", lambda: BINDING)
        store.write_rows([(task, np.ones(5))])
        assert store.known_counts([task]) == [5]
    assert len(store.read_rows([task])[0]) == 0


def stored_by_the_binding():
    with open_file(STORED_FORMATS / "exact-runs-v1.playhead") as recording:
        return [run for run in recording if run.spec.simulator == "phyre" and task_of(run.spec).engine == "box2d"]


def test_runs_of_the_binding_open_whole_and_verify_names_the_change():
    results = [debug.verify(run) for run in stored_by_the_binding()]
    differing = [result.text for result in results if not result.matches]
    assert differing and all("engine has changed from the binding box2d 2.3.10" in text for text in differing)


def test_their_branches_are_approximate_and_new_ones_are_not():
    old = stored_by_the_binding()[0]
    branch = Runner.branch(registry.build(old.spec), old, 20).run
    assert APPROXIMATE in branch.labels and branch.parent_uid == old.uid
    scene, new = attempt(shelf("box2d"), KNOCK)
    assert APPROXIMATE not in Runner.branch(scene, new, 20).run.labels


def test_a_verdict_that_was_stored_without_frames_stands():
    scene, run = attempt(shelf("box2d"), KNOCK)
    assert run.outcome == "solved"
    old = replace(run, frames=Columns(), steps=Columns(run.steps.arrays()), outcome="unsolved", versions=BINDING)
    old.rewards[:] = 0
    fill_frames(scene, old)
    assert (old.outcome, old.total_reward, old.labels) == ("unsolved", 0, (REPLAY_DIFFERS,))
    assert "its replay is solved. The engine has changed" in old.markers[0].text


def test_contacts_follow_the_stored_frames_where_the_replay_parts():
    task = shelf("box2d")
    (_, shown), (_, other) = attempt(task, KNOCK), attempt(task, (132, 160, 10))
    old = replace(shown, steps=other.steps, versions=BINDING)  # Its action no longer gives its frames.

    def first_touches(run):
        return {(a, b): frame for frame, a, b in contacts_of(task, run)[::-1, :3].tolist()}

    assert first_touches(old) == first_touches(shown)
    assert contacts_of(task, old)[:, 3].max() == pytest.approx(contacts_of(task, shown)[:, 3].max(), abs=0.1)
    assert contacts_of(task, other)[:, 3].max() != pytest.approx(contacts_of(task, shown)[:, 3].max(), abs=0.1)
