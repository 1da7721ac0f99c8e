"""The window replaces no file that it works from, and still saves a document over itself."""

import os
import shutil

import probes
from places import STORED_FORMATS
from playhead.sim import open_file, play, write_recording


def replace(gui, name):
    gui.wait(probes.dialog_title)
    gui.settle()
    gui.type(str(name))
    gui.key("Return")
    gui.wait(probes.dialog_title, equals="Replace the file?")
    gui.click("Replace")


def test_outputs_and_saves_spare_the_open_files(open_window, tmp_path):
    logs, brief = tmp_path / "logs", tmp_path / "brief.json"
    shutil.copy(STORED_FORMATS / "stacky-brief-v1.json", brief)
    write_recording(inside := logs / "games.playhead", [play(str(brief), "random", seed) for seed in range(2)])
    write_recording(other := tmp_path / "other.playhead", [])
    os.link(brief, linked := tmp_path / "linked.npz")
    before = inside.read_bytes(), brief.read_bytes()
    gui = open_window(logs)
    gui.wait(probes.run_count, equals=2)
    gui.menu("File", "Export runs…", "NPZ", "Only the steps where a person or a fix took over", "Export…")
    gui.wait(probes.dialog_title)
    gui.settle()
    gui.type(str(tmp_path / "fixes.npz"))
    gui.key("Return")
    gui.wait(probes.message_with, "No person and no fix took over")
    gui.menu("File", "Export runs…", "NPZ", "Export…")
    replace(gui, linked)
    gui.wait(probes.message_with, "brief.json, an input")
    gui.menu("File", "Save as…")
    replace(gui, inside)
    gui.wait(probes.message_with, "games.playhead is an input")
    assert (inside.read_bytes(), linked.read_bytes()) == before
    gui.menu("File", "Save as…")
    replace(gui, other)
    gui.wait(probes.message_with, "Saved other.playhead")
    gui.menu("File", "Save as…")
    replace(gui, other)
    gui.wait(probes.dialog_title, equals=None)
    gui.settle()
    assert len(open_file(other)) == 2 and not any("other.playhead is an input" in each for each in gui.messages())
