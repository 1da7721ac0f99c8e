"""What the user has answered stays readable, and a file that cannot be read is not written over."""

import pytest
from places import STORED_FORMATS
from playhead.sim.core.errors import InputError
from playhead.sim.core.system.files import write_text
from playhead.sim.core.system.remembered import StatedScene, read_remembered, remembered_path, remembering

SAMPLE = (STORED_FORMATS / "remembered-v1.json").read_text(encoding="utf-8")


def test_version_1_opens_whole_and_keeps_its_answers_when_one_is_added(own_home):
    write_text(remembered_path(), SAMPLE)
    with remembering() as remembered:
        remembered.interpreters["minigrid"] = "/envs/grid/bin/python"
    found = read_remembered()
    assert list(found.interpreters) == ["gym/SafetyHopperVelocity-v1", "safety_gymnasium", "minigrid"]
    stated = StatedScene("gym/lab.envs:make,level=2", stamp="5f0c1d0b7a3e9c42", typed_in="/project")
    assert found.scenes == {"/project/run/0.monitor.csv": stated}


def test_a_later_version_is_left_as_it_is(own_home):
    write_text(remembered_path(), later := SAMPLE.replace('"version": 1', '"version": 2'))
    with pytest.raises(InputError, match="Update Playhead"), remembering():
        pass
    assert remembered_path().read_text(encoding="utf-8") == later
