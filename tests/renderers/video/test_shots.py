from pathlib import Path

import numpy as np
import pytest
from films import decode, difference, picture, render
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.renderers.gl.offscreen import render_image
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner
from playhead.sim.core.view import Orbit
from playhead.sim.film.cameras import eased
from playhead.sim.film.shot_file import read_shot, shot_text
from playhead.sim.policies.playing import play
from playhead.sim.recordings.editable import EditableRecording

ROOT = Path(__file__).parents[3]
HEADER = 'format = "playhead-shot"\nversion = 1\n'
RED = (240, 84, 74)


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    """Runs 0 to 3 are random attempts. Run 4 is a branch of run 0 that does what run 1 did."""
    scene = registry.open_scene("phyre/nudge:000")
    runs = [play(scene, "random", seed) for seed in range(4)]
    branch = Runner.branch(scene, runs[0], 0)
    branch.act(runs[1].actions[0])
    with EditableRecording([*runs, branch.run]) as recording:
        recording.save(path := tmp_path_factory.mktemp("runs") / "attempts.playhead")
    return path


@pytest.fixture
def still(tmp_path):
    return lambda *words: picture(render("--size", "200x200", *words, "-o", tmp_path / "still.png"))


def is_red(image):
    return (image == RED).all(axis=2)


def test_a_png_is_the_scenes_own_drawing(still):
    scene = registry.open_scene("stacky/random")
    drawing = scene.draw(play(scene, "greedy", 5), 7, scene.describe().default_view())
    words = ("stacky/random", "--agent", "greedy", "--seed", 5, "--frame", 7, "--size", "400x300")
    assert np.array_equal(still(*words), render_image(drawing, (400, 300), samples=4))


def test_slow_motion_moves_between_frames(tmp_path, attempts):
    folder = render(
        attempts, "--from", 20, "--to", 22, "--speed", 0.25, "--fps", 60, "--size", "400x400", "-o", tmp_path / "f"
    )
    redness = [(each[..., 0] - each[..., 1]).clip(0) for each in map(picture, sorted(folder.iterdir()))]
    heights = [each.sum(axis=1) @ np.arange(400) / each.sum() for each in redness]
    assert len(heights) == 9 and np.all(np.diff(heights) > 0)


def test_a_grid_shows_each_run_in_its_place(attempts, still):
    grid = still(attempts, "--run", "0-3", "--frame", 0, "--size", "400x400", *["--label", ""] * 4)
    for run, (top, left) in enumerate([(0, 0), (0, 200), (200, 0), (200, 200)]):
        alone = np.argwhere(is_red(still(attempts, "--run", run, "--frame", 0))).mean(axis=0)
        assert np.argwhere(is_red(grid[top : top + 200, left : left + 200])).mean(axis=0) == pytest.approx(alone, abs=4)


def test_a_sequence_shows_runs_in_turn(tmp_path, attempts, still):
    words = (attempts, "--run", "2,1", "--sequence", "--to", 6, "--hold", 0.2, "--fps", 10, "--size", "200x200")
    frames = [picture(path) for path in sorted(render(*words, "-o", tmp_path / "frames").iterdir())]
    expected = [still(attempts, "--run", run, "--frame", frame) for run in (2, 1) for frame in (0, 6, 6, 6)]
    assert np.array_equal(frames, expected)


def test_a_branch_shows_its_parent_as_a_ghost(attempts, still):
    parent, branch = (still(attempts, "--run", run, "--frame", 0) for run in (0, 4))
    both = still(attempts, "--run", 4, "--ghost", "parent", "--frame", 0)
    is_changed = (both != branch).any(axis=2)
    assert is_changed[is_red(parent)].all() and is_changed.sum() < 2 * is_red(parent).sum() + 30


def test_a_filmstrip_and_an_exposure_show_several_moments(attempts, still):
    moments = [is_red(still(attempts, "--frame", frame)) for frame in (0, 40, 80)]
    exposure = still(attempts, "--to", 80, "--exposure", 3)
    assert all((exposure[..., 0] - exposure[..., 1])[each].mean() > 20 for each in moments)
    assert is_red(exposure)[moments[-1]].all()
    strip = is_red(still(attempts, "--to", 80, "--filmstrip", 3, "--size", "600x220"))
    heights = [np.argwhere(third)[:, 0].mean() for third in np.split(strip, 3, axis=1)]
    assert np.diff(heights) == pytest.approx(np.diff([np.argwhere(each)[:, 0].mean() for each in moments]), abs=4)


@pytest.mark.parametrize(
    ("words", "rows", "columns"),
    [
        (("--title", "Ωμέγα и кириллица"), slice(0, 20), slice(100, 220)),
        (("--caption", "$(x) {0} → שלום"), slice(-16, None), slice(100, 220)),
        (("--inset",), slice(0, 80), slice(-80, None)),
        (("--strip",), slice(-30, None), slice(0, 100)),
        (("--status",), slice(0, 30), slice(0, 80)),
        (("--legend", "--overlay", "cells"), slice(-30, None), slice(0, 60)),
    ],
)
def test_each_addition_appears_in_its_place(still, words, rows, columns):
    shown = ("stacky/original", "--agent", "greedy", "--frame", 5, "--size", "320x200", "--orbit", "0,0,0.4")
    assert still(*shown)[rows, columns].max() < 40 and still(*shown, *words)[rows, columns].max() > 150


def test_the_strips_plot_grows_as_the_run_plays(tmp_path):
    words = (
        "stacky/original",
        "--agent",
        "greedy",
        "--to",
        20,
        "--speed",
        20,
        "--fps",
        5,
        "--strip",
        "--size",
        "400x200",
    )
    strips = [picture(path)[-30:, 120:376] for path in sorted(render(*words, "-o", tmp_path / "frames").iterdir())]
    tips = [np.argwhere(each[..., 2] - each[..., 0] > 100)[:, 1].max() for each in strips[1:]]
    assert tips == pytest.approx([121, 254], abs=12)


def test_a_following_camera_keeps_its_object_in_the_middle(still):
    words = ("fading/point-easy0", "--agent", "random", "--seed", 1, "--frame", 30, "--overlay", "none")
    image = still(*words, "--follow", "goal")
    is_goal = image[..., 1] - np.maximum(image[..., 0], image[..., 2]) > 40
    assert np.argwhere(is_goal).mean(axis=0) == pytest.approx((100, 100), abs=4)
    assert difference(image, still(*words, "--orbit", "0,0,2")) > 1


def test_keyframes_are_met_and_eased():
    keys = {30: Orbit(100, 20, 4, (2, 0, 0)), 10: Orbit(0, 0, 1)}
    assert [eased(keys, frame) for frame in (0, 10, 30, 99)] == [keys[10]] * 2 + [keys[30]] * 2
    assert eased(keys, 20) == Orbit(50, 10, 2, (1, 0, 0))
    turns = np.diff([eased(keys, frame).yaw_deg for frame in range(10, 31)])
    assert turns.min() > 0 and max(turns[0], turns[-1]) < turns[10] / 5


def test_a_version_1_shot_file_films_and_writes_back(tmp_path):
    path = STORED_FORMATS / "shots" / "shot-v1.toml"
    pictures, _ = decode(render(path, "--size", "200x100", "-o", tmp_path / "shot.mp4"))
    assert len(pictures) == (9 + 5) + (1 + 10) and pictures[0].shape == (100, 200, 3) and pictures[-1][0, 0].min() > 240
    shot = read_shot(path).changed(label='a "b"\\\n\x7f')
    (tmp_path / "copy.toml").write_text(shot_text(shot, tmp_path), encoding="utf-8")
    assert read_shot(tmp_path / "copy.toml") == shot


def test_the_teaser_shows_all_four_kinds_of_scene():
    clips = read_shot(ROOT / "docs" / "films" / "teaser.toml").clips
    simulators = {registry.resolve(tile.origin.source).simulator for clip in clips for tile in clip.tiles}
    assert simulators == {"phyre", "stacky", "fading", "gym"}
    assert (ROOT / "docs" / "images" / "teaser.webp").stat().st_size < 7e6


def test_episodes_in_a_shot_file_are_a_tile_for_each_seed(attempts):
    shot = attempts.with_name("episodes.toml")
    shot.write_text(f'{HEADER}source = "stacky/random"\nepisodes = 2\ntile = [{{}}, {{ seed = 7, episodes = 3 }}]')
    assert [tile.origin.seed for tile in read_shot(shot).clips[0].tiles] == [0, 1, 7, 8, 9]
    for source, count, words in ((attempts.name, 2, "a file has its runs"), ("stacky/random", 101, "101 tiles")):
        shot.write_text(f'{HEADER}source = "{source}"\nepisodes = {count}')
        with pytest.raises(InputError, match=words):
            read_shot(shot)


def test_paths_in_a_shot_file_start_from_its_folder(attempts, still):
    (shot := attempts.with_name("shot.toml")).write_text(f'{HEADER}source = "{attempts.name}"\nrun = 2\nframe = 9')
    assert np.array_equal(still(shot), still(attempts, "--run", 2, "--frame", 9))


def refusal(capsys, *words):
    assert run_command(["render", *map(str, words)]) == 2
    errors = capsys.readouterr().err
    assert errors.count("\n") == 1
    return errors


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("--size 0x10", "16 to 4096"),
        ("--size big", "1280x720"),
        ("--fps nan", "fps"),
        ("--speed 0", "speed"),
        ("--overlay lidar", "cells"),
        ("--overlay cells=2", "0 to 1"),
        ("--overlay cells,nothing", "no overlay 'nothing'"),
        ("--overlay cells heights", "`--overlay cells,heights`"),
        ("--set layer=99", "layer"),
        ("--camera eye", "corner"),
        ("--orbit 1,x", "pitch"),
        ("--run 1", "--seed"),
        ("--frame 1 --to 2", "one or the other"),
        ("--title हिन्दी", "fonts lack"),
        ("--filmstrip 4", ".png"),
        ("--label a --label b", "more labels"),
        ("--fps 60 -o out.gif", "at most 50"),
        ("-o out.avi", ".mp4"),
        ("-o nowhere/out.mp4", "no folder"),
        ("-o agent.py/out.mp4", "no folder"),
        ("-o .", "is an input"),
    ],
)
def test_a_bad_option_is_refused_before_the_agent_plays(tmp_path, monkeypatch, capsys, words, hint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent.py").write_text("open('played', 'w').close()\ndef act(observation):\n    return [0, 0]\n")
    assert hint in refusal(capsys, "stacky/random", "--agent", "agent.py:act", "-o", "out.mp4", *words.split())
    assert [path.name for path in tmp_path.iterdir()] == ["agent.py"]


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("--run 5", "0 to 4"),
        ("--run 3-1", "0-24"),
        ("--frame 5000", "no frame 5000"),
        ("--from 9 --to 3", "Swap"),
        ("--ghost parent", "no parent"),
        ("--agent best", "--run"),
        ("--spin 10", "cannot be turned"),
        ("--follow unicorn", "ball"),
    ],
)
def test_a_bad_choice_of_runs_or_frames_is_refused(tmp_path, capsys, attempts, words, hint):
    assert hint in refusal(capsys, attempts, "-o", tmp_path / "out.png", *words.split())


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (HEADER.replace("1", "99"), "Update Playhead"),
        (HEADER + "source = ", "shot.toml"),
        (HEADER, "no source"),
        (
            HEADER + 'source = "stacky/random"\n[[tile]]\nsped = 2',
            'In tile 1: unknown key "sped"; did you mean "speed"',
        ),
        (HEADER + 'source = "stacky/random"\n[[tile]]\nfps = 2', '"fps" belongs further up'),
        (HEADER + 'source = "stacky/random"\ntile = [1]', "a table"),
        (HEADER + 'source = "stacky/random"\nkeyframes = [{}]', "needs a frame"),
        (HEADER + 'source = "stacky/random"\n[[tile]]\nghost = { agent = "agent:act" }', "may not run code"),
        (HEADER + 'source = "stacky/random"\nagent = "agent.py:act.onnx"', "may not run code"),
    ],
)
def test_a_bad_shot_file_is_refused_and_runs_no_code(tmp_path, monkeypatch, capsys, text, hint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent.py").write_text("open('played', 'w').close()")
    (tmp_path / "shot.toml").write_text(text)
    assert hint in refusal(capsys, "shot.toml", "-o", "out.png") and not (tmp_path / "played").exists()
