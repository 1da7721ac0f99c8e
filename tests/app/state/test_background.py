"""Saving, and simulating missing frames, away from the window's thread."""

import dataclasses
import sys
import threading

import numpy as np
import pytest
from playhead.app.state import annotations, viewer as viewer_module
from playhead.app.state.settings import Settings
from playhead.app.state.workbench import Workbench
from playhead.sim import debug, registry
from playhead.sim.core.columns import Columns
from playhead.sim.core.errors import InputError
from playhead.sim.exchange.opening import open_editable
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.policies.playing import play
from playhead.sim.recordings.editable import EditableRecording
from playhead.sim.recordings.writer import write_recording


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path / "home"))
    return Workbench(Settings(), print)


def held_up(monkeypatch, owner, name):
    """Makes a function wait for the event that this returns. Called in the test's own thread, it would fail."""
    gate, function = threading.Event(), getattr(owner, name)

    def waiting(*args):
        assert threading.current_thread() is not threading.main_thread()
        assert gate.wait(60)
        return function(*args)

    monkeypatch.setattr(owner, name, waiting)
    return gate


def contents(recording):
    return {run.uid: (run.name, run.actions.tolist(), len(run.frames)) for run in recording}


def saved(bench, recording, path=None):
    bench.documents.save(recording, path, lambda: None)
    bench.documents.saves.poll(waits=True)
    return contents(open_editable(recording.path))


@pytest.mark.parametrize("to", [None, "other.playhead"])
def test_what_changes_during_a_save_stays_unsaved_and_the_next_save_has_it(bench, tmp_path, monkeypatch, to):
    write_recording(tmp_path / "a.playhead", [play("stacky/random", "random", seed) for seed in range(4)])
    recording, viewer = bench.documents.open(tmp_path / "a.playhead"), bench.viewer
    renamed, removed, put_back, undone = list(recording)
    viewer.start(registry.resolve("stacky/random"), 9, recording)
    bench.pilot.act((0, 0))
    recording.add(added := play("stacky/random", "random", 7))
    removal = recording.remove(put_back.uid)
    annotations.rename(viewer, undone, "a mistake")
    before, gate = contents(recording), held_up(monkeypatch, EditableRecording, "save")

    bench.documents.save(recording, to and tmp_path / to, lambda: None)
    bench.history.undo()
    annotations.rename(viewer, renamed, "later")
    bench.pilot.act((1, 1), frame=1)
    viewer.settle()
    recording.remove(removed.uid)
    recording.remove(added.uid)
    recording.put_back(removal)
    recording.add(play("stacky/random", "random", 8))
    after = contents(recording)
    gate.set()
    bench.documents.saves.poll(waits=True)

    assert contents(open_editable(tmp_path / (to or "a.playhead"))) == before != after
    assert contents(recording) == after and recording.is_dirty
    assert saved(bench, recording) == after and not recording.is_dirty
    assert debug.verify(viewer.run).matches


def test_a_step_taken_during_a_save_outlives_a_crash_after_it(bench, tmp_path):
    recording = bench.documents.playground
    bench.viewer.start(registry.resolve("stacky/random"), 0)
    bench.pilot.act((0, 0))
    bench.documents.save(recording, tmp_path / "a.playhead", lambda: None)
    bench.pilot.act((1, 1), frame=1)
    bench.documents.saves.poll(waits=True)
    recording.close(keep_autosave=True)
    (found,) = recoverable()
    assert [run.actions.tolist() for run in found.restore()] == [[[0, 0], [1, 1]]]


def test_a_failed_save_loses_nothing_and_holds_up_no_other(bench, tmp_path):
    recording, done = bench.documents.playground, []
    recording.add(play("stacky/random", "random", 0))
    (tmp_path / "file").touch()
    for name in ("file/a.playhead", "b.playhead", "c.playhead"):
        bench.documents.save(recording, tmp_path / name, lambda name=name: done.append(name))
    with pytest.raises(InputError):
        bench.documents.saves.poll(waits=True)
    assert (done, recording.is_dirty, recording.path) == ([], True, None)
    bench.documents.saves.poll(waits=True)
    assert done == ["b.playhead", "c.playhead"]
    assert contents(open_editable(tmp_path / "c.playhead")) == contents(recording) != {}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot read a file once it is deleted")
def test_a_deleted_file_is_saved_whole(bench, tmp_path):
    write_recording(path := tmp_path / "a.playhead", runs := [play("stacky/random", "random", 0)])
    recording = bench.documents.open(path)
    path.unlink()
    assert saved(bench, recording) == contents(runs)


def test_missing_frames_are_simulated_in_the_background_and_the_last_choice_wins(bench, monkeypatch):
    runs = [play("stacky/random", "random", seed) for seed in range(3)]
    recording = EditableRecording(dataclasses.replace(run, frames=Columns()) for run in runs)
    gate, viewer = held_up(monkeypatch, viewer_module, "fill_frames"), bench.viewer
    bench.show(recording, 0)
    bench.show(recording, 1)
    assert not viewer.has_scene
    gate.set()
    viewer.fillings.poll(waits=True)
    viewer.compare(recording.load(2))
    viewer.compared_fillings.poll(waits=True)
    for shown, played in ((viewer.run, runs[1]), (viewer.comparison.run, runs[2])):
        assert np.array_equal(shown.frames["heights"], played.frames["heights"])
    assert not recording.is_dirty

    bench.show(recording, 0)
    viewer.start(runs[0].spec, 77)
    viewer.fillings.poll(waits=True)
    assert viewer.run.seed == 77
