"""Velocities: impulses at the points of contact, improved in sweeps, stop bodies from moving into one another."""

from typing import NamedTuple

from ... import physics
from .compiling import inlined
from .constants import ONE, ZERO, single
from .contacts import place_in_world
from .motion import present_frame
from .records import Body, Constraint, Lever, Pair, Rows, World
from .vectors import cross, dot, right_of, scaled

_FRICTION, _RESTITUTION = single(physics.FRICTION), single(physics.RESTITUTION)
_LEAST_BOUNCE_M_S = ONE
_MOST_CONDITION = single(1000)  # Beyond it, two points are as good as one.


class _Speeds(NamedTuple):
    """The velocities and spins of a constraint's bodies, held in registers while it is solved."""

    velocity_a: complex
    spin_a: float
    velocity_b: complex
    spin_b: float


# The functions below take `a_moves` as a constant, so each is compiled twice, once without the static body's zeros.


@inlined
def _speeds_of(a: Body, b: Body) -> _Speeds:
    return _Speeds(a.velocity, a.spin, b.velocity, b.spin)


@inlined
def _store(speeds: _Speeds, a: Body, b: Body, a_moves: bool) -> None:
    b.velocity, b.spin = speeds.velocity_b, speeds.spin_b
    if a_moves:
        a.velocity, a.spin = speeds.velocity_a, speeds.spin_a


@inlined
def _slip(speeds: _Speeds, lever: Lever, a_moves: bool) -> complex:
    """B's velocity at a point, as seen from A."""
    of_b = speeds.velocity_b - scaled(speeds.spin_b, right_of(lever.arm_b))
    if not a_moves:
        return of_b
    return of_b - speeds.velocity_a + scaled(speeds.spin_a, right_of(lever.arm_a))


@inlined
def _changed(
    speeds: _Speeds, a: Body, b: Body, impulse: complex, moment_a: float, moment_b: float, a_moves: bool
) -> _Speeds:
    """The speeds after B is given an impulse, and A its opposite. The moments are about each body's centre."""
    velocity_b = speeds.velocity_b + scaled(b.inverse_mass, impulse)
    spin_b = speeds.spin_b + b.inverse_inertia * moment_b
    if not a_moves:
        return _Speeds(speeds.velocity_a, speeds.spin_a, velocity_b, spin_b)
    velocity_a = speeds.velocity_a - scaled(a.inverse_mass, impulse)
    return _Speeds(velocity_a, speeds.spin_a - a.inverse_inertia * moment_a, velocity_b, spin_b)


@inlined
def _struck(speeds: _Speeds, a: Body, b: Body, lever: Lever, impulse: complex, a_moves: bool) -> _Speeds:
    """The speeds after an impulse at one point."""
    return _changed(speeds, a, b, impulse, cross(lever.arm_a, impulse), cross(lever.arm_b, impulse), a_moves)


@inlined
def response(a: Body, b: Body, turn_a: float, turn_b: float, other_turn_a: float, other_turn_b: float) -> float:
    """How much a unit impulse at one point changes the speed at another. A turn is `cross(arm, direction)`."""
    linear = a.inverse_mass + b.inverse_mass
    return linear + a.inverse_inertia * turn_a * other_turn_a + b.inverse_inertia * turn_b * other_turn_b


@inlined
def _response_along(direction: complex, a: Body, b: Body, first: Lever, second: Lever) -> float:
    turn_a, turn_b = cross(first.arm_a, direction), cross(first.arm_b, direction)
    return response(a, b, turn_a, turn_b, cross(second.arm_a, direction), cross(second.arm_b, direction))


@inlined
def prepare(constraint: Constraint, pair: Pair, bodies: Rows[Body]) -> None:
    """Fills in a constraint from its pair, with no impulses yet."""
    a, b = bodies[pair.body_a], bodies[pair.body_b]
    frame_a, frame_b = present_frame(a), present_frame(b)
    # Exchanging the bodies and reversing the normal only moves minus signs, as long as one of them is static.
    is_exchanged = not b.is_dynamic
    constraint.body_a, constraint.body_b = (pair.body_b, pair.body_a) if is_exchanged else (pair.body_a, pair.body_b)
    a, b = bodies[constraint.body_a], bodies[constraint.body_b]
    constraint.a_moves, constraint.lever_count = a.is_dynamic, pair.point_count
    for index in range(pair.point_count):
        normal, place = place_in_world(pair, index, frame_a, frame_b)
        constraint.normal = normal = -normal if is_exchanged else normal
        lever = constraint.levers[index]
        lever.arm_a, lever.arm_b = place - a.centre, place - b.centre
        lever.normal_mass = ONE / _response_along(normal, a, b, lever, lever)
        lever.tangent_mass = ONE / _response_along(right_of(normal), a, b, lever, lever)
        parting_speed = dot(normal, _slip(_speeds_of(a, b), lever, True))
        lever.bounce_speed = -_RESTITUTION * parting_speed if parting_speed < -_LEAST_BOUNCE_M_S else ZERO
        lever.normal_impulse = lever.tangent_impulse = ZERO
    if pair.point_count == 2:
        first, second = constraint.levers[0], constraint.levers[1]
        constraint.response_11 = own_first = _response_along(constraint.normal, a, b, first, first)
        constraint.response_22 = own_second = _response_along(constraint.normal, a, b, second, second)
        constraint.response_12 = shared = _response_along(constraint.normal, a, b, first, second)
        determinant = own_first * own_second - shared * shared
        if own_first * own_first < _MOST_CONDITION * determinant:
            constraint.inverse_11 = (ONE / determinant) * own_second
            constraint.inverse_12 = -(ONE / determinant) * shared
            constraint.inverse_22 = (ONE / determinant) * own_first
        else:
            constraint.lever_count = 1


@inlined
def warm_start(constraint: Constraint, pair: Pair, bodies: Rows[Body]) -> None:
    """Gives the bodies the impulses that the pair's points ended the last step with."""
    a, b = bodies[constraint.body_a], bodies[constraint.body_b]
    speeds, normal = _speeds_of(a, b), constraint.normal
    for index in range(constraint.lever_count):
        lever, point = constraint.levers[index], pair.points[index]
        lever.normal_impulse, lever.tangent_impulse = point.normal_impulse, point.tangent_impulse
        impulse = scaled(lever.normal_impulse, normal) + scaled(lever.tangent_impulse, right_of(normal))
        speeds = _struck(speeds, a, b, lever, impulse, True)
    _store(speeds, a, b, constraint.a_moves)


@inlined
def keep_impulses(constraint: Constraint, pair: Pair) -> None:
    """Leaves the impulses with the pair's points, for the next step."""
    for index in range(constraint.lever_count):
        lever, point = constraint.levers[index], pair.points[index]
        point.normal_impulse, point.tangent_impulse = lever.normal_impulse, lever.tangent_impulse


@inlined
def _rub(speeds: _Speeds, a: Body, b: Body, lever: Lever, tangent: complex, a_moves: bool) -> tuple[_Speeds, bool]:
    """Friction at one point. Returns the new speeds, and whether the impulse changed."""
    most, old = _FRICTION * lever.normal_impulse, lever.tangent_impulse
    wanted = old - lever.tangent_mass * dot(_slip(speeds, lever, a_moves), tangent)
    lever.tangent_impulse = new = max(-most, min(wanted, most))
    return _struck(speeds, a, b, lever, scaled(new - old, tangent), a_moves), new != old


@inlined
def _two_impulses(constraint: Constraint, free_first: float, free_second: float) -> tuple[float, float]:
    """The normal impulses at two points that leave neither closing, given the speeds that they would have with none.

    It tries both points pressing, then each alone, then neither. If nothing fits, the impulses stay as they are.
    """
    first = -(constraint.inverse_11 * free_first + constraint.inverse_12 * free_second)
    second = -(constraint.inverse_12 * free_first + constraint.inverse_22 * free_second)
    if first >= ZERO and second >= ZERO:
        return first, second
    first = -constraint.levers[0].normal_mass * free_first
    if first >= ZERO and constraint.response_12 * first + free_second >= ZERO:
        return first, ZERO
    second = -constraint.levers[1].normal_mass * free_second
    if second >= ZERO and constraint.response_12 * second + free_first >= ZERO:
        return ZERO, second
    if free_first >= ZERO and free_second >= ZERO:
        return ZERO, ZERO
    return constraint.levers[0].normal_impulse, constraint.levers[1].normal_impulse


@inlined
def _improve(constraint: Constraint, a: Body, b: Body, a_moves: bool) -> bool:
    """Improves one constraint's impulses, friction first. Returns whether any changed."""
    normal, first = constraint.normal, constraint.levers[0]
    speeds, has_changed = _rub(_speeds_of(a, b), a, b, first, right_of(normal), a_moves)
    old_first = first.normal_impulse
    if constraint.lever_count == 1:
        excess_speed = dot(_slip(speeds, first, a_moves), normal) - first.bounce_speed
        first.normal_impulse = new_first = max(old_first - first.normal_mass * excess_speed, ZERO)
        _store(_struck(speeds, a, b, first, scaled(new_first - old_first, normal), a_moves), a, b, a_moves)
        return has_changed | (new_first != old_first)

    second = constraint.levers[1]
    speeds, has_rubbed_second = _rub(speeds, a, b, second, right_of(normal), a_moves)
    old_second = second.normal_impulse
    excess_first = dot(_slip(speeds, first, a_moves), normal) - first.bounce_speed
    excess_second = dot(_slip(speeds, second, a_moves), normal) - second.bounce_speed
    new_first, new_second = _two_impulses(
        constraint,
        excess_first - (constraint.response_11 * old_first + constraint.response_12 * old_second),
        excess_second - (constraint.response_12 * old_first + constraint.response_22 * old_second),
    )
    first.normal_impulse, second.normal_impulse = new_first, new_second
    at_first, at_second = scaled(new_first - old_first, normal), scaled(new_second - old_second, normal)
    moment_a = cross(first.arm_a, at_first) + cross(second.arm_a, at_second)
    moment_b = cross(first.arm_b, at_first) + cross(second.arm_b, at_second)
    _store(_changed(speeds, a, b, at_first + at_second, moment_a, moment_b, a_moves), a, b, a_moves)
    return has_changed | has_rubbed_second | (new_first != old_first) | (new_second != old_second)


@inlined
def _sweep_once(world: World) -> bool:
    """Sweeps each group that has not converged: one whose sweep changes nothing would only repeat it.

    Returns whether any group needs another sweep.
    """
    needs_more = False
    for number in range(world.tally[0].group_count):
        group = world.groups[number]
        if group.has_converged:
            continue
        has_changed = False
        for index in range(group.first_constraint, group.end_constraint):
            constraint = world.constraints[index]
            a, b = world.bodies[constraint.body_a], world.bodies[constraint.body_b]
            if constraint.a_moves:
                has_changed |= _improve(constraint, a, b, True)
            else:
                has_changed |= _improve(constraint, a, b, False)
        group.has_converged = not has_changed
        needs_more |= has_changed
    return needs_more


@inlined
def sweep(world: World) -> None:
    """Sweeps each group's constraints up to 15 times."""
    for _ in range(physics.VELOCITY_ITERATIONS):
        if not _sweep_once(world):
            return


@inlined
def sweep_both(first: World, second: World) -> None:
    """Sweeps two worlds in turns. A sweep mostly waits for its own last result, so the processor overlaps the two."""
    for _ in range(physics.VELOCITY_ITERATIONS):
        if not _sweep_once(first) | _sweep_once(second):
            return
