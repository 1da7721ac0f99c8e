import itertools
import os
import signal
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from films import decode, difference, picture, render
from playhead.app.operations.films.export import FilmRequest, export_film
from playhead.renderers.video.live import Cursor, LiveFilm
from playhead.renderers.video.paint import blank
from playhead.renderers.video.writers import writing
from playhead.sim.film.shot_file import shot_from
from processes import wait_until

# A step lasts 0.4 s, so at 10 frames a second these four make 17 pictures.
STACKY = ("stacky/original", "--agent", "greedy", "--to", 4, "--fps", 10, "--size", "160x120", "--spin", 40)
LONG = ("stacky/original", "--agent", "greedy", "--speed", "0.02", "--spin", "90", "--size", "320x240")
PHYRE_COLOURS = [
    (255, 255, 255),
    (243, 79, 70),
    (107, 206, 187),
    (24, 119, 242),
    (75, 74, 164),
    (185, 202, 210),
    (0, 0, 0),
]


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    return [
        picture(path) for path in sorted(render(*STACKY, "-o", tmp_path_factory.mktemp("film") / "frames").iterdir())
    ]


def test_a_folder_holds_every_frame(stills):
    assert len(stills) == 17 and stills[0].shape == (120, 160, 3)
    assert all(difference(first, second) > 0 for first, second in itertools.pairwise(stills))


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".gif", ".webp"])
def test_each_format_decodes_to_the_frames_and_exports_the_same_twice(tmp_path, stills, suffix):
    colon = ":" * (sys.platform != "win32")  # FFmpeg may take it for a protocol's.
    path = render(*STACKY, "-o", tmp_path / f"a{colon} фильм{suffix}")
    pictures, duration_s = decode(path)
    assert len(pictures) == 17 and duration_s == pytest.approx(1.7, abs=0.011)
    for index, decoded in enumerate(pictures):
        gaps = [difference(decoded, still) for still in stills]
        assert np.argmin(gaps) == index and gaps[index] < 3
    assert render(*STACKY, "-o", tmp_path / f"again{suffix}").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("quality", ["good", "best"])
def test_a_slow_fade_leaves_no_stain_in_a_webp(tmp_path, quality):
    with writing(tmp_path / "fade.webp", (64, 64), 10, quality) as write:
        for index in range(30):
            frame = np.full((64, 64, 3), 80 + index, np.uint8)
            frame[:4, :4] = frame[-4:, -4:] = 255 * (index % 2)
            write(index, frame)
    pictures, _ = decode(tmp_path / "fade.webp")
    assert np.abs(pictures[-1][16:48, 16:48].astype(int) - 109).max() <= 2


def test_an_mp4_plays_everywhere_even_at_an_odd_size(tmp_path):
    path = render(*STACKY, "--size", "161x91", "--fps", 29.97, "-o", tmp_path / "odd.mp4")
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        assert (stream.codec.name, stream.format.name, stream.width, stream.height) == ("h264", "yuv420p", 162, 92)
        assert float(stream.average_rate) == pytest.approx(29.97)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".gif", ".webp"])
def test_a_hold_lengthens_the_film_at_any_rate(tmp_path, suffix):
    path = render(
        "stacky/original",
        "--agent",
        "greedy",
        "--to",
        1,
        "--fps",
        30,
        "--hold",
        1,
        "--size",
        "65x49",
        "-o",
        tmp_path / f"a{suffix}",
    )
    assert decode(path)[1] == pytest.approx((13 + 30) / 30, abs=0.02)


def test_the_goals_green_fades_to_nothing_by_step_150(tmp_path):
    only_fading = ("--overlay", "none", "--overlay", "fading")
    (tmp_path / "rest.py").write_text("def rest(observation):\n    return [0.0, 0.0]\n")
    words = ("fading/point-easy0", "--agent", f"{tmp_path / 'rest.py'}:rest", "--to", 150, "--speed", 4, "--fps", 10)
    pictures, _ = decode(render(*words, *only_fading, "--size", "240x180", "-o", tmp_path / "fade.mp4"))
    greenness = [each[..., 1] - np.maximum(each[..., 0], each[..., 2]) for each in pictures]
    is_goal = greenness[0] > 0.7 * greenness[0].max()
    levels = np.array([each[is_goal].mean() for each in greenness])
    assert is_goal.sum() > 200 and levels[0] > 60 and np.all(np.diff(levels) < 0)
    assert levels[len(levels) // 2] == pytest.approx(levels[0] / 2, rel=0.2) and abs(levels[-1]) < 4


def test_phyres_seven_colours_survive_in_a_gif(tmp_path):
    tiles = [f'source = "phyre/{name}:000"\noverlays = ["flat"]' for name in ("lever", "rendezvous")]
    tiles.append('source = "stacky/original"')  # It competes for the palette.
    (shot := tmp_path / "shot.toml").write_text("\n[[tile]]\n".join(['format = "playhead-shot"\nversion = 1', *tiles]))
    words = (shot, "--agent", "random", "--to", 8, "--speed", 4, "--size", "600x220")
    pictures, _ = decode(render(*words, "-o", tmp_path / "colours.gif"))
    for each in (pictures[0], pictures[-1]):
        for colour in PHYRE_COLOURS:
            assert (each == colour).all(axis=2).sum() > 10, colour


@pytest.mark.parametrize("name", ["old.mp4", "old.gif", "old"])
def test_cancelling_leaves_nothing_and_keeps_an_older_file(tmp_path, name):
    older = tmp_path / name if "." in name else tmp_path / name / "frame_000000.png"
    older.parent.mkdir(exist_ok=True)
    older.write_text("older")
    shot = shot_from({"source": "stacky/original", "agent": "greedy", "to": 3, "size": "64x48"})
    work = export_film(FilmRequest(shot=shot, output=tmp_path / name, force=True))
    next(progress for progress in work if progress.done == 9)
    assert len([path for path in tmp_path.iterdir() if path.suffix != ".lock"]) == 2
    work.close()
    assert [path.name for path in tmp_path.iterdir()] == [name] and older.read_text() == "older"


@pytest.mark.skipif(sys.platform == "win32", reason="It uses POSIX signals and limits")
@pytest.mark.parametrize("mishap", ["interrupt", "full disk"])
def test_a_mishap_leaves_nothing_and_keeps_an_older_file(tmp_path, mishap):
    (path := tmp_path / "old.mp4").write_text("older")
    script = "import resource, signal, sys; from playhead.app.cli import main\n"
    script += "signal.signal(signal.SIGINT, signal.default_int_handler); sys.dont_write_bytecode = True\n"
    script += "resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\n" * (mishap == "full disk") + "main()"
    env = {key: value for key, value in os.environ.items() if key != "DISPLAY"}
    command = [sys.executable, "-c", script, "render", *LONG, "--quality", "draft", "--force", "-o", path]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        if mishap == "interrupt":
            wait_until(lambda: any(tmp_path.glob(".*.mp4")))
            process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == (130 if mishap == "interrupt" else 2) and "Traceback" not in errors
    assert ("Free some space" in errors) == (mishap == "full disk")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "older"


def test_a_shorter_film_replaces_a_folder_of_frames_whole(tmp_path):
    render(*STACKY, "--size", "32x32", "-o", tmp_path / "frames")
    assert len(list(render(*STACKY, "--to", 1, "--size", "32x32", "-o", tmp_path / "frames").iterdir())) == 5


def test_a_live_film_keeps_real_time_and_shows_the_cursor(tmp_path):
    film = LiveFilm(tmp_path / "live.mp4", (101, 80))
    before_s = time.monotonic()
    film.add(blank(101, 80, (0.0, 0.0, 1.0, 1.0)), Cursor(40, 30))
    time.sleep(0.6)
    film.add(blank(50, 80, (1.0, 0.0, 0.0, 1.0)), None)  # The window has been resized.
    film.stop()
    elapsed_s = time.monotonic() - before_s
    film.wait()
    pictures, duration_s = decode(film.path)
    assert 0.55 < duration_s < elapsed_s + 0.15 and pictures[0].shape == (80, 102, 3)
    assert pictures[0][40, 43].min() > 200 and pictures[0][10, 10].tolist() == pytest.approx([0, 0, 255], abs=8)
    assert pictures[-1][40, 50].tolist() == pytest.approx([255, 0, 0], abs=8) and pictures[-1][40, 5].max() < 8


@pytest.mark.skipif(sys.platform != "linux", reason="Servers with no display run Linux.")
def test_a_racecar_is_filmed_with_no_environment_variable_set(tmp_path):
    line = "render fading/racecar-easy1 --agent random --to 20 --size 160x120 -o racecar.mp4"
    subprocess.run([sys.executable, "-m", "playhead.app", *line.split()], cwd=tmp_path, env={}, check=True)
    pictures, seconds = decode(tmp_path / "racecar.mp4")
    assert len(pictures) == round(30 * seconds) > 10
    assert pictures[0].shape == (120, 160, 3)
    assert pictures[0].std() > 10
    assert difference(pictures[0], pictures[-1]) > 0
