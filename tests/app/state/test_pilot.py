import time

import numpy as np
import pytest
from playhead.app.state import annotations
from playhead.app.state.pilot import Pilot
from playhead.app.state.viewer import Viewer
from playhead.sim import debug, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import Marker
from playhead.sim.recordings.editable import EditableRecording


def started(address):
    viewer = Viewer(EditableRecording())
    viewer.start(registry.resolve(address), 3)
    return viewer, Pilot(viewer)


def stacked(*actions):
    viewer, pilot = started("stacky/random")
    for action in actions:
        pilot.act(action)
        viewer.playback.seek_end()
    return viewer, pilot


def test_acting_in_the_past_branches_and_overwrites_nothing():
    viewer, pilot = stacked((0, 0), (1, 1), (2, 2))
    parent = viewer.run
    viewer.playback.seek(1)
    pilot.act((4, 4))
    assert parent.actions.tolist() == [[0, 0], [1, 1], [2, 2]]
    assert viewer.run.actions.tolist() == [[0, 0], [4, 4]]
    assert [each.parent for each in viewer.recording.family(parent.uid)] == [None, 0]


def test_tries_from_one_frame_are_siblings():
    viewer, pilot = stacked((0, 0), (1, 1))
    for x in range(3):
        pilot.act((x, 4), frame=1)
    assert [each.parent for each in viewer.recording.family(viewer.run.uid)] == [None, 0, 0, 0]


def test_a_bad_action_leaves_no_branch_and_the_run_goes_on_exactly():
    viewer, pilot = stacked((0, 0), (1, 1))
    with pytest.raises(InputError):
        pilot.act((9, 9), frame=1)
    pilot.act((2, 2), frame=2)
    assert len(viewer.recording) == 1
    assert debug.verify(viewer.run).matches


def test_going_back_to_an_unfinished_run_continues_it_exactly():
    viewer, pilot = stacked((0, 0), (1, 1))
    first = viewer.run
    pilot.act((3, 3), frame=0)
    viewer.show(first)
    pilot.act((2, 2), frame=2)
    assert viewer.run is first
    assert debug.verify(first).matches


def test_undo_and_redo_cover_branches_deletions_names_and_bookmarks():
    viewer, pilot = stacked((0, 0), (1, 1))
    parent = viewer.run
    pilot.act((3, 3), frame=1)
    branch = viewer.run
    annotations.rename(viewer, branch, "better")
    annotations.set_marker(viewer, branch, Marker(1, "bookmark", "here"))
    annotations.delete_run(viewer, branch)
    assert (viewer.run, len(viewer.recording)) == (parent, 1)
    viewer.history.undo()
    assert (viewer.run, viewer.recording.summary(1).name, len(branch.markers)) == (branch, "better", 1)
    for _ in range(3):
        viewer.history.undo()
    assert (viewer.run, len(viewer.recording), branch.name, branch.markers) == (parent, 1, "", [])
    for _ in range(3):
        viewer.history.redo()
    assert (viewer.run, viewer.recording.summary(1).name) == (branch, "better")


def test_driving_keeps_to_real_time_and_ends_at_a_pause():
    viewer, pilot = started("fading/point-easy0")
    pilot.drive(lambda: np.array([1.0, 0.0]))
    while viewer.playback.position < 50:
        pilot.update(0.02)
    assert viewer.run.last_frame in (50, 51)
    viewer.playback.pause()
    pilot.update(1.0)
    assert not pilot.is_driving
    assert viewer.run.last_frame in (50, 51)


def test_an_agent_plays_on_from_the_playhead_in_a_branch():
    viewer, pilot = stacked((0, 0), (1, 1), (2, 2))
    viewer.playback.seek(2)
    pilot.hand_to("random")
    while pilot.agents:
        pilot.update(0.0)
        time.sleep(0.01)
    run = viewer.run
    assert (run.agent, run.branch_frame, run.outcome) == ("random", 2, "terminated")
    assert viewer.recording.summary(1).steps == len(run.steps) == viewer.playback.last_frame
    assert debug.verify(run).matches
