import math
import pickle
from dataclasses import replace

import pytest
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.phyre.puzzles import ball, bar, block, jar
from playhead.sim.phyre.puzzles.checking import check
from playhead.sim.phyre.puzzles.collection import load
from playhead.sim.phyre.puzzles.hinting import hints, known_hints
from playhead.sim.phyre.world.judge import verdicts
from playhead.sim.phyre.world.overlaps import overlaps
from playhead.sim.phyre.world.simulation import STABLY_SOLVED, simulate
from playhead.sim.phyre.world.task import Task

FLOOR = block(0, 0, 256, 8)
OUT_OF_REACH = Task.build("boxed", [ball(50, 9, 9), block(200, 240, 256, 256), block(80, 0, 90, 256)], (0, 1))


def task_of(*bodies):
    return Task.build("test", [bodies[0], FLOOR, *bodies[1:]], (0, 1))


@pytest.mark.parametrize(
    ("bodies", "depth_px"),
    [
        ((ball(100, 100, 10), ball(115, 100, 10)), 5),
        ((ball(100, 100, 10), ball(100, 100, 4)), 14),
        ((ball(100, 100, 10), block(103, 104, 150, 150)), 5),
        ((ball(100, 100, 2), block(50, 90, 150, 150)), 12),
        ((bar(100, 100, 80, thickness=4, dynamic=True), bar(100, 100, 80, angle=math.pi / 2, thickness=4)), 42),
        ((ball(7, 100, 10),), 3),
        ((ball(300, 100, 10),), 54),
    ],
    ids=["balls", "concentric", "corner", "inside", "crossed", "wall", "outside"],
)
def test_overlaps_have_their_depth(bodies, depth_px):
    assert [overlap.depth_px for overlap in overlaps(task_of(*bodies))] == pytest.approx([depth_px])


@pytest.mark.parametrize(
    "bodies",
    [
        (ball(100, 18, 10),),
        (ball(100, 100, 10), block(108, 108, 150, 150)),
        (ball(100, 115, 6), jar(100, 100, 60)),
        (ball(100, 100, 10), block(-20, 0, 40, 40), block(20, 20, 60, 60)),
    ],
    ids=["resting", "near a corner", "in a jar", "fixed bodies"],
)
def test_what_is_not_an_overlap(bodies):
    assert overlaps(task_of(*bodies)) == []


def test_a_check_reports_as_it_goes_and_finds_a_stable_solution():
    task, partials = replace(load("nudge:002"), solution=None), []
    report = finish(pickle.loads(pickle.dumps(check))(task, tries=200), lambda p: partials.append(p.partial))
    assert [partial.tries for partial in partials] == [0, 50, 100, 150, 200]
    assert pickle.loads(pickle.dumps(report)) == report
    assert all(is_good for is_good, _ in report.lines) and report.solution.stable
    assert 0.08 < report.solve_rate < 0.35
    assert verdicts(task, [report.solution.action], stability=True)[0] == STABLY_SOLVED


def test_a_check_names_overlaps_and_self_solving():
    report = finish(check(task_of(ball(100, 100, 10), ball(115, 100, 10)), tries=5))
    assert [text for is_good, text in report.lines if not is_good] == [
        "The green ball overlaps the grey ball by 5.0 px.",
        "It solves itself, with no ball.",
    ]


def test_a_fruitless_check_says_how_often_it_tried():
    report = finish(check(OUT_OF_REACH, tries=70))
    assert report.solution is None
    assert report.lines[-1] == (False, "Random solutions: none found in 70 tries.")


def test_a_check_can_use_another_number_of_balls():
    assert len(finish(check(load("nudge:000"), "two_balls", tries=50)).solution.action) == 6
    assert finish(check(load("carom:000"), "ball", tries=50)).solution is None


def test_a_check_of_a_full_scene_says_that_there_is_no_room():
    report = finish(check(task_of(ball(100, 100, 10), block(0, 0, 256, 256))))
    assert (False, "There is no room for a ball. Remove or shrink some bodies.") in report.lines


def test_a_check_needs_tries():
    with pytest.raises(InputError, match="1 or more"):
        finish(check(OUT_OF_REACH, tries=0))


@pytest.mark.parametrize("name", ["bank-shot:001", "catapult:004", "champagne:003"])
def test_hints_give_away_more_at_each_step(name):
    task = load(name)
    size, region, solution = known_hints(task)
    assert finish(hints(task)) == (size, region, solution)
    assert (size.regions_px, size.action, region.balls, region.action) == ((), None, (), None)
    assert task.hint in size.text
    rollout = simulate(task, solution.action)
    assert rollout.solved
    assert size.radii_px == tuple(placed.radius for placed in rollout.balls)
    for (left, bottom, right, top), placed in zip(region.regions_px, rollout.balls, strict=True):
        assert 0 <= left < placed.x < right <= 256
        assert 0 <= bottom < placed.y < top <= 256


def test_hints_search_when_an_edit_has_spoilt_the_solution():
    task = replace(load("nudge:000"), solution=(0.95, 0.2, 0.1))
    assert known_hints(task) == ()
    assert simulate(task, finish(hints(task))[-1].action).solved


def test_no_hint_is_made_up():
    assert finish(hints(OUT_OF_REACH, tries=60)) == ()
