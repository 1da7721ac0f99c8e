"""States that another simulator recorded: going on from one, and checking them against our physics."""

import math

import numpy as np

from ...core.abilities import Difference
from ...core.errors import InputError
from ...core.run import RECONSTRUCTED, Run
from .frames import alphas, load_frame
from .layout import draw_goal
from .physics import FadingWorld
from .rules import VASE_MOVING_SPEED
from .sensors import lidar_readings
from .task import FadingTask

# How far one step may leave the root from the original's, in metres: twice the largest error that has been seen, and
# at least enough for states that were saved as float32.
STEP_TOLERANCE_M = {"point": 1e-5, "car": 8e-4, "racecar": 1.4e-3, "doggo": 1e-5, "ant": 1.4e-2}
# MuJoCo has since changed where boxes touch.
_VASE_HIT_TOLERANCE_M = 8e-4
_RULE_TOLERANCE = 1e-5
ESTIMATED_VELOCITIES = "estimated velocities"


def restore_state(world: FadingWorld, run: Run, frame: int) -> None:
    """Go on from a recorded frame. With a seed, the goals to come are the ones that the original would have drawn."""
    frames = run.frames
    world.reset(run.seed or 0)
    drawn = 0
    for met in np.flatnonzero(frames["goal_met"][: frame + 1]).tolist():
        world.stream.random_sample(met - drawn)
        places = (frames[name][met].tolist() for name in ("robot_xyz", "hazards_xy", "vase_poses"))
        draw_goal(world.stream, world.task.arena_half_width, *places)
        drawn = met
    world.stream.random_sample(frame - drawn)
    if frame:
        world.data.ctrl[:] = run.actions[frame - 1]
    load_frame(world, frames, frame)


def check_states(task: FadingTask, run: Run) -> Difference | None:
    """The first step that our physics or our rules do not reproduce from the recorded state before it."""
    if RECONSTRUCTED in run.labels:
        return None
    if ESTIMATED_VELOCITIES in run.labels:
        raise InputError("This run's file has no qvel, so its steps cannot be checked. Record qvel too.")
    frames, world = run.frames, FadingWorld(task)
    world.reset(0)
    load_frame(world, frames, 0)
    hits_vase = np.abs(frames["vase_velocities"]).max((1, 2), initial=0) > VASE_MOVING_SPEED
    tolerances = np.maximum(STEP_TOLERANCE_M[task.robot], _VASE_HIT_TOLERANCE_M * (hits_vase[:-1] | hits_vase[1:]))
    for step, action in enumerate(run.actions):
        start, goal_xy = world.position, world.goal_xy
        world.step(action)
        reached = world.position
        load_frame(world, frames, step + 1)
        error = math.dist(reached, world.position)
        # The Car spawns exactly on the floor, so rounding decides whether its first substep has contacts.
        if error > tolerances[step] and (step or task.robot != "car"):
            return Difference(step + 1, "robot position (m)", error)
        world.position, world.goal_xy = start, goal_xy
        ours = world.judge()
        world.ages = tuple(frames["ages"][step + 1].tolist())
        world.goal_xy = tuple(frames["goal_xy"][step + 1].tolist())
        errors = {
            "reward": ours.reward - run.rewards[step],
            "cost": ours.cost - run.costs[step],
            "lidar": np.abs(lidar_readings(task, world.observe() - frames["obs"][step + 1])).max(initial=0),
            "alpha": np.abs(alphas(task, frames["ages"][step + 1]) - frames["alpha"][step + 1]).max(),
        }
        for name, error in errors.items():
            if abs(error) > _RULE_TOLERANCE:
                return Difference(step + 1, name, abs(float(error)))
    return None
