import pytest
from playhead.sim import branch, open_file, play
from playhead.sim.recordings.draft import Draft


def add_a_branch(recording):
    recording.add(branch(recording.load(0), 2, "greedy"))


def add_a_note(recording):
    recording.load(0).note = "Look at this."


@pytest.mark.parametrize("touch", [add_a_branch, add_a_note])
def test_a_draft_is_rewritten_until_someone_works_in_it_and_then_only_grows(touch, tmp_path):
    a, b, c, d = (play("stacky/random", "random", seed) for seed in range(4))
    draft = Draft(tmp_path / "worst.playhead")
    assert draft.write([a, b]) == draft.write([c, a]) == [0, 1]
    with open_file(draft.path) as recording:
        assert [run.seed for run in recording] == [2, 0]
        touch(recording)
        recording.save()
        theirs = [(run.uid, run.note) for run in recording]
    assert draft.write([d, a]) == [len(theirs), 1] and draft.write([b]) == [len(theirs) + 1]
    assert [(run.uid, run.note) for run in open_file(draft.path)] == [*theirs, (d.uid, ""), (b.uid, "")]
