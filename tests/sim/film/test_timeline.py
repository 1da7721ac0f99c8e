import subprocess
import sys

import pytest
from places import STORED_FORMATS
from playhead.sim.core.drawing import Drawing3D
from playhead.sim.core.progress import finish
from playhead.sim.film.cast import cast
from playhead.sim.film.page import Page, Text
from playhead.sim.film.shot import Clip, Origin, Shot, Tile
from playhead.sim.film.shot_file import read_shot, shot_text
from playhead.sim.film.timeline import Timeline

GREEDY = Origin("stacky/original", agent="greedy")  # A step lasts 0.4 s.
WITHOUT_PIXELS = """
import sys
from pathlib import Path
from playhead.sim.core.progress import finish
from playhead.sim.film import cast, shot_file, timeline
shot = shot_file.read_shot(Path(sys.argv[1]))
timeline.Timeline(shot, finish(cast.cast(shot)), lambda text, *_: [text], 10).at(0.3)
print([name for name in sys.modules if name.startswith(("PIL", "pyglet", "av.", "playhead.renderers"))])
"""


def timeline_of(*clips, fps=10):
    shot = Shot(clips, size=(640, 360))
    return Timeline(shot, finish(cast(shot)), lambda text, *_: [text], fps)


def texts(page):
    return [text for item in page.items for text in (texts(item) if isinstance(item, Page) else [item.text])]


def test_a_page_places_drawings_and_text_side_by_side():
    tiles = Tile(GREEDY, label="<left>", end=2), Tile(GREEDY, label="right", end=2)
    lettering, left, right = timeline_of(Clip(tiles, title="Both")).at(0).items
    title = lettering.items[0]
    assert texts(lettering) == ["Both", "<left>", "right"] and isinstance(title, Text)
    assert isinstance(left.ground, Drawing3D) and title.at[1] + title.height_px < left.box.y == right.box.y
    assert 0 < left.box.x < left.box.x + left.box.width < 320 < right.box.x < right.box.x + right.box.width < 640


@pytest.mark.parametrize("fps", [10, 29.97])
def test_each_clip_starts_on_its_own_first_picture(fps):
    timeline = timeline_of(*(Clip((Tile(GREEDY, end=1),), title=str(number)) for number in range(40)), fps=fps)
    each = {10: 5, 29.97: 13}[fps]
    assert timeline.duration_s == pytest.approx(40 * each / fps)
    for index in range(0, 40 * each, each):
        assert texts(timeline.at(index / fps)) == texts(timeline.at((index + each - 1) / fps)) == [str(index // each)]


def test_only_a_tile_that_has_stopped_gives_the_same_page_again():
    timeline = timeline_of(Clip((Tile(GREEDY, end=4), Tile(GREEDY, end=1), Tile(GREEDY, end=1, spin=10))))
    earlier, later = (timeline.at(time_s).items[1:] for time_s in (0.8, 0.9))
    assert [first is second for first, second in zip(earlier, later, strict=True)] == [False, True, False]


def test_pages_need_neither_gl_nor_pillow():
    shot = STORED_FORMATS / "shots" / "shot-v1.toml"
    done = subprocess.run([sys.executable, "-c", WITHOUT_PIXELS, shot], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"


def test_a_saved_shot_moves_with_the_files_that_it_names(tmp_path):
    def shot_in(folder):
        played = Origin("stacky/random", agent=str(folder / "agents" / "mine.onnx"))
        return Shot((Clip((Tile(played, ghost=Origin(str(folder / "runs.playhead"), 0)), Tile(GREEDY))),))

    (first := tmp_path / "first").joinpath("agents").mkdir(parents=True)
    (first / "agents" / "mine.onnx").touch()
    (first / "runs.playhead").touch()
    (first / "shot.toml").write_text(shot_text(shot_in(first), first), encoding="utf-8")
    second = first.rename(tmp_path / "second")
    assert read_shot(second / "shot.toml") == shot_in(second)
