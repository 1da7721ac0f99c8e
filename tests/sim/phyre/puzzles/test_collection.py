import hashlib
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from playhead.sim.core.errors import InputError
from playhead.sim.phyre.puzzles.build import TEMPLATES, set_file, stored, write_index
from playhead.sim.phyre.puzzles.checking import with_tier
from playhead.sim.phyre.puzzles.collection import FOLDER, SET_FORMAT, entries, load, read
from playhead.sim.phyre.world.actions import random_actions
from playhead.sim.phyre.world.judge import solves, verdicts
from playhead.sim.phyre.world.overlaps import overlaps
from playhead.sim.phyre.world.simulation import SOLVED, STABLY_SOLVED, simulate

NAMES = [template.name for template in TEMPLATES]
BY_NAME = dict(zip(NAMES, TEMPLATES, strict=True))
RELEASED = Path(__file__).with_name("released.json")


def geometry_digest(name):
    variants = read(FOLDER / set_file(BY_NAME[name]), SET_FORMAT)["variants"]
    meaning = [[variant["puzzle"][key] for key in ("id", "tier", "engine", "goal", "bodies")] for variant in variants]
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()[:16]


def test_there_are_twenty_two_templates_for_one_ball_and_eight_for_two_with_ten_variants_each():
    listed = entries()
    assert [entry.address for entry in listed] == [f"phyre/{name}:{n:03d}" for name in NAMES for n in range(10)]
    assert Counter(entry.tags for entry in listed) == {("one ball",): 220, ("two balls",): 80}
    assert len({load(entry.address.removeprefix("phyre/")).key for entry in listed}) == 300


@pytest.mark.parametrize("name", NAMES)
def test_every_variant_needs_a_ball_and_has_a_stable_solution(name):
    for number in range(10):
        task = load(f"{name}:{number:03d}")
        assert task.engine == "pymunk"
        assert not overlaps(task), task.id
        assert not solves(task), task.id
        assert simulate(task, task.solution).solved, task.id
        assert verdicts(task, [task.solution], stability=True)[0] == STABLY_SOLVED, task.id


@pytest.mark.parametrize("name", [template.name for template in TEMPLATES if template.balls == 2])
def test_two_ball_puzzles_were_tried_with_one_ball_and_need_both(name):
    for puzzle in stored(FOLDER, BY_NAME[name]):
        assert puzzle.one_ball_tries >= 10_000, puzzle.task.id
        halves = np.reshape(puzzle.task.solution, (2, 3))
        assert SOLVED not in verdicts(with_tier(puzzle.task, "ball"), halves), puzzle.task.id


@pytest.mark.parametrize("name", ["nudge", "lever"])
def test_stored_rates_agree_with_a_fresh_sample(name):
    puzzles, rng = stored(FOLDER, BY_NAME[name]), np.random.default_rng(1)
    solved = sum((verdicts(p.task, random_actions(p.task, 50, rng)) == SOLVED).sum() for p in puzzles)
    expected = sum(50 * p.solved / p.tries for p in puzzles)
    assert abs(solved - expected) < 4 * expected**0.5


def test_the_index_matches_the_puzzle_files(tmp_path):
    shutil.copytree(FOLDER, tmp_path, ignore=shutil.ignore_patterns("index.json"), dirs_exist_ok=True)
    write_index(TEMPLATES, tmp_path)
    assert (tmp_path / "index.json").read_text() == (FOLDER / "index.json").read_text()
    assert all(entry.solve_rate is not None for entry in entries())


def test_released_addresses_keep_their_geometry():
    released = json.loads(RELEASED.read_text())
    assert {name: geometry_digest(name) for name in NAMES} == released


@pytest.mark.parametrize("template", TEMPLATES, ids=NAMES)
def test_templates_draw_the_stored_puzzles(template):
    for number, puzzle in enumerate(stored(FOLDER, template)):
        drawn, _ = template.variant(number, puzzle.attempt)
        assert (drawn.title, drawn.hint) == (puzzle.task.title, puzzle.task.hint)
        np.testing.assert_allclose([b.bounds for b in drawn.bodies], [b.bounds for b in puzzle.task.bodies], atol=0.01)


def test_the_first_lesson_is_solved_by_almost_any_ball_dropped_on_the_green_one():
    task = load("nudge:000")
    green = task.bodies[task.goal[0]]
    drops = [[(green.x + dx, y, r)] for dx in (-18, -9, -3, 3, 9, 18) for y in (180, 220) for r in (6, 14, 22, 30)]
    assert np.mean([solves(task, balls) for balls in drops]) > 0.9


@pytest.mark.parametrize("name", ["", "lever", "lever:010", "lever:3", "index:000", "../lever:000", "00000:000"])
def test_other_names_are_not_built_in(name):
    assert load(name) is None


def test_playing_runs_no_template():
    code = (
        "import sys, playhead.sim.phyre.puzzles.collection as p; p.entries(); p.load('lever:003'); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "puzzles.collection" in modules
    assert "puzzles.one_ball" not in modules


def test_newer_data_is_refused(tmp_path):
    (tmp_path / "ball").mkdir()
    (tmp_path / "ball/lever.json").write_text(json.dumps({"format": SET_FORMAT, "version": 2, "variants": []}))
    with pytest.raises(InputError, match="version 2"):
        stored(tmp_path, BY_NAME["lever"])
