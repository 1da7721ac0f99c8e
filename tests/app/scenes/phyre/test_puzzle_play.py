"""Medals, hints' prices, marks for aiming and the editor's changes. None needs a display."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from places import STORED_FORMATS
from playhead.app.scenes.phyre import KIT, controls, marks
from playhead.app.scenes.phyre.editor import changes, hinges
from playhead.app.scenes.phyre.medals import Medals
from playhead.app.state import course
from playhead.app.state.jobs import JobBoard
from playhead.app.state.scores import GameResult, Scores
from playhead.sim import phyre, play, registry
from playhead.sim.core.drawing import Discs
from playhead.sim.core.view import View
from playhead.sim.phyre.puzzles.checking import check
from playhead.sim.phyre.puzzles.medal_marks import MedalMark, MedalMarks
from playhead.sim.phyre.world import bodies
from playhead.sim.phyre.world.actions import Ball
from playhead.sim.phyre.world.overlaps import overlaps


def test_medals_join_a_released_progress_file_and_change_no_stars(tmp_path, monkeypatch):
    path = shutil.copy(STORED_FORMATS / "second_release" / "progress.sqlite", tmp_path / "progress.sqlite")
    (scores := Scores(path)).refresh()
    before = {challenge: list(scores.results(challenge)) for challenge in scores.challenges()}
    monkeypatch.setattr("playhead.app.scenes.phyre.medals.Job", lambda *_: SimpleNamespace(is_done=False))
    endings = []
    jobs = SimpleNamespace(
        start=lambda job, on_result, **_: endings.append(on_result), is_running=lambda owner: bool(endings)
    )
    ctx, task = SimpleNamespace(bench=SimpleNamespace(scores=scores, jobs=jobs)), phyre.load_task("nudge:000")
    medals = Medals(ctx, task, "phyre/nudge:000")

    def solve(radius_px, steps, *, counts=True):
        run = SimpleNamespace(uid=f"{radius_px} {steps}", last_frame=steps)
        medals.note_solution(run, [Ball(0, 0, radius_px)], counts=counts)
        return list(course.medals(scores, "phyre/nudge:000").values())

    assert solve(9, 600) == solve(20, 600) == [0, 0] and len(endings) == 1
    endings[0](MedalMarks(MedalMark(5, 9, ()), MedalMark(6.0, 7.0, ())))
    assert solve(2, 200, counts=False) == [course.SILVER, 0]
    assert solve(30, 361) == [course.SILVER, course.GOLD]
    medals.bar()
    (again := Scores(path)).refresh()
    reopened = Medals(SimpleNamespace(bench=SimpleNamespace(scores=again)), task, "phyre/nudge:000")
    reopened.note_solution(SimpleNamespace(uid="shown", last_frame=200), [Ball(0, 0, 2)], counts=True)
    assert list(course.medals(again, "phyre/nudge:000").values()) == [course.SILVER, course.GOLD]
    assert before and all(again.results(challenge) == results for challenge, results in before.items())
    assert course.medals(again, "phyre/nudge:000") == course.medals(scores, "phyre/nudge:000")
    assert not Medals(ctx, replace(task, tier="two_balls", solution=None), "phyre/nudge:000").marks(course.SMALLEST)


@pytest.mark.parametrize("returns_to", ["map", "puzzle"])
def test_a_search_for_marks_that_quitting_cut_short_starts_again(tmp_path, monkeypatch, returns_to):
    searched, address, task = [], "phyre/nudge:000", phyre.load_task("nudge:000")

    def job(title, work, *arguments):
        searched.append(arguments)
        found = MedalMarks(MedalMark(5, 9, ()), MedalMark(10.0, 11.0, ()))
        made = SimpleNamespace(is_done=False, is_cancelled=False, error=None, result=found, take_partials=list)
        made.poll = lambda: setattr(made, "is_done", True) or True
        return made

    def window():
        (scores := Scores(tmp_path / "progress.sqlite")).refresh()
        return SimpleNamespace(bench=SimpleNamespace(scores=scores, jobs=JobBoard(pytest.fail)))

    monkeypatch.setattr("playhead.app.scenes.phyre.medals.Job", job)
    first = window()
    for challenge in ("Awaits marks: [3", 'Awaits marks: ["gone.json", "0", []]'):
        first.bench.scores.add(GameResult(challenge, 0.0))
    Medals(first, task, address).note_solution(
        SimpleNamespace(uid="1", last_frame=600), [Ball(71, 203, 9)], counts=True
    )
    second = window()
    for _ in range(2):
        if returns_to == "map":
            KIT.catch_up(second)
        else:
            Medals(second, task, address).settle()
    second.bench.jobs.poll()
    KIT.catch_up(third := window())
    assert list(course.medals(third.bench.scores, address).values()) == [course.SILVER, course.GOLD]
    assert [(each.key, balls) for each, balls in searched] == [(task.key, (Ball(71, 203, 9),))] * 2


@pytest.mark.parametrize(("misses", "price"), [(0, "2 stars"), (1, "2 stars"), (2, "1 star"), (5, "no star")])
def test_the_hint_button_says_what_it_costs(misses, price):
    results = [GameResult("puzzle", 0.0, run_uid=str(number)) for number in range(1, misses + 1)]
    assert controls.hint_label(0, results, is_assisted=False, offers_medals=True) == f"Hint: costs {price}"
    assert controls.hint_label(1, results, is_assisted=True, offers_medals=True) == "Second hint: free"
    assert controls.hint_label(2, results, is_assisted=True, offers_medals=True) == "Show a solution: costs medals"


def test_help_that_shows_an_answer_costs_the_stars_and_medals_still_to_win():
    miss, solve = GameResult("puzzle", 0.0, run_uid="1"), GameResult("puzzle", 1.0, is_solved=True, run_uid="2")
    histories = ([], [miss] * 2, [miss] * 5, [solve])
    costs = [controls.answer_cost(results, is_assisted=False, offers_medals=True) for results in histories]
    assert costs == ["2 stars and medals", "1 star and medals", "medals", "medals"]
    assert controls.answer_cost([miss], is_assisted=True, offers_medals=False) == ""


@pytest.mark.parametrize("y", [14, 60, 200, 242])
def test_the_size_label_leaves_the_ball_in_sight(y):
    assert abs(marks.size_label(Ball(128, y, 13), (), fits=True).position_world[1] - y) > 13 + 5


def test_a_new_puzzle_has_a_title_of_its_own():
    assert changes.starter_task({"My puzzle", "My puzzle 2"}).title == "My puzzle 3"


def test_ghosts_stand_where_bodies_start_and_paths_end_where_they_went():
    task = phyre.load_task("nudge:000")
    run = play(registry.open_scene("phyre/nudge:000"), lambda observation: task.solution)
    green, rollout = task.bodies[task.goal[0]], phyre.simulate(task, task.solution)
    (ghost,) = (item for item in marks.starts(task, run, run.last_frame, View()) if isinstance(item, Discs))
    assert ghost.centers_world.tolist() == [[green.x, green.y]] and not marks.starts(task, run, 1, View())
    (paths,) = marks.paths(task, run, 300, View())
    assert np.allclose(paths.points_world[:, [0, -1]], rollout.poses[[0, 300], :, :2].transpose(1, 0, 2))


@pytest.mark.parametrize("thickness_px", [5.12, 20.0])
def test_a_hinged_bar_swings_on_its_pin_after_a_move_and_a_resize(thickness_px):
    task, bar = changes.starter_task(), bodies.bar(60, 200, 60, thickness=thickness_px)
    index = len(task.bodies)
    task = changes.with_hinged(task, index, hinges.beam_from(bar, (45, 203)))
    task = changes.with_body(task, index, changes.moved(task.bodies[index], 70, 190))
    longer = changes.resized(task.bodies[index], task.bodies[index].size + 20, is_hinged=True)
    task = changes.with_body(task, index, longer)
    assert longer.bounds[2] == pytest.approx(70 + 45 + 10) and not overlaps(task)
    poses = phyre.simulate(task).poses[:, task.moving.index(index)]
    assert np.abs(poses[:, :2] - (70, 190)).max() < 2 and poses[:, 2].min() < -1
    assert changes.without_body(task, index).bodies == changes.starter_task().bodies


def test_a_drag_draws_a_bar_between_its_ends_and_a_jar_from_its_base():
    bar, jar = changes.drawn_body("Bar", (90, 60), (10, 120)), changes.drawn_body("Jar", (50, 20), (50, 70))
    assert np.allclose(bar.to_scene([(-50, 0), (50, 0)]), [(10, 120), (90, 60)]) and bar.size == 100
    assert (jar.x, jar.y, jar.angle, jar.size) == (50, 20, 0, pytest.approx(50))


def test_check_shows_no_cross_until_it_has_stopped_searching():
    work, reports = check(replace(phyre.load_task("dead-weight:000"), solution=None), tries=20), []
    with pytest.raises(StopIteration) as stop:
        while True:
            reports.append(next(work).partial)
    assert [report.lines[-1][0] for report in reports if report.tries] == [None, None]
    assert stop.value.value.lines[-1][0] is False


def test_fixed_bodies_are_named_as_they_look():
    assert phyre.load_task("nudge:000").names[-1] == "dark wall"
    for entry in registry.simulator("phyre").catalogue():
        if entry.collection == "Built in" and entry.address.endswith(":000"):
            assert not any("black" in name or "dark piece" in name for name in phyre.load_task(entry.address).names)
