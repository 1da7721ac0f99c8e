import shutil

import pytest
from playhead.sim.core.errors import InputError
from playhead.sim.studies.design import read_study
from playhead.sim.studies.results import STANDING_NAME, read_attempts
from playhead.sim.studies.sitting import Sitting
from processes import full_disk
from studies import NUDGE, OTHER_NUDGE, attempt, write_study


@pytest.fixture
def study(tmp_path):
    return read_study(write_study(tmp_path, scenes=[NUDGE, OTHER_NUDGE], attempts=2, seconds=60))


def test_watching_costs_time_but_is_not_thinking_and_the_limits_hold(study):
    with Sitting(study, "a") as sitting:
        attempt(sitting, solves=False, thinking_s=4)
        with pytest.raises(InputError, match="skip"):
            sitting.leave_scene()
        sitting.pass_time(10, is_watching=True)
        attempt(sitting, solves=False, thinking_s=3)
        assert [(each.thinking_s, each.elapsed_s) for each, _ in read_attempts(sitting.folder)] == [(4, 4), (3, 17)]
        assert sitting.ending == "attempts"
        with pytest.raises(InputError, match="no more attempts"):
            sitting.end_attempt(sitting.runs[0])
        sitting.leave_scene()
        assert (sitting.ending, sitting.left_s) == ("", 60)
        sitting.pass_time(60)
    with Sitting(study, "a") as again:
        assert (again.item.name, again.ending) == (OTHER_NUDGE, "time")


def test_a_kill_between_the_two_writes_loses_no_attempt_and_gives_back_no_time(study, tmp_path):
    with Sitting(study, "a") as sitting:
        shutil.copy(sitting.folder / STANDING_NAME, tmp_path / "before.json")
        attempt(sitting, solves=False, thinking_s=20)
    shutil.copy(tmp_path / "before.json", sitting.folder / STANDING_NAME)
    with Sitting(study, "a") as again:
        assert (len(again.runs), again.left_s) == (1, 40)


@pytest.mark.parametrize("most_bytes", [0, 6000])
def test_an_attempt_waits_out_a_full_disk(study, most_bytes):
    with Sitting(study, "a") as sitting:
        for number in (1, 2):  # The first must make the recording, and the second adds to it.
            with full_disk(most_bytes):
                attempt(sitting, solves=number == 2)
            assert sitting.problem and sitting.unwritten_count == 1
            assert len(read_attempts(sitting.folder)) == number - 1
            sitting.save()
            assert not sitting.problem
    assert [run.outcome for _, run in read_attempts(sitting.folder)] == ["unsolved", "solved"]


def test_one_window_each_and_the_same_rules_for_all(study, tmp_path):
    with Sitting(study, "a") as first, Sitting(study, "A") as other:
        attempt(first, solves=True)
        assert read_attempts(other.folder) == []
        with pytest.raises(InputError, match="another window"):
            Sitting(study, "a")
    reworded = write_study(tmp_path, scenes=[NUDGE, OTHER_NUDGE], attempts=2, seconds=60, title="New")
    with Sitting(read_study(reworded), "a") as again:
        assert again.ending == "solved"
    with pytest.raises(InputError, match='"attempts" was 2 when'):
        Sitting(read_study(write_study(tmp_path, scenes=[NUDGE, OTHER_NUDGE], attempts=3, seconds=60)), "b")
