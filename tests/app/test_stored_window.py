"""The window, with a run of each simulator, against stored pictures of half its size."""

from pathlib import Path

import probes
import pytest
from places import STORED_FORMATS
from playhead.sim import open_file, write_recording
from stored.pictures import check_picture

PICTURES = Path(__file__).with_name("pictures")


@pytest.mark.parametrize(("simulator", "number"), [("phyre", 0), ("stacky", 8), ("fading", 11)])
def test_the_window_is_as_stored(simulator, number, open_window, tmp_path):
    with open_file(STORED_FORMATS / "exact-runs-v1.playhead") as recording:
        write_recording(tmp_path / "run.playhead", [recording.load(number)])
    gui = open_window("run.playhead")
    gui.wait(probes.has_scene)
    gui.click(gui.point("scrubber", 0.3))
    gui.move((700, 4))  # Here the mouse lights nothing up.
    gui.wait(probes.is_quiet)
    check_picture(gui.screenshot().reduce(2), PICTURES / f"{simulator}.png")
