"""The small interface that hides which 2D engine runs a task. Everything crosses it in scene pixels."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from typing import Any, NamedTuple, Protocol, cast

from ....core.errors import MissingError
from ....core.system.packages import install_command
from ..actions import Ball
from ..physics import Contact
from ..task import KEPT_TASKS, Engine, Task

STAND_IN_WARNING = "Box2D is not installed, so pymunk stands in: about one verdict in ten differs from PHYRE's."


class World(Protocol):
    """Bodies in motion. They are numbered as given, and added balls follow."""

    def add_ball(self, ball: Ball) -> None: ...

    def push(self, row: int, change_px_s: tuple[float, float]) -> None:
        """Changes the velocity of a dynamic body, counted as in `state`, and wakes it."""

    def step(self, count: int) -> None:
        """Advance by `count` sixtieths of a second. How steps are batched changes nothing."""
        ...

    def touching(self, first: int, second: int) -> bool:
        """PHYRE's touch test; `first` is dynamic."""
        ...

    def at_rest(self) -> bool:
        """Whether every dynamic body sleeps, so that no further step changes anything."""
        ...

    def state(self) -> list[float]:
        """x, y, angle and their rates of change per second, for each dynamic body in turn."""
        ...

    def step_with_contacts(self) -> list[Contact]:
        """One step, and where bodies touched in it."""
        ...


@cache
def has_box2d() -> bool:
    return find_spec("Box2D") is not None


def box2d_advice() -> str:
    """The rebuild has wheels for more Pythons and machines than the package `box2d`."""
    return f"Run `{install_command('ufal.pybox2d')}`."


def available_engine(wanted: Engine, *, warn: bool = False) -> Engine:
    if wanted != "box2d" or has_box2d():
        return wanted
    if warn:
        warnings.warn(STAND_IN_WARNING, stacklevel=3)
    return "pymunk"


@lru_cache(maxsize=KEPT_TASKS)
def _world_maker(task: Task) -> Callable[[], World]:
    """Does once the work that all worlds of this task share."""
    if task.engine == "pymunk":
        from .chipmunk import ChipmunkWorld, part_of

        return partial(ChipmunkWorld, [part_of(body) for body in task.bodies])
    if not has_box2d():
        raise MissingError(f"Box2D is not installed. {box2d_advice()} Or use engine=pymunk.")
    from .box2d import Blueprint, Box2DWorld

    return partial(Box2DWorld, Blueprint(task.bodies))


class Push(NamedTuple):
    """After the step that makes `frame`, a dynamic body's velocity changes. `row` counts as in `World.state`."""

    frame: int
    row: int
    change_px_s: tuple[float, float]


class _PushedWorld:
    """A world with pushes to come, which is therefore not at rest."""

    def __init__(self, world: World, pushes: Sequence[Push]) -> None:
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


def new_world(task: Task, balls: Iterable[Ball] = (), pushes: Sequence[Push] = ()) -> World:
    """The task before its first step, with the player's balls."""
    world = _world_maker(task)()
    for ball in balls:
        world.add_ball(ball)
    return cast(World, _PushedWorld(world, pushes)) if pushes else world
