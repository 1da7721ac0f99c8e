"""A study of version 1, with a participant who stopped halfway."""

import shutil
from pathlib import Path

from playhead.sim.studies.design import read_study
from playhead.sim.studies.results import read_attempts
from playhead.sim.studies.sitting import Sitting


def test_the_participant_goes_on_where_they_stopped(tmp_path):
    folder = shutil.copytree(Path(__file__).parent, tmp_path / "copy")
    with Sitting(read_study(folder / "study-v1.toml"), "P7") as sitting:
        assert [item.place for item in sitting.items] == ["practice[0]", "scenes[0]", "scenes[2]", "scenes[1]"]
        assert (sitting.item.name, len(sitting.runs), sitting.left_s) == ("phyre/nudge:000", 1, 52.5)
    ((attempt, run),) = read_attempts(sitting.folder)
    assert (attempt.number, attempt.thinking_s, run.outcome) == (1, 4.5, "unsolved")
