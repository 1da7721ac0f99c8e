"""How an attempt is kept in a run: its frames, its edits, and the balls that they amount to.

A frame holds `poses` and `velocities` (the task's dynamic bodies, then a fixed number of slots for balls), `ball_radii`
(0 for an empty slot) and `touch_steps`. Frame 0 is the task as the player found it, so its slots are empty.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...core.address import check_number
from ...core.columns import Array, Arrays
from ...core.errors import InputError
from ...core.run import OWN_BOX2D, Edit, Run
from .actions import MAX_RADIUS_PX, MIN_RADIUS_PX, Ball, Placement, place
from .bodies import SCENE_PX, Body, ball
from .engines import Push
from .simulation import MAX_STEPS, Rollout, roll_out
from .task import Task

NO_BALL = "no_ball"
ADD_BALL = "add_ball"
PUSH = "push"
_MAX_PUSH_PX_S = 1000
_PARTED_PX = 0.02
MAX_ADDED_BALLS = 4
OUTSIDE_RULES = "outside the benchmark's rules"


def no_ball_edit() -> Edit:
    """At frame 0: lets the task run by itself."""
    return Edit(NO_BALL)


def add_ball_edit(x: float, y: float, radius: float) -> Edit:
    """At any frame: drops in a ball, in pixels, and plays on from there."""
    return Edit(ADD_BALL, (float(x), float(y), float(radius)))


def added_ball(edit: Edit) -> Ball:
    if len(edit.values) != 3:
        raise InputError(f"An added ball has {len(edit.values)} numbers. Give its x, y and radius in pixels.")
    radius = check_number("The ball's radius", edit.values[2], MIN_RADIUS_PX, MAX_RADIUS_PX)
    x = check_number("The ball's x", edit.values[0], radius, SCENE_PX - radius)
    return Ball(x, check_number("The ball's y", edit.values[1], radius, SCENE_PX - radius), radius)


def push_of(task: Task, edit: Edit, ball_count: int) -> Push:
    """A push's values are a dynamic body's index, and the change of its velocity in px/s."""
    moving = pick_ids(task)[: len(task.moving) + ball_count]
    if len(edit.values) != 3 or edit.values[0] not in moving or edit.frame < 1:
        raise InputError("A push needs a frame after the first, a body that moves, and a change of velocity.")
    x, y = (check_number("A push", value, -_MAX_PUSH_PX_S, _MAX_PUSH_PX_S) for value in edit.values[1:])
    return Push(edit.frame, moving.index(edit.values[0]), (x, y))


class Script(NamedTuple):
    """All that the player did: the balls of a valid action, (frame, ball) for each that was added, and pushes."""

    balls: tuple[Ball, ...] = ()
    added: tuple[tuple[int, Ball], ...] = ()
    pushes: tuple[Push, ...] = ()

    def plus(self, frame: int, extra: Ball) -> "Script":
        return self._replace(added=(*self.added, (frame, extra)))

    def play(self, task: Task, *, contacts: bool = False, steps: int = MAX_STEPS) -> Rollout:
        later: dict[int, list[Ball]] = {}
        for frame, extra in self.added:
            later.setdefault(frame, []).append(extra)
        return roll_out(task, self.balls, later=later, pushes=self.pushes, contacts=contacts, steps=steps)


def placement_of(task: Task, run: Run) -> Placement | None:
    """What the run's action placed, if it has one."""
    return _placement(task, tuple(run.actions[0].tolist())) if len(run.steps) else None


@lru_cache(maxsize=64)
def _placement(task: Task, action: tuple[float, ...]) -> Placement:
    return place(task, action)


def script_of(task: Task, run: Run, before_frame: int = MAX_STEPS + 1) -> Script:
    placement = placement_of(task, run) if before_frame > 0 else None
    added = [(edit.frame, added_ball(edit)) for edit in run.edits if edit.kind == ADD_BALL]
    balls = placement.balls if placement and placement.valid else ()
    pushes = [push_of(task, edit, len(balls)) for edit in run.edits if edit.kind == PUSH and edit.frame < before_frame]
    return Script(balls, tuple((frame, extra) for frame, extra in added if frame < before_frame), tuple(pushes))


def to_frames(rollout: Rollout) -> dict[str, Array]:
    """Every frame of a rollout. Its frame 0 holds the balls."""
    count, width, _ = rollout.poses.shape
    moving, slots = len(rollout.task.moving), rollout.task.balls + MAX_ADDED_BALLS
    poses, velocities = np.zeros((2, count, moving + slots, 3), np.float32)
    poses[:, :width], velocities[:, :width] = np.nan_to_num(rollout.poses), np.nan_to_num(rollout.velocities)
    radii = np.zeros((count, slots), np.float32)
    radii[:, : width - moving] = np.isfinite(rollout.poses[:, moving:, 0]) * [b.radius for b in rollout.balls]
    return {"poses": poses, "velocities": velocities, "ball_radii": radii, "touch_steps": rollout.touch_steps.copy()}


@lru_cache(maxsize=8)
def _simulated_frames(task: Task, script: Script, steps: int) -> Arrays:
    return to_frames(script.play(task, steps=steps))


def frames_of(task: Task, run: Run) -> Arrays:
    """The run's frames, not to be changed. A bulk attempt, which has none, is simulated."""
    if run.has_frames:
        frames, bodies = run.frames.arrays(), len(pick_ids(task))
        slots = bodies - len(task.moving)
        shapes = {"poses": (bodies, 3), "velocities": (bodies, 3), "ball_radii": (slots,), "touch_steps": ()}
        if any(name not in frames or frames[name].shape[1:] != shape for name, shape in shapes.items()):
            raise InputError(f"The frames of this run do not fit {run.spec.address}. The file may be damaged.")
        return frames
    script = script_of(task, run)
    return _simulated_frames(task, script, MAX_STEPS if script.balls else 0)


def motion_of(task: Task, run: Run) -> Arrays:
    """Like `frames_of`, but with the action's balls in frame 0, where the player put them."""
    frames, balls = dict(frames_of(task, run)), script_of(task, run).balls
    if balls:
        frames["poses"], frames["ball_radii"] = frames["poses"].copy(), frames["ball_radii"].copy()
        for slot, (x, y, radius) in enumerate(balls):
            frames["poses"][0, len(task.moving) + slot] = x, y, 0.0
            frames["ball_radii"][0, slot] = radius
    return frames


@lru_cache(maxsize=8)
def _replayed(task: Task, script: Script, steps: int) -> Rollout:
    return script.play(task, contacts=True, steps=steps)


def contacts_of(task: Task, run: Run) -> Array:
    """Rows of frame, two body indices, x and y, in frame order. Runs do not store them; they come from a replay.

    Where the replay has parted from the run's own frames, each step is replayed from the frame before it.
    """
    frames = frames_of(task, run)
    replay = _replayed(task, script_of(task, run), len(frames["poses"]) - 1)
    if task.engine != "box2d" or run.versions.get("box2d") == OWN_BOX2D:
        return replay.contacts
    count, rows, _ = replay.poses.shape
    is_apart = (np.abs(frames["poses"][1:count, :rows] - replay.poses[1:]) > _PARTED_PX).any(axis=(1, 2))
    parted = int(is_apart.argmax()) + 1 if is_apart.any() else count
    later = _contacts_from_frames(task, run, len(frames["poses"]), parted)
    return np.concatenate([replay.contacts[replay.contacts[:, 0] < parted], later])


@lru_cache(maxsize=8)
def _contacts_from_frames(task: Task, run: Run, frame_count: int, first_frame: int) -> Array:
    from .engines.box2d import contacts_after

    frames, found = motion_of(task, run), [np.empty((0, 5), np.float32)]
    for frame in range(first_frame, frame_count):
        radii = frames["ball_radii"][frame - 1]
        states = np.hstack([frames["poses"][frame - 1], frames["velocities"][frame - 1]])
        found.append(contacts_after(task, radii[radii > 0].tolist(), states))
        found[-1][:, 0] = frame
    return np.concatenate(found)


def pick_ids(task: Task) -> tuple[int, ...]:
    """The body index of each row of `poses`. Balls follow the task's bodies."""
    return (*task.moving, *range(len(task.bodies), len(task.bodies) + task.balls + MAX_ADDED_BALLS))


def body_track(task: Task, frames: Arrays, index: int) -> tuple[Body, Array] | None:
    """A body and its (frames, 3) poses in float64, NaN before a ball appears. None if the run has no such body."""
    if 0 <= index < len(task.bodies) and not task.bodies[index].dynamic:
        body = task.bodies[index]
        return body, np.tile((body.x, body.y, body.angle), (len(frames["poses"]), 1))
    if index not in pick_ids(task):
        return None
    poses = frames["poses"][:, pick_ids(task).index(index)].astype(float)
    if index < len(task.bodies):
        return task.bodies[index], poses
    radii = frames["ball_radii"][:, index - len(task.bodies)]
    poses[radii == 0] = np.nan
    return (ball(0.0, 0.0, float(radii[-1])), poses) if radii[-1] else None
