import itertools
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from phyre_tasks import ENGINES, KNOCK, MISS, drop, lines, reference_tasks, shelf
from playhead.sim import phyre
from playhead.sim.core.errors import InputError
from playhead.sim.phyre.world import actions, judge
from playhead.sim.phyre.world.engines import physics_of
from playhead.sim.phyre.world.simulation import roll_out

each_engine = pytest.mark.parametrize("engine", ENGINES)


@each_engine
def test_free_fall_follows_gravity(engine):
    rollout = phyre.simulate(drop(engine, 200))
    fallen_px = rollout.poses[0, 0, 1] - rollout.poses[60, 0, 1]
    assert fallen_px == pytest.approx(58.8 * 61 / 120, abs=0.1)  # Semi-implicit Euler, over 60 steps.
    assert rollout.velocities[60, 0, 1] == pytest.approx(-58.8, abs=0.7)


@each_engine
@pytest.mark.parametrize("is_placed", [True, False])
def test_a_ball_that_falls_exactly_onto_a_corner_bounces_straight_up(engine, is_placed):
    floor, green = phyre.bar(128, 2, 256, thickness=4), phyre.ball(240, 12, 8)
    for width, height, radius, side in itertools.product((4, 30), (6, 60), (3, 20), (-1, 1)):
        block, falling = phyre.bar(100, 4 + height / 2, width, thickness=height), (100 + side * width // 2, 150, radius)
        own, placed = ([], [phyre.Ball(*falling)]) if is_placed else ([phyre.ball(*falling)], [])
        task = phyre.Task.build("corner", [floor, block, green, *own], (green, block), engine=engine)
        path = roll_out(task, placed).poses[:, -1]
        bounce = np.argmax(np.diff(path[:, 1]) > 0)
        assert path[bounce + 1, :2] == pytest.approx((falling[0], 4 + height + radius), abs=1.5), (block, falling)


@each_engine
def test_a_solution_takes_exactly_three_unbroken_seconds(engine):
    assert phyre.simulate(drop(engine, 0)).steps == 180
    bouncing = phyre.simulate(drop(engine, 200))
    landing = math.sqrt(2 * 200 / 58.8) * 60
    assert bouncing.solved
    assert bouncing.steps > landing + 180 + 50  # The first bounce alone takes a second, and resets the count.
    np.testing.assert_array_equal(bouncing.touch_steps[-181:], np.arange(181))


@each_engine
def test_an_unsolved_attempt_takes_all_steps_and_an_invalid_one_none(engine):
    missed, invalid = (phyre.simulate(shelf(engine), phyre.to_action([b])) for b in (MISS, (120, 110, 10)))
    assert (missed.status, missed.steps, len(phyre.frames(missed))) == (-1, 1000, 17)
    assert (invalid.status, invalid.steps, len(phyre.frames(invalid))) == (0, 0, 0)


@each_engine
def test_shortcuts_change_no_verdict_and_no_trajectory(reference, engine):
    tasks = reference_tasks(reference, engine)
    for row in [row for row in lines(reference / "phyre/actions.jsonl") if row["status"]][::31]:
        task, balls = tasks[row["task_id"]], [phyre.Ball(*ball) for ball in row["balls"]]
        world, streak, states = physics_of(task).new_world(balls), 0, []
        while len(states) < 1000 and streak < 180:
            world.step(1)
            streak = streak + 1 if world.touching(*task.goal) else 0
            states.append(world.state())
        poses = np.float32(states).reshape(len(states), -1, 6)[..., :3]
        np.testing.assert_array_equal(roll_out(task, balls).poses[1:], poses)
        ending = judge.ending(task, balls)
        assert (judge.solves(task, balls), ending.solved, ending.steps) == (streak == 180, streak == 180, len(states))
        np.testing.assert_array_equal(ending.poses, poses[-1])


class ScriptedWorld:
    """Touches in the given steps."""

    def __init__(self, touches):
        self.now, self.touches = 0, touches

    def step(self, count):
        self.now += count

    def touching(self, first, second):
        return self.now in self.touches

    def at_rest(self):
        return False


@pytest.mark.parametrize("length", [161, 179, 180, 181])
def test_sparse_touch_tests_are_right_for_every_start(monkeypatch, length):
    for start in [*range(1, 45), *range(795, 830)]:
        touches = {start - 2, *range(start, start + length)}
        monkeypatch.setattr(physics_of(shelf()), "new_world", lambda *_, touches=touches: ScriptedWorld(touches))
        assert judge.solves(shelf()) == (length >= 180 and start + 179 <= 1000), start


@each_engine
def test_watching_contacts_changes_nothing(engine):
    plain, watched = (roll_out(shelf(engine), [phyre.Ball(*KNOCK)], contacts=flag) for flag in (False, True))
    np.testing.assert_array_equal(plain.poses, watched.poses)
    assert {(5, 6), (6, 7), (4, 6)} <= set(map(tuple, watched.contacts[:, 1:3].tolist()))


def test_all_cores_give_the_verdicts_of_one():
    tried = np.random.default_rng(0).normal(phyre.to_action([KNOCK]), (0.05, 0.15, 0.1), (120, 3))
    tried[7, 0] = np.nan
    expected = [phyre.simulate(shelf(), action).status for action in tried]
    assert set(expected) == {-1, 0, 1}
    assert phyre.verdicts(shelf(), tried, workers=2).tolist() == expected
    assert phyre.verdicts(shelf(), []).shape == (0,)


@pytest.mark.parametrize("tier", ["ball", "two_balls"])
def test_pixels_map_back_to_a_valid_action_whenever_one_exists(tier):
    task, rng = shelf(tier=tier), np.random.default_rng(0)
    drawn = actions.random_actions(task, 30_000, rng)
    pixels = actions.to_pixels(drawn)
    again = actions.from_pixels(pixels)
    np.testing.assert_array_equal(actions.to_pixels(again), pixels)
    assert actions.valid(task, again).all()


@pytest.mark.parametrize("ball", [(2, 254, 2), (254, 254, 2), (32, 224, 32), (224, 224, 32), (251, 100, 5)])
def test_a_ball_may_touch_the_edge(ball):
    placement = phyre.place(shelf(), phyre.to_action([ball]))
    assert (placement.reason, placement.balls) == (None, (ball,))


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ((0.5, math.nan, 0.5), "y is nan, outside 0..1"),
        ((0.5, 0.5, math.inf), "radius is inf"),
        ((0.0, 0.5, 0.0), "left edge by 2 px"),
        (phyre.to_action([(128, 255, 12)]), "top edge by 10.5 px"),
        (phyre.to_action([(120, 130, 15)]), "overlaps the green ball by 3.6 px"),
        (phyre.to_action([(50, 200, 10), (65, 200, 10)]), "centres are 16.0 px apart and need 20.0"),
    ],
)
def test_an_invalid_action_says_why(action, words):
    assert words in phyre.place(shelf(tier="ball" if len(action) == 3 else "two_balls"), action).text


@given(st.lists(st.floats(), min_size=6, max_size=6))
def test_any_numbers_get_the_same_answer_alone_and_in_bulk(action):
    task = shelf(tier="two_balls")
    assert actions.REASONS[actions.faults(task, [action, [0.5] * 6])[0]] == phyre.place(task, action).reason


@pytest.mark.parametrize("action", [(0.5, 0.5), [[0.5] * 3], "ball", None, (0.5,) * 6])
def test_an_action_of_the_wrong_shape_is_refused(action):
    with pytest.raises(InputError, match="takes 3 numbers"):
        phyre.place(shelf(), action)


def test_a_task_survives_pickling_and_checks_itself():
    task = shelf()
    assert pickle.loads(pickle.dumps(task)) == task
    with pytest.raises(InputError, match="must be dynamic"):
        replace(task, goal=(4, 6))
    with pytest.raises(InputError, match="two different bodies"):
        replace(task, goal=(6, 6))


def test_a_task_with_no_room_is_reported():
    green, block = phyre.ball(128, 128, 2), phyre.bar(128, 128, 256, thickness=256)
    with pytest.raises(InputError, match="no room"):
        actions.random_actions(phyre.Task.build("full", [green, block], (0, 1)), 1, np.random.default_rng(0))


def test_every_public_name_loads():
    assert all(getattr(phyre, name).__name__ == name for name in phyre.__all__)
