import shutil
import sqlite3
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from places import STORED_FORMATS
from playhead.app.state import course
from playhead.app.state.documents import Documents, games_path
from playhead.app.state.jobs import JobBoard, Saves
from playhead.app.state.scores import GameResult, Scores
from playhead.app.state.settings import Settings, WorkspaceLayout, load_settings, save_settings, settings_path
from playhead.sim.core.errors import InputError
from playhead.sim.exchange.opening import open_file
from playhead.sim.policies.playing import play

WRITER = """
import itertools, pathlib, sys, time
from playhead.app.state.scores import GameResult, Scores
scores = Scores(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    scores.add(GameResult(sys.argv[2], number))
    print(number, flush=True)
    time.sleep(0.002)  # SQLite keeps no queue, so a writer that never rests could starve the other.
"""


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))


def test_settings_of_version_1_open_whole():
    shutil.copy(STORED_FORMATS / "settings" / "settings-v1.json", settings_path())
    expected = Settings(
        False,
        1.3,
        True,
        {"debug": WorkspaceLayout("[Docking][Data]\n", ["scores"])},
        ["runs/é.playhead"],
        {"guide done": True},
    )
    assert load_settings() == (expected, "")


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"format": "playhead-settings", "version": 99}',
        '{"format": "playhead-settings", "version": 1, "scale": 0}',
        '{"format": "playhead-settings", "version": 1, "recent_files": [3]}',
    ],
)
def test_unusable_settings_are_set_aside_with_a_message(text, tmp_path):
    settings_path().write_text(text)
    settings, message = load_settings()
    save_settings(settings, saves := Saves())
    saves.poll(waits=True)
    assert settings == Settings()
    assert "settings.unreadable.json" in message
    assert (tmp_path / "settings.unreadable.json").read_text() == text


def test_settings_games_and_scores_that_could_not_be_written_are_written_later(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path / "blocked" / "home"))
    (tmp_path / "blocked").touch()
    settings, documents = Settings(scale=1.5), Documents(JobBoard(print))
    scores = Scores(submit=(saves := documents.saves).chore)
    results = [GameResult("x", 1.0), GameResult("x", 2.0, seed=3)]
    documents.unarchived.append(game := play("stacky/random", "random", 4))
    for write in (
        partial(save_settings, settings, saves),
        documents.archive,
        *(partial(scores.add, r) for r in results),
    ):
        write()
        saves.poll(waits=True)
        assert isinstance(saves.complaints.pop(), InputError)

    (tmp_path / "blocked").unlink()
    reader = Scores()
    for write in [saves.retry, scores.refresh, reader.refresh] * 2:
        write()
        saves.poll(waits=True)
    assert not saves.complaints and not saves.unkept
    assert load_settings() == (settings, "")
    assert [run.uid for run in open_file(games_path())] == [game.uid]
    assert scores.results("x") == reader.results("x") == results


def test_progress_of_version_1_opens_whole(tmp_path):
    scores = Scores(Path(shutil.copy(STORED_FORMATS / "progress-v1.sqlite", tmp_path)))
    scores.refresh()
    assert scores.results("phyre/nudge:000") == [GameResult("phyre/nudge:000", 1.0, True, False, None, "abc")]
    assert course.stars(scores.results("phyre/nudge:000")) == 3
    assert [result.score for result in scores.best("stacky/random")] == [120.5]
    assert [result.seed for result in scores.results("stacky/random")] == [7, 8]


def test_two_writers_killed_in_mid_stride_lose_nothing_they_had_stored(tmp_path):
    path = tmp_path / "progress.sqlite"
    writers = {
        name: subprocess.Popen([sys.executable, "-c", WRITER, path, name], stdout=subprocess.PIPE) for name in "ab"
    }
    for writer in writers.values():
        with writer:
            for _ in range(10):
                assert writer.stdout.readline()
            writer.kill()
    scores = Scores(path)
    scores.refresh()
    for name in writers:
        stored = [result.score for result in scores.results(name)]
        assert len(stored) >= 10
        assert stored == list(range(len(stored)))


def test_newer_progress_is_left_alone_and_play_still_counts(tmp_path):
    path = Path(shutil.copy(STORED_FORMATS / "progress-v1.sqlite", tmp_path))
    with sqlite3.connect(path) as database:
        database.execute("PRAGMA user_version = 2")
    before, scores = path.read_bytes(), Scores(path)
    with pytest.raises(InputError, match="Update Playhead"):
        scores.add(GameResult("x", 1.0, True))
    assert path.read_bytes() == before
    assert scores.is_solved("x")
