import numpy as np
import probes
import pytest
from file_drop import drop_file
from films import numbered, picture, render, write_video
from PIL import Image
from playhead.sim import open_file


def test_a_game_a_dropped_video_a_logo_and_a_title_are_filmed_by_mouse(open_window, tmp_path):
    video = write_video(tmp_path / "capture.mp4", numbered(20))
    Image.new("RGBA", (40, 20), "red").save(logo := tmp_path / "logo.png")
    gui = open_window("stacky/original", workspace="play")
    gui.click(gui.world(1.5, 3.5, 0))
    gui.click("Film workspace")
    gui.click("Cursor")
    drop_file(gui.display, gui.window_id, video)
    gui.wait(probes.film_table, until=lambda clips: len(clips) == 2)
    gui.key("Right", "Right", "Right", "i")
    drop_file(gui.display, gui.window_id, logo)
    gui.click("Show all through the film")
    gui.click("Add a title over the picture")
    gui.type("Live")
    gui.key("Return")
    (x, y), (_, _, _, bottom) = gui.point("monitor"), gui.rect("monitor")
    gui.drag((x, y), (x, bottom))
    game, capture = gui.wait(probes.film_table)
    assert game["cursor"] and [note["kind"] for note in game["notes"]] == ["picture"]
    assert capture["from"] == 1 and "orbit" not in capture and capture["notes"][1]["place"] == [0.5, 1.0]

    gui.key("ctrl+s")
    gui.wait(probes.dialog_title)
    gui.settle()
    gui.type("cut.toml")
    gui.key("Return")
    gui.wait(probes.message_with, "Saved")
    shown, time_s = gui.wait(probes.film_picture), gui.ask(probes.film_time)
    assert str(tmp_path) not in (tmp_path / "cut.toml").read_text()
    by_command = picture(render(tmp_path / "cut.toml", "--time", time_s, "-o", tmp_path / "cut.png"))
    assert np.array_equal(shown, by_command[::3, ::3])
    with open_file(tmp_path / "cut-runs.playhead") as recording:
        cursor = recording.load(0).cursor
    assert cursor[cursor[:, 5] == 1][0, 2:5] == pytest.approx((1.5, 3.5, 0), abs=0.05)
