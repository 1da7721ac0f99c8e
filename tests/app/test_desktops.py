"""The window under a window manager, on a dense screen, and with the events that macOS sends."""

import contextlib
import random
import signal
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import probes
import pytest
import rigging
from gui import Gui, virtual_display
from playhead.app.ui import event_loop
from playhead.sim.core.system import desktop
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import write_recording
from Xlib import Xatom
from Xlib.display import Display

# pyglet's numbers. Importing them would load OpenGL into this process.
COMMAND_KEY, BACKSPACE, MOD_COMMAND = 0xFFED, 0xFF08, 1 << 6


def test_200_clicks_and_drags_all_reach_the_scene(open_window):
    gui, rng, sent = open_window("stacky/random", "--agent", "random"), random.Random(0), []
    gui.wait(probes.is_finished)
    gui.key("End")  # Where the game is over, so that no click starts another.
    gui.ask(rigging.watch_gestures)
    for is_playing in (False, True):
        if is_playing:
            gui.key("l", "space")
        yaw_deg = gui.ask(probes.yaw_deg)
        for kind in ["click", "drag"] * 50:
            x, y, pause = rng.randrange(400, 800), rng.randrange(150, 500), ["sleep", rng.choice([0, 0, 0.05])]
            end_x = x + 10 * (kind == "drag")
            gui.xdotool("mousemove", x, y, *pause, "mousedown", 1, *pause, "mousemove", end_x, y, "mouseup", 1)
            sent.append([kind, end_x, y])
            # The X server itself merges two presses that come before the window manager has passed on the first.
            gui.wait(probes.gestures, equals=sent, patience_s=20)
        assert gui.ask(probes.yaw_deg) == pytest.approx(yaw_deg - 50 * 10 * 0.35)
        assert gui.ask(probes.is_playing) == is_playing

    top = gui.ask(probes.size)[1] - 1
    burst = [(f"on_mouse_{what}", x, top - 300, 1, 0) for x in (500, 600, 700) for what in ("press", "release")]
    send(gui, *burst)  # All within one frame.
    assert gui.ask(probes.gestures)[200:] == [["click", x, 300] for x in (500, 600, 700)]


@pytest.mark.parametrize(("screen", "size"), [((1920, 1080), [1632, 918]), ((2880, 1620), [2160, 1350])])
@pytest.mark.usefixtures("display")  # It skips where there is no X server.
def test_at_150_percent_the_interface_is_larger_and_the_window_fits_in_the_middle(home, screen, size):
    with virtual_display(screen) as display, contextlib.closing(Display(display)) as server:
        server.screen().root.change_property(Xatom.RESOURCE_MANAGER, Xatom.STRING, 8, b"Xft.dpi: 144\n")
        server.sync()
        with Gui(display, home) as gui:
            assert gui.ask(probes.size) == size
            middle = [corner + side / 2 for corner, side in zip(gui.ask(probes.location), size, strict=True)]
            assert middle == pytest.approx([side / 2 for side in screen], abs=25)  # It has a title bar.
            _, top, _, bottom = gui.rect("File")
            assert bottom - top == pytest.approx(1.5 * 21, abs=2)


def test_a_retina_screen_is_measured_in_points(monkeypatch):
    monkeypatch.setattr(desktop, "IS_MAC", True)
    assert event_loop.window_units_per_point(SimpleNamespace(get_scale=lambda: 2.0)) == 1


def test_each_system_s_save_dialog_starts_where_it_can(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(desktop, "os", SimpleNamespace(sep="\\"))
        windows.setattr(desktop, "IS_MAC", False)
        assert desktop.file_dialog_start(PureWindowsPath("C:/my runs"), "a.playhead") == r"C:\my runs\a.playhead"
        assert desktop.file_dialog_start(PureWindowsPath("C:/"), "a.playhead") == r"C:\a.playhead"
    monkeypatch.setattr(desktop, "os", SimpleNamespace(sep="/"))
    monkeypatch.setattr(desktop, "IS_MAC", True)
    assert desktop.file_dialog_start(PurePosixPath("/runs"), "a.playhead") == "a.playhead"
    assert desktop.file_dialog_start(PurePosixPath("/runs"), "") == "/runs/"


@pytest.fixture
def open_on_mac(open_window):
    def opened(*args):
        gui = open_window(*args)
        gui.ask(rigging.become_a_mac)
        return gui

    return opened


def send(gui, *events):
    gui.ask(rigging.dispatch, events)
    gui.settle()


def command(gui, letters):
    """AppKit sends no release for a key that goes up while Command is held."""
    presses = (("on_key_press", symbol, MOD_COMMAND) for symbol in (COMMAND_KEY, *map(ord, letters)))
    send(gui, *presses, ("on_key_release", COMMAND_KEY, 0))


def test_on_a_mac_shortcuts_work_again_and_again_and_no_key_sticks(open_on_mac):
    gui = open_on_mac("fading/point-easy1")
    command(gui, "==")
    assert gui.ask(probes.look)[2] == 1.3
    command(gui, "--")
    command(gui, "s")
    assert gui.ask(probes.last_frame) == 0

    send(gui, ("on_key_press", ord("w"), 0))
    gui.wait(probes.actions, until=lambda actions: actions and actions[-1][0] > 0)
    command(gui, "")  # W goes up unreported.
    gui.wait(probes.actions, until=lambda actions: actions[-1][0] == 0)
    gui.key("space")
    command(gui, "r")
    assert gui.ask(probes.last_frame) == 0

    send(gui, ("on_close",))  # What Cmd+Q sends.
    assert gui.ask(probes.dialog_title) == "Save your work?"


def test_on_a_mac_the_delete_key_deletes_and_keys_have_their_own_names(open_on_mac):
    gui, delete = open_on_mac("fading/point-easy1"), (("on_key_press", BACKSPACE, 0), ("on_key_release", BACKSPACE, 0))
    for menu, name in (("File", "Cmd+Shift+S"), ("Scene", "Cmd+R")):
        gui.click(menu)
        assert name in gui.ask(probes.texts)
        gui.click(gui.point((900, 10)))
    for chord, name in (("F1", "Cmd and click"), ("ctrl+k", "Fn+Left")):
        gui.key(chord)
        texts = gui.ask(probes.texts)
        assert name in texts and not any("Ctrl" in text or "Backspace" in text for text in texts)
        gui.key("Escape")

    command(gui, "k")
    gui.move((720, 300))
    send(gui, ("on_mouse_scroll", 720, 600, 0, 3.0))  # pyglet negates AppKit's deltaY, so this is downwards.
    assert gui.ask(probes.scroll_px) > 0
    gui.type("edit the layoutx")
    send(gui, *delete)
    gui.key("Return")
    gui.click("Add vase")
    gui.click(gui.world(-1.7, -1.5, 0))
    assert gui.ask(probes.vase_count) == 2
    send(gui, *delete)
    assert gui.ask(probes.vase_count) == 1

    command(gui, "n")
    gui.click("Jar")
    gui.click(gui.world(60, 40))
    count = gui.ask(probes.body_count)
    send(gui, *delete)
    assert gui.ask(probes.body_count) == count - 1


def test_pyglet_s_own_m1_loop_idles_quits_by_closing_and_unwinds_at_ctrl_c():
    done = subprocess.run([sys.executable, Path(__file__).with_name("fake_appkit.py")], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_window_and_keeps_the_work(open_window, number):
    gui = open_window("stacky/random")
    gui.click(gui.world(2.5, 2.5, 0))
    gui.process.send_signal(number)
    assert gui.process.wait(60) == 128 + number
    gui = open_window()
    gui.click("Restore")
    assert gui.ask(probes.step_count) == 1


def test_east_asian_text_gets_a_system_font_or_the_package_s_name(open_window, tmp_path):
    run = play("stacky/random", "random", 4)
    run.name = "积木テスト한국어"
    write_recording(tmp_path / "named.playhead", [run])
    gui = open_window("named.playhead")
    gui.wait(probes.can_draw, run.name)
    assert not gui.messages()
    gui.kill()
    gui = open_window("named.playhead", env=dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS"), str(tmp_path)))
    gui.wait(probes.message_with, "apt install fonts-noto-cjk")
    assert not gui.ask(probes.can_draw, run.name)
