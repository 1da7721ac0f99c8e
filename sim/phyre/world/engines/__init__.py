"""The small interface that hides which 2D engine runs a task. Everything crosses it in scene pixels."""

import warnings
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from typing import Protocol

from ....core.errors import MissingError
from ....core.system.packages import install_command
from ..actions import Ball
from ..physics import Contact
from ..task import Engine, Task

STAND_IN_WARNING = "Box2D is not installed, so pymunk stands in: about one verdict in ten differs from PHYRE's."


class World(Protocol):
    """Bodies in motion. They are numbered as given, and added balls follow."""

    def add_ball(self, ball: Ball) -> None: ...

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


@lru_cache(maxsize=32)
def _world_maker(task: Task) -> Callable[[], World]:
    """Does once the work that all worlds of this task share."""
    if task.engine == "pymunk":
        from .chipmunk import ChipmunkWorld, part_of

        return partial(ChipmunkWorld, [part_of(body) for body in task.bodies])
    if not has_box2d():
        raise MissingError(f"Box2D is not installed. {box2d_advice()} Or use engine=pymunk.")
    from .box2d import Blueprint, Box2DWorld

    return partial(Box2DWorld, Blueprint(task.bodies))


def new_world(task: Task, balls: Iterable[Ball] = ()) -> World:
    """The task before its first step, with the player's balls."""
    world = _world_maker(task)()
    for ball in balls:
        world.add_ball(ball)
    return world
