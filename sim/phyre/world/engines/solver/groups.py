"""Bodies that touch one another form a group, which is solved as one and falls asleep as one."""

from ... import physics
from .compiling import inlined
from .constants import HALF, INFINITY, ONE, PI, SLOP_M, STEP_S, TWO, ZERO, ZERO_VECTOR, single
from .motion import move, settle, start_path
from .overlap import correct_overlap
from .pairs import older_pair, other_body, refit
from .records import NONE, Group, World
from .sweeps import keep_impulses, prepare, warm_start
from .vectors import dot

_FALL_PER_STEP_M_S = STEP_S * single(-physics.GRAVITY_M_S2)
_SPIN_KEPT_PER_STEP = ONE / (ONE + STEP_S * single(physics.ANGULAR_DAMPING_PER_S))
_OVERLAP_GAIN, _ALLOWED_OVERLAP_M = single(0.2), single(3) * SLOP_M
_STILL_M_S, _STILL_RAD_S = single(0.01), TWO / single(180) * PI
_SLEEP_AFTER_S = HALF


@inlined
def _gather(world: World, group: Group, seed: int) -> None:
    """Adds to an empty group a body, all dynamic bodies that it touches through others, and their touching pairs."""
    stack, depth = world.pending, 1
    stack[0] = seed
    world.bodies[seed].is_grouped = True
    while depth:
        depth -= 1
        member = stack[depth]
        world.members[group.end_member] = member
        group.end_member += 1
        world.bodies[member].is_awake = True  # Unlike `wake`, this leaves its time at rest alone.
        number = world.bodies[member].newest_pair
        while number != NONE:
            pair = world.pairs[number]
            if pair.point_count and pair.is_enabled and not pair.is_grouped:
                pair.is_grouped = True
                world.constraints[group.end_constraint].pair = number
                group.end_constraint += 1
                other = world.bodies[other_body(pair, member)]
                if other.is_dynamic and not other.is_grouped:
                    other.is_grouped = True
                    stack[depth] = other_body(pair, member)
                    depth += 1
            number = older_pair(pair, member)


@inlined
def _form_groups(world: World) -> tuple[int, int, int]:
    """Puts every awake body in a group. Returns how many groups, members and constraints there are."""
    group_count = member_count = constraint_count = 0
    for row in range(world.tally[0].dynamic_count - 1, -1, -1):
        body = world.bodies[world.dynamic[row]]
        if body.is_awake and not body.is_grouped:
            group = world.groups[group_count]
            group.first_member = group.end_member = member_count
            group.first_constraint = group.end_constraint = constraint_count
            _gather(world, group, world.dynamic[row])
            group.has_converged = group.end_constraint == constraint_count
            group_count, member_count, constraint_count = group_count + 1, group.end_member, group.end_constraint
    return group_count, member_count, constraint_count


@inlined
def _finish_group(world: World, group: Group) -> None:
    """Corrects a group's overlap after it has moved, and lets it sleep if all of it has been still for long enough."""
    is_apart = correct_overlap(world, group, _OVERLAP_GAIN, _ALLOWED_OVERLAP_M)
    least_rest_s = INFINITY
    for place in range(group.first_member, group.end_member):
        body = world.bodies[world.members[place]]
        settle(body)
        refit(world, body)
        is_turning = body.spin * body.spin > _STILL_RAD_S * _STILL_RAD_S
        is_travelling = dot(body.velocity, body.velocity) > _STILL_M_S * _STILL_M_S
        body.rest_s = ZERO if is_turning or is_travelling else body.rest_s + STEP_S
        least_rest_s = min(least_rest_s, body.rest_s)
        body.is_grouped = False
    if is_apart and least_rest_s >= _SLEEP_AFTER_S:
        for place in range(group.first_member, group.end_member):
            body = world.bodies[world.members[place]]
            body.is_awake, body.velocity, body.spin, body.rest_s = False, ZERO_VECTOR, ZERO, ZERO


@inlined
def prepare_groups(world: World) -> None:
    """Groups every awake body with all that it touches, lets gravity act, and readies the groups for their sweeps."""
    tally, bodies, pairs, constraints = world.tally[0], world.bodies, world.pairs, world.constraints
    tally.group_count, tally.member_count, tally.constraint_count = _form_groups(world)
    for place in range(tally.member_count):
        body = bodies[world.members[place]]
        start_path(body)
        body.velocity = complex(body.velocity.real, body.velocity.imag + _FALL_PER_STEP_M_S)
        body.spin *= _SPIN_KEPT_PER_STEP
    for number in range(tally.constraint_count):
        prepare(constraints[number], pairs[constraints[number].pair], bodies)
    for number in range(tally.constraint_count):
        warm_start(constraints[number], pairs[constraints[number].pair], bodies)


@inlined
def move_groups(world: World) -> None:
    """Moves the groups through one step, at the velocities that their sweeps left."""
    tally, bodies, pairs, constraints = world.tally[0], world.bodies, world.pairs, world.constraints
    for number in range(tally.constraint_count):
        pair = pairs[constraints[number].pair]
        keep_impulses(constraints[number], pair)
        pair.is_grouped = False
    for place in range(tally.member_count):
        move(bodies[world.members[place]], STEP_S)
    for number in range(tally.group_count):
        _finish_group(world, world.groups[number])
