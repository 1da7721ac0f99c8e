"""Probing and wiping a memory, by mouse."""

from pathlib import Path

import probes
from agents import rememberers
from playhead.sim import write_recording


def test_a_memory_is_probed_and_wiped(open_window, tmp_path):
    name = f"{Path(rememberers.__file__)}:Forgetter"
    runs = [rememberers.short_run(rememberers.Forgetter(), seed, name=name) for seed in range(5)]
    write_recording(tmp_path / "runs.playhead", runs)
    gui = open_window("runs.playhead")
    assert "Memory, and its change" in gui.ask("bench.lanes.shown")
    gui.click("Probe memory")
    gui.wait("bench.lanes.shown", until=lambda names: "Probe's error (m)" in names)

    gui.click(gui.point("lanes", 0.3))
    frame = gui.ask(probes.frame)
    gui.click("Wipe it here")
    assert gui.ask(probes.run_number) == 0  # The file names code, which waits for the user's word.
    gui.click("Let it play")
    gui.wait("viewer.run.is_finished")
    assert (gui.ask(probes.run_number), gui.ask("viewer.run.memory_wipes")) == (5, [frame])
