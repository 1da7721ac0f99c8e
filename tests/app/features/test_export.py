import dataclasses
import shlex

import numpy as np
import probes
import pypdfium2
import pytest
from films import decode, difference, picture, render
from PIL import Image
from playhead.app.features.film.command_line import command_words
from playhead.app.operations.films.export import FilmRequest, export_film
from playhead.app.state.film.editor import NEW_SHOT, ShotEditor
from playhead.app.state.viewer import Viewer
from playhead.renderers.video.paint import paint, reduced, stretched
from playhead.sim.core.drawing import Drawing2D, Label
from playhead.sim.core.drawing.print_sizes import PrintSize
from playhead.sim.core.progress import finish
from playhead.sim.core.view import LIGHT_BACKDROP, Orbit
from playhead.sim.exchange.opening import open_editable
from playhead.sim.film.page import Box, Page
from playhead.sim.policies.playing import play
from playhead.sim.recordings.editable import EditableRecording
from processes import full_disk


@pytest.fixture
def games(tmp_path):
    with EditableRecording([play("stacky/random", "random", seed) for seed in range(3)]) as recording:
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
        (".png", "", {"size": PrintSize(2.0), "letters": "B", "legend": True}, "beside"),
    ],
)
def test_the_command_makes_the_same_file_as_the_panel(tmp_path, games, suffix, runs, changes, comparison):
    with open_editable(games) as recording:
        editor = ShotEditor(viewer := Viewer(recording))
        editor.change(size=(160, 120), fps=5)
        viewer.show(recording.load(1))
        editor.refresh()
        viewer.compare(recording.load(2) if comparison else None, is_ghost=comparison == "ghost")
        viewer.change_view(camera="front", orbit=Orbit(-33.333, 8, 1.2, (0.5, 0, 0)), settings={"layer": 1})
        viewer.set_overlay("cells", 0.4)
        viewer.playback.in_frame, viewer.playback.out_frame = 1, 3
        viewer.change_view(backdrop=LIGHT_BACKDROP)
        editor.suffix, editor.runs, editor.is_sequence = suffix, runs, bool(runs)
        editor.change(**changes)
        editor.refresh()
        editor.playback.seek(2)
        filming = editor.filming()
        located = editor.located(filming.shot, [recording])
    by_panel, by_command = (tmp_path / f"{name}{suffix}" for name in ("panel", "command"))
    finish(export_film(FilmRequest(shot=filming.shot, output=by_panel, at_hand=filming.runs)))
    render(*command_words(located, str(by_command))[1:])
    assert by_panel.read_bytes() == by_command.read_bytes()


def save_as(gui, name):
    gui.wait(probes.dialog_title)
    gui.settle()
    gui.type(str(name))
    gui.key("Return")
    gui.wait(probes.dialog_title, equals=None)


def fill(gui, field, text, along=0.5):
    gui.click(gui.point(field, along))
    gui.key("ctrl+a")
    gui.type(str(text))
    gui.key("Return")


def test_another_rate_keeps_the_playhead_s_time_and_a_new_film_forgets_its_name(games):
    with open_editable(games) as recording:
        editor = ShotEditor(viewer := Viewer(recording))
        viewer.show(recording.load(1))
        editor.refresh()
        editor.playback.seek(45)
        for fps in (7, 60, 30):
            editor.change(fps=fps)
            editor.refresh()
            assert editor.time_s == pytest.approx(1.5)
        editor.export_stem = "first"
        editor.open(NEW_SHOT)
        assert editor.export_stem == ""


def test_a_coarse_preview_has_the_file_s_own_text():
    label = Label((0.5, 0.5), "A label", color=(1, 1, 1, 1), size_px=16)
    page = Page(
        Box(0, 0, 640, 360),
        Drawing2D(bounds_world=(0, 0, 1, 1), items=(label,), background=(0, 0, 0, 1), surround=(0, 0, 0, 1)),
    )
    fine, coarse = (np.argwhere(paint(each)[..., 0] > 128) for each in (page, dataclasses.replace(page, detail=0.3)))
    assert np.abs([fine.min(axis=0) - coarse.min(axis=0), fine.max(axis=0) - coarse.max(axis=0)]).max() <= 1


def test_many_kinds_of_failure_fold_into_a_list_and_leave_the_runs_their_room(open_window, tmp_path):
    runs = [play("stacky/random", "random", seed) for seed in range(12)]
    for number, run in enumerate(runs):
        run.failure, run.other_failures = f"one of many kinds of failure {number}", ()
    with EditableRecording(runs) as recording:
        recording.save(tmp_path / "kinds.playhead")
    gui = open_window(tmp_path / "kinds.playhead", workspace="film")
    assert gui.has("run 7")
    gui.click("Outcomes and failures")
    gui.click("failure one of many kinds of failure 3")
    gui.settle()
    assert gui.has("run 3") and not gui.has("run 7")


def test_typing_after_adding_a_text_fills_it_in_and_cuts_nothing(open_window, games):
    gui = open_window(games)
    gui.key("Right", "Right")
    gui.click("Film workspace")
    place = gui.rect("Score strip")
    gui.click("Score strip")  # The first edit moves nothing under the mouse.
    gui.settle()
    assert gui.rect("Score strip") == place
    for button in ("Add a caption", "Add a title card"):
        gui.click(button)
        gui.settle()
        gui.type("Looks fine")
        gui.key("Return")
    card, clip = gui.wait(probes.film_table)
    assert card["title"] == clip["notes"][0]["text"] == "Looks fine"
    assert not clip.keys() & {"to", "from", "freezes", "camera_path"}


def test_a_film_is_directed_by_mouse_and_outlives_a_full_disk_and_a_kill(open_window, games, tmp_path):
    gui = open_window(games)

    def at(time_s, widget="film tracks"):
        left, top, right, bottom = gui.rect(widget)
        return gui.point(gui.ask(probes.film_point, time_s, [left, top, right, min(bottom, top + 16)]))

    def clips():
        return gui.wait(probes.film_table)

    gui.key("Right", "Right")
    gui.click("Film workspace")
    assert gui.ask(probes.film_time) == pytest.approx(0.8)  # A move lasts 0.4 s.
    gui.drag("end of clip 0", at(2.4, "clip 0"))
    gui.click(at(1.2))
    assert clips()[0]["to"] == 6 and gui.ask(probes.frame) == 3
    gui.menu("Freeze the scene", "Add a camera keyframe")
    gui.click(at(3.0))
    x, y = gui.point("monitor")
    gui.drag((x, y), (x + 100, y))
    gui.drag("keyframe 1", at(2.6, "keyframe 1"))
    (clip,) = clips()
    assert clip["freezes"] == [{"frame": 3, "seconds": 2.0}]
    assert [key["time"] for key in clip["camera_path"]] == pytest.approx([1.2, 2.6], abs=0.05)
    assert clip["camera_path"][1]["orbit"][0] == pytest.approx(-35)

    gui.click("Add an arrow")
    gui.click(gui.point(gui.ask(probes.film_pixel_of, 3)))
    fill(gui, "Text", "<b>##third")
    assert [(note["text"], note["object"]) for note in clips()[0]["notes"]] == [("<b>##third", "3")]
    gui.menu(at(4.0), "Split the clip", "Ease into or out of slow motion")
    gui.drag("run 1", "clip 1")
    gui.drag("run 2", gui.point("film tracks", 0.98))
    gui.key("Right", "Right", "Right", "Right", "Right", "Right", "Right", "o")
    gui.click(gui.point("Film fade", 0.1))
    gui.menu("clip 1", "Add a title card")
    gui.drag("clip 0", gui.point("film tracks", 0.99))
    assert "freezes" in clips()[3]
    gui.click("Undo")
    made = clips()
    assert [sorted(clip.keys() & {"freezes", "card", "tile", "fade"}) for clip in made if "card" not in clip] == [
        ["freezes"],
        ["tile"],
        ["fade"],
    ]

    gui.tab("Export")
    gui.wait(probes.is_film_autosaved)
    with full_disk(0, gui.process.pid):
        gui.click("README GIF")
        gui.wait(probes.message_with, "Free some space")
        gui.key("ctrl+q")
        assert gui.wait(probes.dialog_title) == "Quit and lose it?"
        gui.click("Cancel")
    gui.wait(probes.is_film_autosaved)
    fill(gui, "Size", 5, along=0.25)
    assert "16 to 4096" in gui.wait(probes.export_problem)
    fill(gui, "Size", 240, along=0.25)
    gui.click(at(2.0))
    gui.click("Save a shot file…")
    save_as(gui, "cut.toml")
    shown, time_s = gui.wait(probes.film_picture), gui.ask(probes.film_time)
    assert np.array_equal(
        shown, picture(render(tmp_path / "cut.toml", "--time", time_s, "-o", tmp_path / "cut.png"))[::3, ::3]
    )
    gui.wait(probes.is_film_autosaved)
    seconds = gui.ask(probes.film_seconds)
    gui.kill()

    games.unlink()
    gui = open_window(workspace=None)
    gui.menu("File", "Reopen the last film")
    assert gui.wait(probes.film_seconds) == seconds
    gui.click(at(time_s))
    assert gui.ask(probes.film_time) == time_s and np.array_equal(gui.wait(probes.film_picture), shown)


def test_exporting_what_the_window_shows_and_capturing_the_window(open_window, games, tmp_path, home):
    gui = open_window(games)

    def chord(modifier, key):
        gui.xdotool("keydown", modifier, "key", key, "keyup", modifier)
        gui.settle()

    gui.key("Home", "Right", "i", "k", "Right", "Right", "o")
    middle = np.array(gui.world(2.5, 2.5, 5))
    gui.drag(middle, middle + np.array((120, 0)), button=3)
    gui.key("k")
    chord("ctrl", "e")
    gui.click("README GIF")
    fill(gui, "Size", 240, along=0.25)
    gui.click("Save a shot file…")
    save_as(gui, "turn.toml")
    gui.click("Start export")
    save_as(gui, "turn.gif")
    gui.wait(probes.message_with, "Exported")
    pictures, _ = decode(tmp_path / "turn.gif")
    assert len(pictures) == 21 and pictures[0].shape == (360, 240, 3)
    shown = gui.wait(probes.film_picture)
    assert difference(shown, pictures[-1][::3, ::3]) < difference(shown, pictures[10][::3, ::3]) / 2
    by_panel, (program, _, *words) = (tmp_path / "turn.gif").read_bytes(), shlex.split(gui.ask(probes.export_command))
    (tmp_path / "turn.gif").unlink()
    render(*words)
    assert program == "playhead" and words[0].endswith("turn.toml") and (tmp_path / "turn.gif").read_bytes() == by_panel

    (shot := tmp_path / "other.toml").write_text(
        'format = "playhead-shot"\nversion = 1\nsource = "stacky/original"\nsize = "150x120"\nfps = 5\nto = 2\n'
        '[[clip]]\nagent = "greedy"\n[[clip]]\nagent = "random"\ntitle = "Second"\n'
    )
    frames = sorted(render(shot, "-o", tmp_path / "frames").iterdir())
    gui.click("Open a shot file…")
    save_as(gui, shot)
    gui.wait(probes.film_seconds, equals=2.0)
    gui.key("End")
    assert np.array_equal(gui.wait(probes.film_picture), picture(frames[-1])[::3, ::3])
    assert shlex.split(gui.ask(probes.export_command))[2] == str(shot)
    chord("ctrl", "z")
    assert gui.ask(probes.film_size) == [240, 360]

    gui.click(gui.point("Film speed", 0.02))
    gui.tab("Export")
    gui.click("Slide 1080p")
    gui.click("Start export")
    save_as(gui, "long.mp4")
    gui.wait(probes.export_seconds_left)
    gui.click("Cancel export")
    gui.wait(probes.has_export_ended)
    assert not list(tmp_path.glob("*long*"))

    gui.key("ctrl+2")
    spot = gui.point((middle[0] + 250, middle[1]))  # On the bare backdrop.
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


@pytest.mark.parametrize("size_px", [(20, 12), (5, 3), (10, 6)])
def test_a_stretched_picture_has_pillow_s_nearest_pixels(size_px):
    image = np.random.default_rng(0).integers(0, 256, (6, 10, 4), np.uint8)
    assert np.array_equal(stretched(image, size_px), Image.fromarray(image).resize(size_px, Image.Resampling.NEAREST))


def test_a_field_and_its_camera_move_are_chosen_by_mouse(open_window, games):
    gui = open_window(games)
    gui.menu("Film workspace", "Film all runs", "Runs together", "As a field", "Camera move", "Pull back")
    (clip,) = gui.wait(probes.film_table)
    assert (clip["together"], clip["move"], len(clip["tile"])) == ("field", "pull-back", 3)
    assert not gui.has("Score strip")
    x, y = gui.point("monitor")
    gui.drag((x, y), (x + 100, y))
    gui.menu("Runs together", "As ghosts")
    gui.wait(probes.film_table, until=lambda clips: clips[0]["together"] == "ghosts")
    assert gui.ask(probes.film_table)[0]["orbit"][0] == pytest.approx(-35)


def test_the_moving_preview_loses_no_thin_stroke():
    for column in range(6, 12):
        image = np.zeros((4, 20, 4), np.uint8)
        image[:, column] = 255
        small = reduced(image, (9, 2))
        assert small.shape[1] < 2 * 9 and small[0, :, 0].max() > 60


def test_a_figure_for_print_is_made_by_mouse(open_window, games, tmp_path):
    gui = open_window(games, workspace="film")
    gui.menu("File", "Export a video…", "Format", "PDF filmstrip", "Print size", "One column")
    gui.menu("Letters", "(A) (B) (C)", "Legend below", "Start export")
    save_as(gui, tmp_path / "figure.pdf")
    gui.wait(probes.messages, until=lambda said: "Exported" in str(said))
    with pypdfium2.PdfDocument(tmp_path / "figure.pdf") as document:
        text = document[0].get_textpage().get_text_range()
        assert document[0].get_width() == 3.25 * 72 and "(A) move 0" in text and "Height limit" in text
