from playhead.sim.fading.challenge import DriveTally, challenge_task
from playhead.sim.fading.world.task import FadingTask


def test_a_stored_score_ranks_by_goals_and_then_by_cost_and_gives_both_back():
    ranked = [DriveTally(goals, cost) for goals in (1, 2, 37) for cost in (1000, 999, 500, 1, 0)]
    assert sorted(ranked, key=lambda tally: tally.score) == ranked
    assert [DriveTally.from_score(tally.score) for tally in ranked] == ranked


def test_a_level_fades_in_the_same_time_for_every_robot():
    point, doggo = FadingTask("point", "goal", 1), FadingTask("doggo", "hard", 1, lidar="none")
    assert [challenge_task(point, level).fade_length for level in (1, 2, 3, 4)] == [150, 80, 40, 20]
    assert challenge_task(doggo, 3) == FadingTask("doggo", "easy", 1, lidar="fading", fade_steps=8)
