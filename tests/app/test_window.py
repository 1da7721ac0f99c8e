"""The window as a whole: starting, files, comfort, and keeping the user's work."""

import os
import shutil
import subprocess
import sys
import time

import probes
import pytest
import rigging
from file_drop import drop_file
from gui import Gui, virtual_display
from monkey import Tally, run_monkey
from places import STORED_FORMATS
from playhead.sim.exchange.opening import open_file
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import write_recording


def start(*args, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [sys.executable, "-m", "playhead.app", *args]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True, timeout=120)


def drop_block(gui):
    count = gui.ask(probes.step_count)
    gui.click(gui.world(2.5, 2.5, 0))
    gui.wait(probes.step_count, equals=count + 1)
    gui.wait(probes.is_playing, equals=False)


@pytest.mark.skipif(sys.platform != "linux", reason="Only X11 can lack a display")
def test_no_display_gives_one_line_with_a_remedy():
    done = start()
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No display" in done.stderr
    assert "playhead render" in done.stderr


def test_a_display_without_gl_3_3_gives_one_line_with_a_remedy(display):
    done = start(DISPLAY=display, MESA_GL_VERSION_OVERRIDE="2.1", LIBGL_ALWAYS_SOFTWARE="1")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "Install Mesa" in done.stderr


def test_an_unknown_address_lists_the_nearest_before_any_window():
    done = start("fading/pont-easy1")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "fading/point-easy1" in done.stderr


def test_a_dropped_file_opens_and_a_damaged_one_leaves_the_work_alone(open_window, tmp_path):
    good, bad = tmp_path / "bons épisodes.playhead", tmp_path / "bad.playhead"
    write_recording(good, [play("stacky/random", "random", 4)])
    bad.write_bytes(good.read_bytes()[:3000])
    gui = open_window("stacky/random")
    drop_block(gui)
    drop_file(gui.display, gui.window_id, None)
    drop_file(gui.display, gui.window_id, bad)
    assert "bad.playhead" in gui.wait(probes.messages)[0]
    drop_block(gui)
    drop_file(gui.display, gui.window_id, good)
    gui.wait(probes.seed, equals=4)
    assert gui.ask(probes.playground_steps) == 2

    gui.menu("File", "Close the recording")
    gui.menu("File", "Recent files", str(good))
    assert gui.ask(probes.seed) == 4
    gui.key("ctrl+q")
    gui.click("Cancel")
    gui.key("ctrl+q")
    gui.click("Save")
    gui.move("Save")
    gui.xdotool("click", 1)
    assert gui.process.wait(60) == 0
    assert len(open_file(tmp_path / "playground.playhead").load(0).steps) == 2


def test_work_outlives_a_broken_panel_and_a_kill(open_window, home):
    gui = open_window("stacky/random")
    gui.expects_traceback = True
    drop_block(gui)
    gui.ask(rigging.break_the_play_panel)
    assert "Your work is kept" in gui.wait(probes.messages)[0]
    drop_block(gui)
    gui.wait(probes.autosaved_steps, equals=2)
    actions = gui.ask(probes.actions)
    gui.kill()
    gui = open_window()
    gui.click("Restore")
    assert gui.ask(probes.actions) == actions


def test_two_windows_on_one_file_keep_each_other_s_work(open_window, tmp_path):
    write_recording(tmp_path / "shared.playhead", [play("stacky/random", "random", 4)])
    with virtual_display() as other_display, Gui(other_display, tmp_path / "home", "shared.playhead") as second:
        windows = (open_window("shared.playhead"), second)
        for gui in windows:
            gui.click(gui.world(2.5, 2.5, 0))
        for gui in windows:
            gui.key("ctrl+s")
            gui.wait(probes.is_dirty, equals=False)
    assert [run.agent for run in open_file(tmp_path / "shared.playhead")] == ["random", "human", "human"]


def test_play_goes_on_when_the_user_s_folder_cannot_be_written(display, tmp_path):
    (tmp_path / "file").touch()  # Root ignores permissions, but nobody can make a folder inside a file.
    with Gui(display, tmp_path / "home", "stacky/random", env={"PLAYHEAD_HOME": str(tmp_path / "file" / "x")}) as gui:
        drop_block(gui)
        gui.wait(probes.message_with, "Cannot")
        drop_block(gui)


def test_the_look_and_the_layout_are_remembered_and_an_idle_window_draws_nothing(open_window, home):
    home.mkdir()
    (home / "settings.json").write_text("{ damaged")
    gui = open_window("phyre/nudge:000")
    assert "default settings" in gui.messages()[0]
    observation = gui.ask(probes.observation_sum)
    gui.key("ctrl+k")
    gui.type("dark th")
    gui.key("Return")
    gui.menu("View", "Colour-blind palette")
    gui.menu("View", "Larger interface")
    assert gui.ask(probes.observation_sum) == observation
    edge = gui.ask(probes.panel_width, "Runs")
    gui.drag((edge + 1, 400), (edge + 61, 400))
    gui.key("F1")
    assert gui.ask(probes.dialog_title) == "Keys and mouse"
    gui.key("Escape")
    edge_after = gui.ask(probes.panel_width, "Runs")
    assert edge_after == pytest.approx(edge + 60, abs=3)
    gui.wait(probes.is_layout_saved)
    gui.kill()

    gui = open_window("phyre/nudge:000")
    assert gui.ask(probes.look) == [False, True, 1.15]
    assert gui.ask(probes.panel_width, "Runs") == edge_after
    assert min(gui.screenshot().getpixel((1400, 520))) > 200
    gui.wait(probes.has_jobs, equals=False)
    gui.wait(probes.is_idle)
    frames = gui.ask(probes.frames_drawn)
    time.sleep(1.5)
    assert gui.ask(probes.frames_drawn) == frames


@pytest.mark.parametrize("end", ["quit", "signal"])
def test_the_window_plays_on_during_a_save_and_does_not_end_before_it(open_window, tmp_path, end):
    write_recording(path := tmp_path / "a.playhead", [play("stacky/random", "random", 4)])
    gui = open_window(path)
    gui.click(gui.world(2.5, 2.5, 0))
    gui.wait(probes.run_count, equals=2)
    gui.ask(rigging.hold_saves_until, str(tmp_path / "go"))
    gui.key("ctrl+s", "Home")
    assert (gui.ask(probes.frame), gui.ask(probes.is_saving)) == (0, True)
    if end == "quit":
        gui.xdotool("key", "ctrl+q")
    else:
        gui.process.terminate()
    (tmp_path / "go").touch()
    assert gui.process.wait(60) == (0 if end == "quit" else 143)
    assert [run.agent for run in open_file(path)] == ["random", "human"]


@pytest.mark.parametrize("name", ["arranged-v1.json", "arranged-v2.json"])
def test_a_stored_layout_opens_as_it_was_left(open_window, home, name):
    home.mkdir()
    shutil.copy(STORED_FORMATS / "settings" / name, home / "settings.json")
    gui = open_window("stacky/random")
    assert gui.ask(probes.shown_panels) == ["branches", "inspect", "observation", "scene", "timeline"]
    assert gui.ask(probes.panel_width, "Branches") == pytest.approx(332, abs=3)
    assert (gui.ask(probes.panel_ids_closed), gui.ask(probes.look)[0], gui.messages()) == (["scores"], False, [])


def test_workspaces_keep_the_run_and_the_playhead_and_each_its_own_layout(open_window):
    gui = open_window("stacky/random", workspace=None)
    assert gui.ask("docking.workspace.id") == "play"
    drop_block(gui)
    gui.key("Left")
    frame = gui.ask(probes.frame)
    gui.key("x")  # Play has no panel for findings.
    gui.wait(probes.shown_panels, until=lambda shown: "explain" in shown)  # One tab a frame comes forward.
    assert gui.ask("docking.workspace.id") == "debug"
    edge = gui.ask(probes.panel_width, "Runs")
    gui.drag((edge + 1, 300), (edge + 61, 300))
    in_debug = gui.ask(probes.shown_panels)
    gui.click("Film workspace")
    assert "tracks" in gui.ask(probes.shown_panels)
    gui.click("Play workspace")
    assert "runs" not in gui.ask(probes.shown_panels)
    gui.key("ctrl+2")
    assert gui.ask(probes.shown_panels) == in_debug
    assert gui.ask(probes.panel_width, "Runs") == pytest.approx(edge + 60, abs=3)
    assert (gui.ask(probes.step_count), gui.ask(probes.frame)) == (1, frame)


def test_a_panel_that_has_news_waits_for_an_open_menu(open_window):
    gui = open_window("stacky/random")
    gui.click("View")
    gui.ask(rigging.reveal, "explain")
    gui.settle()
    assert gui.has("Larger interface") and "explain" not in gui.ask(probes.shown_panels)
    gui.key("Escape")
    assert "explain" in gui.ask(probes.shown_panels)


def test_a_monkey_raises_no_exception(display, tmp_path):
    run_monkey(display, tmp_path, tally := Tally(), events=1200, seed=0, events_per_ground=400)
    assert not tally.faults, "\n".join(tally.faults)
    assert tally.counts["workspaces"].keys() == {"play", "debug", "film"} and len(tally.counts["controls"]) > 10
