import datetime

import pytest
from playhead.app.state import course
from playhead.app.state.scores import GameResult, Scores
from playhead.sim.phyre.puzzles.collection import entries

MISS, SOLUTION = GameResult("a", 0.0, run_uid="1"), GameResult("a", 1.0, is_solved=True, run_uid="2")
HINT, HELPED = GameResult("a", 0.0, is_assisted=True), GameResult("a", 1.0, True, True, run_uid="3")


@pytest.mark.parametrize(
    ("results", "stars"),
    [
        ([MISS, HINT], 0),
        ([MISS, SOLUTION, *[MISS] * 9, HELPED], 3),
        ([MISS, MISS, SOLUTION], 2),
        ([*[MISS] * 4, SOLUTION], 2),
        ([*[MISS] * 5, SOLUTION], 1),
        ([HINT, HELPED, SOLUTION], 1),
    ],
)
def test_the_first_solution_earns_the_stars(results, stars):
    assert course.stars(results) == stars


def test_every_idea_comes_once_before_any_comes_again(tmp_path):
    scores, played = Scores(tmp_path / "progress.sqlite"), []
    for _ in range(len(entries()) // 10 + 1):
        played.append(course.up_next(entries(), scores).address)
        scores.add(GameResult(played[-1], 1.0, is_solved=True))
    assert played == [entry.address for entry in (*entries()[::10], entries()[1])]


def test_the_puzzle_of_the_day_depends_on_the_date_alone():
    days = [datetime.date(2027, 1, 1) + datetime.timedelta(number) for number in range(30)]
    month = [course.of_the_day(entries(), day) for day in days]
    assert month == [course.of_the_day(entries()[::-1], day) for day in days]
    assert len(set(month)) > 24
