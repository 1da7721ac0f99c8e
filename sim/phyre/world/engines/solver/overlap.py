"""Positions: bodies that have sunk into one another are moved apart, with no change of velocity."""

from .compiling import inlined
from .constants import SLOP_M, ZERO, single
from .motion import present_frame
from .records import Body, Group, Pair, World
from .sweeps import response
from .vectors import cross, dot, midpoint, scaled, to_world, turned, unit

_MOST_PASSES = 20
_MOST_CORRECTION_M = single(0.2)


@inlined
def _push_apart(pair: Pair, index: int, a: Body, b: Body, gain: float) -> float:
    """Removes a share `gain` of the overlap at one point. Returns the gap that was there, negative for an overlap."""
    frame_a, frame_b = present_frame(a), present_frame(b)
    if pair.is_two_circles:
        apart = frame_b.origin - frame_a.origin
        normal, place = unit(apart), midpoint(frame_a.origin, frame_b.origin)
    else:
        owner, other = (frame_b, frame_a) if pair.b_owns_face else (frame_a, frame_b)
        normal, place = turned(owner.rotation, pair.face_normal), to_world(other, pair.points[index].spot)
        apart = place - to_world(owner, pair.face_anchor)
    gap = dot(apart, normal) - pair.radius_a - pair.radius_b
    correction = max(gain * (gap + SLOP_M), -_MOST_CORRECTION_M)
    if correction < ZERO:
        if pair.b_owns_face:
            normal = -normal
        arm_a, arm_b = place - a.centre, place - b.centre
        turn_a, turn_b = cross(arm_a, normal), cross(arm_b, normal)
        impulse = scaled(-correction / response(a, b, turn_a, turn_b, turn_a, turn_b), normal)
        if a.is_dynamic:
            a.centre -= scaled(a.inverse_mass, impulse)
            a.angle -= a.inverse_inertia * cross(arm_a, impulse)
        if b.is_dynamic:
            b.centre += scaled(b.inverse_mass, impulse)
            b.angle += b.inverse_inertia * cross(arm_b, impulse)
    return gap


@inlined
def correct_overlap(world: World, group: Group, gain: float, allowed_m: float) -> bool:
    """Passes over a group's pairs until no point overlaps by more than `allowed_m`. Returns whether it got there."""
    for _ in range(_MOST_PASSES):
        least_gap = ZERO
        for number in range(group.first_constraint, group.end_constraint):
            pair = world.pairs[world.constraints[number].pair]
            for index in range(pair.point_count):
                gap = _push_apart(pair, index, world.bodies[pair.body_a], world.bodies[pair.body_b], gain)
                least_gap = min(least_gap, gap)
        if least_gap >= -allowed_m:
            return True
    return False
