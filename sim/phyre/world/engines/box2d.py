"""The engine `box2d`: whole attempts on our solver. A world is plain arrays, so an attempt goes on from a snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..actions import Ball
from ..bodies import Body, Circle
from ..physics import MAX_STEPS, PX_PER_M, TOUCH_STEPS
from ..task import Task
from .interface import AttemptMotion, Ending, Physics, Push, as_simulated
from .solver.loading import program
from .solver.records import NONE, STEPS_PER_TRAIL_ROW, Plan, Trail, World, empty_world

_VERDICTS_BEFORE_TRAIL = 3  # A trail costs as much as one attempt, so a task that is tried once gets none.
_USUAL_CONTACTS = 16_384
_NEVER = 2**31 - 1
_NO_BALLS = np.empty((0, 3), np.float32)
_NO_STATES, _NO_TOUCHES = np.empty((0, 0, 6), np.float32), np.empty(0, np.int16)
_NO_CONTACTS = np.empty((0, 5), np.float32)


def _blank_trail(rows: int, shapes: int) -> Trail:
    flags: Any = np.zeros((2, rows), bool)
    return Trail(np.zeros((rows, shapes, 2), np.complex64), *flags)


_NO_TRAIL = _blank_trail(0, 0)
_Added = tuple[int, Ball]  # A ball, and the frame in which it appears.


class _Snapshot(NamedTuple):
    """A world that nothing changes, and the counts that size a world which goes on from it."""

    world: World
    bodies: int
    dynamic_bodies: int
    shapes: int
    dynamic_shapes: int

    def room_for(self, balls: int) -> World:
        """An empty world that cannot overflow with so many more balls: it has room for every pair that could form."""
        moving, static = self.dynamic_shapes + balls, self.shapes - self.dynamic_shapes
        pairs = moving * static + moving * (moving - 1) // 2
        return empty_world(bodies=self.bodies + balls, shapes=self.shapes + balls, pairs=pairs)


class Box2DWorld:
    """A world that goes on from a snapshot, with more balls."""

    def __init__(self, snapshot: _Snapshot, balls: Sequence[Ball]) -> None:
        self._start, self._balls = snapshot, len(balls)
        self._world = snapshot.room_for(len(balls))
        self._tally: Any = self._world.tally[0]
        self.rows = snapshot.dynamic_bodies + len(balls)
        program().restart(self._world, snapshot.world, _as_rows(balls))

    @property
    def frame(self) -> int:
        return int(self._tally["frame"])

    @property
    def touch_steps(self) -> int:
        return int(self._tally["touch_steps"])

    def snapshot(self) -> _Snapshot:
        """A copy of the world's state, without its room to work in."""
        start, balls = self._start, self._balls
        bodies, shapes = start.bodies + balls, start.shapes + balls
        copy = empty_world(bodies=bodies, shapes=shapes, pairs=int(self._tally["pair_count"]))
        program().restart(copy, self._world, _NO_BALLS)
        return _Snapshot(copy, bodies, self.rows, shapes, start.dynamic_shapes + balls)

    def push(self, row: int, change_px_s: tuple[float, float], change_rad_s: float = 0.0) -> None:
        """Changes the velocity and the spin of a dynamic body, counted as in `state`, and wakes it."""
        program().push(
            self._world, range(self.rows)[row], np.complex64(complex(*change_px_s) / PX_PER_M), np.float32(change_rad_s)
        )

    def step(self, count: int) -> None:
        program().play(self._world, self.frame + count, _NEVER, 1, _NO_STATES, _NO_TOUCHES, _NO_CONTACTS, _NO_TRAIL)

    def play(
        self, last_frame: int, *, stride: int | None, contacts: bool = False, trail: Trail = _NO_TRAIL
    ) -> AttemptMotion:
        """Steps until `last_frame` or a solution. With a `stride`, it keeps frames 1, 1 + stride and so on."""
        count = 0 if stride is None else len(range(self.frame, last_frame, stride))
        states, touch_steps = np.empty((count, self.rows, 6), np.float32), np.empty(count, np.int16)
        start, room = (self.snapshot().world, _USUAL_CONTACTS) if contacts else (None, 0)
        while True:
            points = np.empty((room, 5), np.float32)
            kept, needed = program().play(
                self._world, last_frame, TOUCH_STEPS, stride or 1, states, touch_steps, points, trail
            )
            if start is None or needed <= room:
                return AttemptMotion(states[:kept], touch_steps[:kept], points[:needed])
            program().restart(self._world, start, _NO_BALLS)
            room = needed

    def touching(self, first: int, second: int) -> bool:
        bodies = range(self._start.bodies + self._balls)
        return program().are_touching(self._world, bodies[first], bodies[second])

    def at_rest(self) -> bool:
        return program().is_at_rest(self._world)

    def states(self) -> np.ndarray:
        """`state` as float32 (bodies, 6)."""
        states = np.empty((self.rows, 6), np.float32)
        program().read_state(self._world, states)
        return states

    def state(self) -> list[float]:
        return self.states().ravel().tolist()


class _Undisturbed(NamedTuple):
    """How a task goes with no ball. Balls that keep off its trail leave it to go the same way."""

    statics: World
    trail: Trail
    last_frame: int
    is_solved: bool


class Box2DPhysics(Physics):
    """One task on our solver."""

    releases_interpreter = True

    def __init__(self, task: Task) -> None:
        self._task = task
        self._verdict_count = 0

    @cached_property
    def start(self) -> _Snapshot:
        """The task before its first step."""
        return _built(self._task.bodies, self._task.goal)

    def new_world(self, balls: Sequence[Ball]) -> Box2DWorld:
        return Box2DWorld(self.start, balls)

    def motion(
        self,
        balls: Sequence[Ball],
        *,
        later: Mapping[int, Sequence[Ball]],
        pushes: Sequence[Push],
        contacts: bool,
        steps: int,
    ) -> AttemptMotion:
        if steps == 0 and not later:
            return self._first_frame(balls)
        added = tuple((frame, ball) for frame in sorted(later) for ball in later[frame] if frame <= steps)
        pushed = tuple(sorted(push for push in pushes if push.frame <= steps))
        world, before = _after_changes(self, tuple(balls), added, pushed, contacts)
        return _joined(before, world.play(steps, stride=1, contacts=contacts))

    def _first_frame(self, balls: Sequence[Ball]) -> AttemptMotion:
        """Frame 0. It needs no solver, so a task can be shown before that is compiled."""
        bodies = [self._task.bodies[index] for index in self._task.moving]
        states = np.zeros((1, len(bodies) + len(balls), 6), np.float32)
        states[0, :, :3] = [(body.x, body.y, body.angle) for body in bodies] + [(ball.x, ball.y, 0) for ball in balls]
        states[..., :3] = as_simulated(states[..., :3])
        return AttemptMotion(states, np.zeros(1, np.int16), _NO_CONTACTS)

    def glimpses(self, balls: Sequence[Ball], stride: int) -> tuple[bool, np.ndarray]:
        world = self.new_world(balls)
        states = world.play(MAX_STEPS, stride=stride).states
        return world.touch_steps == TOUCH_STEPS, states[..., :3]

    def ending(self, balls: Sequence[Ball]) -> Ending:
        world = self.new_world(balls)
        world.play(MAX_STEPS, stride=None)
        return Ending(world.touch_steps == TOUCH_STEPS, world.frame, world.states()[:, :3])

    def solves(self, balls: Sequence[Ball], pushes: Sequence[Push] = ()) -> bool:
        if not pushes:
            return bool(self.solving(_as_rows(balls)[None])[0])
        pushed = tuple(sorted(push for push in pushes if push.frame <= MAX_STEPS))
        snapshot = _after_changes(self, tuple(balls), (), pushed, False)[0].snapshot()
        return bool(_judged(snapshot, _NO_BALLS[None], None)[0])

    def solving(self, balls_px: np.ndarray) -> np.ndarray:
        self._verdict_count += len(balls_px)
        undisturbed = self._undisturbed if self._verdict_count > _VERDICTS_BEFORE_TRAIL else None
        return _judged(self.start, np.ascontiguousarray(balls_px, np.float32), undisturbed)

    @cached_property
    def _undisturbed(self) -> _Undisturbed:
        trail = _blank_trail(MAX_STEPS // STEPS_PER_TRAIL_ROW, self.start.dynamic_shapes)
        touch_steps = self.new_world(()).play(MAX_STEPS, stride=1, trail=trail).touch_steps
        is_too_late = np.arange(1, len(touch_steps) + 1) - touch_steps + TOUCH_STEPS > MAX_STEPS
        last_frame = int(is_too_late.argmax()) + 1 if is_too_late.any() else len(touch_steps)
        # The last rows are dropped while they repeat, since the task is then at rest.
        boxes = trail.boxes[: (last_frame - 1) // STEPS_PER_TRAIL_ROW + 1]
        is_needed = (boxes != boxes[-1]).any(axis=(1, 2)) | trail.had_impact[: len(boxes)]
        rows = min(np.flatnonzero(is_needed).max(initial=-1) + 2, len(boxes))
        statics = _built([body for body in self._task.bodies if not body.dynamic], (NONE, NONE))
        kept = Trail(*(column[:rows].copy() for column in trail))
        return _Undisturbed(statics.world, kept, last_frame, is_solved=not is_too_late.any())


def contacts_after(task: Task, ball_radii: Sequence[float], states: np.ndarray) -> np.ndarray:
    """The contacts of one step from recorded `states`, which have a row for each dynamic body and then each ball."""
    bodies, rows = list(task.bodies), states[: len(task.moving) + len(ball_radii)].tolist()
    for index, (x, y, angle, *_) in zip(task.moving, rows, strict=False):
        bodies[index] = replace(bodies[index], x=x, y=y, angle=angle)
    balls = [Ball(x, y, radius) for (x, y, *_), radius in zip(rows[len(task.moving) :], ball_radii, strict=True)]
    world = Box2DWorld(_built(bodies, (NONE, NONE)), balls)
    for row, (*_, x_px_s, y_px_s, spin_rad_s) in enumerate(rows):
        world.push(row, (x_px_s, y_px_s), spin_rad_s)
    return world.play(1, stride=None, contacts=True).contacts.copy()


def _judged(start: _Snapshot, balls_px: np.ndarray, undisturbed: _Undisturbed | None) -> np.ndarray:
    """The verdict of each attempt that goes on from a snapshot with its own balls."""
    first, verdicts = start.room_for(balls_px.shape[1]), np.zeros(len(balls_px), np.int8)
    second = start.room_for(balls_px.shape[1]) if len(balls_px) > 1 else first  # With one attempt it stays unused.
    shortcut = undisturbed or _Undisturbed(start.world, _NO_TRAIL, 0, is_solved=False)
    program().judge(first, second, start.world, *shortcut, balls_px, verdicts)
    return verdicts > 0


def _as_rows(balls: Sequence[Ball]) -> np.ndarray:
    return np.array(balls, np.float32).reshape(-1, 3)


def _built(bodies: Sequence[Body], goal: tuple[int, int]) -> _Snapshot:
    """A world of these bodies, at rest."""
    shapes = [shape for body in bodies for shape in body.shapes]
    outlines = [() if isinstance(shape, Circle) else shape.vertices for shape in shapes]
    columns: list[Any] = [
        np.array([complex(body.x, body.y) for body in bodies], np.complex64),
        np.array([body.angle for body in bodies], np.float32),
        np.array([body.dynamic for body in bodies], bool),
        np.array([len(body.shapes) for body in bodies], np.int32),
        np.array([shape.radius if isinstance(shape, Circle) else 0 for shape in shapes], np.float32),
        np.array([len(outline) for outline in outlines], np.int32),
        np.array([complex(*corner) for outline in outlines for corner in outline], np.complex64),
    ]
    world, dynamic = empty_world(bodies=len(bodies), shapes=len(shapes), pairs=0), [b for b in bodies if b.dynamic]
    program().build(world, Plan(*columns), *goal)
    return _Snapshot(world, len(bodies), len(dynamic), len(shapes), sum(len(body.shapes) for body in dynamic))


def _after_changes(
    physics: Box2DPhysics, balls: tuple[Ball, ...], added: tuple[_Added, ...], pushes: tuple[Push, ...], contacts: bool
) -> tuple[Box2DWorld, AttemptMotion]:
    """The world just after its last added ball or push, and its frames so far. It goes on from a kept snapshot."""
    frame = max([0, *(at for at, _ in added), *(push.frame for push in pushes)])
    if not added and not pushes:
        world = physics.new_world(balls)
        return world, AttemptMotion(world.states()[None], np.zeros(1, np.int16), _NO_CONTACTS)
    earlier_added = tuple(each for each in added if each[0] < frame)
    earlier_pushes = tuple(push for push in pushes if push.frame < frame)
    snapshot, before = _snapshot_at(physics, balls, earlier_added, earlier_pushes, contacts, frame)
    if len(before.states) <= frame:
        return Box2DWorld(snapshot, ()), before  # It was solved before these changes were due.
    world = Box2DWorld(snapshot, [ball for _, ball in added[len(earlier_added) :]])
    for push in pushes[len(earlier_pushes) :]:
        world.push(push.row, push.change_px_s)
    changed = AttemptMotion(world.states()[None], before.touch_steps[-1:], _NO_CONTACTS)
    return world, _joined(AttemptMotion(before.states[:-1], before.touch_steps[:-1], before.contacts), changed)


@lru_cache(maxsize=32)
def _snapshot_at(
    physics: Box2DPhysics,
    balls: tuple[Ball, ...],
    added: tuple[_Added, ...],
    pushes: tuple[Push, ...],
    contacts: bool,
    frame: int,
) -> tuple[_Snapshot, AttemptMotion]:
    """The world at a frame that follows all of these changes, and its frames so far."""
    world, before = _after_changes(physics, balls, added, pushes, contacts)
    motion = _joined(before, world.play(frame, stride=1, contacts=contacts))
    return world.snapshot(), motion


def _joined(first: AttemptMotion, second: AttemptMotion) -> AttemptMotion:
    """Two stretches of frames as one. Balls that only the second has are NaN in the first."""
    count, rows, _ = first.states.shape
    states = np.empty((count + len(second.states), *second.states.shape[1:]), np.float32)
    states[:count, :rows], states[:count, rows:], states[count:] = first.states, np.nan, second.states
    touch_steps = np.concatenate([first.touch_steps, second.touch_steps])
    return AttemptMotion(states, touch_steps, np.concatenate([first.contacts, second.contacts]))
