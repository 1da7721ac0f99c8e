"""What holds for any scene. test_solver.py runs this file in a Python whose compiled code checks its bounds."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, strategies as st
from made_up_scenes import made_up_balls, made_up_task
from playhead.sim.phyre import Task, ball, bar
from playhead.sim.phyre.world import judge, raster
from playhead.sim.phyre.world.engines import Push, physics_of
from playhead.sim.phyre.world.engines.solver.loading import program
from playhead.sim.phyre.world.engines.solver.records import empty_world
from playhead.sim.phyre.world.simulation import roll_out

seeds = st.integers(0, 10**6)


def test_bounds_are_checked_here():
    start = physics_of(made_up_task(0)).start
    with pytest.raises(IndexError):
        program().restart(empty_world(bodies=1, shapes=1, pairs=0), start.world, np.empty((0, 3), np.float32))


@given(seeds, st.sampled_from([None, None, None, 30]))
@example(0, 200)
def test_every_shortcut_agrees_with_plain_steps(seed, count):
    task, balls = made_up_task(seed, count), made_up_balls(seed, 2)
    world, streak, states = physics_of(task).new_world(balls), 0, []
    while len(states) < 1000 and streak < 180:
        world.step(1)
        streak = streak + 1 if world.touching(*task.goal) else 0
        states.append(world.states())
    poses = np.array(states)[..., :3]
    assert np.isfinite(states).all()
    np.testing.assert_array_equal(roll_out(task, balls, contacts=True).poses[1:], poses)
    np.testing.assert_array_equal(judge.glimpses(task, balls, 7)[1], poses[::7])
    assert judge.ending(task, balls)[:2] == (streak == 180, len(states))
    assert judge.solves(task, balls) == (streak == 180)


@given(seeds, st.integers(1, 2))
def test_many_verdicts_are_those_of_whole_attempts(seed, ball_count):
    """A wide shelf as the goal makes both verdicts common, with and without a ball's help."""
    bodies = made_up_task(seed).bodies[4:8]
    task = Task.build("shelf", [bodies[0], bar(128, 3, 150), *bodies[1:]], (0, 1), engine="box2d")
    attempts = [made_up_balls(seed + index, ball_count) for index in range(12)]
    expected = [judge.ending(task, balls).solved for balls in attempts]
    assert physics_of(task).solving(np.array(attempts)).tolist() == expected


@given(seeds, st.integers(1, 150), st.integers(1, 150))
def test_going_on_from_a_snapshot_is_never_stopping(seed, first, second):
    task, balls = made_up_task(seed), made_up_balls(seed, 1)
    pushes = [Push(first, 0, (40.0, 90.0)), Push(first + second, len(task.moving), (-900.0, 300.0))]
    rollout, world = roll_out(task, balls, pushes=pushes), physics_of(task).new_world(balls)
    for frame in range(1, rollout.steps + 1):
        world.step(1)
        for push in pushes:
            if push.frame == frame:
                world.push(push.row, push.change_px_s)
        assert np.array_equal(world.states(), np.hstack([rollout.poses[frame], rollout.velocities[frame]]))
    assert judge.solves(task, balls, pushes) == rollout.solved


@given(seeds, st.integers(1, 170))
def test_a_ball_added_later_leaves_the_past_alone(seed, frame):
    task, (first, *extras) = made_up_task(seed), made_up_balls(seed, 5)
    plain, changed = roll_out(task, [first]), roll_out(task, [first], later={frame: extras[:1], frame + 9: extras[1:]})
    rows = plain.poses.shape[1]
    np.testing.assert_array_equal(changed.poses[: frame + 1, :rows], plain.poses[: frame + 1])
    assert np.isnan(changed.poses[:frame, rows:]).all() and np.isfinite(changed.poses[frame + 9 :]).all()
    assert changed.poses[frame, rows].tolist() == pytest.approx([*extras[0][:2], 0], abs=1e-4)


def test_every_shape_can_touch_every_other():
    heap = [ball(128 + index % 5 / 10, 128 + index // 5 / 10, 30) for index in range(200)]
    task = Task.build("heap", heap, (0, 1), engine="box2d")
    contacts = roll_out(task, made_up_balls(0, 6), contacts=True, steps=2).contacts
    assert (contacts[:, 0] == 1).sum() >= 200 * 199 // 2


@given(seeds)
def test_the_painter_gives_the_same_pixels_compiled_or_not(seed):
    task = made_up_task(seed)
    rollout = roll_out(task, made_up_balls(seed, 1), steps=90)
    compiled = raster.frames(rollout, 40)
    with mock.patch.object(raster, "loaded_program", lambda: None):
        np.testing.assert_array_equal(raster.frames(rollout, 40), compiled)
    everything = [replace(body, dynamic=True) for body in rollout.bodies]
    poses = np.array([(body.x, body.y, body.angle) for body in everything])
    first = raster.paint_bodies(everything, poses, (*task.colours, 1))
    np.testing.assert_array_equal(raster.observe(task, rollout.balls), first)
