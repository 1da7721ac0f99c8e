"""The timeline and the Debug layout, by real mouse and keys, in a small window."""

from pathlib import Path

import numpy as np
import probes
import pytest
from playhead.sim import play, write_recording

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"


def test_runs_are_stepped_through_scrubbed_zoomed_searched_and_plotted(open_window, tmp_path):
    blocks, drive = play("stacky/random", "random", 2), play("fading/point-easy1", SEEKER, 6).branch(220, "seeker")
    write_recording(tmp_path / "runs.playhead", [blocks, drive, drive.branch(100, "other")])
    costly = np.flatnonzero(np.diff(drive.costs > 0, prepend=False) & (drive.costs > 0)) + 1
    gui = open_window("runs.playhead", workspace=None)
    gui.resize(1280, 720)
    gui.wait(probes.shown_panels, equals=["explain", "observation", "runs", "scene", "timeline"])
    gui.key("Down")
    assert (gui.ask(probes.run_number), gui.ask(probes.frame)) == (1, costly[0])
    gui.key("Up")
    assert (gui.ask(probes.run_number), gui.ask(probes.frame)) == (0, blocks.last_frame)  # It hit the ceiling.
    gui.key("Down")

    gui.drag(gui.point("lanes", 0.1), gui.point("lanes", 0.5))
    assert gui.ask(probes.frame) == pytest.approx(110, abs=1)
    gui.scroll("lanes", -4)
    first, last = gui.ask(probes.frames_in_sight)
    assert last - first < 110 and (first + last) / 2 == pytest.approx(110, abs=1)
    gui.drag(gui.point("lanes", 0.5), gui.point("lanes", 0.25), button=3)
    assert gui.ask(probes.frames_in_sight)[0] == pytest.approx(first + (last - first) / 4, abs=2)
    gui.click("Show the whole run")

    gui.drag(gui.point("range", 0.5), gui.point("range", 0.25))
    assert gui.ask(probes.span) == pytest.approx([55, 110], abs=2)
    gui.drag(gui.point("range", 0.5), gui.point("range", 0.75))
    assert gui.ask(probes.span) == pytest.approx([55, 165], abs=2)
    gui.click("Keep the range")
    assert gui.ask("dialogs.top._frame") == gui.ask(probes.in_frame)
    gui.menu("Cancel", "Clear the range", "First frame")

    gui.menu("Go to the next frame where…", "Quantity", "Cost", "Next match")
    assert gui.ask(probes.frame) == costly[0]
    gui.key("F3")
    assert gui.ask(probes.frame) == costly[1]

    gui.click("Go to the next frame where…")
    gui.xdotool("keydown", "ctrl")
    gui.click(gui.world(*drive.frames["robot_xyz"][costly[1]]))
    gui.xdotool("keyup", "ctrl")
    gui.click("x (m)")
    gui.click("run 2", button=3)
    gui.click("Compare as a ghost")
    assert next(iter(gui.ask(probes.plotted).items())) == ("Robot: x (m)", True)
    gui.click("lane of run 2")
    assert gui.ask(probes.run_number) == 2
