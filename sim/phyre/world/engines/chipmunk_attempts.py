"""Whole attempts on pymunk. Its worlds cannot be copied exactly, so every attempt is played from frame 0."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from ..actions import Ball
from ..physics import MAX_STEPS, TOUCH_STEPS, Contact
from ..task import Task
from .chipmunk import ChipmunkWorld, part_of
from .interface import AttemptMotion, Ending, Physics, Push

_PROBE_STEPS = 60
_LAST_START = MAX_STEPS - TOUCH_STEPS + 1


class _PushedWorld:
    """A world with pushes to come, which is therefore not at rest."""

    def __init__(self, world: ChipmunkWorld, pushes: Sequence[Push]) -> None:
        self._world, self._pushes, self._frame = world, sorted(pushes), 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)

    def step(self, count: int) -> None:
        stop = self._frame + count
        while self._frame < stop:
            steps = min(self._pushes[0].frame if self._pushes else stop, stop) - self._frame
            self._world.step(steps)
            self._passed(steps)

    def step_with_contacts(self) -> list[Contact]:
        contacts = self._world.step_with_contacts()
        self._passed(1)
        return contacts

    def at_rest(self) -> bool:
        return not self._pushes and self._world.at_rest()

    def _passed(self, steps: int) -> None:
        self._frame += steps
        while self._pushes and self._pushes[0].frame <= self._frame:
            self._world.push(*self._pushes.pop(0)[1:])


class ChipmunkPhysics(Physics):
    """One task on pymunk."""

    releases_interpreter = False

    def __init__(self, task: Task) -> None:
        self._parts, self._goal = [part_of(body) for body in task.bodies], task.goal

    def new_world(self, balls: Sequence[Ball], pushes: Sequence[Push] = ()) -> ChipmunkWorld:
        world = ChipmunkWorld(self._parts)
        for ball in balls:
            world.add_ball(ball)
        return cast(ChipmunkWorld, _PushedWorld(world, pushes)) if pushes else world

    def motion(
        self,
        balls: Sequence[Ball],
        *,
        later: Mapping[int, Sequence[Ball]],
        pushes: Sequence[Push],
        contacts: bool,
        steps: int,
    ) -> AttemptMotion:
        world = self.new_world(balls, pushes)
        states: list[list[float]] = []
        streaks: list[int] = []
        points: list[tuple[float, ...]] = []
        touches = []
        streak, resting, touching = 0, False, False
        for frame in range(steps + 1):
            if frame:
                if not resting:
                    if contacts:
                        touches = world.step_with_contacts()
                    else:
                        world.step(1)
                    touching = world.touching(*self._goal)
                streak = streak + 1 if touching else 0
            for added in later.get(frame, ()):
                world.add_ball(added)
                resting = False
            states.append(states[-1] if resting else world.state())
            resting = resting or world.at_rest()
            streaks.append(streak)
            if touches:
                points += [(frame, *touch) for touch in touches]
            if streak == TOUCH_STEPS:
                break
        width = len(states[-1])
        if later:
            states = [state + [np.nan] * (width - len(state)) for state in states]
        table = np.array(states, np.float32).reshape(len(states), -1, 6)
        return AttemptMotion(table, np.array(streaks, np.int16), np.array(points, np.float32).reshape(-1, 5))

    def glimpses(self, balls: Sequence[Ball], stride: int) -> tuple[bool, np.ndarray]:
        states, touch_steps, _ = self.motion(balls, later={}, pushes=(), contacts=False, steps=MAX_STEPS)
        return touch_steps[-1] == TOUCH_STEPS, states[1::stride, :, :3]

    def solves(self, balls: Sequence[Ball], pushes: Sequence[Push] = ()) -> bool:
        return self._play(balls, _PROBE_STEPS, pushes)[0]

    def solving(self, balls_px: np.ndarray) -> np.ndarray:
        return np.array([self.solves([Ball(*row) for row in rows]) for rows in balls_px.tolist()], bool)

    def ending(self, balls: Sequence[Ball]) -> Ending:
        solved, step, world = self._play(balls, _PROBE_STEPS)
        if solved:
            _, step, world = self._play(balls, 1)
        elif not world.at_rest():
            world.step(MAX_STEPS - step)
        return Ending(solved, step if solved else MAX_STEPS, np.array(world.state(), np.float32).reshape(-1, 6)[:, :3])

    def _play(
        self, balls: Sequence[Ball], probe_steps: int, pushes: Sequence[Push] = ()
    ) -> tuple[bool, int, ChipmunkWorld]:
        """Steps until the verdict is certain. Returns it, the step reached, and the world there.

        While the goal bodies are apart, they are tested only every `probe_steps`. A touch that is found may then have
        begun a few steps unseen; if those steps decide, which is rare, the attempt is repeated with every step tested.
        """
        world, (first, second) = self.new_world(balls, pushes), self._goal
        step = 0
        while step < _LAST_START:
            apart_at, step = step, min(step + probe_steps, _LAST_START)
            world.step(step - apart_at)
            if not world.touching(first, second):
                if world.at_rest():
                    break
                continue
            # Found by _LAST_START, this touch has time to last the three seconds.
            solved_at = step + TOUCH_STEPS - 1
            while world.touching(first, second):
                if step == solved_at or world.at_rest():
                    return True, solved_at, world
                world.step(1)
                step += 1
            if step - 1 - apart_at >= TOUCH_STEPS:
                return self._play(balls, 1, pushes)
        return False, step, world
