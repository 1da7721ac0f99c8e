import time

import numpy as np
import pytest
from playhead.app.state import annotations
from playhead.app.state.pilot import Pilot
from playhead.app.state.viewer import Workspace
from playhead.sim import debug, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import Marker
from playhead.sim.recordings.recording import Recording


def started(address):
    workspace = Workspace(Recording())
    workspace.start(registry.resolve(address), 3)
    return workspace, Pilot(workspace)


def stacked(*actions):
    workspace, pilot = started("stacky/random")
    for action in actions:
        pilot.act(action)
        workspace.playback.seek_end()
    return workspace, pilot


def test_acting_in_the_past_branches_and_overwrites_nothing():
    workspace, pilot = stacked((0, 0), (1, 1), (2, 2))
    parent = workspace.run
    workspace.playback.seek(1)
    pilot.act((4, 4))
    assert parent.actions.tolist() == [[0, 0], [1, 1], [2, 2]]
    assert workspace.run.actions.tolist() == [[0, 0], [4, 4]]
    assert [each.parent for each in workspace.recording.family(parent.uid)] == [None, 0]


def test_tries_from_one_frame_are_siblings():
    workspace, pilot = stacked((0, 0), (1, 1))
    for x in range(3):
        pilot.act((x, 4), frame=1)
    assert [each.parent for each in workspace.recording.family(workspace.run.uid)] == [None, 0, 0, 0]


def test_a_bad_action_leaves_no_branch_and_the_run_goes_on_exactly():
    workspace, pilot = stacked((0, 0), (1, 1))
    with pytest.raises(InputError):
        pilot.act((9, 9), frame=1)
    pilot.act((2, 2), frame=2)
    assert len(workspace.recording) == 1
    assert debug.verify(workspace.run).matches


def test_going_back_to_an_unfinished_run_continues_it_exactly():
    workspace, pilot = stacked((0, 0), (1, 1))
    first = workspace.run
    pilot.act((3, 3), frame=0)
    workspace.show(first)
    pilot.act((2, 2), frame=2)
    assert workspace.run is first
    assert debug.verify(first).matches


def test_undo_and_redo_cover_branches_deletions_names_and_bookmarks():
    workspace, pilot = stacked((0, 0), (1, 1))
    parent = workspace.run
    pilot.act((3, 3), frame=1)
    branch = workspace.run
    annotations.rename(workspace, branch, "better")
    annotations.set_marker(workspace, branch, Marker(1, "bookmark", "here"))
    annotations.delete_run(workspace, branch)
    assert (workspace.run, len(workspace.recording)) == (parent, 1)
    workspace.history.undo()
    assert (workspace.run, workspace.recording.summary(1).name, len(branch.markers)) == (branch, "better", 1)
    for _ in range(3):
        workspace.history.undo()
    assert (workspace.run, len(workspace.recording), branch.name, branch.markers) == (parent, 1, "", [])
    for _ in range(3):
        workspace.history.redo()
    assert (workspace.run, workspace.recording.summary(1).name) == (branch, "better")


def test_driving_keeps_to_real_time_and_ends_at_a_pause():
    workspace, pilot = started("fading/point-easy0")
    pilot.drive(lambda: np.array([1.0, 0.0]))
    while workspace.playback.position < 50:
        pilot.update(0.02)
    assert workspace.run.last_frame in (50, 51)
    workspace.playback.pause()
    pilot.update(1.0)
    assert not pilot.is_driving
    assert workspace.run.last_frame in (50, 51)


def test_an_agent_plays_on_from_the_playhead_in_a_branch():
    workspace, pilot = stacked((0, 0), (1, 1), (2, 2))
    workspace.playback.seek(2)
    pilot.hand_to("random")
    while pilot.agents:
        pilot.update(0.0)
        time.sleep(0.01)
    run = workspace.run
    assert (run.agent, run.branch_frame, run.outcome) == ("random", 2, "terminated")
    assert workspace.recording.summary(1).steps == len(run.steps) == workspace.playback.last_frame
    assert debug.verify(run).matches
