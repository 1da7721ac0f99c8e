"""The two 2D engines: our own solver for Box2D's method, which is PHYRE's, and pymunk."""

from functools import lru_cache

from ..task import KEPT_TASKS, Task
from .interface import Ending as Ending, Physics as Physics, Push as Push, as_simulated as as_simulated

REVISION = 2  # Part of every cache's key. Raise it with any change to an engine's use that can change a verdict.


@lru_cache(maxsize=KEPT_TASKS)
def physics_of(task: Task) -> Physics:
    """The task on its engine. Neither engine's library is loaded until a task needs it."""
    if task.engine == "pymunk":
        from .chipmunk_attempts import ChipmunkPhysics

        return ChipmunkPhysics(task)
    from .box2d import Box2DPhysics

    return Box2DPhysics(task)
