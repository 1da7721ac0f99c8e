"""One step of a world, and PHYRE's test of whether the goal bodies touch after it."""

from ... import physics
from .compiling import compiled, merged
from .constants import single
from .groups import move_groups, prepare_groups
from .impacts import handle_impacts
from .pairs import look_for_pairs, older_pair, other_body, update_pairs
from .records import NONE, World
from .sweeps import sweep, sweep_both
from .vectors import length

_BALL_TOUCH_M = single(physics.BALL_TOUCH_PX / physics.PX_PER_M)


def are_touching(world: World, first: int, second: int) -> bool:
    """PHYRE's touch test of two bodies: by distance if both are balls, and else by their pairs' points."""
    a, b = world.bodies[first], world.bodies[second]
    if a.is_round and b.is_round:
        radii = world.shapes[a.first_shape].radius + world.shapes[b.first_shape].radius
        return length(a.origin - b.origin) < radii + _BALL_TOUCH_M
    number = a.newest_pair
    while number != NONE:
        pair = world.pairs[number]
        if pair.point_count and other_body(pair, first) == second:
            return True
        number = older_pair(pair, first)
    return False


def is_at_rest(world: World) -> bool:
    """Whether every body sleeps, so that no further step changes anything."""
    for row in range(world.tally[0].dynamic_count):  # noqa: SIM110  numba compiles no generators.
        if world.bodies[world.dynamic[row]].is_awake:
            return False
    return True


@compiled
def _before_sweeps(world: World) -> None:
    look_for_pairs(world)  # Those of bodies that are new.
    update_pairs(world)
    prepare_groups(world)


@compiled
def _after_sweeps(world: World) -> None:
    tally = world.tally[0]
    move_groups(world)
    look_for_pairs(world)
    handle_impacts(world)
    tally.frame += 1
    is_touching = tally.goal_a != NONE and are_touching(world, tally.goal_a, tally.goal_b)
    tally.touch_steps = tally.touch_steps + 1 if is_touching else 0


@merged
def step(world: World) -> None:
    """Moves the world on by a sixtieth of a second, and counts for how long the goal bodies have touched."""
    _before_sweeps(world)
    sweep(world)
    _after_sweeps(world)


@merged
def step_both(first: World, second: World) -> None:
    """`step` for two worlds, which is quicker than one after the other."""
    _before_sweeps(first)
    _before_sweeps(second)
    sweep_both(first, second)
    _after_sweeps(first)
    _after_sweeps(second)
