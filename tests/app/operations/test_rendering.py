"""`render` as the command, Python and the window each reach it."""

import tempfile

import numpy as np
import probes
import pytest
import typer.main
from films import picture
from playhead.app import cli
from playhead.app.features.film.command_line import command_words
from playhead.sim import InputError, play, render, write_recording
from playhead.sim.film.shot_file import shot_from


@pytest.fixture(scope="module")
def games():
    return [play("stacky/random", "random", seed) for seed in range(2)]


@pytest.fixture
def recording(games, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording("games.playhead", games)
    return tmp_path / "games.playhead"


def test_python_takes_every_flag_of_the_command():
    command = typer.main.get_command(cli.full_app(["render"])).commands["render"]
    for parameter in command.params:
        flag = parameter.opts[-1]
        if flag.startswith("--") and flag != "--output":
            # Keywords are read before the subject is looked at.
            with pytest.raises(InputError, match="is not a run"):
                render(None, "a.png", **{flag[2:].replace("-", "_"): True if parameter.is_flag else 1})


def test_runs_at_hand_give_the_picture_that_their_file_gives_and_need_no_temporary_one(games, recording, monkeypatch):
    line = "render games.playhead --run 0,0 --ghost 1 --size 128x64 --overlay cells=0.4 --set layer=1 -o command.png"
    assert cli.run_command(line.split()) == 0
    monkeypatch.setattr(tempfile, "tempdir", str(recording.with_name("no such folder")))
    looks = {"size": (128, 64), "overlay": {"cells": 0.4}, "set": {"layer": 1}, "ghost": games[1]}
    assert np.array_equal(picture(render("games.playhead", "file.png", run=[0, 0], **looks)), picture("command.png"))
    alone, twice = (picture(render(runs, "runs.png", **looks)) for runs in (games[0], [games[0], games[0]]))
    assert np.array_equal(alone, picture(render("games.playhead", "file.png", **looks)))
    assert not np.array_equal(alone, twice)


def test_the_window_offers_no_command_for_a_key_that_has_no_flag():
    keys = {"source": "stacky/random", "seed": 2, "colour_blind": True}
    words = ["render", "stacky/random", "--seed", "2", "--colour-blind", "-o", "a.mp4"]
    assert command_words(shot_from(keys), "a.mp4") == words
    assert command_words(shot_from(keys | {"plot_at": 3}), "a.mp4") is None


def test_the_window_keeps_what_the_commands_keep(open_window, recording, tmp_path):
    def answer(text):
        gui.wait(probes.dialog_title)
        gui.settle()
        gui.key("ctrl+a")
        gui.type(str(text))
        gui.key("Return")

    code, frame = tmp_path / "agent.py", tmp_path / "frames" / "frame_000000.png"
    frame.parent.mkdir()
    for path in (code, frame):
        path.write_text("mine")
    gui = open_window(recording)
    gui.menu("File", "Export runs…", "NPZ", "Export…")
    answer(code)
    gui.click("Replace")
    gui.wait(probes.message_with, "is Python code")

    gui.key("Home", "i", "Right", "o")
    gui.menu("File", "Export a video…", "README GIF", "Format", "Folder of PNGs", "Start export")
    answer(frame.parent)
    gui.wait(probes.dialog_title, equals="Replace the pictures?")
    gui.click("Cancel")
    assert code.read_text() == frame.read_text() == "mine"
    gui.click("Start export")
    answer(frame.parent)
    gui.wait(probes.dialog_title, equals="Replace the pictures?")
    gui.click("Replace")
    gui.wait(probes.message_with, "Exported")
    assert picture(frame).shape == (360, 640, 3)
