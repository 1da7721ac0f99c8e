"""Impacts on static bodies: a body that would pass into one within a step is stopped there, and goes on from there."""

from .clearance import stays_clear
from .compiling import inlined
from .constants import EPSILON, ONE, SLOP_M, STEP_S, ZERO, single
from .contacts import refresh
from .meeting import NEVER, first_meeting
from .motion import advance, move, settle, start_path, wake
from .overlap import correct_overlap
from .pairs import UNKNOWN_SHARE, look_for_pairs, older_pair, other_body, refit
from .records import NONE, Pair, World
from .sweeps import prepare, sweep

_MOST_IMPACTS = 8  # Of one pair in one step.
_MOST_PAIRS = 32  # That are solved together at an impact.
_TOO_LATE = ONE - single(10) * EPSILON
_OVERLAP_GAIN, _ALLOWED_OVERLAP_M = single(0.75), single(1.5) * SLOP_M


@inlined
def _impact_share(world: World, pair: Pair) -> float:
    """The share of the step at which an awake body's shape meets a static one. UNKNOWN_SHARE for any other pair."""
    a, b = world.bodies[pair.body_a], world.bodies[pair.body_b]
    if a.is_dynamic == b.is_dynamic or not (a.is_awake or b.is_awake):
        return UNKNOWN_SHARE
    start = max(a.start_share, b.start_share)
    if a.start_share != b.start_share:
        advance(a if a.start_share < start else b, start)
    shape_a, shape_b = world.shapes[pair.shape_a], world.shapes[pair.shape_b]
    moving_body, moving, fixed_body, fixed = (a, shape_a, b, shape_b) if a.is_dynamic else (b, shape_b, a, shape_a)
    if stays_clear(pair, moving_body, moving, fixed_body, fixed):
        return NEVER
    share_of_rest = first_meeting(a, shape_a, b, shape_b)
    return NEVER if share_of_rest == NEVER else min(start + (ONE - start) * share_of_rest, ONE)


@inlined
def _next_impact(world: World) -> int:
    """The number of the pair that meets first, or NONE."""
    chosen, earliest = NONE, NEVER
    for number in range(world.tally[0].pair_count - 1, -1, -1):
        pair = world.pairs[number]
        if not pair.is_enabled or pair.impact_count > _MOST_IMPACTS:
            continue
        if pair.impact_share < ZERO:
            pair.impact_share = _impact_share(world, pair)
        if ZERO <= pair.impact_share < earliest:
            chosen, earliest = number, pair.impact_share
    return NONE if earliest > _TOO_LATE else chosen


@inlined
def _touches_now(world: World, pair: Pair) -> bool:
    a, b = world.bodies[pair.body_a], world.bodies[pair.body_b]
    refresh(pair, a, world.shapes[pair.shape_a], b, world.shapes[pair.shape_b])
    return pair.point_count > 0


@inlined
def _rewind_to_impact(world: World, pair: Pair, body_number: int, share: float) -> bool:
    """Takes a body back to a share of the step if the pair touches there, and else disables the pair."""
    body = world.bodies[body_number]
    path = body.start_centre, body.start_angle, body.start_share, body.centre, body.angle
    advance(body, share)
    body.centre, body.angle = body.start_centre, body.start_angle
    settle(body)
    pair.impact_share = UNKNOWN_SHARE
    pair.impact_count += 1
    if _touches_now(world, pair):
        return True
    pair.is_enabled = False
    body.start_centre, body.start_angle, body.start_share, body.centre, body.angle = path
    settle(body)
    return False


@inlined
def _solve_impact(world: World, first_pair: int, body_number: int, share: float) -> None:
    """Solves a body against all static bodies that it touches at an impact, and moves it through the step's rest."""
    body, group, constraints = world.bodies[body_number], world.groups[0], world.constraints
    wake(body)
    constraints[0].pair, count = first_pair, 1
    number = body.newest_pair
    while number != NONE:
        pair = world.pairs[number]
        pair.impact_share = UNKNOWN_SHARE
        is_static = not world.bodies[other_body(pair, body_number)].is_dynamic
        if is_static and number != first_pair and count < _MOST_PAIRS and _touches_now(world, pair):
            constraints[count].pair = number
            count += 1
        number = older_pair(pair, body_number)
    group.first_constraint, group.end_constraint, group.has_converged = 0, count, False
    correct_overlap(world, group, _OVERLAP_GAIN, _ALLOWED_OVERLAP_M)
    start_path(body)
    for index in range(count):
        prepare(constraints[index], world.pairs[constraints[index].pair], world.bodies)
        world.bodies[constraints[index].body_a].start_share = share
    world.tally[0].group_count = 1
    sweep(world)  # These impulses are large, and are not kept for the next step.
    move(body, (ONE - share) * STEP_S)
    settle(body)
    refit(world, body)


@inlined
def handle_impacts(world: World) -> None:
    """Takes the impacts of this step one by one, from the earliest."""
    tally = world.tally[0]
    tally.had_impact = tally.woke_after_impact = False
    for number in range(tally.pair_count):
        world.pairs[number].impact_share, world.pairs[number].impact_count = UNKNOWN_SHARE, 0
    while True:
        number = _next_impact(world)
        if number == NONE:
            break
        tally.had_impact = True
        pair = world.pairs[number]
        share, moving = pair.impact_share, pair.body_a if world.bodies[pair.body_a].is_dynamic else pair.body_b
        if _rewind_to_impact(world, pair, moving, share):
            _solve_impact(world, number, moving, share)
            tally.woke_after_impact |= look_for_pairs(world)
    if tally.had_impact:
        for number in range(tally.body_count):
            world.bodies[number].start_share = ZERO
