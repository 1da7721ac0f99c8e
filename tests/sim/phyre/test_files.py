"""Puzzle files and the archive of official tasks."""

import json
import math
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, strategies as st
from phyre_tasks import ENGINES, reference_tasks, shelf
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.sim import phyre, registry
from playhead.sim.core.errors import InputError, MissingError
from playhead.sim.phyre.simulator import SIMULATOR, puzzles_dir
from playhead.sim.phyre.tasks import archive
from playhead.sim.phyre.tasks.puzzle_file import from_json, to_json
from playhead.sim.phyre.world.simulation import roll_out
from wheels import write_wheel

PUZZLE = STORED_FORMATS / "puzzle-v1.json"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    return tmp_path


def test_a_version_1_puzzle_opens_whole(tmp_path):
    task = phyre.load_task(PUZZLE)
    assert [body.kind for body in task.bodies[4:]] == ["bar", "bar", "ball", "jar", "sticks", "polygon", "polygon"]
    assert (task.bodies[7].angle, task.bodies[9].x, task.title) == (math.pi, 20, "Off the shelf")
    assert phyre.simulate(task, task.solution).solved
    phyre.save_puzzle(task, tmp_path / "copy.json")
    assert phyre.load_task(tmp_path / "copy.json") == task
    assert '"kind": "jar", "x": 30.0, "y": 200.0, "degrees": 180.0' in (tmp_path / "copy.json").read_text()


def test_official_geometry_survives_the_puzzle_form(reference):
    for task in reference_tasks(reference).values():
        assert from_json(json.loads(json.dumps(to_json(task)))) == task


def test_a_spec_outlives_its_file(tmp_path):
    phyre.save_puzzle(shelf(), path := tmp_path / "a, b.json")
    spec = registry.resolve(str(path))
    path.unlink()
    assert registry.build(spec).task == shelf()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"radius": 8', '"raduis": 8', r'bodies\[2\]: unknown key "raduis"; did you mean "radius"'),
        ('"radius": 8', '"radius": -8', r"bodies\[2\]: radius is -8; give 1 to"),
        ('"radius": 8', '"radius": NaN', r'bodies\[2\]: "radius" is NaN; give a number'),
        ('"x": 30,', '"x": "30",', r'bodies\[3\]: "x" is "30"; give a number'),
        ('"x": 30,', "", r'bodies\[3\]: "x" is missing; give a number'),
        ("[0, 9]", '[0, "9"]', r'bodies\[6\]: shapes\[0\]: vertices\[2\]\[1\] is "9"; give a number'),
        ('"jar"', '"cup"', r"bodies\[3\].*ball, bar, jar"),
        ("[10, 130]", "[20, 105], [10, 130]", r"bodies\[5\]: a polygon is not convex"),
        ("[0, 9]", "[0]", r"bodies\[6\]: shapes\[0\]: vertices\[2\] is \[0\]"),
        ("[2, 0]", "[2, 7]", "from 0 to 6"),
        ("[2, 0]", "[0, 2]", "must be dynamic"),
        ('"version": 1', '"version": 2', "Update Playhead"),
        ('"ball",\n  "engine"', '"two_balls",\n  "engine"', "solution has 3 numbers"),
        ('"y": 100,', '"y": 100', "line 13, column"),
    ],
)
def test_a_mistake_is_reported_with_its_place(tmp_path, old, new, words):
    (path := tmp_path / "mine.json").write_text(PUZZLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"mine.json.*{words}"):
        registry.resolve(str(path))


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=4
)
corners = st.lists(st.lists(st.floats(-300, 300), min_size=2, max_size=2), min_size=3, max_size=4)


@given(st.integers(0, 6), st.integers(0, 9), values | st.floats(0, 1100) | corners, st.sampled_from(ENGINES))
def test_any_edit_is_refused_or_plays(body, key, value, engine):
    document = json.loads(PUZZLE.read_text())
    fields = document["bodies"][body]
    fields[list(fields)[key % len(fields)]] = value
    fields["dynamic"] = True
    try:
        task = from_json(document, "mine.json")
    except InputError as error:
        assert f"mine.json: bodies[{body}]" in str(error)
    else:
        assert math.isfinite(roll_out(replace(task, engine=engine), (), steps=20).poses.sum())


def test_the_users_puzzles_are_listed_even_with_mistakes(home):
    phyre.save_puzzle(replace(shelf(), title='My "best" 球'), puzzles_dir() / "good.json")
    (puzzles_dir() / "bad.json").write_text("{")
    bad, good = (entry for entry in SIMULATOR.catalogue() if entry.collection == "Yours")
    assert "line 1" in bad.description
    assert registry.open_scene(good.address).describe().title == good.title == 'My "best" 球'


def test_a_version_1_archive_opens_and_a_newer_or_damaged_one_is_refused(home):
    shutil.copy(STORED_FORMATS / "phyre-tasks-v1.sqlite", archive.archive_path())
    assert phyre.load_task("99999:000", engine="pymunk") == replace(shelf(), id="99999:000")
    assert [entry.address for entry in SIMULATOR.catalogue() if entry.collection == "Official"] == ["phyre/99999:000"]
    with closing(sqlite3.connect(archive.archive_path())) as store:
        store.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer Playhead"):
        phyre.task_ids()
    archive.archive_path().write_bytes(b"x" * 5000)
    with pytest.raises(InputError, match="damaged; run 'playhead tasks install'"):
        phyre.task_ids()


@pytest.mark.parametrize(
    ("member", "words"),
    [(None, "not a wheel"), ("other.txt", "holds no PHYRE tasks"), (archive._MEMBER, "wrong sha256")],
)
def test_a_wrong_wheel_is_refused_and_the_old_tasks_stay(home, capsys, member, words):
    archive.archive_path().write_bytes(b"old")
    (wheel := home / "phyre.whl").write_text("text")
    if member:
        with zipfile.ZipFile(wheel, "w") as file:
            file.writestr(member, "changed")
    assert run_command(["tasks", "install", "--from", str(wheel)]) == 2
    assert words in capsys.readouterr().err
    assert archive.archive_path().read_bytes() == b"old"


def test_a_missing_or_tampered_download_is_refused(home, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(home))
    monkeypatch.setenv("PATH", "")  # No uv, whose settings might come first.
    with pytest.raises(MissingError, match=r"pip could not download.*--from WHEEL"):
        archive.install()
    write_wheel(home, "phyre", "0.2.2", {archive._MEMBER: "changed"})
    with pytest.raises(InputError, match=r"the download: .*wrong sha256.*--from WHEEL"):
        archive.install()
    assert not archive.is_installed()
