"""The medals' marks, checked by playing the slips of a hand in the full simulation."""

import itertools

import pytest
from playhead.sim import phyre
from playhead.sim.core.progress import finish
from playhead.sim.phyre.puzzles import medal_marks
from playhead.sim.phyre.world.actions import to_action


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(medal_marks, "_RANDOM_TRIES", 30)
    monkeypatch.setattr(medal_marks, "_ROUNDS", {"pymunk": 6})


def test_a_third_of_a_hands_slips_earn_each_gold_and_both_beat_the_stored_solution():
    task = phyre.load_task("nudge:000")
    (stored,) = phyre.place(task, task.solution).balls
    marks = finish(medal_marks.find_marks(task, [stored]))

    def solves_around(mark):
        ((x, y, radius),) = mark.balls
        slips = itertools.product(range(-2, 3), repeat=2)
        played = [phyre.simulate(task, to_action([(x + dx, y + dy, radius)])) for dx, dy in slips]
        return [rollout for rollout in played if rollout.solved]

    assert sum(rollout.balls[0].radius <= marks.size.gold for rollout in solves_around(marks.size)) >= 9
    assert sum(round(rollout.steps / 60, 1) <= marks.time.gold for rollout in solves_around(marks.time)) >= 9
    assert marks.size.gold < stored.radius and marks.size.gold <= marks.size.silver
    assert marks.time.gold < phyre.simulate(task, task.solution).steps / 60 and marks.time.gold <= marks.time.silver


def test_where_nothing_forgives_a_slip_the_players_own_solution_is_the_mark(monkeypatch):
    monkeypatch.setattr(medal_marks, "HAND_SHARE", 2.0)
    monkeypatch.setattr(medal_marks, "_SCREENED", 1)
    task = phyre.load_task("nudge:000")
    balls = phyre.place(task, task.solution).balls
    marks = finish(medal_marks.find_marks(task, balls))
    assert (marks.size.gold, marks.size.balls, marks.time.balls) == (balls[0].radius, balls, balls)
