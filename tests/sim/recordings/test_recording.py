import math
import sqlite3
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as arrays
from playhead.sim import play
from playhead.sim.core.errors import InputError
from playhead.sim.core.learning import Curve
from playhead.sim.core.run import Marker, Run, Step, Transition
from playhead.sim.exchange.opening import open_editable, open_file
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.recordings.editable import EditableRecording
from playhead.sim.recordings.file import database
from playhead.sim.recordings.file.chunks import pack, unpack
from playhead.sim.recordings.writer import RecordingWriter, write_recording
from sample_runs import contents, sample_run

CURVE = Curve("RAND", "attempts", "solved", (1, 2), (0.25, 0.5), {"auccess": 0.3})
MOVES = ("add", "append", "rename", "remove", "undo", "save", "autosave", "crash")

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / ("données d'été #1" + "?" * (sys.platform != "win32")) / "my runs 100%.playhead"
    write_recording(path, [sample_run(seed) for seed in range(4)])
    return path


def seeds(recording):
    return [recording.summary(number).seed for number in range(len(recording))]


def change(recording, number, **fields):
    run = recording.load(number)
    vars(run).update(fields)
    recording.update(run)


@given(
    arrays.arrays(
        arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes() | arrays.unicode_string_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_any_array_survives_a_chunk(array):
    _, found = unpack(pack({}, {"a": array}))
    assert (found["a"].dtype, found["a"].shape, found["a"].tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_every_field_is_kept(tmp_path):
    odd = sample_run(1, name="'; DROP TABLE runs; --\0é", note="lone \udc80", failure="fell", branch_frame=2)
    odd.seed, odd.parent_uid, odd.rewards[0] = 2**64 - 1, "gone", math.nan
    odd.info["actors"] = [{"frame": 0, "agent": "human"}, {"frame": 2, "agent": "walker"}]
    runs = [odd, sample_run(2), Run(odd.spec, outcome=None)]
    write_recording(tmp_path / "a.playhead", runs, [CURVE])
    with open_editable(tmp_path / "a.playhead") as recording:
        assert [contents(run) for run in recording] == [contents(run) for run in runs]
        assert recording.curves == [CURVE]
        line = recording.summary(0).to_json()
    assert (line["seed"], line["return"], line["cost"], line["parent"], line["episode"]) == (
        2**64 - 1,
        None,
        3,
        None,
        1,
    )


def test_changes_stay_out_of_the_file_until_saved(path):
    before = path.read_bytes()
    with open_editable(path) as recording:
        change(recording, 1, name="good one")
        recording.remove(recording.summary(0).uid)
        assert recording.add(sample_run(9)) == 3
        recording.add_curve(CURVE)
        recording.autosave()
        assert recording.is_dirty and path.read_bytes() == before
        recording.save()
        assert not recording.is_dirty and seeds(recording) == [1, 2, 3, 9]
    with open_editable(path) as again:
        assert (seeds(again), again.summary(0).name, again.curves) == ([1, 2, 3, 9], "good one", [CURVE])


def test_save_as_leaves_the_first_file_alone(path, tmp_path):
    with open_editable(path) as recording:
        change(recording, 0, note="copy")
        recording.save(tmp_path / "b.playhead")
        assert (recording.title, recording.load(0).note, seeds(recording)) == ("b.playhead", "copy", [0, 1, 2, 3])
    with open_editable(path) as first:
        assert first.load(0).note == ""


def test_a_live_run_can_grow_across_saves(tmp_path):
    with EditableRecording() as recording:
        run = sample_run()
        recording.add(run)
        recording.save(tmp_path / "a.playhead")
        assert recording.load(0) is run
        run.frames.append(run.frames.row(0))
        run.append(Step(np.zeros(2), Transition({}, 1)))
        recording.update(run)
        assert recording.is_dirty
        recording.save()
    with open_editable(tmp_path / "a.playhead") as again:
        assert [contents(each) for each in again] == [contents(run)]


def test_undoing_a_change_makes_it_clean_again(path):
    with open_editable(path) as recording:
        removed = recording.remove(recording.summary(1).uid)
        assert seeds(recording) == [0, 2, 3] and recording.is_dirty
        recording.put_back(removed)
        change(recording, 2, name="x")
        change(recording, 2, name="", failure="for display")
        assert seeds(recording) == [0, 1, 2, 3] and not recording.is_dirty
        assert recording.counts().failures == {"for display": 1}


def test_a_removal_can_be_undone_after_saving(path):
    with open_editable(path) as recording:
        removed = recording.remove(recording.summary(1).uid)
        recording.save()
        recording.put_back(removed)
        assert seeds(recording) == [0, 1, 2, 3] and recording.is_dirty
        recording.save()
        assert sorted(seeds(recording)) == [0, 1, 2, 3]


def test_branches_outlive_their_parent(path):
    with open_editable(path) as recording:
        parent = recording.load(1)
        child, sibling = parent.branch(3, "a"), parent.branch(2, "b")
        for run in (child, sibling):
            recording.add(run)
        recording.save()
        recording.add(child.branch(1, "c"))
        assert [(each.number, each.parent) for each in recording.family(sibling.uid)] == [
            (1, None), (4, 1), (5, 1), (6, 4)
        ]  # fmt: skip
        recording.remove(parent.uid)
        recording.save()
        assert [each.parent for each in recording.family(sibling.uid)] == [None, None, 3]
    with open_editable(path) as again:
        assert np.array_equal(again.load(3).frames["pose"], parent.frames["pose"][:4])


def test_queries_see_the_file_and_the_changes(path):
    with open_editable(path) as recording:
        assert recording.counts().outcomes == {"truncated": 4}
        change(recording, 1, name="Élan 50%")
        recording.add(sample_run(2, outcome=None))
        assert list(recording.query(descending=True)) == [4, 3, 2, 1, 0]
        assert recording.query(sort="return", descending=True) == [3, 2, 4, 1, 0]
        assert recording.query(text="éLAN %") == [1]
        assert recording.query(outcome="pending") == [4]
        assert recording.query(scene="toy/walk:000", family="toy/walk") == [0, 3]
        assert recording.counts().outcomes == {"truncated": 4, "pending": 1}
        with pytest.raises(InputError, match="from 0 to 4"):
            recording.load(5)


def test_following_a_file_that_does_not_exist_yet(tmp_path):
    with open_editable(tmp_path / "live.playhead", missing_ok=True) as recording:
        assert (len(recording), recording.refresh()) == (0, False)
        writer = RecordingWriter(tmp_path / "live.playhead")
        assert writer.append(sample_run(0)) == 0
        assert recording.refresh()
        recording.add(sample_run(7))
        assert writer.append(sample_run(1), sample_run(2)) == 1
        assert recording.refresh() and not recording.refresh()
        assert seeds(recording) == [0, 7, 1, 2]
        write_recording(writer.path, [sample_run(5)], force=True)
        assert recording.refresh() and seeds(recording) == [5, 7]


def test_two_windows_and_a_trainer_lose_nothing_of_each_other(path):
    with open_editable(path) as one, open_editable(path) as two:
        change(one, 0, name="named by one", markers=[*one.load(0).markers, Marker(1, "bookmark", "one")])
        change(two, 0, note="noted by two", markers=[Marker(4, "bookmark", "two")])
        change(one, 1, note="one's view")
        change(two, 1, note="two's view")
        change(one, 2, name="wanted")
        change(two, 3, name="also wanted")
        two.remove(two.summary(2).uid)
        one.remove(one.summary(3).uid)
        one.add(sample_run(10))
        two.add(sample_run(20))
        RecordingWriter(path).append(sample_run(30))
        one.save()
        two.save()
    with open_editable(path) as both:
        runs = list(both)
    assert sorted(run.seed for run in runs) == [0, 1, 1, 2, 3, 10, 20, 30]
    assert (runs[0].name, runs[0].note) == ("named by one", "noted by two")
    assert [marker.text for marker in runs[0].markers] == ["one", "two"]
    assert {run.note for run in runs if run.seed == 1} == {"one's view", "two's view"}
    assert {run.name for run in runs if run.seed in (2, 3)} == {"wanted", "also wanted"}


def test_on_windows_an_open_recording_does_not_hold_its_file(path, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "STAYS_CONNECTED", False)
    with open_editable(path) as recording:
        kept = recording.load(1)
        change(recording, 2, note="mine")
        recording.save()
        assert str(path) not in [each.path for each in psutil.Process().open_files()]
        write_recording(path, [sample_run(seed) for seed in (5, 6, 7, 8)], force=True)
        with pytest.raises(InputError, match="deleted or replaced"):
            recording.load(3)
        assert recording.refresh() and seeds(recording) == [5, 6, 7, 8] and kept.seed == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot read a file once it is deleted")
def test_a_deleted_file_is_saved_whole(path):
    with open_editable(path) as recording:
        path.unlink()
        recording.save()
    with open_editable(path) as again:
        assert seeds(again) == [0, 1, 2, 3]


def test_an_autosave_is_offered_only_when_its_window_is_gone(path):
    recording = open_editable(path)
    change(recording, 1, name="kept")
    recording.add(undone := sample_run(8))
    recording.autosave()
    recording.remove(undone.uid)
    recording.remove(recording.summary(0).uid)
    recording.add(sample_run(9))
    recording.autosave()
    assert recoverable() == []
    recording.close(keep_autosave=True)
    (found,) = recoverable()
    assert (found.title, found.run_count) == (path.name, 2)
    with found.restore() as restored:
        assert recoverable() == []
        assert (seeds(restored), restored.summary(0).name, restored.path) == ([1, 2, 3, 9], "kept", path)
        restored.save()
    assert recoverable() == [] and not list(found.path.parent.iterdir())


def test_an_autosave_outlives_its_file_and_can_be_discarded(path):
    recording = open_editable(path)
    change(recording, 1, name="kept")
    recording.autosave()
    recording.close(keep_autosave=True)
    path.unlink()
    restored = recoverable()[0].restore()
    assert seeds(restored) == [1] and restored.is_dirty and "no file" in restored.warnings[0]
    restored.close(keep_autosave=True)
    recoverable()[0].discard()
    assert recoverable() == []


def test_a_recording_is_never_replaced_silently(path):
    with pytest.raises(InputError, match="--force"):
        write_recording(path, [])
    with open_editable(path) as recording:
        assert len(recording) == 4


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 3", "Update Playhead"),
        ("PRAGMA user_version = 1", "not those of a recording"),
        ("PRAGMA application_id = 7", "not a Playhead recording"),
        ("CREATE TRIGGER t AFTER INSERT ON runs BEGIN DELETE FROM runs; END", "not those of a recording"),
        ("ALTER TABLE runs RENAME TO r; CREATE VIEW runs AS SELECT * FROM r", "not those of a recording"),
        ("UPDATE runs SET total_reward = 99", "checksum"),
        ("DELETE FROM runs WHERE id = 4", "runs are missing"),
    ],
)
def test_a_foreign_or_altered_database_is_refused(path, statement, message):
    connection = sqlite3.connect(path)
    connection.executescript(statement)
    connection.close()
    with pytest.raises(InputError, match=message), open_editable(path) as recording:
        list(recording)


def test_a_reader_keeps_the_runs_that_its_caller_changes(tmp_path):
    write_recording(tmp_path / "a.playhead", map(sample_run, range(12)))
    with open_file(tmp_path / "a.playhead") as recording:
        for run in recording:
            run.note = f"seen {run.seed}"
        write_recording(tmp_path / "b.playhead", recording)
    for name, notes in (("a", [""] * 12), ("b", [f"seen {seed}" for seed in range(12)])):
        with open_file(tmp_path / f"{name}.playhead") as recording:
            assert [run.note for run in recording] == notes


@given(st.lists(st.tuples(st.sampled_from(MOVES), st.integers(0, 99)), max_size=25))
def test_any_order_of_moves_agrees_with_a_plain_dict(moves):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.playhead")
        write_recording(path, [sample_run(seed, steps=2) for seed in range(3)])
        recording, names, undo = open_editable(path), dict.fromkeys(range(3), ""), []
        for seed, (move, choice) in enumerate(moves, 3):
            if move in ("add", "append"):
                names[seed] = ""
                (recording.add if move == "add" else RecordingWriter(path).append)(sample_run(seed, steps=2))
                recording.refresh()
            elif move == "rename" and names:
                change(recording, choice % len(names), name=str(seed))
                names[recording.summary(choice % len(names)).seed] = str(seed)
            elif move == "remove" and names:
                undo.append(recording.remove(recording.summary(choice % len(names)).uid))
                del names[undo[-1].run.seed]
            elif move == "undo" and undo:
                names[undo[-1].run.seed] = undo[-1].run.name
                recording.put_back(undo.pop())
            elif move in ("save", "autosave"):
                getattr(recording, move)()
            elif move == "crash":
                recording.autosave()
                recording.close(keep_autosave=True)
                recording, undo = next((found.restore() for found in recoverable()), None), []
                recording = open_editable(path) if recording is None else recording
            listed = [recording.summary(number) for number in recording.query(sort="seed")]
            assert [(each.seed, each.name) for each in listed] == sorted(names.items())
            assert sum(recording.counts().outcomes.values()) == len(names)
        recording.save()
        recording.close()
        with open_editable(path) as again:
            assert sorted((run.seed, run.name) for run in again) == sorted(names.items())


def test_a_query_compares_totals_and_seeds():
    runs = [play("stacky/random", "random", seed) for seed in range(8)]
    wanted = [run.seed for run in runs if run.total_reward < 50.5 and run.seed >= 2]
    assert 0 < len(wanted) < 6
    assert EditableRecording(runs).query(text="Return < 50.5 stacky seed>=2") == wanted
