import shlex

import numpy as np
import probes
import pytest
from films import decode, difference, picture, render
from playhead.app.features.film.command_line import command_words
from playhead.app.features.film.export import export
from playhead.app.state.film.editor import ShotEditor
from playhead.app.state.viewer import Viewer
from playhead.sim.core.progress import finish
from playhead.sim.core.view import Orbit
from playhead.sim.exchange.opening import open_file
from playhead.sim.policies.playing import play
from playhead.sim.recordings.recording import Recording


@pytest.fixture
def games(tmp_path):
    with Recording([play("stacky/random", "random", seed) for seed in range(3)]) as recording:
        recording.save(path := tmp_path / "my games.playhead")
    return path


@pytest.mark.parametrize(
    ("suffix", "runs", "changes", "comparison"),
    [
        (".gif", "", {"speed": 2.5, "hold": 0.2, "spin": -20.0, "title": "-x 'y'", "follow": "1"}, "ghost"),
        (".png", "", {"inset": True, "strip": True}, "beside"),
        (".mp4", "2, 0-1", {"quality": "draft"}, None),
        (".png", "", {"filmstrip": 3}, None),
        (".png", "", {"exposure": 6}, None),
        (".svg", "", {"filmstrip": 3, "transparent": True}, None),
        (".pdf", "", {"look": "paper"}, "ghost"),
    ],
)
def test_the_command_makes_the_same_file_as_the_panel(tmp_path, games, suffix, runs, changes, comparison):
    with open_file(games) as recording:
        editor = ShotEditor(viewer := Viewer(recording))
        editor.suffix, editor.runs, editor.is_sequence = suffix, runs, bool(runs)
        editor.change(size=(160, 120), fps=5, **changes)
        viewer.show(recording.load(1))
        viewer.compare(recording.load(2) if comparison else None, is_ghost=comparison == "ghost")
        viewer.change_view(camera="front", orbit=Orbit(-33.333, 8, 1.2, (0.5, 0, 0)), settings={"layer": 1})
        viewer.set_overlay("cells", 0.4)
        viewer.playback.in_frame, viewer.playback.out_frame = 1, 3
        filming = editor.filming([recording], is_dark=False)
    by_panel, by_command = (tmp_path / f"{name}{suffix}" for name in ("panel", "command"))
    finish(export(filming.shot, by_panel, filming.runs))
    render(*command_words(filming.shot, str(by_command))[1:])
    assert by_panel.read_bytes() == by_command.read_bytes() and not filming.is_unsaved


def test_filming_with_the_mouse_and_keys(open_window, games, tmp_path, home):
    gui = open_window(games)

    def chord(modifier, key):
        gui.xdotool("keydown", modifier, "key", key, "keyup", modifier)
        gui.settle()

    def fill(field, text, along=0.5):
        gui.click(gui.point(field, along))
        chord("ctrl", "a")
        gui.type(str(text))
        gui.key("Return")

    def save_as(name):
        gui.wait(probes.dialog_title)
        gui.settle()
        gui.type(name)
        gui.key("Return")
        gui.wait(probes.dialog_title, equals=None)

    chord("ctrl", "e")
    gui.key("Home", "Right", "i")
    gui.click("README GIF")
    fill("Size", 5, along=0.25)
    assert "16 to 4096" in gui.wait(probes.export_problem)
    fill("Size", 240, along=0.25)
    gui.key("k", "Right", "Right", "o")
    middle = np.array(gui.world(2.5, 2.5, 5))
    gui.drag(middle, middle + np.array((120, 0)), button=3)
    gui.key("k")
    gui.click("Command page")
    gui.click("Save a shot file…")
    save_as("turn.toml")
    gui.click("Start export")
    save_as("turn.gif")
    gui.wait(probes.message_with, "Exported")
    pictures, _ = decode(tmp_path / "turn.gif")
    assert len(pictures) == 21 and pictures[0].shape == (360, 240, 3)

    preview = gui.wait(probes.export_preview)
    assert difference(preview, pictures[-1][::3, ::3]) < 0.3 < difference(preview, pictures[10][::3, ::3])
    by_panel, (program, _, *words) = (tmp_path / "turn.gif").read_bytes(), shlex.split(gui.ask(probes.export_command))
    (tmp_path / "turn.gif").unlink()
    render(*words)
    assert program == "playhead" and words[0].endswith("turn.toml") and (tmp_path / "turn.gif").read_bytes() == by_panel

    gui.click("File page")
    gui.click("Square")
    chord("ctrl", "z")
    assert gui.ask(probes.export_size) == [240, 360]
    (shot := tmp_path / "other.toml").write_text(
        'format = "playhead-shot"\nversion = 1\nsource = "stacky/original"\nsize = "150x120"\nfps = 5\nto = 2\n'
        '[[clip]]\nagent = "greedy"\n[[clip]]\nagent = "random"\ntitle = "Second"\n'
    )
    frames = sorted(render(shot, "-o", tmp_path / "frames").iterdir())
    gui.click("Command page")
    gui.click("Open a shot file…")
    save_as(str(shot))
    gui.wait(probes.export_summary, equals="150x120, 10 frames, 2.0 s")
    gui.click(gui.point("Film time", 0.99))
    assert np.array_equal(gui.wait(probes.export_preview), picture(frames[-1])[::3, ::3])
    assert shlex.split(gui.ask(probes.export_command))[2] == str(shot)
    chord("ctrl", "z")
    assert gui.ask(probes.export_size) == [240, 360]

    chord("shift", "i")
    assert gui.ask(probes.in_frame) is None
    gui.click("File page")
    gui.click("Slide 1080p")
    gui.click(gui.point("Film speed", 0.02))
    gui.click("Start export")
    save_as("long.mp4")
    gui.wait(probes.export_seconds_left)
    gui.key("Home", "Right")
    assert gui.ask(probes.frame) == 1
    gui.click("Cancel export")
    gui.wait(probes.has_export_ended)
    assert not list(tmp_path.glob("*long*"))

    spot = gui.point((middle[0] - 250, middle[1]))
    gui.move(spot)
    gui.key("F12")
    gui.wait(probes.message_with, "screenshot")
    chord("shift", "F12")
    gui.settle()
    chord("shift", "F12")
    gui.wait(probes.message_with, "recording of the window")
    (screenshot,), (film,) = (list((home / "captures").glob(pattern)) for pattern in ("*.png", "*.mp4"))
    screenshot, last = picture(screenshot), decode(film)[0][-1]
    assert (
        difference(screenshot[:600], np.asarray(gui.screenshot())[:600]) < 1
        and difference(last[:600], screenshot[:600]) < 4
    )
    assert last[spot[1] + 10, spot[0] + 3].min() > 180 > screenshot[spot[1] + 10, spot[0] + 3].max()
