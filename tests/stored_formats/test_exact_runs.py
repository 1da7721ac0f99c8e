"""Runs that release 1.0.0 made still replay bit for bit: every engine and robot, with branches and edits."""

import os
from pathlib import Path

import pytest
from playhead.sim import debug, open_file
from playhead.sim.phyre.specs import task_of

with open_file(Path(__file__).with_name("exact-runs-v1.playhead")) as recording:
    RUNS = list(recording)
# Those of Box2D's binding cannot: the solver's own tests have what holds for them.
REPLAYABLE = [run for run in RUNS if run.spec.simulator != "phyre" or task_of(run.spec).engine != "box2d"]


def changes_since(run, result):
    """What differs here that may change a run's last bits. Stacky's whole numbers depend on nothing."""
    if run.spec.simulator == "stacky":
        return []
    engine = task_of(run.spec).engine if run.spec.simulator == "phyre" else "mujoco"
    then, now = result.recorded_versions, result.current_versions
    names = ["machine"]
    if not os.environ.get("PLAYHEAD_PINNED_ENGINES"):  # tests/run pins them, so there an engine excuses nothing.
        names.append(engine)
    return [f"{name} {now.get(name)}, not {then[name]}" for name in names if now.get(name) != then[name]]


@pytest.mark.parametrize("run", REPLAYABLE, ids=lambda run: run.name)
def test_a_run_of_the_first_release_replays_exactly(run):
    result = debug.verify(run)
    if not result.matches and (changes := changes_since(run, result)):
        pytest.skip(
            f"It differs, as it may with {' and '.join(changes)}. {debug.describe_difference(result.difference)}"
        )
    assert (result.method, result.matches) == ("exact", True), result.text


def test_the_file_holds_frames_branches_and_edits_of_each_kind():
    assert len(RUNS) == 23 and all(len(run.frames) for run in RUNS)
    assert {run.spec.simulator for run in RUNS if run.parent_uid} == {"phyre", "stacky", "fading"}
    edits = {edit.kind for run in RUNS for edit in run.edits}
    assert edits == {"add_ball", "no_ball", "move_goal", "move_hazard", "move_vase"}
