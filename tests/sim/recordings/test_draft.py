import pytest
from playhead.app.cli import run_command
from playhead.sim import branch, play
from playhead.sim.exchange.opening import open_editable
from playhead.sim.recordings.draft import DraftRecording
from playhead.sim.recordings.editable import EditableRecording


def add_a_branch(recording):
    recording.add(branch(recording.load(0), 2, "greedy"))


def add_a_note(recording):
    recording.load(0).note = "Look at this."


@pytest.mark.parametrize("touch", [add_a_branch, add_a_note])
def test_a_draft_is_rewritten_until_someone_works_in_it_and_then_only_grows(touch, tmp_path):
    a, b, c, d = (play("stacky/random", "random", seed) for seed in range(4))
    draft = DraftRecording(tmp_path / "worst.playhead")
    assert draft.write([a, b]) == draft.write([c, a]) == [0, 1]
    with open_editable(draft.path) as recording:
        assert [run.seed for run in recording] == [2, 0]
        touch(recording)
        recording.save()
        theirs = [(run.uid, run.note) for run in recording]
    assert draft.write([d, a]) == [len(theirs), 1] and draft.write([b]) == [len(theirs) + 1]
    assert [(run.uid, run.note) for run in open_editable(draft.path)] == [*theirs, (d.uid, ""), (b.uid, "")]


@pytest.mark.parametrize("command", ["whatif", "branch"])
def test_a_command_keeps_its_branch_if_the_draft_drops_the_run_meanwhile(command, tmp_path, monkeypatch):
    asked, worse = (play("stacky/random", "random", seed) for seed in range(2))
    draft, load = DraftRecording(tmp_path / "worst.playhead"), EditableRecording.load
    draft.write([asked])

    def load_then_rewrite(recording, number):
        monkeypatch.undo()
        run = load(recording, number)
        draft.write([worse])
        return run

    monkeypatch.setattr(EditableRecording, "load", load_then_rewrite)
    frame = asked.last_frame if command == "whatif" else 2
    assert run_command([command, str(draft.path), "--run", "0", "--at", str(frame), "--agent", "greedy"]) == 0
    runs = list(open_editable(draft.path))
    assert runs[0].uid == worse.uid and runs[-1].parent_uid == asked.uid
    assert command == "branch" or runs[1].uid == asked.uid
