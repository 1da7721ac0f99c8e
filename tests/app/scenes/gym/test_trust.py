"""The window shows what a file would run, and runs it only once the user agrees."""

from pathlib import Path

import probes
from gyms.loops import copy_mine
from playhead.app.cli import run_command
from playhead.sim.gym import link


def test_a_branch_of_a_strangers_environment_asks_first(open_window, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_mine(tmp_path)
    assert run_command(["run", "gym/mine:lab/Walk-v0", "-o", "run.playhead"]) == 0
    link.close_all()
    Path("pids").unlink()
    gui = open_window("run.playhead", cwd=tmp_path)
    gui.key("Home", "Right", "Right", "g")
    gui.wait(probes.dialog_title, equals="Run this environment?")
    gui.click("Don't run it")
    assert gui.ask(probes.run_count) == 1 and not Path("pids").exists()
    gui.key("g")
    gui.click("Run it")
    gui.wait(probes.run_count, equals=2)
    gui.wait(probes.is_finished)
    assert gui.ask(probes.labels) == [] and Path("pids").exists()
