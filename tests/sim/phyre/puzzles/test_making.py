import runpy
from dataclasses import replace
from pathlib import Path

import pytest
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.phyre.puzzles import Sketch, ball, block, hinged, save_puzzles, template, weld
from playhead.sim.phyre.puzzles.build import build, stored
from playhead.sim.phyre.puzzles.one_ball import nudge
from playhead.sim.phyre.puzzles.two_balls import carom
from playhead.sim.phyre.simulator import PhyreSimulator
from playhead.sim.phyre.tasks.puzzle_file import load_puzzle
from playhead.sim.phyre.world.simulation import simulate
from playhead.sim.phyre.world.task import Task

EXAMPLE = Path(__file__).parents[4] / "examples" / "09_your_own_puzzles.py"
FLOOR = block(0, 0, 256, 8)


def test_the_example_puts_solvable_puzzles_in_the_library(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    mine = [entry for entry in PhyreSimulator().catalogue() if entry.collection == "Yours"]
    assert [entry.title for entry in mine] == [f"Cliff edge {number}" for number in (1, 2, 3, 4)]
    for entry in mine:
        task = load_puzzle(entry.address)
        assert simulate(task, task.solution).solved
        assert not simulate(task).solved


def test_files_that_exist_are_kept(tmp_path):
    (path,) = save_puzzles(nudge, variants=1, folder=tmp_path)
    edited = path.read_text().replace("First nudge 1", "Mine")
    path.write_text(edited)
    assert len(save_puzzles(nudge, variants=2, folder=tmp_path)) == len(list(tmp_path.iterdir())) == 2
    assert path.read_text() == edited


def test_the_files_of_a_changed_template_are_not_passed_off_as_new(tmp_path):
    (path,) = save_puzzles(nudge, variants=1, folder=tmp_path)
    changed, before = replace(nudge, draw=lambda rng: nudge.draw(rng).mirrored()), path.read_text()
    with pytest.raises(InputError, match="not what nudge draws"):
        save_puzzles(changed, variants=1, folder=tmp_path)
    assert path.read_text() == before
    path.unlink()
    assert save_puzzles(changed, variants=1, folder=tmp_path)[0].read_text() != before


def test_a_template_with_no_idea_is_solved_by_search(tmp_path):
    vague = replace(nudge, draw=lambda rng: replace(nudge.draw(rng), idea=()))
    task = load_puzzle(save_puzzles(vague, variants=1, folder=tmp_path)[0])
    assert simulate(task, task.solution).solved


@pytest.mark.parametrize(
    ("sketch", "message"),
    [
        (Sketch(ball(100, 100, 10), FLOOR), "solves itself"),
        (Sketch(ball(100, 10, 10), FLOOR), "overlaps the purple floor by 8.0 px"),
        (Sketch(ball(50, 10, 10), block(0, 250, 9, 256), idea=[(200, 6, 5)]), "No stable solution"),
        (Sketch(ball(100, 100, 10), FLOOR, idea=[(9, 9, 5), (50, 50, 5)]), "has 2 balls"),
        (None, "Return a Sketch"),
    ],
)
def test_a_faulty_template_is_told_why_and_writes_nothing(tmp_path, sketch, message):
    @template("Faulty")
    def faulty(rng):
        return sketch

    with pytest.raises(InputError, match=message):
        save_puzzles(faulty, folder=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_two_ball_template_that_one_ball_solves_is_refused(tmp_path):
    def draw(rng):
        sketch = nudge.draw(rng)
        return replace(sketch, idea=[*sketch.idea, (240, 14, 4)])

    with pytest.raises(InputError, match="One ball is enough"):
        save_puzzles(replace(nudge, balls=2, draw=draw), folder=tmp_path, one_ball_tries=60)


def test_mistakes_in_the_api_name_their_remedy():
    with pytest.raises(InputError, match="needs a title"):
        template(nudge.draw)
    with pytest.raises(InputError, match="Put @template"):
        save_puzzles(nudge.draw)
    with pytest.raises(InputError, match="no ball"):
        weld(FLOOR, ball(9, 9, 9))


def test_a_hinged_beam_turns_about_its_pin():
    beam, pin = hinged((128, 150), 0, 60)
    poses = simulate(Task.build("swing", [beam, FLOOR, pin], (0, 1))).poses[:, 0]
    assert abs(poses[:, :2] - (128, 150)).max() < 0.6
    assert poses[:, 2].min() < -1.6


def test_a_resumed_build_gives_the_same_file_and_keeps_stored_variants(tmp_path):
    finish(build(carom, tmp_path / "whole", variants=2, rate_tries=0, one_ball_tries=600))
    finish(build(carom, tmp_path / "resumed", variants=1, rate_tries=0, one_ball_tries=500))
    finish(build(carom, tmp_path / "resumed", variants=2, rate_tries=0, one_ball_tries=600))
    whole, resumed = ((tmp_path / name / "two_balls/carom.json").read_text() for name in ("whole", "resumed"))
    assert whole == resumed

    before = stored(tmp_path / "whole", carom)
    finish(build(replace(carom, draw=nudge.draw), tmp_path / "whole", variants=2, rate_tries=0, one_ball_tries=600))
    assert stored(tmp_path / "whole", carom) == before
